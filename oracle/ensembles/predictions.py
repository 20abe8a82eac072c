"""Class predictions, checked and renormalised a block at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special

from oracle.distributions import Categorical, Kind, pick
from oracle.distributions.categorical import UNDERFLOW
from oracle.ensembles import named, terms
from oracle.ensembles.layout import MemberArray, in_blocks, parse, role, select
from oracle.messages import Refusal, quoted
from oracle.numerics import Array

KINDS = ("probabilities", "logits")
SLACK = 0.02  # how far from 1 a row may sum
LIMIT = SLACK + 1e-6  # this lets in a row such as 0.49 + 0.49, however it rounds
SURELY_WITHIN = (
    SLACK - 1e-4
)  # a sum further off is checked in float64, so that every route draws the same line
FEW_CLASSES = 32  # an inner loop follows memory, and is slow over no more than these
_SAMPLE = 16  # items
_FEWEST_DISTINCT = 7  # values; fewer, such as 0.9 and 0.1, sum to 1 in many a small example
_BLOCK = 2**16  # values


@dataclass(frozen=True, eq=False)
class _WithLogarithms(Categorical):
    """Its log-probabilities are finite where a probability has only underflowed."""

    logarithms: Array

    def take(self, index: Array) -> Self:
        classes = self.weights.shape[-1]
        return type(self)(*(each.reshape(-1, classes)[index] for each in (self.weights, self.logarithms)))

    def _log_probabilities(self) -> Array:
        return self.logarithms

    def log_prob_inside(self, y: Array) -> Array:
        return pick(self.logarithms, y)


class Predictions(MemberArray):
    """Probabilities or logits. With no class axis, each value is for class 1 of two."""

    outcome_kind: Kind = "classes"
    has_density = True

    def __init__(self, array: Any, layout: str, kind: str, *, checked: bool = False) -> None:
        """`checked` is for values whose kind and layout are beyond doubt, such as a part of other predictions."""
        if kind not in KINDS:
            raise ValueError(
                f"kind must be 'probabilities' or 'logits' (log-probabilities are logits), not {quoted(kind)}"
            )
        names = parse(layout)
        arrays, outline = named.aligned({"array": array}, names)
        super().__init__(arrays["array"], names)
        outline.name(self)
        self.kind, self.logits = kind, kind == "logits"
        self.binary = "class" not in self.names
        self.classes = 2 if self.binary else self.width
        # How far rounding may have carried a probability past 0 or 1, as in a float32's 1.0000001.
        self._rounding = 1e-3 if self.array.dtype.itemsize == 2 else 1e-6
        if self.classes == 1 and (self.logits or (np.abs(self.first_items() - 1) > LIMIT).any()):
            raise ValueError(
                f"the class axis has length 1 in shape {self.array.shape}. For a binary model with a single "
                "output, drop that axis and leave 'class' out of the layout"
            )
        if self.items and not checked:
            self._refuse_misreading()

    def unchecked(self, items: slice, dtype: Any = np.float64) -> Array:
        """These items' values, (member, item, class). They may be the user's own memory."""
        raw = self.read(items)
        if not self.binary:
            return raw.astype(dtype, copy=False)
        value = raw[..., 0].astype(dtype)
        pair = (np.minimum(-value, 0), np.minimum(value, 0)) if self.logits else (1 - value, value)
        return np.stack(pair, axis=1).swapaxes(1, 2)

    def block(self, items: slice, dtype: Any = np.float64) -> Array:
        """The checked values of these items, (member, item, class): logits less their largest, if logits."""
        values = self.unchecked(items) if self.binary else self.read(items)
        if self.classes <= FEW_CLASSES and values.shape[1] > self.classes:
            values = np.ascontiguousarray(values.swapaxes(1, 2), dtype).swapaxes(1, 2)
        else:
            values = values.astype(
                dtype, order="K" if values.strides[2] == values.itemsize else "C", copy=False
            )
        if self.logits:
            top = values.max(axis=2, keepdims=True)
            if not np.isfinite(top).all():
                self._check(items)
            with np.errstate(over="ignore"):
                return values - top
        if not (least := values.min(initial=0)) >= -self._rounding:
            self._check(items)
        return np.maximum(values, 0) if least < 0 else values

    def normalised(self, values: Array, items: slice, chosen: Array | None = None) -> Array:
        """A new array of rows that sum to 1, from what `block` gave: for all its items, or those chosen."""
        rows = values if chosen is None else select(values, chosen)
        rows = np.exp(rows) if self.logits else rows
        sums = terms.over_classes(rows)
        if not self.logits and (np.abs(sums - 1) > SURELY_WITHIN).any():
            self._check(items)
        return np.divide(rows, sums[..., None], out=None if rows is values else rows)

    def rows(self, items: slice) -> Array:
        """These items' probabilities, checked and renormalised, (member, item, class)."""
        return self.normalised(self.block(items), items)

    def collect(self, function: Callable[[slice], Array], *leading: int) -> Array:
        """What `function` gives for each block of items, in the shape (*leading, *items, class)."""
        found = np.empty((*leading, self.items, self.classes))

        @np.errstate(under="ignore")
        def work(items: slice) -> None:
            found[..., items, :] = function(items)

        in_blocks(work, self.items, self.step(_BLOCK))
        return found.reshape(*leading, *self.item_shape, self.classes)

    def distribution(self) -> Categorical:
        """A float64 copy of the whole, with batch shape (member, *items)."""
        return Categorical(self.collect(self.rows, self.members))

    def mixture(self, weights: Array | None, items: slice | None, mean: Array | None) -> Categorical:
        """The predictive of a range of items, or of all in their shape, from a route's `mean` of their rows."""
        assert mean is not None
        if not self.logits or mean.min(initial=1) > UNDERFLOW:
            return Categorical(mean)

        @np.errstate(divide="ignore")
        def log_mean(some: slice) -> Array:
            shares = np.log(1 / self.members if weights is None else weights[:, None, None])
            return special.logsumexp(self.logarithms(self.block(some)) + shares, axis=0)

        logs = self.collect(log_mean) if items is None else log_mean(items)
        return _WithLogarithms(mean, np.where(mean > UNDERFLOW, -terms.surprisal(mean), logs))

    def traces(self, items: slice) -> list[Array]:
        """What chains should agree on, (member, item): the probability of the class on which they differ most."""
        rows = self.rows(items)
        return [rows[:, np.arange(rows.shape[1]), (rows - rows[0]).var(axis=0).argmax(axis=1)]]

    def subset(self, index: Array) -> "Predictions":
        """A copy of the items with these numbers, in the shape of `index`."""
        names = (*self.member_names, *["item"] * np.ndim(index), *["class"] * (not self.binary))
        subset = Predictions(self.gather(index), " ".join(names), self.kind, checked=True)
        self.pass_names(subset, index)
        return subset

    def logarithms(self, values: Array) -> Array:
        """Log-probabilities from what `block` gave, finite even where a logit's probability underflows."""
        if self.logits:
            top = values == 0
            others = np.where(top, 0, np.exp(values)).sum(axis=2) + (top.sum(axis=2) - 1)
            return values - np.log1p(others)[..., None]
        with np.errstate(divide="ignore"):
            return np.log(values / values.sum(axis=2, keepdims=True))

    def first_items(self) -> Array:
        """The values of a few items, unchecked, from which to judge the look of the whole."""
        return self.read(slice(0, max(1, min(_SAMPLE, 2**18 // (self.members * self.width))))).astype(float)

    def _refuse_misreading(self) -> None:
        """Values that contradict the kind or the layout, though they would give a result."""
        if self.logits and self._look_like_probabilities():
            way_out = (
                "give two columns, 0 and the logit" if self.binary else "subtract 1, which changes nothing"
            )
            raise Refusal(
                f"These were said to be logits, but they are probabilities by their look: "
                f"{'they fill the range from 0 to 1' if self.binary else 'each row lies in 0 to 1 and sums to 1'}. "
                f"If they are logits all the same, {way_out}.",
                kind="probabilities",
            )
        if self.binary or (self.logits and not self._sum_to_one(self.first_items(), 2)):
            way_out = (
                "give both classes' values on a class axis" if self.binary else "subtract 1 from the logits"
            )
            self._refuse_other_class_axis("", f" If the layout is right all the same, {way_out}.")

    def _look_like_probabilities(self) -> bool:
        sample = self.first_items()
        if not (sample.min() >= 0 and sample.max() <= 1):
            return False
        if self.binary:
            return bool(len(np.unique(sample)) >= 2 * _SAMPLE and np.ptp(sample) > 0.8)
        return np.allclose(sample.sum(axis=2), 1, 0, LIMIT)

    def _sum_to_one(self, values: Array, axis: int) -> bool:
        with np.errstate(all="ignore"):
            sums = (np.exp(values) if self.logits else values).sum(axis=axis)
        return bool((np.abs(sums - 1) <= LIMIT).all())

    def _refuse_other_class_axis(self, before: str, after: str = "") -> None:
        """If the probabilities sum to 1 along an axis of members or items, beyond any chance."""
        for axis, (name, length) in enumerate(zip(self.names, self.array.shape, strict=True)):
            if name == "class" or not 1 < length <= 2**18:
                continue
            side = max(2, int(min(64, 2**18 // length) ** (1 / max(len(self.names) - 1, 1))))
            corner = self.part(
                tuple(slice(None if other == axis else side) for other in range(len(self.names)))
            )
            rows = np.moveaxis(corner, axis, -1).reshape(-1, length).astype(float)
            if len(np.unique(rows)) < _FEWEST_DISTINCT or not self._sum_to_one(rows, 1):
                continue
            rows = np.exp(rows) if self.logits else rows
            # Values that hardly vary, such as two members near ½, sum to nearly 1 by accident.
            if np.abs(rows.sum(axis=1) - 1).max() > 0.2 * rows.std(axis=0).max():
                continue
            names = [name if own == "class" else own for own in self.names]
            names[axis] = "class"
            raise Refusal(
                f"{before}The layout seems to have the wrong class axis: the probabilities of the {name} axis "
                f"sum to 1, as classes do. That is axis {axis}, as in {' '.join(names)!r}.{after}",
                layout=" ".join(names) if "member" in map(role, names) else ...,
            )

    def _check(self, items: slice) -> None:
        """Refuse the earliest bad item, if there is one, so that the message does not depend on the blocks."""
        block = self.read(items).astype(float)
        faults = {"NaN": np.isnan(block), "+inf": np.isposinf(block) & (not (self.logits and self.binary))}
        if self.logits:
            faults["impossible"] = np.isneginf(block).all(axis=2) & (not self.binary)
        else:
            faults["outside"] = (block < -self._rounding) | ((block > 1 + self._rounding) & self.binary)
            with np.errstate(all="ignore"):
                distance = np.abs(np.maximum(block, 0).sum(axis=2) - 1)
            faults["sum"] = (distance > LIMIT) & (not self.binary)
        found = {name: np.argwhere(mask.swapaxes(0, 1))[0] for name, mask in faults.items() if mask.any()}
        if not found:
            return
        fault = min(found, key=lambda name: found[name][0])
        item, member, *column = map(int, found[fault])
        place, rows = self.place(member, items.start + item, *column), block[:, item]
        if fault in ("NaN", "+inf"):
            raise ValueError(f"the value at {place} is {fault}")
        if fault == "impossible":
            raise ValueError(f"every logit in the row at {place} is -inf")
        if fault == "outside":
            problem, check = f"the value at {place} is {rows[member, column[0]]:.8g}, outside 0 to 1.", ""
        else:
            problem = f"the row at {place} sums to {rows[member].sum():.6g}, more than {SLACK} from 1."
            check = " Check which is the class axis in the layout, and that no class is cut off."
            self._refuse_other_class_axis(f"{problem} ")
        if _look_like_logits(rows):
            raise Refusal(
                f"{problem} If these are logits or log-probabilities, say so.{check}", kind="logits"
            )
        raise ValueError(problem + check)


def _look_like_logits(rows: Array) -> bool:
    """Not so for probabilities that are cut off, for percentages, or for counts of votes."""
    if rows.min() < -SLACK:
        return True
    sums = rows.sum(axis=1)
    shares = len(rows) > 1 and np.allclose(sums, sums[0], SLACK)
    return bool(1 + SLACK < rows.max() < 30 and not shares and (rows != rows.round()).any())
