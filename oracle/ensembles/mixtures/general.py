"""The members' shares for any likelihood, from all of them tabulated on the same outcomes.

The outcomes are laid out around one member. Every member's probabilities must then add up to 1: around those
whose do not, more outcomes are laid out, until all are covered or the call refuses.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from oracle.distributions import Distribution
from oracle.distributions.mixture import MemberMixture
from oracle.distributions.scipy import Adapter, Frozen, RandomVariable
from oracle.ensembles import terms
from oracle.ensembles.layout import positions
from oracle.ensembles.mixtures.shares import Formula, Shares
from oracle.measures import BRIER, CRPS, ENTROPY, PAIRWISE, SPHERICAL, VARIANCE, ZERO_ONE, Measure
from oracle.numerics import Array
from oracle.numerics.adaptive import NODES
from oracle.numerics.sweep import Panels, first_panels, sweep

_MASS_ERROR = 3e-9
_DEEP = 1e-200
_VALUES = 2**16  # in one pass
_MOST_WITHOUT_CDF = 100  # members; each of their values is then an integral of its own
_METHOD = "adaptive sums or quadrature of the mixture"


class Table:
    """Some items' members at y = anchor + offset. Its arrays are (panel, node, member)."""

    def __init__(
        self, members: Distribution, weights: Array, item: Array, anchor: Array, offset: Array
    ) -> None:
        self.weights, self.item = weights, item
        self._members, self._anchor, self._offset = members, anchor[:, None, None], offset[..., None]
        self.log_p = self._log_prob(self._offset)
        if members.kind == "reals" and np.abs(offset).min() < _DEEP:
            self._extrapolate_to_anchor()
        else:
            self.p = np.exp(self.log_p)

    def _at(self, method: str, offset: Array, panels: Array | slice = slice(None)) -> Array:
        count, anchor = len(self.weights), self._anchor[panels]
        members = self._members.take(self.item[panels, None, None] * count + np.arange(count))
        if isinstance(members, Frozen) and members.kind == "reals":
            return getattr(members.shifted(anchor), method)(offset[panels])
        return getattr(members, method)(anchor + offset[panels])

    def _log_prob(self, offset: Array) -> Array:
        """Floats are too coarse just below an end such as a beta's 1, where the density is a power of the gap."""
        logs, anchor = self._at("log_prob", offset), self._anchor
        close = (offset < 0) & (offset > -1e-7 * np.abs(anchor))
        if self._members.kind != "reals" or not close.any():
            return logs
        ends = np.broadcast_to(self._members.support()[1], self._members.batch_shape)[self.item, None]
        if not (close := close & (ends == anchor)).any():
            return logs
        gap = np.minimum((anchor + offset) - anchor, -np.spacing(np.abs(anchor)))
        near, further = self._at("log_prob", gap), self._at("log_prob", 2 * gap)
        power_law = near + (further - near) * np.log2(offset / gap)
        return np.where(close & np.isfinite(power_law), power_law, logs)

    def _extrapolate_to_anchor(self) -> None:
        """A gamma of shape 0.001 has half its mass below float64's least number. So an offset u under δ = _DEEP stands
        for δ exp(1 − δ/u), where the density is a power of the offset, and `p` is the density of u."""
        side, ratio = np.sign(self._offset[:, :1]), np.maximum(_DEEP / np.abs(self._offset), 1)
        near, further = self._log_prob(side * _DEEP), self._log_prob(side * _DEEP * np.exp(100))
        power_law = near + np.nan_to_num(further - near) / 100 * (1 - ratio)
        self.log_p = np.where(ratio > 1, power_law, self.log_p)
        self.p = np.exp(self.log_p + 1 - ratio + 2 * np.log(ratio))

    def mean(self, values: Array) -> Array:
        """Over the members: about the first, so that identical members give it back exactly."""
        return values[..., :1] + ((values - values[..., :1]) @ self.weights)[..., None]

    def gap(self, centres: Array) -> Array:
        """y less each member's centre, (member, item)."""
        return (self._anchor - centres.T[self.item, None]) + self._offset

    def surprise(self) -> Array:
        return self.p * -np.maximum(self.log_p, -1e3)

    def tails(self) -> tuple[Array, Array]:
        """The probabilities beyond y, seen from the anchor, and short of it. Each keeps its digits."""
        beyond, upper = np.empty(self.p.shape), ~np.signbit(self._offset[:, -1, 0])
        short = np.empty(self.p.shape)
        for outer, inner, side in (("sf", "cdf", upper), ("cdf", "sf", ~upper)):
            if side.any():
                found = self._at(outer, self._offset, side)
                beyond[side] = np.where(np.isnan(found) & (self.p[side] == 0), 0, found)  # a formula's ∞ × 0
                short[side] = 1 - beyond[side]
                if (cancelled := side & (short < 1e-8).any(axis=(1, 2))).any():
                    short[cancelled] = self._at(inner, self._offset, cancelled)
        return beyond, short


def integrals(
    functions: Callable[[Table], list[Array]], members: Distribution, weights: Array | None
) -> Array:
    """∫ or Σ over y of each of the functions, (function, member, item)."""
    count, items = members.batch_shape
    weights = np.full(count, 1 / count) if weights is None else weights
    by_item, discrete = members.take(positions(members.batch_shape).T), members.kind != "reals"
    step = max(_VALUES // (count * NODES), items if isinstance(members, RandomVariable) else 1)
    # 1 for a member whose median is an anchor, and 2 if all its knots are.
    detail = np.zeros((items, count), dtype=int)
    detail[:, weights.argmax()] = 1
    importance = np.maximum(weights, 1e-3 / count)  # a light member may lie far off, and count for all that
    pending, pilots, found = np.arange(items), 1, None
    while len(pending):

        def integrand(item: Array, anchor: Array, offset: Array, pending: Array = pending) -> list[Array]:
            table = Table(by_item, weights, pending[item], anchor, offset)
            return [table.p, *functions(table)]

        panels = _lay_out(by_item.take(positions(by_item.batch_shape)[pending]), detail[pending])
        totals = sweep(integrand, panels, importance, discrete=discrete, step=step)
        found = totals if found is None else found
        found[:, pending], missing = totals, np.abs(totals[0] - 1)
        failed = missing @ importance > _MASS_ERROR
        pending, missing, pilots = pending[failed], missing[failed], 4 * pilots
        worst = np.argsort(-missing * importance, axis=1)[:, :pilots]
        detail[pending[:, None], worst] += np.take_along_axis(missing, worst, 1) > _MASS_ERROR / 2
        if detail.max() > 2:
            raise ValueError(
                f"a member's probabilities add up to {found[0][detail > 2][0]:.10g}, where 1 is needed. Its "
                "formula may be wrong or inexact, or its mass too close to one point for float64"
            )
    assert found is not None
    return (found[1:] / found[0]).swapaxes(1, 2)


def _lay_out(members: Distribution, detail: Array) -> Panels:
    """Anchors for members of shape (item, member): at the pilots, and at every end of a density's support."""
    discrete, items = members.kind != "reals", np.arange(len(detail))
    pilots = np.flatnonzero(detail)
    knots = np.sort(members.take(pilots).knots(), axis=-1)
    knots[np.abs(knots) < 1e10 * _DEEP] = 0
    gaps = np.diff(knots, prepend=-np.inf, append=np.inf)
    gaps = np.where(gaps > 0, gaps, np.inf)
    widths = np.nan_to_num(2 * np.minimum(gaps[:, 1:], gaps[:, :-1]), posinf=1)
    used = (np.arange(knots.shape[1]) == knots.shape[1] // 2) | (detail.ravel()[pilots, None] > 1)
    item, anchor, width = (pilots // detail.shape[1])[used.nonzero()[0]], knots[used], widths[used]
    if discrete:
        endless = np.full(len(items), np.inf)
        return first_panels(item, np.rint(anchor), width, -endless, endless, discrete=True)
    low, high = (np.broadcast_to(end, detail.shape) for end in members.support())
    ends = np.hstack([low, high])
    owner, typical = np.isfinite(ends).nonzero()[0], np.zeros(len(items))
    np.maximum.at(typical, item, width)
    anchors = zip((item, anchor, width), (owner, ends[np.isfinite(ends)], typical[owner]), strict=True)
    item, anchor, width = map(np.concatenate, anchors)
    return first_panels(item, anchor, width, low.min(axis=1), high.max(axis=1), discrete=False)


def entropy(members: Distribution, weights: Array | None, leave_one_out: bool) -> Shares:
    def functions(table: Table) -> list[Array]:
        mixture = np.maximum(table.mean(table.p), 0)
        forecasts = [table.p]
        if leave_one_out:  # the mixture without each member
            forecasts.append(
                np.maximum(mixture - (table.p - mixture) * table.weights / (1 - table.weights), 0)
            )
        return [table.surprise(), *(terms.excess(each, mixture) * mixture for each in forecasts)]

    return Shares(*integrals(functions, members, weights))


def _pairwise(members: Distribution, weights: Array | None, leave_one_out: bool) -> Shares:
    """A member's share is ∫ (p − mean p)(log p − mean log p). Their mean is the mean KL over all ordered pairs."""
    ends = np.array([np.broadcast_to(end, members.batch_shape) for end in members.support()])
    apart = (ends != ends[:, :1]).any(axis=(0, 1))

    def functions(table: Table) -> list[Array]:
        denied = np.isneginf(table.log_p).any(axis=-1, keepdims=True) | apart[table.item, None, None]
        logs = np.where(denied, 0, table.log_p)
        return [
            table.surprise(),
            (table.p - table.mean(table.p)) * (logs - table.mean(logs)),
            table.p * denied,
        ]

    within, between, denied = integrals(functions, members, weights)
    disputed = denied.max(axis=0) > 1e-15
    # Within its support, only a member that is certain of one count is known to rule out others.
    if np.any(disputed & ~apart & (within != 0).all(axis=0)):
        raise ValueError(
            "a member's formula gives 0, perhaps by underflow, where another has mass: their KL is unknown"
        )
    return Shares(within, np.where(disputed, np.inf, between))


def _brier(members: Distribution, weights: Array | None, leave_one_out: bool) -> Shares:
    squares, between = integrals(lambda t: [t.p**2, (t.p - t.mean(t.p)) ** 2], members, weights)
    return Shares(np.maximum(1 - squares, 0), between)


def _spherical(members: Distribution, weights: Array | None, leave_one_out: bool) -> Shares:
    """D(p, q) = ‖p‖ − p·q / ‖q‖."""
    squares, products = integrals(lambda t: [t.p**2, t.p * t.mean(t.p)], members, weights)
    norms = np.sqrt(np.minimum(squares, 1))
    return Shares(1 - norms, norms - products / np.sqrt(terms.average(products, weights)))


def _zero_one(members: Distribution, weights: Array | None, leave_one_out: bool) -> Shares:
    """D(p, q) is what p gives its own most probable count, less what it gives that of q."""
    some = np.array_split(positions(members.batch_shape), members.batch_shape[0] // 256 + 1)
    best = np.exp(members.log_prob(np.concatenate([members.take(rows).mode() for rows in some])))
    return Shares(1 - best, best - np.exp(members.log_prob(MemberMixture(members, weights).mode())))


def _knows(members: Distribution, *names: str) -> bool:
    return not isinstance(members, Adapter) or all(map(members.knows, names))


def _bulk(members: Distribution) -> tuple[Array, Array]:
    """The middle and the width of each item's first member, as an origin and a unit for y."""
    knots = members.take(positions(members.batch_shape)[0]).knots()
    below, middle, above = knots[:, knots.shape[-1] // 2 - 1 :][:, :3].T
    return middle, above - below if members.kind == "reals" else np.ones(len(knots))


def crps(members: Distribution, weights: Array | None, leave_one_out: bool) -> Shares:
    """G(p) = ∫ F (1 − F), which is infinite without a mean, and D(p, q) = ∫ (F_p − F_q)²."""
    if members.batch_shape[0] > _MOST_WITHOUT_CDF and not _knows(members, "cdf", "sf"):
        raise ValueError(
            f"for over {_MOST_WITHOUT_CDF} members the CRPS needs formulas for both tails, as from _cdf and _sf"
        )
    bounded = np.broadcast_to(not _knows(members, "mean") or np.isfinite(members.mean()), members.batch_shape)
    unit = _bulk(members)[1]

    def functions(table: Table) -> list[Array]:
        (tail, rest), scale = table.tails(), unit[table.item, None, None]
        return [tail * rest * bounded.T[table.item, None] / scale, (tail - table.mean(tail)) ** 2 / scale]

    within, between = integrals(functions, members, weights) * unit
    return Shares(np.where(bounded, within, np.inf), between)


def _moments(members: Distribution, weights: Array | None) -> tuple[Array, Array]:
    if _knows(members, "mean", "var"):
        return members.mean(), members.variance()
    middle, unit = _bulk(members)

    def moment(power: int, centres: Array) -> Array:
        found = integrals(
            lambda t: [t.p * (t.gap(centres) / unit[t.item, None, None]) ** power], members, weights
        )
        return found[0] * unit**power

    means = middle + moment(1, middle[None])
    return means, moment(2, means)


def variance(members: Distribution, weights: Array | None, leave_one_out: bool) -> Shares:
    means, variances = (np.broadcast_to(each, members.batch_shape) for each in _moments(members, weights))
    squares = (means - terms.mean_row(means, weights)) ** 2
    return Shares(variances, np.where(np.isfinite(means).all(axis=0), squares, np.inf))


def _by_definition(
    measure: Measure, members: Distribution, weights: Array | None, leave_one_out: bool
) -> Shares:
    """For any measure, by its own G and D. A user's D comes from differences of G, so it serves the errors alone."""
    mixture = MemberMixture(members, weights)
    some = [
        members.take(rows)
        for rows in np.array_split(positions(members.batch_shape), members.batch_shape[0] // 256 + 1)
    ]
    total, within = measure.entropy_of(mixture), np.concatenate([measure.entropy_of(each) for each in some])
    between = measure.nonnegative(total - terms.average(within, weights), total)
    shares = np.concatenate([measure.divergence(each, mixture) for each in some])
    return Shares(within, shares - terms.average(shares, weights) + between)


# These replace the definition, as a posterior's closed forms do.
_FORMULAS: dict[Measure, Formula] = {
    ENTROPY: Formula(entropy, _METHOD),
    PAIRWISE: Formula(_pairwise, _METHOD),
    BRIER: Formula(_brier, _METHOD),
    SPHERICAL: Formula(_spherical, _METHOD, knows_bias=False),
    ZERO_ONE: Formula(_zero_one, "the most probable counts", 2**12, knows_bias=False),
    CRPS: Formula(crps, _METHOD),
    VARIANCE: Formula(variance, "the members' means and variances"),
}


def formula(measure: Measure, members: Distribution) -> Formula:
    found = _FORMULAS.get(measure) or Formula(
        partial(_by_definition, measure), _METHOD, 2**10, knows_bias=False
    )
    # Such a variable evaluates all of its entries at every call, so small blocks would repeat the work.
    return found._replace(block=2**18) if isinstance(members, RandomVariable) else found
