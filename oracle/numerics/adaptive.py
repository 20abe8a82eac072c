"""Adaptive quadrature and summation, for many integrals at once, each with an estimate of its error.

On each panel the integrand is interpolated in orthonormal polynomials: Legendre's for an integral, and Gram's
for a sum over whole numbers. The first coefficient gives the value, and the last two its error. Panels that err
too much are halved. Beyond the knots, panels grow fourfold until they add nothing.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oracle.numerics import Array

Integrand = Callable[[Array, Array], Array]
"""(x of shape (panels, nodes), each panel's integral) -> values like x, or several such on a first axis."""

NODES = 20
_GAUSS = (np.polynomial.legendre.leggauss(NODES)[0] + 1) / 2
# A sum takes both ends of a panel, where a distribution on the counts may have a spike.
_LOBATTO = (np.polynomial.chebyshev.chebpts2(NODES) + 1) / 2
_HALVINGS = 60
_MOST_PANELS = 4000  # that one integral may halve at a time
_PANELS_A_CALL = 2048
_TAIL_PANELS = (1, 2, 4, 8, 32, 170)  # as far as 1e130 widths, whose square float64 still holds


class Estimate(NamedTuple):
    value: Array
    error: Array
    size: Array
    """The integral of the absolute value."""

    def settled(self, accuracy: float, floor: Array = 0.0) -> Array:
        return self.error <= accuracy * np.maximum(self.size, floor)


def integrate(
    integrand: Integrand,
    knots: Array,
    ends: tuple[Array, Array] | None = None,
    *,
    whole: bool = False,
    tolerance: float = 1e-10,
    floor: Array = 0.0,
) -> Estimate:
    """An integral for each row of `knots`, or with `whole` a sum over the whole numbers.

    The knots must mark every narrow feature. The range is theirs, or runs on to `ends`, where the integrand may
    be singular or have a power-law tail; one that diverges gives ∞. The error aimed at is `tolerance` times the
    larger of the size and `floor`. It may be missed: ask the result whether it has `settled`.
    """
    knots = np.asarray(knots, dtype=float)
    low, high = (
        np.broadcast_to(np.asarray(end, dtype=float), len(knots))
        for end in ends or (knots.min(axis=1), knots.max(axis=1))
    )
    if whole:  # a panel holds its lower edge, and not its upper
        high, knots = high + 1, np.floor(np.column_stack([knots, knots.max(axis=1) + 1]))
    knots = np.sort(np.clip(knots, low[:, None], high[:, None]), axis=1)
    rows, floor = np.arange(len(knots)), np.asarray(floor, dtype=float)
    with np.errstate(all="ignore"):
        found = _refine(integrand, knots, rows, whole, tolerance, floor).sum(axis=-1)
        width = np.maximum(knots[:, -1] - knots[:, 0], 16 * whole)
        for start, end in ((knots[:, 0], low), (knots[:, -1], high)):
            _add_tail(found, integrand, start, end, np.where(width > 0, width, 1), whole, tolerance, floor)
    value, error, size = found
    return Estimate(value, np.where(np.isinf(value), 0, np.where(np.isnan(error), np.inf, error)), size)


def _add_tail(
    found: Array,
    integrand: Integrand,
    start: Array,
    end: Array,
    width: Array,
    whole: bool,
    tolerance: float,
    floor: Array,
) -> None:
    rows, done = np.flatnonzero(start != end), 0
    for count in _TAIL_PANELS:
        if not len(rows):
            return
        powers, a, b = 4.0 ** np.arange(done, done + count + 1), start[rows, None], end[rows, None]
        outwards = np.clip(a + np.sign(b - a) * width[rows, None] * (powers - 1), *np.sort([a, b], axis=0))
        edges = outwards if whole else np.where(np.isinf(b), outwards, b + (a - b) / powers)
        scale = np.maximum(found[2], floor)[..., rows]
        more = _refine(integrand, edges, rows, whole, tolerance, scale)
        found[..., rows] += more.sum(axis=-1)
        felt = more[2, ..., -1] > tolerance / 100 * np.maximum(found[2], floor)[..., rows]
        going = felt.reshape(-1, len(rows)).any(axis=0) & (edges[:, -1] != end[rows])
        rows, last, felt, done = rows[going], more[0][..., going, :], felt[..., going], done + count
    # What is left of a power law is a geometric series.
    ratio, before = last[..., -1] / last[..., -2], last[..., -21] / last[..., -22]
    rest, other = (last[..., -1] * each / np.maximum(1 - each - 1e-12, 0) for each in (ratio, before))
    found[..., rows] += np.where(felt, [rest, 10 * np.abs(rest - other), np.abs(rest)], 0)


def _refine(
    integrand: Integrand, edges: Array, rows: Array, whole: bool, tolerance: float, floor: Array
) -> Array:
    """Value, error and size between neighbouring edges, as (3, ..., row, panel)."""
    count, each = len(edges), edges.shape[1] - 1
    low, high = np.sort([edges[:, :-1].ravel(), edges[:, 1:].ravel()], axis=0)
    slot = np.flatnonzero(high > low) if (high > low).any() else np.arange(min(len(low), 1))
    low, high, found, sizes = low[slot], high[slot], 0.0, 0.0
    for halvings in range(_HALVINGS + 1):
        parts, row = _panels(integrand, low, high, rows[slot // each], whole), slot // each
        resolved = np.where(parts[1] < parts[2] / 2, parts[2], 0)  # a spike would inflate the size
        allowed = tolerance / 4 * np.maximum(sizes + _sums(resolved, row, count), floor)[..., row]
        rough = (parts[1] > allowed).reshape(-1, len(slot)).any(axis=0) & (halvings < _HALVINGS)
        rough &= np.bincount(row, rough, count)[row] <= _MOST_PANELS
        found = found + _sums(parts[..., ~rough], slot[~rough], count * each)
        if not rough.any():
            break
        sizes = sizes + _sums(parts[2][..., ~rough], row[~rough], count)
        low, high, slot = low[rough], high[rough], np.tile(slot[rough], 2)
        decades = (low / high > 100) | (high / low > 100)
        middle = np.where(decades & (low != 0) & (high != 0), low * np.sqrt(high / low), low / 2 + high / 2)
        middle = np.floor(middle) if whole else middle
        low, high = np.concatenate([low, middle]), np.concatenate([middle, high])
    return np.reshape(found, (*parts.shape[:-1], count, each))


def _sums(values: Array, groups: Array, count: int) -> Array:
    lines = values.reshape(int(np.prod(values.shape[:-1])), -1)
    sums = [np.bincount(groups, line, count) for line in lines]
    return np.reshape(sums, (*values.shape[:-1], count)).astype(float)


def _panels(integrand: Integrand, low: Array, high: Array, rows: Array, whole: bool) -> Array:
    found = []
    for start in range(0, len(low), _PANELS_A_CALL):
        part = slice(start, start + _PANELS_A_CALL)
        width = high[part] - low[part]
        offsets, weights = panel_rule(width, whole)
        values = np.asarray(integrand(low[part, None] + offsets, rows[part]), dtype=float)
        values = np.where((weights[:, 0] != 0) & (width[:, None] > 0), values, 0)
        mean, *last = np.moveaxis((weights @ values[..., None])[..., 0], -1, 0)
        size = (np.abs(weights[:, 0]) * np.abs(values)).sum(axis=-1)
        mean = np.where(np.isinf(size), values.sum(axis=-1), mean)
        found.append(width * np.stack([mean, np.abs(last).sum(axis=0), size]))
    return np.concatenate(found, axis=-1)


def _coefficients(shares: Array, count: Array) -> Array:
    """What takes values at `shares` of a panel of `count` points to the first and the last two coefficients."""
    x, k = 2 * shares - 1, np.arange(NODES)
    steps = k * np.sqrt(np.abs((1 - (k / count[:, None]) ** 2) / (4 * k**2 - 1)))
    basis = [np.zeros_like(x), np.ones_like(x)]
    for j in range(1, NODES):
        basis.append((x * basis[-1] - steps[:, j - 1, None] * basis[-2]) / steps[:, j, None])
    return np.linalg.inv(np.stack(basis[1:], axis=-1))[:, [0, -2, -1]]


_INTEGRATION = _coefficients(_GAUSS[None], np.array([np.inf]))


def panel_rule(width: Array, whole: bool) -> tuple[Array, Array]:
    """Each panel's nodes from its lower edge, and the weights of the mean and of the two coefficients of its error."""
    return _summation(width) if whole else (np.outer(width, _GAUSS), _INTEGRATION)


def _summation(width: Array) -> tuple[Array, Array]:
    """Offsets and weights. A panel of no more terms than nodes is summed term by term."""
    count, which = np.unique(np.maximum(width, 1), return_inverse=True)
    k, long = np.arange(NODES), count > NODES
    offsets = np.minimum(k + np.round(np.outer(long * (count - NODES), _LOBATTO)), count[:, None] - 1)
    weights = np.zeros((len(count), 3, NODES))
    weights[:, 0] = (k < count[:, None]) / count[:, None]
    if long.any():
        weights[long] = _coefficients((offsets[long] + 0.5) / count[long, None], count[long])
    return offsets[which], weights[which]
