"""How much a split owes to the prior, by power-scaling (Kallioinen, Paananen, Bürkner and Vehtari 2024)."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from oracle.arrays import as_floats
from oracle.ensembles import named
from oracle.ensembles.finite import EnsembleSplit
from oracle.ensembles.importance import Unsupported
from oracle.ensembles.members import Members
from oracle.measures import Measure, resolve
from oracle.messages import quoted
from oracle.numerics import Array, Values
from oracle.results import Result

if TYPE_CHECKING:
    import altair
    import pandas

_TERMS = ("within", "between", "standard_error")
_MOST_POWERS = 100


@dataclass(frozen=True, kw_only=True)
class Sensitivity(Result):
    """The terms of a split with the prior raised to each power. They are NaN where the draws cannot support it."""

    powers: Array
    within: Array
    """(powers, *items), as are `between` and `standard_error`."""
    between: Array
    standard_error: Array
    """Of `between`."""
    pareto_k: Array
    """For each power. NaN where the weights have no tail to fit."""
    within_slope: Values
    """The derivative in the logarithm of the power, at 1, for each item."""
    between_slope: Values
    causes: tuple[str, ...]
    """For each power, why it has no values, or "" if it has."""
    unscaled: EnsembleSplit = field(repr=False)
    """The split at a power of 1."""
    likelihood: "Sensitivity | None" = None
    """The same with the likelihood raised to each power, if that was given."""

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each component ("prior" or "likelihood"), power and item."""
        return self._frame(self.powers)

    def _frame(self, powers: Array) -> "pandas.DataFrame":
        """A power of 1 may be among `powers` without being one of the result's."""
        import pandas as pd

        unscaled, rows = self.unscaled.to_frame().reindex(columns=list(_TERMS)), {}
        for component, own in ("prior", self), ("likelihood", self.likelihood):
            if own is None:
                continue
            slopes = {
                "within_slope": np.ravel(own.within_slope),
                "between_slope": np.ravel(own.between_slope),
            }
            for power in powers:
                values: dict[str, Values] = {"pareto_k": np.nan}
                for at in np.flatnonzero(own.powers == power):
                    values = {name: np.ravel(getattr(own, name)[at]) for name in _TERMS}
                    values["pareto_k"] = own.pareto_k[at]
                rows[component, power] = unscaled.assign(**values, **slopes)
        frame = pd.concat(rows, names=["component", "power"])
        frame.attrs = {"measure": self.measure, "unit": self.unit, "method": self.method}
        return frame

    def __str__(self) -> str:
        """The terms at each power and at 1, as means over the items, and their slopes."""
        frame = self._frame(np.union1d(self.powers, 1))
        means = frame.groupby(["component", "power"], sort=False).mean()
        lines, items = self._preface(frame), np.size(self.between_slope)
        if items > 1:
            lines.append(f"Means over {items:,} items; to_frame() holds each.")
        shown = ["within", "between", *["standard_error"] * (items == 1), "pareto_k"]
        lines.append(means[shown].to_string(float_format="{:.4g}".format))
        for component, row in means.groupby("component", sort=False).first().iterrows():
            lines.append(
                f"Slopes in the log of the {component}'s power: within {row['within_slope']:.3g}, "
                f"between {row['between_slope']:.3g}."
            )
        return "\n".join(lines)

    def plot(self) -> "altair.TopLevelMixin":
        """An Altair chart of both terms against the power."""
        from oracle.ensembles import charts

        return charts.against_power(self._frame(np.union1d(self.powers, 1)), self.definition)


def sensitivity(
    draws: Members,
    log_prior: ArrayLike,
    log_likelihood: ArrayLike | None = None,
    powers: ArrayLike = (0.5, 0.8, 1.25, 2),
    measure: str | Measure = "entropy",
) -> Sensitivity:
    """How the terms would move if the prior were weaker or stronger, with no new run of the sampler.

    The prior is raised to each power α by reweighting the draws with exp((α − 1) × log_prior). A power that they
    cannot support gives NaN, with its cause in `causes`; the others stand.

    draws: `Draws` or an `Ensemble`, sampled from the posterior.
    log_prior: the prior's log density at each draw, in the shape of the member axes. A constant may be left out.
    log_likelihood: that of all the data at each draw. The result's `likelihood` then has its powers.

    >>> rates = np.random.default_rng(0).gamma(17, 1 / 4, 4000)  # Gamma(5, 1), after the counts 3, 4 and 5
    >>> found = oracle.sensitivity(oracle.Draws(stats.poisson(rates), "member"), stats.gamma(5).logpdf(rates))
    >>> found.between.round(2)  # at the powers 0.5, 0.8, 1.25 and 2
    array([0.13, 0.12, 0.11, 0.09])
    """
    if not isinstance(draws, Members):
        raise ValueError(f"draws must be oracle.Draws or oracle.Ensemble, not {type(draws).__name__}")
    scales = np.array(as_floats(powers, "powers"), ndmin=1)
    if scales.ndim > 1 or not 0 < len(scales) <= _MOST_POWERS or not np.all((scales > 0) & (scales < np.inf)):
        raise ValueError(
            f"powers must be a list of 1 to {_MOST_POWERS} positive numbers, not {quoted(powers)}"
        )
    prior = _log_density(log_prior, "log_prior", draws)
    likelihood = None if log_likelihood is None else _log_density(log_likelihood, "log_likelihood", draws)
    unscaled = draws.split(resolve(measure))
    found = _scaled(draws, "prior", prior, scales, unscaled)
    if likelihood is not None:
        other = _scaled(draws, "likelihood", likelihood, scales, unscaled)
        found = replace(found, likelihood=other, notes=tuple(dict.fromkeys(found.notes + other.notes)))
    return found


def _log_density(given: ArrayLike, name: str, draws: Members) -> Array:
    """Less its mean, which changes no weight and keeps their digits."""
    values = named.per_member(given, name, draws.source)
    if not np.isfinite(values).all():
        at = np.unravel_index(np.argmin(np.isfinite(values)), draws.source.member_shape)
        raise ValueError(f"{name} must be finite, and is not at {list(map(int, at))}")
    return values - values.mean()


def _scaled(
    draws: Members, component: str, logs: Array, powers: Array, unscaled: EnsembleSplit
) -> Sensitivity:
    measure, notes = unscaled.definition, list(unscaled.notes)
    within, between, errors = np.full((3, len(powers), *draws.batch_shape), np.nan)
    pareto_k, causes = np.empty(len(powers)), [""] * len(powers)
    for at, power in enumerate(powers):
        where = f"With the {component} to the power {power:g}"
        try:
            weighted = draws.reweight((power - 1) * logs)
        except Unsupported as refusal:
            pareto_k[at], causes[at] = refusal.pareto_k, refusal.cause
            notes.append(f"{where} there are no values: {refusal.cause}.")
            continue
        split = weighted.split(measure)
        within[at], between[at], pareto_k[at] = split.within, split.between, weighted.pareto_k
        errors[at] = np.nan if split.standard_error is None else split.standard_error
        if unscaled.standard_error is not None:  # else its own note speaks for every power
            notes += [f"{where}, {note[0].lower()}{note[1:]}" for note in split.notes if note not in notes]
    within_slope, between_slope = _slopes(draws, logs, measure)
    return Sensitivity(
        powers=powers,
        within=within,
        between=between,
        standard_error=errors,
        pareto_k=pareto_k,
        within_slope=within_slope,
        between_slope=between_slope,
        causes=tuple(causes),
        unscaled=unscaled,
        measure=measure,
        unit=unscaled.unit,
        method=f"Pareto-smoothed importance sampling; {unscaled.method}",
        notes=tuple(notes),
        index=draws.index,
    )


def _slopes(draws: Members, logs: Array, measure: Measure) -> tuple[Values, Values]:
    """By central differences. The step changes the weights by a percent or so, which needs no smoothing."""
    step = 0.01 / max(logs.std(), 1)
    before = 1 if draws.weights is None else draws.weights
    low, high = (
        Members.of(draws.source, before * special.softmax(np.expm1(each) * logs)).terms(measure)
        for each in (-step, step)
    )
    with np.errstate(invalid="ignore"):  # an infinite term has no slope
        return (high.within - low.within) / (2 * step), (high.between - low.between) / (2 * step)
