"""SciPy's distributions with array parameters, as Distributions: frozen ones, the newer kind, and a user's own."""

import math
import re
import warnings
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from oracle.arrays import as_floats, refuse_torch_distribution
from oracle.distributions.base import ACCURACY, Distribution, Kind
from oracle.distributions.normal import Normal
from oracle.messages import quoted
from oracle.numerics import Array, Values
from oracle.numerics.adaptive import clear_of_ends, integrate
from oracle.numerics.conjugate import half_step
from oracle.numerics.scan import LISTED, most_probable, scan
from oracle.numerics.special import LOG_2PI, binomial_peak, deviance, is_count, patch, poisson_peak

_QUANTILES = np.array([1e-12, 1e-5, 0.03, 0.5, 0.97, 1 - 1e-5, 1 - 1e-12])
_DEVIATIONS = np.array([-9, -4.5, -1.5, 0, 1.5, 4.5, 9])
_LARGE_COUNT = 1e4  # past it, a difference of log factorials is off by over 1e-11
_LARGE_SHAPE = 1e3


def from_scipy(given: Any) -> Distribution:
    """`given` as a Distribution, which it may be already."""
    distribution = adapt(given)
    if (bad := invalid(distribution)).any():
        where = f" at {list(map(int, np.argwhere(bad)[0]))}" if bad.ndim else ""
        raise ValueError(f"a parameter of the distribution{where} is NaN or outside its range")
    return distribution


def adapt(given: Any) -> Distribution:
    """`from_scipy`, with the parameters' values unchecked."""
    if isinstance(given, Distribution):
        return given
    if is_frozen(given):
        return from_family(given.dist, parameters_of(given))
    if isinstance(given, stats.Normal):
        return from_family(stats.norm, {"loc": given.mu, "scale": given.sigma})
    refuse_torch_distribution(given, "the distribution")
    if isinstance(given, type) or not hasattr(given, "icdf"):
        raise ValueError(
            "a SciPy distribution of one outcome is needed, with its parameters, such as stats.poisson(rates); "
            f"not {quoted(given)}"
        )
    shape = np.shape(given.support()[0])
    with np.errstate(all="ignore"):  # SciPy gives each count an infinite density
        discrete = np.isinf([given.pdf(given.icdf(level)) for level in (0.3, 0.6)]).all(axis=0).any()
    found = RandomVariable(
        given, np.arange(math.prod(shape)).reshape(shape), "counts" if discrete else "reals"
    )
    # Only its repr shows the parameters of a variable that was shifted, scaled or otherwise transformed.
    return (
        found.normalised() if re.search("float(16|32)", repr(given)) and not invalid(found).any() else found
    )


def invalid(distribution: Distribution) -> Array:
    """Which entries are no distribution. A Normal may have a scale of 0, as a tree's forecast has."""
    if parts := getattr(distribution, "components", ()):
        valid = ~reduce(np.logical_or, map(invalid, parts))
    elif isinstance(distribution, Normal):
        valid = np.isfinite(distribution.location) & (distribution.scale >= 0) & (distribution.scale < np.inf)
    else:
        valid = np.less_equal(*distribution.support())
        if isinstance(distribution, Frozen):
            valid = valid & np.isfinite(distribution.parameters.get("scale", 1))
    return ~np.broadcast_to(valid, distribution.batch_shape)


def is_frozen(given: Any) -> bool:
    return isinstance(getattr(given, "dist", None), stats.rv_continuous | stats.rv_discrete)


def parameters_of(frozen: Any) -> dict[str, Any]:
    """By name, as they were given."""
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    return dict(zip(names, frozen.args, strict=False)) | frozen.kwds


def from_family(family: Any, parameters: dict[str, Any]) -> Distribution:
    """One of SciPy's families at these parameters."""
    arrays = {name: as_floats(each, name).copy() for name, each in ({"loc": 0} | parameters).items()}
    if type(family) is type(stats.poisson_binom):
        raise ValueError("poisson_binom has a list of probabilities for each entry; give its pmf as a table")
    try:
        np.broadcast_shapes(*(each.shape for each in arrays.values()))
    except ValueError:
        found = ", ".join(f"{name} has shape {arrays[name].shape}" for name in parameters)
        raise ValueError(f"the parameters must broadcast together, but {found}") from None
    if type(family) is type(stats.norm):
        return Normal(arrays["loc"], arrays.get("scale", np.ones(())))
    if isinstance(family, stats.rv_discrete) and np.any(arrays["loc"] != np.floor(arrays["loc"])):
        raise ValueError("counts must be whole numbers, and so must the loc that shifts them")
    return _OWN_FORMULAS.get(type(family), Frozen)(family, arrays)


class Adapter(Distribution):
    """SciPy's formulas where it has them. Its numerical fallbacks state no error, so ours stand in for those."""

    @abstractmethod
    def _formula(self, name: str, *values: Array) -> Array | None:
        """The "mean", "var" or "entropy", or the "cdf", "sf" or "ppf" at `values`; None without a formula."""

    def knows(self, name: str) -> bool:
        """Whether there is a formula for the "mean", "var", "cdf" or "sf"."""
        first: Any = self.take(np.zeros(1, dtype=int))
        return first._formula(name, *([0.0] if name in ("cdf", "sf") else [])) is not None

    def _cdf(self, y: Array) -> Array:
        found = self._formula("cdf", y)
        return self._mass_between(-np.inf, y) if found is None else found

    def _sf(self, y: Array) -> Array:
        if (found := self._formula("sf", y)) is not None:
            return found
        start, below = y if self.kind == "reals" else np.floor(y) + 1, self._formula("cdf", y)
        if below is None:
            return self._mass_between(start, np.inf)
        if not np.any(is_far := below > 1 - 1e-8):  # where 1 − cdf has few digits left
            return 1 - below
        return np.where(is_far, self._mass_between(np.where(is_far, start, np.inf), np.inf), 1 - below)

    def _mass_between(self, start: Values, stop: Values) -> Array:
        shape, whole = self.batch_shape, self.kind != "reals"
        first, last = (np.broadcast_to(end, shape) for end in self.support())
        entries = np.arange(math.prod(shape)).reshape(shape)
        low, high, entries = np.broadcast_arrays(
            np.maximum(start, first), np.minimum(np.floor(stop) if whole else stop, last), entries
        )
        mass = np.where(np.isnan(low) | np.isnan(high), np.nan, 0)
        if not (some := (low <= high) & (low < np.inf) & (high > -np.inf)).any():
            return mass
        entries, knots = entries[some], self.knots().reshape(math.prod(shape), -1)
        knots = knots if whole else clear_of_ends(knots, first.ravel(), last.ravel())

        def density(y: Array, rows: Array) -> Array:
            """A pole itself has no mass."""
            return np.nan_to_num(np.exp(self.take(entries[rows, None]).log_prob(y)), posinf=0)

        found = integrate(density, knots[entries], (low[some], high[some]), whole=whole, floor=1e-100)
        if not found.settled(ACCURACY, 1.0).all():
            raise ValueError(f"the distribution function cannot be computed to {ACCURACY:g} from the density")
        mass[some] = found.value
        return np.minimum(mass, 1)

    def knots(self) -> Array:
        low, high = (end + np.zeros(self.batch_shape) for end in self.support())
        levels, deviations = (each.reshape(-1, *[1] * low.ndim) for each in (_QUANTILES, _DEVIATIONS))
        with np.errstate(all="ignore"):
            if self.kind == "reals":
                # A quantile that rounds to a pole upsets Boost's search, yet serves as a knot. catch_warnings
                # would be narrower, but is not safe among threads.
                warnings.filterwarnings("ignore", ".*ibeta.*Root finding evaluation exceeded", RuntimeWarning)
                found = self._formula("ppf", levels)
            elif (variance := self._formula("var")) is None:
                found = None
            else:  # the quantiles of a heavy tail take SciPy for ever
                found = np.rint(self.mean() + np.sqrt(variance) * deviations)
            if found is None or np.isnan(found).any() or np.isinf(found[1:-1]).any():
                found = scan(self.log_prob, low, high, _QUANTILES, whole=self.kind != "reals")
        return np.moveaxis(np.clip(found, low, high), 0, -1).clip(-1e100, 1e100)

    def mode(self) -> Array:
        knots = self.knots()
        return (
            super().mode() if np.ptp(knots, axis=-1).max() < LISTED else most_probable(self.log_prob, knots)
        )

    def mean(self) -> Array:
        found = self._formula("mean")
        return super().mean() if found is None else found

    def variance(self) -> Array:
        found = self._formula("var")
        return super().variance() if found is None else np.where(np.isnan(found), np.inf, found)[()]


@dataclass(frozen=True, eq=False)
class Frozen(Adapter):
    """An `rv_continuous` or `rv_discrete` with its parameters."""

    family: Any
    parameters: dict[str, Array]

    @property
    def kind(self) -> Kind:
        return "counts" if isinstance(self.family, stats.rv_discrete) else "reals"

    def _parameters(self) -> dict[str, Array]:
        return self.parameters

    def take(self, index: Array) -> "Frozen":
        shape = self.batch_shape
        # One value for all stays one, which saves SciPy most of its work on it. `loc` carries the shape.
        taken = {
            name: each if each.ndim == 0 else np.broadcast_to(each, shape).flat[index]
            for name, each in self.parameters.items()
        }
        if not any(each.ndim for each in taken.values()):
            taken["loc"] = np.broadcast_to(taken["loc"], np.shape(index))
        return replace(self, parameters=taken)

    def shifted(self, origin: Array) -> "Frozen":
        """The distribution of y − origin, which keeps digits that y would lose far from 0."""
        return replace(self, parameters=self.parameters | {"loc": self.parameters["loc"] - origin})

    def support(self) -> tuple[Values, Values]:
        with np.errstate(all="ignore"):
            return self.family.support(**self.parameters)

    def log_prob(self, y: Any) -> Array:
        with np.errstate(all="ignore"):
            if self.kind == "reals":
                # Far out, a plainly written density overflows to ∞/∞.
                return np.fmax(
                    self.family.logpdf(y, **self.parameters), np.where(np.isnan(y), np.nan, -np.inf)
                )
            # At large counts or parameters SciPy's pmf keeps more digits than its logpmf, until it underflows.
            logs = self.family.logpmf(y, **self.parameters)
            large = reduce(
                np.logical_or, (np.abs(each) > _LARGE_COUNT for each in (y, *self.parameters.values()))
            )
            if np.any(large) and type(self.family) is not type(stats.geom):  # whose pmf rounds 1 − p
                logs = patch(logs, large & (logs > -600), self._log_of_pmf, y, *self.parameters.values())[()]
            return logs

    def entropy(self) -> Array:
        found = self._formula("entropy") if self.kind == "reals" else None  # SciPy's sums stop short
        return super().entropy() if found is None else found

    def _log_of_pmf(self, y: Array, *values: Array) -> Array:
        return np.log(self.family.pmf(y, **dict(zip(self.parameters, values, strict=True))))

    def ppf(self, probability: Any) -> Array:
        return self.family.ppf(probability, **self.parameters)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        # NumPy's samplers of counts take a number of trials as an integer only.
        parameters = {
            name: each.astype(np.int64) if self.kind == "counts" and np.all(each % 1 == 0) else each
            for name, each in self.parameters.items()
        }
        return self.family.rvs(**parameters, size=shape, random_state=generator)

    def _formula(self, name: str, *values: Array) -> Array | None:
        # These are the methods that SciPy documents for a subclass to override.
        hooks = ("_stats", "_munp") if name in ("mean", "var") else (f"_{name}",)
        base = stats.rv_discrete if self.kind == "counts" else stats.rv_continuous
        if all(getattr(type(self.family), hook, None) is getattr(base, hook, None) for hook in hooks):
            return None
        with np.errstate(all="ignore"):
            return getattr(self.family, name)(*values, **self.parameters)


class FrozenPoisson(Frozen):
    """SciPy's own formula takes a factorial for each entry, and is off by 1e-8 at a rate of ten million."""

    def support(self) -> tuple[Values, Values]:
        rate = self.parameters["mu"]
        return np.where((rate >= 0) & (rate < np.inf), self.parameters["loc"], np.nan), np.inf

    def log_prob(self, y: Any) -> Array:
        rate, count = self.parameters["mu"], np.asarray(y, dtype=float) - self.parameters["loc"]
        possible = is_count(count)
        outside, count = np.where(np.isnan(count), np.nan, -np.inf), np.where(possible, count, 0)
        with np.errstate(all="ignore"):
            if np.max(count, initial=0) <= _LARGE_COUNT and np.all(rate > 0):
                logs = count * np.log(rate) - rate
                logs -= np.where(possible, special.gammaln(count + 1), -outside)
                return logs[()]
            gap = rate - count
            logs = np.where(
                gap > -count / 2, special.xlog1py(count, gap / count), special.xlogy(count, rate / count)
            )
            return (np.where(count > 0, logs, 0) - gap + np.where(possible, poisson_peak(count), outside))[()]


class FrozenNegativeBinomial(Frozen):
    """SciPy's own formula takes three gamma functions for each entry, where one depends on both y and the member."""

    def log_prob(self, y: Any) -> Array:
        n, p, count = self.parameters["n"], self.parameters["p"], np.asarray(y) - self.parameters["loc"]
        if not np.all(np.abs(count) <= _LARGE_COUNT) or np.any(p == 1):
            return super().log_prob(y)
        possible = is_count(count)
        count = np.where(possible, count, 0)
        logs = special.gammaln(count + n) + count * np.log1p(-p) + (n * np.log(p) - special.gammaln(n))
        logs -= np.where(possible, special.gammaln(count + 1), np.inf)
        if np.any(large := n > _LARGE_COUNT):
            logs = patch(logs, large & (logs > -600), self._log_of_pmf, y, *self.parameters.values())
        return logs[()]


class FrozenStudent(Frozen):
    """SciPy's own formula works out the constant for each entry."""

    def log_prob(self, y: Any) -> Array:
        df, scale = np.minimum(self.parameters["df"], 1e100), self.parameters.get("scale", 1.0)
        with np.errstate(all="ignore"):
            fall = np.log1p(np.square((np.asarray(y) - self.parameters["loc"]) / (scale * np.sqrt(df))))
            return half_step(df / 2) - LOG_2PI / 2 - np.log(scale) - (df + 1) / 2 * fall


class FrozenGamma(Frozen):
    """At a large shape SciPy's own formula subtracts nearly equal terms. This one goes by a Poisson's probability."""

    def log_prob(self, y: ArrayLike) -> Array:
        a, scale = self.parameters["a"], self.parameters.get("scale", 1.0)
        if not np.any(a > _LARGE_SHAPE):
            return super().log_prob(y)
        z = (y - self.parameters["loc"]) / scale
        with np.errstate(all="ignore"):
            logs = poisson_peak(a) - deviance(a, z, z - a) + np.log(a / z / scale)
        return np.where(np.isfinite(logs), logs, super().log_prob(y))[()]


class FrozenBeta(Frozen):
    """As `FrozenGamma`, by a binomial's probability."""

    def log_prob(self, y: ArrayLike) -> Array:
        a, b, scale = self.parameters["a"], self.parameters["b"], self.parameters.get("scale", 1.0)
        if not np.any(np.minimum(a, b) > _LARGE_SHAPE):
            return super().log_prob(y)
        z, n = (y - self.parameters["loc"]) / scale, a + b
        with np.errstate(all="ignore"):
            excess = b * z - a * (1 - z)
            logs = binomial_peak(a, b) - deviance(a, n * z, excess) - deviance(b, n * (1 - z), -excess)
            logs += np.log(a * b / n / (z * (1 - z) * scale))
        return np.where(np.isfinite(logs), logs, super().log_prob(y))[()]


class FrozenHistogram(Frozen):
    """It has no tail, so its upper end needs no integral."""

    def _sf(self, y: Array) -> Array:
        return 1 - self._cdf(y)


_OWN_FORMULAS = {
    stats.rv_histogram: FrozenHistogram,
    type(stats.gamma): FrozenGamma,
    type(stats.beta): FrozenBeta,
    type(stats.poisson): FrozenPoisson,
    type(stats.nbinom): FrozenNegativeBinomial,
    type(stats.t): FrozenStudent,
}


@dataclass(frozen=True, eq=False)
class RandomVariable(Adapter):
    """Entries of one of SciPy's newer distributions, such as `2 * stats.make_distribution(stats.t)(df=3) + 1`.

    SciPy has no way to take a part of one, so every call evaluates all of its entries.
    """

    variable: Any
    index: Array
    """Positions in the variable's flattened batch."""
    outcomes: Kind
    log_mass: Array | None = None
    """What SciPy's log probabilities are off by, for each of the variable's entries."""

    def normalised(self) -> "RandomVariable":
        """SciPy computes a normalising constant in the parameters' own precision, which in float32 is too little."""
        flat = replace(self, index=self.index.ravel())
        mass = integrate(
            lambda y, rows: np.exp(flat.take(rows[:, None]).log_prob(y)),
            flat.knots(),
            flat.support(),
            whole=self.kind != "reals",
            panels_a_call=max(flat.index.size, 2048),
        )
        # A larger error is no rounding, and is left for the checks of the total probability to refuse.
        is_rounding = mass.settled(1e-9) & (np.abs(mass.value - 1) < 0.02)
        return replace(self, log_mass=np.log(np.where(is_rounding, mass.value, 1)))

    @property
    def kind(self) -> Kind:
        return self.outcomes

    def _parameters(self) -> dict[str, Array]:
        return {"index": self.index}

    def support(self) -> tuple[Values, Values]:
        low, high = (np.ravel(end).astype(float)[self.index] for end in self.variable.support())
        return low, high

    def log_prob(self, y: Any) -> Array:
        found = self._call("logpdf" if self.kind == "reals" else "logpmf", y)
        return found if self.log_mass is None else found - self.log_mass[self.index]

    def ppf(self, probability: Any) -> Array:
        return self._call("icdf", probability)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.ppf(generator.random(shape))

    def _formula(self, name: str, *values: Array) -> Array | None:
        if self.kind == "counts" and name != "ppf":
            values = tuple(map(np.floor, values))  # between counts, SciPy interpolates
        try:
            return self._call(
                {"var": "variance", "sf": "ccdf", "ppf": "icdf"}.get(name, name), *values, method="formula"
            )
        except NotImplementedError:
            return None

    def _call(self, name: str, *values: Array, **options: str) -> Array:
        method, shape = getattr(self.variable, name), np.shape(self.variable.support()[0])
        with np.errstate(all="ignore"):
            if not values:
                return np.broadcast_to(method(**options), shape).flat[self.index]
            given, index = np.broadcast_arrays(np.asarray(values[0], dtype=float), self.index)
            # A table with a column for each entry, which holds the values that are meant for it.
            order, counts = np.argsort(index, axis=None, kind="stable"), np.bincount(index.ravel())
            row = np.empty(index.size, dtype=int)
            row[order] = np.arange(index.size) - np.repeat(np.cumsum(counts) - counts, counts)
            table = np.full((counts.max(initial=1), math.prod(shape)), np.nan)
            table[row, index.ravel()] = given.ravel()
            found = np.reshape(method(table.reshape(-1, *shape), **options), table.shape)
        return found[row, index.ravel()].reshape(index.shape)[()]
