"""Whatever a caller gives as a truth, as a Distribution."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from oracle.arrays import as_floats, refuse_torch_distribution
from oracle.distributions import Categorical, Distribution, Tabulated
from oracle.messages import quoted
from oracle.models.families.beta_binomial import Binomial
from oracle.models.families.gamma_poisson import NegativeBinomial, Poisson
from oracle.numerics import Array, Values
from oracle.truths.components import Component, Table
from oracle.truths.kinds import Named, PointMass
from oracle.truths.truth import Truth

MOST_COMPONENTS = 100
# SciPy finds these densities by integration or long sums, so their noise is not chased far.
_COSTLY = {"ksone", "kstwo", "levy_stable", "studentized_range"}
_ANGLES = {"vonmises": -math.pi, "vonmises_line": -math.pi, "wrapcauchy": 0.0}  # where each one's turn starts


def as_distribution(truth: object) -> Distribution:
    """From a SciPy distribution with any parameters, a Mixture, a PointMass, or probabilities on a last axis."""
    if isinstance(truth, Distribution):
        return truth
    if not (isinstance(truth, list | tuple) or hasattr(truth, "__array__")):
        return as_truth(truth)
    p = as_floats(truth, "truth")
    if p.ndim == 0 or not (p.min(initial=0) >= 0 and np.all(np.abs(p.sum(axis=-1) - 1) <= _rounding(truth))):
        raise ValueError(
            f"an array given as the truth must hold probabilities that sum to 1 on its last axis, not {quoted(p)}"
        )
    return Categorical(p)


def _rounding(probabilities: object) -> float:
    """How far from 1 their sum may be. Half precision has 8 or 11 bits."""
    return 2.0**-7 if "float16" in str(getattr(probabilities, "dtype", "")) else 1e-5


def as_truth(truth: object) -> Truth:
    """`as_distribution`, for anything but an array."""
    parts: list[tuple[float, Component]] = []
    points = []
    for weight, leaf in _leaves(truth):
        if isinstance(leaf, PointMass):
            points.append((leaf.value, weight))
        elif len(parts) == MOST_COMPONENTS:
            raise ValueError(f"A mixture may hold at most {MOST_COMPONENTS} distributions.")
        else:
            parts.append((weight, _component(leaf)))
    if points:
        parts.append(
            (
                sum(weight for _, weight in points),
                _placed("given as a table", Table.of(*np.transpose(points))),
            )
        )
    weights, components = zip(*parts, strict=True)
    if len({each.kind == "reals" for each in components}) > 1:
        raise ValueError(
            "This mixture has both single values and a density, so it has neither an entropy nor a "
            "differential entropy. Mix counts with counts, or densities with densities."
        )
    shapes = [each.batch_shape for each in components]
    try:
        np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueError(
            f"a mixture's components must broadcast together, but have shapes {shapes}"
        ) from None
    return Truth(components, np.array(weights))


def _leaves(truth: Any) -> Iterator[tuple[float, Any]]:
    waiting = [(1.0, truth)]
    while waiting:
        weight, item = waiting.pop()
        if hasattr(item, "components") and not isinstance(item, Distribution):  # our Mixture, or SciPy's
            shares = [weight * float(share) for share in item.weights]
            waiting += reversed([*zip(shares, item.components, strict=True)])
        elif weight > 0:
            yield weight, item


def _component(truth: Any) -> Component:
    refuse_torch_distribution(truth, "truth")
    if isinstance(truth, Named) and (own := _own_counts(truth.name, dict(truth.arguments))):
        return _placed(truth.name, own)
    from scipy import stats

    from oracle.distributions.scipy import adapt, is_frozen

    if isinstance(truth, Named):
        truth = getattr(stats, truth.name)(**dict(truth.arguments))
    elif isinstance(truth, stats.Normal):
        truth = stats.norm(truth.mu, truth.sigma)
    elif isinstance(truth, stats.rv_continuous | stats.rv_discrete) and not truth.shapes:
        truth = truth()
    if is_frozen(truth):
        return _from_frozen(truth)
    if hasattr(truth, "icdf") and not isinstance(truth, type):
        return _placed(str(truth)[:100], adapt(truth))
    family = getattr(truth, "__name__" if isinstance(truth, type) else "name", None)
    raise ValueError(
        "truth must be a frozen scipy.stats distribution, such as scipy.stats.poisson(3), a Mixture or a "
        f"PointMass, not {f'{family} without its parameters' if family else quoted(truth)}"
    )


def _from_frozen(truth: Any) -> Component:
    from scipy import stats

    from oracle.distributions.scipy import from_family, parameters_of

    family, given = truth.dist, parameters_of(truth)
    name = f"{family.name}({', '.join(f'{key}={value}' for key, value in given.items())})"[:100]
    shapes = {key: as_floats(value, key).copy() for key, value in ({"loc": 0, "scale": 1} | given).items()}
    location, scale = shapes.pop("loc"), shapes.pop("scale")
    with np.errstate(all="ignore"):
        ends = family.support(**shapes, loc=location, **{"scale": scale} if "scale" in given else {})
        _require_valid(name, np.less_equal(*ends) & np.isfinite(location) & np.isfinite(scale))
    # A user's own class may bear any name.
    known = family.name if type(truth.dist) is type(getattr(stats, family.name, object())) else ""
    standard: Distribution
    if hasattr(family, "xk"):
        standard = Table.of(family.xk, family.pk)
    elif known == "poisson_binom":  # its one parameter is a list
        counts = np.arange(shapes["p"].shape[-1] + 1).reshape(-1, *[1] * (shapes["p"].ndim - 1))
        standard = Tabulated(np.moveaxis(family.pmf(counts, shapes["p"]), 0, -1))
    else:
        standard = _own_counts(known, shapes) or from_family(family, shapes)
    found = _placed(name, standard, location, scale)

    # These declare a wider support than they have, and the support decides whether a log loss is infinite.
    if isinstance(family, stats.rv_histogram):
        edges = _histogram_edges(family)
        filled = np.flatnonzero(family.pdf((edges[:-1] + edges[1:]) / 2))
        return replace(found, low=edges[filled[0]], high=edges[filled[-1] + 1], jumps=tuple(edges))
    if known == "pearson3":
        skew, least = shapes["skew"], 1.6e-5  # below which SciPy switches to a Normal
        end = -2 / np.where(skew == 0, 1, skew)
        return replace(
            found, low=np.where(skew >= least, end, -np.inf), high=np.where(skew <= -least, end, np.inf)
        )
    if known in _ANGLES:
        low, high = _ANGLES[known], _ANGLES[known] + 2 * math.pi
        if np.any((location + scale * low < low) | (location + scale * high > high)):
            raise ValueError(
                f"The truth {name} is two processes in SciPy: its density is moved by loc and scale, while its "
                f"draws are wrapped back into {low:.4g} to {high:.4g}. Leave out loc and scale, and move the "
                "data instead."
            )
        return replace(found, low=low, high=high)
    return replace(found, most_panels=8) if known in _COSTLY else found


def _require_valid(name: str, is_valid: Array) -> None:
    if not np.all(is_valid):
        where = f" at {np.argwhere(~is_valid)[0].tolist()}" if np.ndim(is_valid) else ""
        raise ValueError(
            f"The truth {name} has a parameter{where} that is NaN or outside the range that SciPy allows."
        )


def _own_counts(name: str, shapes: dict[str, Any]) -> Distribution | None:
    """The commonest counts by the models' formulas, which keep their digits at any mean and need no slow import."""
    if name == "poisson":
        _require_valid(name, np.isfinite(shapes["mu"]))
        return Poisson(shapes["mu"])
    if name == "nbinom" and np.all(shapes["p"] < 1):
        return NegativeBinomial(shapes["n"], shapes["p"] / (1 - shapes["p"]))
    return Binomial(shapes["n"], shapes["p"]) if name == "binom" else None


def _placed(name: str, standard: Distribution, location: Values = 0.0, scale: Values = 1.0) -> Component:
    low, high = standard.support()
    _require_valid(name, np.less_equal(low, high))
    if standard.kind != "reals" and not isinstance(standard, Table) and 0 not in standard.batch_shape:
        with np.errstate(all="ignore"):
            knots = standard.knots()
            low = _last_count(standard, np.floor(knots.min(axis=-1)), low, -1)
            high = _last_count(standard, np.ceil(knots.max(axis=-1)), high, 1)
    return Component(name, standard, low, high, location, scale)


def _last_count(counts: Distribution, knot: Array, declared: Values, direction: int) -> Values:
    """The last that occurs in this direction: poisson(0) and binom(5, 1) declare counts that they never take."""
    steps = direction * np.arange(1, 17).reshape(
        -1, *[1] * len(counts.batch_shape)
    )  # some counts may be skipped
    ends_early = (knot != declared) & np.isneginf(counts.log_prob(knot + steps)).all(axis=0)
    for _ in range(1000):
        if not (is_empty := ends_early & np.isneginf(counts.log_prob(knot))).any():
            break
        knot = knot - direction * is_empty
    # A probability that dwindles to 0 has only underflowed.
    return np.where(ends_early & (counts.log_prob(knot) > math.log(1e-20)), knot, declared)[()]


def _histogram_edges(histogram: Any) -> Array:
    """SciPy does not give them back, so the range is halved until the density is level on each piece."""
    edges = [np.array(histogram.support(), dtype=float)]
    left, right = edges[0][:1], np.nextafter(edges[0][1:], -np.inf)
    for _ in range(1100):  # enough to close in on an edge at 0
        height, mass = histogram.pdf(left), histogram.cdf(right) - histogram.cdf(left)
        uneven = (height != histogram.pdf(right)) | (np.abs(mass - height * (right - left)) > 1e-14)
        middle = left / 2 + right / 2
        is_edge = (middle <= left) | (middle >= right)
        edges.append(right[uneven & is_edge])
        if not (going := uneven & ~is_edge).any():
            break
        left, right = np.append(left[going], middle[going]), np.append(middle[going], right[going])
    return np.unique(np.concatenate(edges))
