"""The posterior density of the logit at each input, for up to three weights.

That density is the integral of the weights' density over the plane on which the logit is constant. One lattice
serves all inputs, if it can resolve the density. Separable data under a vague prior give it cliffs that no
lattice can; each input's planes are then integrated by themselves.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg

from oracle import progress
from oracle.models.classification.density import DEPTH, Frame, WeightDensity
from oracle.numerics import Array, Values
from oracle.numerics.adaptive import integrate
from oracle.numerics.interpolation import interpolate, stencil, windows

_SIDES = (20, 28, 40, 56, 80, 112)
_CHANGE = 1e-5  # in total variation, from one lattice to the next; a term on the next errs some 50 times less
_DOUBLED = 3e-5  # likewise when the nodes are doubled, which gains 256 times
_FLOOR = -2 * DEPTH
_STRAIGHT = 1e-12  # sinh is linear on this scale
_VALUES = 2**17  # in one pass


class Marginals(NamedTuple):
    """For each input, the log probabilities of the nodes k = 0, 1, …, with logits centre + scale · sinh(step · k + start)."""

    centre: Array
    scale: Array
    step: Array
    start: Array
    logs: Array

    @classmethod
    def of(cls, centre: Values, scale: Values, step: Values, start: Values, masses: Array) -> "Marginals":
        logs = np.log(np.maximum(masses / masses.sum(axis=1, keepdims=True), np.exp(_FLOOR)))
        return cls._make([*np.broadcast_arrays(centre, scale, step, start, logs[:, 0])[:4], logs])

    @classmethod
    def joined(cls, parts: list["Marginals"]) -> "Marginals":
        width = max(part.logs.shape[1] for part in parts)
        logs = [
            np.pad(part.logs, ((0, 0), (0, width - part.logs.shape[1])), constant_values=_FLOOR)
            for part in parts
        ]
        return cls._make(
            [*map(np.concatenate, zip(*(part[:4] for part in parts), strict=True)), np.vstack(logs)]
        )

    def take(self, rows: Array) -> "Marginals":
        return Marginals(*(each[rows] for each in self))

    def logit(self, k: Array, rows: Array) -> Array:
        return self.centre[rows] + self.scale[rows] * np.sinh(self.step[rows] * k + self.start[rows])

    def node(self, logits: Array) -> Array:
        """The inverse of `logit`, with a row for each input."""
        centre, scale, step, start = (each[:, None] for each in self[:4])
        with np.errstate(all="ignore"):
            return np.nan_to_num((np.arcsinh((logits - centre) / scale) - start) / step)

    def density(self, k: Array, rows: Array) -> Array:
        return np.exp(np.minimum(interpolate(self.logs, rows, k), 0))

    def ends(self) -> tuple[Array, Array]:
        """The nodes between which all but a negligible part of the mass lies."""
        massive, last = self.logs > -DEPTH - 4, self.logs.shape[1] - 1
        return massive.argmax(axis=1), last - massive[:, ::-1].argmax(axis=1)

    def distance(self, coarser: "Marginals") -> Array:
        """In total variation, from the same densities on fewer nodes."""
        rows = np.arange(len(self.logs))[:, None]
        masses = coarser.density(coarser.node(self.logit(np.arange(self.logs.shape[1]), rows)), rows)
        return np.abs(masses / masses.sum(axis=1, keepdims=True) - np.exp(self.logs)).sum(axis=1) / 2


def marginals(density: WeightDensity, features: Array) -> Marginals:
    """Of features @ u, for each row of features."""
    lengths = linalg.norm(features, axis=1)
    directions = np.where(lengths[:, None] > 0, features / np.where(lengths > 0, lengths, 1)[:, None], 1)
    if len(density.rows) and len(features):
        order, parts = zip(*_settled(density, directions), strict=True)
        found = Marginals.joined(list(parts)).take(np.argsort(np.concatenate(order)))
    else:
        normal = np.exp(-(np.arange(-12.0, 13) ** 2) / 2)
        found = Marginals.of(-12.0, 1 / _STRAIGHT, _STRAIGHT, 0.0, np.tile(normal, (len(features), 1)))
    return found._replace(centre=found.centre * lengths, scale=found.scale * lengths)


def _settled(density: WeightDensity, directions: Array) -> Iterator[tuple[Array, Marginals]]:
    """Some of the directions' numbers and their marginals, until all have been given."""
    left, coarser = np.arange(len(directions)), None
    for box, logs in _lattices(density):
        finer = _project(box, logs, directions[left])
        change = np.full(len(left), np.inf) if coarser is None else finer.distance(coarser)
        done = change < _CHANGE
        yield left[done], finer.take(done)
        left, coarser = left[~done], finer.take(~done)
        # Even at the interpolation's full order, the finest lattice might not be enough.
        if not len(left) or _CHANGE * (_SIDES[-1] / len(logs)) ** 8 < change[~done].min() < np.inf:
            break
    for count, row in enumerate(left):
        progress.report(count / len(left), "Integrating over the weights")
        yield left[[count]], _by_planes(density, directions[row])


def _lattices(density: WeightDensity) -> Iterator[tuple[Frame, Array]]:
    """Ever finer lattices over the mass: a frame in which the nodes are whole numbers, and the log density there."""
    frame, outline = density.outline
    low, high = 1.05 * outline.min(axis=0), 1.05 * outline.max(axis=0)
    for side in _SIDES:
        while True:
            box = Frame(frame.outward(low), frame.axes * (high - low)[:, None] / (side - 1))
            logs = density(box.outward(np.moveaxis(np.indices([side] * len(low)), 0, -1))) - density.peak
            faces = np.array([[logs.take(end, axis).max() for axis in range(len(low))] for end in (0, -1)])
            if not (cut := faces > 3 - DEPTH).any():
                break
            low, high = np.array([low, high]) * np.where(cut, 1.15, 1)
        yield box, logs


def _project(box: Frame, logs: Array, directions: Array) -> Marginals:
    """Sums over planes. Each plane is met along the lattice's lines that cross it most steeply, by interpolation."""
    slopes, side = directions @ box.axes.T, len(logs)
    steepest = np.abs(slopes).argmax(axis=1)
    steps, first = slopes[np.arange(len(slopes)), steepest], np.empty(len(slopes))
    masses = np.empty((len(slopes), logs.ndim * side))
    for axis in np.unique(steepest):
        lines = np.moveaxis(logs, axis, -1).reshape(-1, side)
        places = np.array(list(itertools.product(range(side), repeat=logs.ndim - 1)))
        massive = lines.max(axis=1) > -DEPTH - 4
        places, around = places[massive], windows(lines[massive])
        mine = np.flatnonzero(steepest == axis)
        for rows in np.array_split(mine, min(len(mine), len(mine) * len(places) * side // _VALUES + 1)):
            # On each line, plane number k lies at k − offset.
            offsets = places @ (np.delete(slopes[rows], axis, 1) / steps[rows, None]).T
            whole = np.ceil(offsets)
            values = np.exp(np.clip(stencil(whole - offsets) @ around, _FLOOR - DEPTH, 1))
            first[rows] = whole.min(axis=0)
            slots = (whole - first[rows]).astype(int) + masses.shape[1] * np.arange(len(rows))
            sums = np.bincount(
                (slots[..., None] + np.arange(side)).ravel(), values.ravel(), masses[rows].size
            )
            masses[rows] = sums.reshape(len(rows), -1)
    return Marginals.of(directions @ box.centre + steps * first, steps / _STRAIGHT, _STRAIGHT, 0.0, masses)


def _by_planes(density: WeightDensity, direction: Array) -> Marginals:
    """By adaptive quadrature over each plane. Every cliff passes through u = 0, so the planes crowd in on it."""
    frame, outline = density.outline
    normal = frame.axes @ direction
    length = linalg.norm(normal)
    turn = np.vstack([normal / length, linalg.null_space(normal[None]).T])
    if len(turn) == 3:  # by an arbitrary angle, lest the innermost lines run along a cliff
        turn[1:] = np.array([[0.8, 0.6], [-0.6, 0.8]]) @ turn[1:]
    # From here the origin is u = 0, and the first coordinate is the logit over `length`.
    axes, outline = turn @ frame.axes, (outline - frame.inward(0 * frame.centre)) @ turn.T
    low, high = outline.min(axis=0), outline.max(axis=0)
    low, high = low - (high - low) / 8, high + (high - low) / 8
    nearby = WeightDensity(density.rows[(outline @ axes @ density.rows.T).min(axis=0) < 1.5 * DEPTH])
    slopes = nearby.rows @ axes.T
    bend = 2 / linalg.norm(slopes, axis=1).max(initial=2)

    def section(points: Array) -> Array:
        """The density, integrated over the coordinates that `points` leave out."""
        flat, axis = points.reshape(-1, points.shape[-1]), points.shape[-1]
        if axis == len(axes):
            return np.exp(nearby(points @ axes) - density.peak)
        if axis == len(axes) - 1:
            knots = _cliffs(flat @ slopes[:, :-1].T, slopes[:, -1], density.peak, low[-1], high[-1])
        else:
            near = np.outer(np.abs(flat[:, 0]) + 8 * bend, [-3, 0, 3])
            knots = np.clip(
                np.hstack([near, np.tile(np.linspace(low[1], high[1], 4), (len(flat), 1))]), low[1], high[1]
            )

        def further(t: Array, rows: Array) -> Array:
            return section(np.dstack([np.broadcast_to(flat[rows, None], (*t.shape, axis)), t]))

        return integrate(further, knots, tolerance=1e-5, floor=1e-5).value.reshape(points.shape[:-1])

    start, end = np.arcsinh(np.array([low[0], high[0]]) / bend)
    masses, coarser = np.empty(0), None
    for count in 2 ** np.arange(5, 11) + 1:
        nodes, step = np.linspace(start, end, count, retstep=True)
        new = nodes if coarser is None else nodes[1::2]
        found = section(bend * np.sinh(new)[:, None]) * np.cosh(new)
        masses = found if coarser is None else np.insert(masses, np.arange(1, len(masses)), found)
        finer = Marginals.of(0.0, length * bend, step, start, masses[None])
        if coarser is not None and finer.distance(coarser) < _DOUBLED:
            return finer
        coarser = finer
    raise ValueError(
        "the posterior is too sharp for quadrature to reach 1e-6; centre and rescale x, or lower prior_variance"
    )


def _cliffs(margins: Array, slopes: Array, peak: float, low: float, high: float) -> Array:
    """Knots for lines on which each observation's margin is margins + slopes · t: the cliff that ends each side."""
    knots, ends = [], []
    for side, end in ((1, low), (-1, high)):
        if not (facing := side * slopes > 0).any():
            ends.append(np.full(len(margins), end))
            continue
        feet = (peak + _FLOOR - margins[:, facing]) / slopes[
            facing
        ]  # beyond one, the density is under the floor
        nearest, lines = (side * feet).argmax(axis=1), np.arange(len(margins))
        ends.append(np.clip(feet[lines, nearest], low, high))
        knots += [
            (level - margins[:, facing][lines, nearest]) / slopes[facing][nearest] for level in (-16, 0, 16)
        ]
    return np.clip(np.column_stack(ends + knots), ends[0][:, None], np.maximum(*ends)[:, None])
