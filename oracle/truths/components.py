"""Any truth as a weighted list of plain components.

A component lives in its own coordinate z, with y = location + scale·z, so that a narrow truth far from zero
loses no digits.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from oracle.distributions import Counts
from oracle.messages import quoted
from oracle.models.families.beta_binomial import Binomial
from oracle.models.families.gamma_poisson import NegativeBinomial, Poisson
from oracle.numerics import Array
from oracle.truths.kinds import Named, PointMass, require_unwrapped

MOST_COMPONENTS = 100
# SciPy finds these densities by integration or long sums, so they get fewer evaluations.
_COSTLY = {"ksone": 10_000, "kstwo": 10_000, "levy_stable": 2_000, "studentized_range": 2_000}


@dataclass(frozen=True, kw_only=True, eq=False)
class Component:
    name: str
    discrete: bool
    low: float
    high: float
    formula: Callable[[Array], Array]
    """log p(z), a probability or a density."""
    draw: Callable[..., Array]
    """Takes SciPy's `size` and `random_state`, and gives z."""
    location: float = 0.0
    scale: float = 1.0
    atoms: Array | None = None
    """Every possible z, where they are given as a table."""
    centre: float = 0.0
    spread: float = 1.0
    """Where a density's mass is, roughly: its median and interquartile range."""
    jumps: tuple[float, ...] = ()
    most_evaluations: int = 100_000

    def log_density(self, z: Array) -> Array:
        """log p(z). Far out a formula may give NaN, which counts as no mass: the total is checked."""
        with np.errstate(all="ignore"):
            try:
                values = np.asarray(self.formula(z), dtype=float)
            except (ArithmeticError, RuntimeError, TypeError) as error:
                raise ValueError(f"SciPy cannot evaluate the truth {self.name}: {error}") from None
        return np.where(values < np.inf, values, -np.inf)

    def coordinate(self, z: Any, of: "Component") -> Any:
        """This component's z for the point that another calls `z`."""
        return (of.location - self.location) / self.scale + of.scale / self.scale * z


def flatten(truth: Any) -> list[tuple[float, Component]]:
    """The components of `truth` with their weights, all single points gathered in one table."""
    parts: list[tuple[float, Component]] = []
    points: dict[float, float] = {}
    for weight, leaf in _leaves(truth):
        if isinstance(leaf, PointMass):
            points[leaf.value] = points.get(leaf.value, 0.0) + weight
        elif len(parts) == MOST_COMPONENTS:
            raise ValueError(f"A mixture may hold at most {MOST_COMPONENTS} distributions.")
        else:
            parts.append((weight, _component(leaf)))
    if points:
        parts.append((sum(points.values()), _table(np.array([*points]), np.array([*points.values()]))))
    if len({part.discrete for _, part in parts}) > 1:
        raise ValueError(
            "This mixture has both single values and a density, so it has neither an entropy nor a "
            "differential entropy. Mix counts with counts, or densities with densities."
        )
    return parts


def _leaves(truth: Any) -> Iterator[tuple[float, Any]]:
    waiting = [(1.0, truth)]
    while waiting:
        weight, item = waiting.pop()
        if hasattr(item, "components") and hasattr(item, "weights"):  # our Mixture, or SciPy's
            shares = [weight * share for share in item.weights]
            waiting += reversed([*zip(shares, item.components, strict=True)])
        elif weight > 0:
            yield weight, item


def _table(values: Array, weights: Array, location: float = 0.0) -> Component:
    order = np.argsort(values)
    order = order[weights[order] > 0]
    values, weights = values[order].astype(float), weights[order] / weights.sum()

    def formula(z: Array) -> Array:
        place = np.minimum(np.searchsorted(values, z), len(values) - 1)
        return np.where(values[place] == z, np.log(weights[place]), -np.inf)

    def draw(size: int, random_state: np.random.Generator) -> Array:
        return random_state.choice(values, size, p=weights)

    return Component(
        name="given as a table", discrete=True, low=values[0], high=values[-1], formula=formula, draw=draw,
        location=location, atoms=values,
    )  # fmt: skip


def _own_counts(name: str, shapes: dict[str, Any], location: float = 0.0) -> Component | None:
    """The commonest counts by the models' formulas: SciPy's lose a digit for each tenfold of the mean."""
    law: Counts
    if name == "poisson":
        law = Poisson(shapes["mu"])
    elif name == "nbinom" and shapes["p"] < 1:
        law = NegativeBinomial(shapes["n"], shapes["p"] / (1 - shapes["p"]))
    elif name == "binom":
        law = Binomial(shapes["n"], shapes["p"])
    else:
        return None
    return Component(
        name=_call(name, shapes), discrete=True, low=0.0, high=float(law.support()[1]), formula=law.logpmf,
        draw=law.rvs, location=location,
    )  # fmt: skip


def _gamma(z: Array, a: float) -> Array:
    return Poisson(z).log_prob_inside(np.float64(a)) + np.log(a / z)


def _beta(z: Array, a: float, b: float) -> Array:
    return Binomial(a + b, z).log_prob_inside(np.float64(a)) + np.log(a * b / (a + b) / (z * (1 - z)))


# At large shapes SciPy's formulas for these subtract nearly equal terms.
_PEAKED: dict[str, Callable[..., Array]] = {"gamma": _gamma, "beta": _beta}


def _call(name: str, arguments: dict[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={value}' for key, value in arguments.items())})"[:100]


def _component(truth: Any) -> Component:
    if isinstance(truth, Named):
        return _from_name(truth)
    return _from_random_variable(truth) if hasattr(truth, "icdf") else _from_scipy(truth)


def _from_random_variable(truth: Any) -> Component:
    """One of SciPy's newer distributions, such as stats.Normal(mu=0, sigma=1)."""
    from scipy import stats

    if isinstance(truth, type):
        raise ValueError(f"truth must be a distribution, not {truth.__name__} without its parameters")
    name = str(truth)[:100]
    if np.ndim(truth.support()[0]):
        raise ValueError(f"truth must be a single distribution with numbers as parameters, not {name}")
    if isinstance(truth, stats.Normal):  # in its own coordinate, a narrow one far from 0 keeps its digits
        return _from_scipy(stats.norm(truth.mu, truth.sigma))
    low, high = map(float, truth.support())
    if math.isnan(low):
        raise ValueError(f"The truth {name} has a parameter outside the range that SciPy allows.")

    def draw(size: int, random_state: np.random.Generator) -> Array:
        return truth.sample(size, rng=random_state)

    common = partial(Component, name=name, low=low, high=high, draw=draw)
    centre, spread = _middle(truth.icdf, name)
    if np.isinf(truth.pdf(truth.icdf(np.array([0.3, 0.6])))).all():  # SciPy's density of a count
        return common(discrete=True, formula=truth.logpmf)
    return common(discrete=False, formula=truth.logpdf, centre=centre, spread=spread)


def _middle(quantile: Callable[[Array], Array], name: str) -> tuple[float, float]:
    """The median and the interquartile range."""
    with np.errstate(all="ignore"):
        first, centre, third = quantile(np.array([0.25, 0.5, 0.75]))
    if not np.isfinite([first, centre, third]).all():
        raise ValueError(f"SciPy cannot find the quartiles of the truth {name}.")
    return centre, max(third - first, 1e-30)


def _from_name(truth: Named) -> Component:
    arguments = dict(truth.arguments)
    if component := _own_counts(truth.name, arguments):
        return component
    from scipy import stats

    return _from_scipy(getattr(stats, truth.name)(**arguments))


def _from_scipy(truth: Any) -> Component:
    from scipy import stats

    kinds = (stats.rv_continuous, stats.rv_discrete)
    if isinstance(truth, kinds) and not truth.shapes:
        truth = truth()
    if not isinstance(getattr(truth, "dist", None), kinds):
        given = f"{truth.name} without its parameters" if isinstance(truth, kinds) else quoted(truth)
        raise ValueError(
            "truth must be a frozen scipy.stats distribution, such as scipy.stats.poisson(3), "
            f"a Mixture or a PointMass, not {given}"
        )
    family = truth.dist
    names = [*(family.shapes or "").replace(",", " ").split(), "loc", "scale"]
    shapes = dict(zip(names, truth.args, strict=False)) | truth.kwds
    name = _call(family.name, shapes)
    try:
        with np.errstate(all="ignore"):
            ends = np.array(truth.support(), dtype=float)
        location, scale = np.array([shapes.pop("loc", 0), shapes.pop("scale", 1)], dtype=float)
    except (TypeError, ValueError):
        ends = np.empty(0)
    if ends.shape != (2,):
        raise ValueError(f"truth must be a single distribution with numbers as parameters, not {name}")
    if np.isnan(ends).any() or not np.isfinite([location, scale]).all():
        raise ValueError(f"The truth {name} has a parameter outside the range that SciPy allows.")
    if hasattr(family, "xk"):
        return _table(family.xk, family.pk, location)
    # A user's own class may bear any name.
    scipys = type(family) is type(getattr(stats, family.name, object()))
    known = family.name if scipys else ""
    if component := _own_counts(known, shapes, location):
        return component

    low, high = map(float, family.support(**shapes))
    common = partial(
        Component, name=name, draw=partial(family.rvs, **shapes), location=float(location), scale=float(scale)
    )
    if isinstance(family, stats.rv_discrete):
        return common(discrete=True, low=low, high=high, formula=partial(family.logpmf, **shapes))

    # These declare a wider support than they have, and the support decides whether a log loss is infinite.
    jumps: tuple[float, ...] = ()
    if isinstance(family, stats.rv_histogram):
        edges = family._hbins
        filled = np.flatnonzero(family.pdf((edges[:-1] + edges[1:]) / 2))
        low, high, jumps = edges[filled[0]], edges[filled[-1] + 1], tuple(edges)
    elif known == "pearson3" and abs(skew := shapes["skew"]) >= 1.6e-5:  # SciPy's switch to a Normal
        low, high = (-2 / skew, high) if skew > 0 else (low, -2 / skew)
    elif known == "vonmises":  # Its density repeats for ever; its draws are angles.
        low, high = -math.pi, math.pi
    require_unwrapped(known, name, location, scale)

    formula = partial(family.logpdf, **shapes)
    if known in _PEAKED and min(shapes.values()) > 1000:
        formula = partial(_PEAKED[known], **shapes)
    centre, spread = _middle(partial(family.ppf, **shapes), name)
    return common(
        discrete=False, low=low, high=high, formula=formula, centre=centre, spread=spread, jumps=jumps,
        most_evaluations=_COSTLY.get(known, Component.most_evaluations),
    )  # fmt: skip
