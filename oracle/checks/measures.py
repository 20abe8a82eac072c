"""A model's terms under the scoring rules, against their definitions and the derived densities."""

from collections.abc import Callable, Iterator, Sequence

import mpmath
import numpy as np
import sympy as sp

from oracle.checks.families import DRAWS, against_exact, centred, example, labels, refined, sampled, settled
from oracle.checks.result import Check, Finding, compare, planted
from oracle.measures import BRIER, CRPS, SPHERICAL, ZERO_ONE, Measure
from oracle.models.families import FAMILIES, DirichletCategorical, Family
from oracle.numerics import Array
from oracle.symbolic import MPMATH_LOCK
from oracle.symbolic.evaluation.program import Program

TOLERANCE = 1e-8
_MOST_COUNTS = 12_000
_MOST_VALUES = 2_000_000  # in the table of every draw's probabilities


def _norm(p: Array) -> Array:
    return np.sqrt((p**2).sum(axis=-1))


# Written out again as the textbooks give them, so that the two routes share no formula.
ENTROPIES: dict[Measure, Callable[[Array], Array]] = {
    BRIER: lambda p: 1 - (p**2).sum(axis=-1),
    ZERO_ONE: lambda p: 1 - p.max(axis=-1),
    SPHERICAL: lambda p: 1 - _norm(p),
    CRPS: lambda p: (p.cumsum(axis=-1) * (1 - p.cumsum(axis=-1))).sum(axis=-1),
}
_DIVERGENCES: dict[Measure, Callable[[Array, Array], Array]] = {
    BRIER: lambda p, q: ((p - q) ** 2).sum(axis=-1),
    ZERO_ONE: lambda p, q: p.max(axis=-1) - p[:, q.argmax()],
    SPHERICAL: lambda p, q: _norm(p) - p @ q / _norm(q),
    CRPS: lambda p, q: ((p - q).cumsum(axis=-1) ** 2).sum(axis=-1),
}


def derived_log_predictive(model: Family, y: Array) -> Array:
    """log q(y), from the derivation's formula at 50 digits."""
    found, possible = np.full(len(y), -np.inf), ~model.impossible(y)
    if isinstance(model, DirichletCategorical):
        found[possible] = np.log(model.alpha[y[possible].astype(int)] / model.alpha.sum())
        return found
    derivation, context = model.derivation(), mpmath.mp.clone()
    context.dps = 50
    known = {derivation.symbols[name]: context.mpf(value) for name, value in model.arguments().items()}
    with MPMATH_LOCK:
        q = Program([derivation.predictive], known, context, derivation.pair.outcome[0])
        found[possible] = [context.ln(q(context.mpf(each))[0]) for each in y[possible].tolist()]
    return found


def _likelihoods(model: Family, theta: Array, y: Array) -> Array:
    """p(y|θ), (draw, outcome), from the formula that the symbolic engine is given."""
    if isinstance(model, DirichletCategorical):
        return theta
    pair = model.pair()
    ((parameter, support),) = pair.parameters.items()
    fixed = {each: model.arguments()[each.name] for each in pair.likelihood.free_symbols - pair.variables}
    # In logarithms, as y! overflows.
    logarithm = sp.expand_log(sp.log(pair.likelihood.rewrite(sp.gamma)), force=True).replace(
        sp.log, lambda of: sp.loggamma(*of.args) if isinstance(of, sp.gamma) else sp.log(of)
    )
    inside = theta.clip(1e-300, 1 - 2**-53 if support == sp.Interval(0, 1) else None)
    function = sp.lambdify((parameter, pair.outcome[0], *fixed), logarithm, "scipy")
    return np.exp(function(inside[:, None], y, *fixed.values()))


def _over_counts(model: Family, measures: Sequence[Measure], fault: bool) -> Iterator[Finding]:
    """The total from the derived predictive, and its parts by Monte Carlo over θ."""
    generator = np.random.default_rng(0)
    seen = model.predictive.rvs(10_000, generator)
    reach, last = np.ptp(seen) + 50, model.support()[1]
    low, high = max(seen.min() - reach, 0), min(seen.max() + 3 * reach, last)
    y = np.arange(low, high + 1, dtype=float) if high - low < _MOST_COUNTS else np.empty(0)
    q = np.exp(derived_log_predictive(model, y))
    if not (missing := abs(1 - q.sum())) < 1e-6:
        titles = ", ".join(measure.title for measure in measures)
        yield f"{titles}: left out, as the predictive spreads over too many counts to list."
        return
    p = _likelihoods(model, model.sample(min(DRAWS, _MOST_VALUES // len(y)), generator), y)
    for measure in measures:
        split, names = planted(model.decompose(measure), fault), labels(measure)
        total = float(ENTROPIES[measure](q))
        # What the table leaves out. The CRPS grows with the distance to it.
        slack = TOLERANCE * max(total, 1) + missing * (100 * len(y) if measure is CRPS else 2)
        yield compare(f"{names['total']}: decompose against its definition", split.total, total, slack)
        samples = {"within": ENTROPIES[measure](p), "between": _DIVERGENCES[measure](p, q)}
        for term, sample in samples.items():
            name = f"{names[term]}: Monte Carlo against decompose"
            if sample.any():
                yield sampled(name, sample, getattr(split, term), slack)
            else:  # as when every draw makes the same guess. Up to a few draws in so many may differ, by at most 1
                yield compare(name, 0, getattr(split, term), slack + 15 / len(sample))


def _ranked(model: Family, fault: bool) -> Iterator[Finding]:
    """For densities, with F the distribution function given θ: ∫ E F(1 − F) dy, and ∫ Var F dy."""
    split, model = planted(model.decompose(CRPS), fault), centred(model)
    start, middle, end = model.predictive.ppf(np.array([0.25, 0.5, 0.75]))

    def route(points: int) -> Array:
        # The double-exponential rules for a line and for half of one.
        t, step = np.linspace(-3 - points / 128, 3 + points / 128, 2 * points, retstep=True)
        u = np.pi / 2 * np.sinh(t)
        if model.support()[0] == 0:
            y = slope = middle * np.exp(u)
        else:
            y, slope = middle + (end - start) * np.sinh(u), (end - start) * np.cosh(u)
        dy = slope * np.pi / 2 * np.cosh(t) * step
        theta, weights = model.quadrature(points // 2)
        hypotheses = model.likelihood(theta)
        below, above = hypotheses.cdf(y[:, None]), hypotheses.sf(y[:, None])
        smaller = np.where(y[:, None] < middle, below, above)
        within = dy @ (below * above) @ weights
        between = dy @ (smaller - (smaller @ weights)[:, None]) ** 2 @ weights
        return np.array([within + between, within, between])

    with np.errstate(all="ignore"):
        values, tolerances = (np.broadcast_to(each, 3) for each in refined(route, TOLERANCE * split.total))
    for (term, label), value, tolerance in zip(labels(CRPS).items(), values, tolerances, strict=True):
        yield settled(f"{label}: quadrature against decompose", value, getattr(split, term), tolerance)


def check_scoring_rules(model: Family, measures: Sequence[Measure], fault: bool) -> Iterator[Finding]:
    """For those of the measures that `check_model` does not cover."""
    if rules := [measure for measure in measures if measure in ENTROPIES]:
        yield from _ranked(model, fault) if model.kind == "reals" else _over_counts(model, rules, fault)


def check_derived(fault: bool) -> Iterator[Check]:
    for name in ("beta-bernoulli", "dirichlet-categorical"):
        model = example(FAMILIES[name])
        yield from against_exact(model, planted(model.exact(17, BRIER), fault), f", {model.title}")


GROUPS = {"Derived Brier score": check_derived}
