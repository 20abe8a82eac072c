"""Adaptive quadrature and summation, for many integrals at once, each with an estimate of its error.

On each panel the integrand is interpolated in orthonormal polynomials: Legendre's for an integral, and Gram's
for a sum over whole numbers. The first coefficient gives the value, and the last two its error. Panels that err
too much are halved. Beyond the knots, panels grow until they add nothing, or until what is left of a heavy tail
or a pole can be extrapolated.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, legendre
from numpy.typing import ArrayLike

from oracle.numerics import Array, Values

Integrand = Callable[[Array, Array], ArrayLike]
"""(x of shape (panels, nodes), each panel's integral) -> values like x, or several such on a first axis."""

NODES = 20
_GAUSS = (legendre.leggauss(NODES)[0] + 1) / 2
# Unlike Gauss's, these two sets of nodes include a panel's edges, so no kink or spike can hide beside one.
_LOBATTO = (np.r_[-1, legendre.Legendre.basis(NODES - 1).deriv().roots(), 1] + 1) / 2
_CHEBYSHEV = (chebyshev.chebpts2(NODES) + 1) / 2
_HALVINGS = 60
# The edges of a tail's panels, in the logarithm of distance, a stage at a time. They end at a factor of 1e60,
# where neither a squared distance nor a density that still matters has left float64's range.
_TAIL = ((0, 1.4), (1.4, 2.8, 4.2), (4.2, 6, 9, 12), (12, 16, 24, 32), (32, 48, 64, 96, 138))
_NEAREST = 256  # floats from an end other than 0: no panel comes closer


class Estimate(NamedTuple):
    value: Array
    error: Array
    size: Array
    """The integral of the absolute value."""

    def settled(self, accuracy: float, floor: Values = 0.0) -> Array:
        return self.error <= accuracy * np.maximum(self.size, floor)


class _Problem(NamedTuple):
    integrand: Integrand
    whole: bool
    tolerance: float
    most_panels: int
    panels_a_call: int


def integrate(
    integrand: Integrand,
    knots: ArrayLike,
    ends: tuple[Values, Values] | None = None,
    *,
    whole: bool = False,
    tolerance: float = 1e-10,
    floor: Values = 0.0,
    most_panels: int = 4000,
    panels_a_call: int = 2048,
) -> Estimate:
    """An integral for each row of `knots`, or with `whole` a sum over the whole numbers.

    The knots must mark every narrow peak; kinks and jumps are found without them. The range is the knots', or runs
    on to `ends`, where the integrand may have a pole or a power-law tail; one that diverges gives ∞. The error aimed
    at is `tolerance` times the larger of the size and `floor`. It may be missed, as when an integral has over
    `most_panels` to halve at a time: ask the result whether it has `settled`.
    """
    problem = _Problem(integrand, whole, tolerance, most_panels, panels_a_call)
    edges = np.asarray(knots, dtype=float)
    low, high = (
        np.broadcast_to(np.asarray(end, dtype=float), len(edges))
        for end in ends or (edges.min(axis=1), edges.max(axis=1))
    )
    if whole:  # a panel holds its lower edge, and not its upper
        high, edges = high + 1, np.floor(np.column_stack([edges, edges.max(axis=1) + 1]))
    edges = np.sort(np.clip(edges, low[:, None], high[:, None]), axis=1)
    with np.errstate(all="ignore"):
        found = _refine(problem, edges, np.arange(len(edges)), floor).sum(axis=-1)
        width = np.maximum(edges[:, -1] - edges[:, 0], 16 * whole)
        for start, end in ((edges[:, 0], low), (edges[:, -1], high)):
            _add_tail(problem, found, start, end, np.where(width > 0, width, 1), floor)
    value, error, size = found
    return Estimate(value, np.where(np.isinf(value), 0, np.where(np.isnan(error), np.inf, error)), size)


def clear_of_ends(knots: Array, low: Array, high: Array) -> Array:
    """Each row of knots, kept a little way from its ends, so that `integrate` can approach a pole there."""
    margins = np.minimum(np.abs(np.nan_to_num([low, high])) * 2.0**-30 + 1e-100, (high - low) / 4)
    return knots.clip((low + margins[0])[:, None], (high - margins[1])[:, None])


def _add_tail(problem: _Problem, found: Array, start: Array, end: Array, width: Array, floor: Values) -> None:
    """Adds what lies between `start` and `end` to `found`."""

    def scale(rows: Array) -> Array:
        """An infinity from one tail must not hide one of the other sign from this."""
        return np.maximum(np.where(np.isinf(found[2]), 1, found[2]), floor)[..., rows]

    outward, closing = np.sign(end - start), np.isfinite(end) & (not problem.whole)
    nearest = np.minimum(_NEAREST * np.spacing(np.abs(end)), np.abs(end - start))
    rows, unfinished, cut = np.flatnonzero(start != end), [], start.copy()
    for stage in _TAIL:
        if not len(rows):
            break
        a, b, sign, reach = start[rows, None], end[rows, None], outward[rows, None], np.exp(stage)
        growing = a + sign * width[rows, None] * (reach - 1)
        edges = np.where(
            closing[rows, None],
            np.where(reach > 1, b - sign * np.maximum(np.abs(b - a) / reach, nearest[rows, None]), a),
            np.clip(np.floor(growing) if problem.whole else growing, *np.sort([a, b], axis=0)),
        )
        more = _refine(problem, edges, rows, scale(rows))
        found[..., rows] += more.sum(axis=-1)
        cut[rows] = edges[:, -1]
        last = more[2, ..., -1]
        matters = (last > problem.tolerance / 100 * scale(rows)) & (last < np.inf)
        stuck = closing[rows] & (np.abs(end - cut)[rows] <= nearest[rows])
        unfinished.append(rows[stuck])
        rows = rows[matters.reshape(-1, len(rows)).any(axis=0) & ~stuck & (cut != end)[rows]]
    if len(rows := np.concatenate([rows, *unfinished])):
        negligible = problem.tolerance / 100 * scale(rows)
        found[..., rows] += _remainder(problem, rows, start[rows], cut[rows], end[rows], negligible)


def _remainder(
    problem: _Problem, rows: Array, start: Array, cut: Array, end: Array, negligible: Array
) -> Array:
    """Value, error and size from `cut` to `end`, where the integrand is a power of the distance times a logarithm.

    In even steps k of the distance's logarithm, distance × integrand is then (A + B k) exp(−rate · k). Three probes
    fix A, B and the rate but for the sign of B. A fourth settles that sign, and gives the error.
    """
    endless, k = np.isinf(end)[:, None], np.arange(-3, 1)
    anchor = np.where(endless, start[:, None], end[:, None])
    distance, spacing = np.abs(cut[:, None] - anchor), np.spacing(np.abs(anchor))
    # Beside an end other than 0, only whole multiples of the spacing of floats are exact distances.
    coarse = ~endless & (distance < 2**30 * spacing)
    step = np.where(endless, 2.0**28, np.where(coarse, 1 / 8, 2.0**-28))
    probes = np.where(coarse, 4 * spacing, distance) * step**k
    x = anchor + np.sign(cut[:, None] - anchor) * probes
    heights = np.asarray(problem.integrand(np.floor(x) if problem.whole else x, rows), dtype=float) * probes
    before, middle, after = heights[..., :2], heights[..., 1:3], heights[..., 2:]
    root = np.sqrt(np.maximum(1 - (before / middle) * (after / middle), 0))
    slope = np.multiply.outer([0, 1, -1], root)  # B / A, with k = 0 at the middle probe
    rate = -np.log(middle / before * (1 - slope))
    at_cut = np.log(distance / probes[:, 1:3]) / np.log(step)
    rests = middle * np.exp(-rate * at_cut) * (1 + slope * (at_cut + 1 / rate)) / rate * np.abs(np.log(step))
    doubt = np.nan_to_num(np.abs(rate[..., 1] - rate[..., 0]), nan=np.inf)
    other, rest, rate, doubt = (
        np.take_along_axis(each, doubt.argmin(axis=0)[None], 0)[0]
        for each in (rests[..., 0], rests[..., 1], rate[..., 1], doubt)
    )
    diverges = ((rate < 1e-7) & (doubt < 1e-6)) | np.isinf(heights[..., -1])
    matters = diverges | ~(np.abs(heights[..., -1]) <= negligible)
    rest = np.where(diverges, np.copysign(np.inf, heights[..., -1]), np.where(rate > 0, rest, np.nan))
    return np.where(matters, [rest, np.where(diverges, 0, np.abs(rest - other)), np.abs(rest)], 0)


def _refine(problem: _Problem, edges: Array, rows: Array, floor: Values) -> Array:
    """Value, error and size between neighbouring edges, as (3, ..., row, panel)."""
    count, each = len(edges), edges.shape[1] - 1
    # Each row's first panel, then each one's second: some distributions evaluate all their entries at every call.
    low, high = np.sort([edges[:, :-1].T.ravel(), edges[:, 1:].T.ravel()], axis=0)
    slot = np.flatnonzero(high > low) if (high > low).any() else np.arange(min(len(low), 1))
    low, high, found, sizes = low[slot], high[slot], np.zeros(()), np.zeros(())
    for halvings in range(_HALVINGS + 1):
        row = slot % count
        parts = _panels(problem, low, high, rows[row])
        resolved = np.where(parts[1] < parts[2] / 2, parts[2], 0)  # a spike would inflate the size
        allowed = problem.tolerance / 4 * np.maximum(sizes + _sums(resolved, row, count), floor)[..., row]
        middle = np.floor(_cut(low, high, 0)) if problem.whole else _cut(low, high, halvings)
        rough = (parts[1] > allowed).reshape(-1, len(slot)).any(axis=0) & (low < middle) & (middle < high)
        rough &= (np.bincount(row, rough, count)[row] <= problem.most_panels) & (halvings < _HALVINGS)
        found = found + _sums(parts[..., ~rough], slot[~rough], count * each)
        if not rough.any():
            break
        sizes = sizes + _sums(parts[2][..., ~rough], row[~rough], count)
        slot = np.tile(slot[rough], 2)
        low, high = np.append(low[rough], middle[rough]), np.append(middle[rough], high[rough])
    return np.reshape(found, (*parts.shape[:-1], each, count)).swapaxes(-1, -2)


def _cut(low: Array, high: Array, halvings: int) -> Array:
    """Where to divide each panel: in the middle, but so as to close in on 0 quickly from any distance."""
    return np.select(
        [_is_wide(low, high), (low == 0) | (high == 0), _is_wide(-low, high) | _is_wide(-high, low)],
        [low * np.sqrt(high / low), (low + high) / 2.0 ** np.clip(halvings, 1, 20), 0],
        low / 2 + high / 2,
    )


def _is_wide(low: Array, high: Array) -> Array:
    """Whether a panel lies on one side of 0, with one edge several times further from it than the other."""
    return ((low > 0) & (high > 5 * low)) | ((high < 0) & (low < 5 * high))


def _sums(values: Array, groups: Array, count: int) -> Array:
    lines = int(np.prod(values.shape[:-1]))
    places = np.add.outer(count * np.arange(lines), groups)
    sums = np.bincount(places.ravel(), values.ravel(), lines * count)
    return sums.reshape(*values.shape[:-1], count).astype(float)


def _panels(problem: _Problem, low: Array, high: Array, rows: Array) -> Array:
    found = []
    for start in range(0, len(low), problem.panels_a_call):
        part = slice(start, start + problem.panels_a_call)
        x, weights = _nodes(low[part], high[part], problem.whole)
        values = np.asarray(problem.integrand(x, rows[part]), dtype=float)
        if values.shape[-2:] != x.shape or not weights[:, 0].all():
            values = np.where(weights[:, 0] != 0, values, 0)
        lines = values.reshape(int(np.prod(values.shape[:-2])), *x.shape).swapaxes(0, 1)
        value, *last = (lines @ weights.mT).T
        size = (np.abs(lines) @ np.abs(weights[:, :1]).mT).T[0]
        if np.isinf(size).any():
            value = np.where(np.isinf(size), lines.sum(axis=-1).T, value)
        found.append(np.reshape([value, np.abs(last).sum(axis=0), size], (3, *values.shape[:-1])))
    return np.concatenate(found, axis=-1)


def _nodes(low: Array, high: Array, whole: bool) -> tuple[Array, Array]:
    """The nodes, (panel, node), and the weights of the value and of its error's two coefficients, (panel, 3, node)."""
    width, wide = high - low, _is_wide(low, high)
    offsets, weights = _summation(width) if whole else (np.outer(width, _LOBATTO), _ON_LOBATTO)
    x, weights = low[:, None] + offsets, weights * width[:, None, None]
    if whole:
        wide &= np.minimum(np.abs(low), np.abs(high)) > 2**40  # where a sum is its integral
    if wide.any():  # nodes that are even in the logarithm suit any power law
        span = np.log(high[wide] / low[wide])[:, None]
        x[wide] = low[wide, None] * np.exp(span * _LOBATTO)
        weights[wide] = _ON_LOBATTO * (span * x[wide])[:, None]
    if whole:
        return np.floor(x), weights
    # The outer nodes lie just inside, so that a jump at a knot is no part of either panel.
    for node, edge, other in ((0, low, high), (-1, high, low)):
        inset = 1e-14 * np.where(edge == 0, width, np.minimum(width, np.abs(edge)))
        x[:, node] = np.nextafter(edge + np.copysign(inset, other - edge), other)
    # In a panel that is narrow for its distance from 0, rounding moves the nodes, and the weights must follow.
    floats = width / np.spacing(np.maximum(np.abs(low), np.abs(high)))
    if (rounded := (floats < 2**36) & (floats >= _NEAREST)).any():
        shares = (x[rounded] - low[rounded, None]) / width[rounded, None]
        weights[rounded] = _coefficients(shares, np.array([np.inf])) * width[rounded, None, None]
    return x, weights


def _coefficients(shares: Array, count: Array) -> Array:
    """What takes values at `shares` of a panel of `count` points to the first and the last two coefficients."""
    x, k = 2 * shares - 1, np.arange(NODES)
    steps = k * np.sqrt(np.abs((1 - (k / count[:, None]) ** 2) / (4 * k**2 - 1)))
    basis = [np.zeros_like(x), np.ones_like(x)]
    for j in range(1, NODES):
        basis.append((x * basis[-1] - steps[:, j - 1, None] * basis[-2]) / steps[:, j, None])
    return np.linalg.inv(np.stack(basis[1:], axis=-1))[:, [0, -2, -1]]


_ON_GAUSS, _ON_LOBATTO = (_coefficients(shares[None], np.array([np.inf])) for shares in (_GAUSS, _LOBATTO))


def panel_rule(width: Array, whole: bool) -> tuple[Array, Array]:
    """Gauss's nodes from each panel's lower edge, and the weights of the mean and of its error's two coefficients."""
    return _summation(width) if whole else (np.outer(width, _GAUSS), _ON_GAUSS)


def _summation(width: Array) -> tuple[Array, Array]:
    """Offsets and weights. A panel of no more terms than nodes is summed term by term."""
    count, which = np.unique(np.maximum(width, 1), return_inverse=True)
    k, long = np.arange(NODES), count > NODES
    offsets = np.minimum(k + np.round(np.outer(long * (count - NODES), _CHEBYSHEV)), count[:, None] - 1)
    weights = np.zeros((len(count), 3, NODES))
    weights[:, 0] = (k < count[:, None]) / count[:, None]
    if long.any():
        weights[long] = _coefficients((offsets[long] + 0.5) / count[long, None], count[long])
    return offsets[which], weights[which]
