"""Class predictions, checked and renormalised a block at a time."""

from typing import Any, NoReturn

import numpy as np

from oracle.ensembles.layout import Arranged, as_array, parse, select
from oracle.messages import quoted
from oracle.numerics import Array

KINDS = ("probabilities", "logits")
SLACK = 0.02  # how far from 1 a row may sum
_FEW_CLASSES = 32


def _off(sums: Array) -> Array:
    # The 1e-6 lets in a row such as 0.49 + 0.49, however it rounds.
    return np.abs(sums - 1) > SLACK + 1e-6


class Predictions(Arranged):
    """Probabilities or logits. With no class axis, each value is for class 1 of two."""

    def __init__(self, array: Any, layout: str, kind: str) -> None:
        if kind not in KINDS:
            raise ValueError(
                f"kind must be 'probabilities' or 'logits' (log-probabilities are logits), not {quoted(kind)}"
            )
        super().__init__(as_array(array, "array"), parse(layout))
        self.logits = kind == "logits"
        self.binary = "class" not in self.names
        self.classes = 2 if self.binary else self.width
        if self.classes == 1:
            raise ValueError(
                f"the class axis has length 1 in shape {self.array.shape}. For a binary model with a single "
                "output, drop that axis and leave 'class' out of the layout"
            )

    def block(self, items: slice, dtype: Any = np.float64) -> Array:
        """The checked values of these items, (member, item, class): logits less their largest, if logits."""
        raw, first = self.read(items), items.start
        if self.binary:
            value = raw[..., 0].astype(dtype)
            if not (~np.isnan(value) if self.logits else (value >= 0) & (value <= 1)).all():
                self._refuse(raw, first)
            pair = (np.minimum(-value, 0), np.minimum(value, 0)) if self.logits else (1 - value, value)
            return np.stack(pair, axis=1).swapaxes(1, 2)
        if self.classes <= _FEW_CLASSES and raw.shape[1] > self.classes:
            # NumPy's inner loop follows memory, and is slow over a handful of classes.
            values = np.ascontiguousarray(raw.swapaxes(1, 2), dtype).swapaxes(1, 2)
        else:
            values = raw.astype(dtype, order="K" if raw.strides[2] == raw.itemsize else "C", copy=False)
        if self.logits:
            top = values.max(axis=2, keepdims=True)
            if not np.isfinite(top).all():
                self._refuse(raw, first)
            with np.errstate(over="ignore"):
                return values - top
        if not values.min() >= 0:
            self._refuse(raw, first)
        return values

    def normalised(self, values: Array, first: int, chosen: Array | None = None) -> Array:
        """A new array of rows that sum to 1, from what `block` gave: for all its items, or those chosen."""
        rows = values if chosen is None else select(values, chosen)
        rows = np.exp(rows) if self.logits else rows
        sums = np.einsum("mnk->mn", rows)
        if not self.logits and _off(sums).any():
            self._refuse(values, first, _off(np.einsum("mnk->mn", values)))
        return np.divide(rows, sums[..., None], out=None if rows is values else rows)

    def precise_rows(self, items: slice, chosen: Array) -> Array:
        """In float64, the normalised rows of some items of a block that has passed the checks."""
        rows = select(self.read(items), chosen).astype(float)
        if self.logits:
            rows = np.exp(rows - rows.max(axis=2, keepdims=True))
        rows /= np.einsum("mnk->mn", rows)[..., None]
        return rows

    def logarithms(self, values: Array) -> Array:
        """Log-probabilities from what `block` gave, finite even where a logit's probability underflows."""
        if self.logits:
            top = values == 0
            others = np.where(top, 0, np.exp(values)).sum(axis=2) + (top.sum(axis=2) - 1)
            return values - np.log1p(others)[..., None]
        with np.errstate(divide="ignore"):
            return np.log(values / values.sum(axis=2, keepdims=True))

    def look_like_probabilities(self) -> bool:
        sample = self.read(slice(0, min(self.items, 16)))
        if self.binary or not sample.size or sample.min() < 0 or sample.max() > 1:
            return False
        return bool((np.abs(sample.sum(axis=2, dtype=float) - 1) < 1e-3).all())

    def _refuse(self, block: Array, first: int, off: Array | None = None) -> NoReturn:
        def earliest(mask: Any) -> tuple[tuple[int, ...], str]:
            item, member, *column = map(int, np.argwhere(mask.swapaxes(0, 1))[0])
            return (member, item, *column), self.place(member, first + item, *column)

        as_logits = "If these are logits or log-probabilities, say so (kind='logits', or --logits)"
        if (bad := np.isnan(block)).any():
            raise ValueError(f"the value at {earliest(bad)[1]} is NaN")
        if (bad := np.isposinf(block)).any():
            raise ValueError(f"the value at {earliest(bad)[1]} is +inf")
        if self.logits:
            raise ValueError(
                f"every logit in the row at {earliest((block == -np.inf).all(axis=2))[1]} is -inf"
            )
        if off is None:
            at, place = earliest((block < 0) | ((block > 1) & self.binary))
            raise ValueError(f"the value at {place} is {block[at]:.6g}, outside 0 to 1. {as_logits}")
        at, place = earliest(off)
        cause = (
            self._other_class_axis() or f"{as_logits}. Otherwise check which is the class axis in the layout"
        )
        raise ValueError(
            f"the row at {place} sums to {block[at].sum(dtype=float):.6g}, more than {SLACK} from 1. {cause}"
        )

    def _other_class_axis(self) -> str | None:
        for axis, name in enumerate(self.names):
            corner = tuple(slice(None if other == axis else 3) for other in range(len(self.names)))
            with np.errstate(all="ignore"):
                sums = self.array[corner].sum(axis=axis, dtype=float)
            if name != "class" and (np.abs(sums - 1) <= SLACK).all():
                names = [name if own == "class" else own for own in self.names]
                names[axis] = "class"
                return (
                    f"The layout may have the wrong class axis: the values sum to 1 along axis {axis}, "
                    f"as in {' '.join(names)!r}"
                )
        return None
