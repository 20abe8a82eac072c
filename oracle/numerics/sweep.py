"""Integrals or sums over y for every member of an item at once, on panels that the members share.

The rule on a panel is that of `adaptive`, but a panel is added to the totals and forgotten as soon as it is
accepted, since there may be thousands of members. Panels spread outwards from anchors and are placed by their
distance from one, which keeps its digits beside a singular end or a narrow peak far from 0.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from oracle.numerics import Array
from oracle.numerics.adaptive import NODES, panel_rule

Integrand = Callable[[Array, Array, Array], Sequence[Array]]
"""(item, anchor, offset of shape (panel, node)) -> functions of y = anchor + offset, (panel, node, member).

An integral of 1e-10 should be negligible for each of them.
"""

_RELATIVE, _ABSOLUTE = 1e-8, 1e-10  # a panel's estimated error; that of a smooth function is far smaller
_NEGLIGIBLE = 1e-12  # of a function's value times its distance, where a tail is left
_NEAREST, _FARTHEST = 1e-290, 1e150
_MOST_PANELS = 200_000  # for an item


class Panels(NamedTuple):
    """y runs from anchor + sign × near to anchor + sign × far. More panels follow, as far as `limit`."""

    item: Array
    anchor: Array
    sign: Array
    near: Array
    far: Array
    limit: Array
    width: Array
    """The anchor's own scale."""

    def where(self, chosen: Array | slice) -> "Panels":
        return Panels(*(each[chosen] for each in self))


def first_panels(
    item: Array, anchor: Array, width: Array, low: Array, high: Array, *, discrete: bool
) -> Panels:
    """One on each side of each anchor, which serves up to half way to the next, or to its item's low or high."""
    order = np.lexsort((width, anchor, item))
    item, anchor, width = item[order], anchor[order], width[order]
    same = np.diff(item) == 0
    kept = np.append(True, ~same | (np.diff(anchor) > 0))
    item, anchor, width = item[kept], anchor[kept], width[kept]
    same, gap = np.diff(item) == 0, np.diff(anchor)
    half = np.floor(gap / 2) if discrete else gap / 2
    up = np.where(np.append(same, False), np.append(half, 0), high[item] - anchor)
    down = np.where(np.append(False, same), np.append(0, gap - half), anchor - low[item])
    limit = np.concatenate([up, down])
    width = np.tile(np.where(width < 3 * NODES, NODES, np.rint(width)) if discrete else width, 2)
    sign = np.repeat([1.0, -1.0], len(item))
    anchor = np.concatenate([anchor, anchor - discrete])  # a count belongs to one side only
    return Panels(np.tile(item, 2), anchor, sign, 0 * width, np.minimum(width, limit), limit, width).where(
        limit > 0
    )


def sweep(integrand: Integrand, panels: Panels, weights: Array, *, discrete: bool, step: int) -> Array:
    """The totals, (function, item, member), from `step` panels at a time. Errors count by the members' weights."""
    totals, used = None, np.zeros(panels.item.max() + 1)
    while len(panels.item):
        # Each item's first panel, then each one's second: some distributions evaluate all items at every call.
        counts, order = np.bincount(panels.item, minlength=len(used)), np.argsort(panels.item, kind="stable")
        rank = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
        panels, used = panels.where(order[np.argsort(rank, kind="stable")]), used + counts
        if used.max() > _MOST_PANELS:
            raise ValueError(
                "the sum over outcomes does not settle: the members' probabilities are too rough"
            )
        rough, is_significant = np.empty((2, len(order)), dtype=bool)
        offsets, rules = _rule(panels, discrete)
        for start in range(0, len(order), step):
            part = slice(start, start + step)
            some, offset, rule = panels.where(part), offsets[part], rules[part]
            values = integrand(some.item, some.anchor, some.sign[:, None] * offset)
            found = np.array([rule @ each for each in values])
            if not np.isfinite(found).all():
                raise ValueError("a member's density is beyond float64")
            size, *errors = np.moveaxis(np.abs(found) @ weights, -1, 0)
            rough[part] = (sum(errors) > _RELATIVE * size + _ABSOLUTE).any(axis=0) & (some.far > _NEAREST)
            last = np.max([np.abs(each[:, -2:]) @ weights for each in values], axis=(0, 2))
            is_significant[part] = last * some.far > _NEGLIGIBLE
            totals = np.zeros((len(values), len(used), len(weights))) if totals is None else totals
            np.add.at(
                totals.swapaxes(0, 1), some.item[~rough[part]], found[:, ~rough[part], 0].swapaxes(0, 1)
            )
        onward = (panels.far < panels.limit) & (is_significant | (panels.limit < np.inf))
        following = [*_halves(panels.where(rough), discrete), _next(panels.where(onward), discrete)]
        panels = Panels(*map(np.concatenate, zip(*following, strict=True)))
    assert totals is not None
    return totals


def _rule(panels: Panels, discrete: bool) -> tuple[Array, Array]:
    """Offsets (panel, node), and what takes values there to the integral and two measures of its error."""
    near, far = panels.near[:, None], panels.far[:, None]
    if discrete:
        offset, rule = panel_rule(panels.far - panels.near, discrete)
        return near + offset, rule * (far - near)[..., None]
    # Away from the anchor the nodes are even in the logarithm of the distance, which suits any power law.
    share, rule = panel_rule(np.ones(1), discrete)
    span = np.log(far / np.where(near > 0, near, far))
    offset = np.where(near > 0, near * np.exp(span * share), far * share)
    return offset, rule * np.where(near > 0, offset * span, far)[:, None]


def _halves(panels: Panels, discrete: bool) -> tuple[Panels, Panels]:
    near, far = panels.near, panels.far
    inwards = far * np.clip(far / panels.width / 2, 1e-8, 0.5)  # ever faster, towards a singular end
    cut = (
        np.floor((near + far) / 2) if discrete else np.where(near > 0, np.sqrt(near) * np.sqrt(far), inwards)
    )
    return panels._replace(far=cut, limit=cut), panels._replace(near=cut, limit=far)


def _next(panels: Panels, discrete: bool) -> Panels:
    far = panels.far
    if np.any((far > _FARTHEST * np.maximum(panels.width, 1)) & np.isinf(panels.limit)):
        raise ValueError("a member's tail is too heavy to be followed to its end")
    # Counts are listed one by one at first.
    further = (
        far + np.where(far < 8 * NODES, NODES, far)
        if discrete
        else far * np.clip(2 * far / panels.width, 2, 1e8)
    )
    return panels._replace(near=far, far=np.minimum(further, panels.limit))
