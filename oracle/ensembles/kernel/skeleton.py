"""The loop that every measure shares, and its compilation for one measure and one type of input at a time.

It takes `WIDTH` items at once, one in each lane of a vector, and goes over the members twice: for their mean, and
for their divergences from it. It releases the interpreter's lock and starts no threads, so it is safe under threads
and after a fork.
"""

import math
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable

from oracle.ensembles.kernel.elementary import Lanes, exp, inlined
from oracle.ensembles.kernel.formulas import FORMULAS, RUN, Centre, Formulas, Row
from oracle.ensembles.kernel.simd import (
    WIDTH,
    any_less,
    by_precision,
    gather,
    if_less,
    like,
    prefetch,
    table_of,
    transpose,
    wide,
)
from oracle.ensembles.predictions import SURELY_WITHIN
from oracle.measures import Measure
from oracle.numerics import Array

_TILE = 2**19  # bytes; if the members' tables would take more, each is loaded again when it is next needed
_ALIGNMENT = 64  # bytes


@register_jitable(error_model="numpy")
def _load(source: Lanes, layout: tuple[int, int, int, int], logits: bool, table: Lanes) -> None:
    """One member's probabilities. `layout` has the items left, the classes, and the stride of each."""
    items, classes, item_stride, class_stride = layout
    if items >= WIDTH and item_stride == 1:
        for k in range(classes):
            table[k] = (source + k * class_stride)[0]
            prefetch(source + (k * class_stride + 4 * WIDTH))
    elif items >= WIDTH and class_stride == 1 and classes >= WIDTH:
        for first in range(0, classes, WIDTH):
            k = min(first, classes - WIDTH)
            transpose(source + k, item_stride, table + k * WIDTH, WIDTH)
    else:
        for k in range(classes):
            table[k] = gather(source + k * class_stride, item_stride, items - 1)
    if logits:
        top, total = table[0], wide(0.0)
        for k in range(classes):
            top = if_less(top, table[k], table[k], top)
        for k in range(classes):
            table[k] = exp(table[k] - top)
            total += table[k]
        scale = like(1.0 / total, table)
        for k in range(classes):
            table[k] = table[k] * scale


@inlined
def _surplus(values: Lanes, centre: Centre, upcoming: Lanes) -> Lanes:
    """The row's sum less the reference's, or NaN if it has a negative value."""
    total, least = wide(0.0), like(0.0, values)
    for first in range(0, centre.classes, RUN):
        part = like(0.0, values)
        for k in range(first, min(first + RUN, centre.classes)):
            prefetch(upcoming + k * WIDTH)
            part += values[k] - centre.reference[k]
            least = if_less(values[k], least, values[k], least)
        total += part
    return if_less(least, 0.0, math.nan, total)


@inlined
def _row(values: Lanes, mass: Lanes, surplus: Lanes, stride: float) -> Row:
    scale = 1.0 / (mass + surplus)
    return Row(
        values, like(scale, values), like(surplus * scale, values), stride, like(stride / mass, values)
    )


def _kernel(formulas: Formulas) -> Callable[..., None]:
    entropy, divergence, prepare, accumulate, adds_up = formulas

    def split(
        values: Array, logits: bool, shares: bool, weights: Array, heaviest: int, strides: Array, scratch: Array,
        surpluses: Array, out: Array, means: Array,
    ) -> None:  # fmt: skip
        """Fills `out` and `means`, as `Kernel.split` returns them.

        `scratch` holds the centre's five tables, and then one for each member, or a single one for them all.
        """
        members, items, classes = values.shape
        member_stride, item_stride = (
            values.strides[0] // values.itemsize,
            values.strides[1] // values.itemsize,
        )
        class_stride, size, length = values.strides[2] // values.itemsize, classes * WIDTH, out.shape[1]
        tables, kept, padded = table_of(scratch), table_of(surpluses), means.shape[1]
        centre = Centre(
            classes, tables, tables + size, tables + 2 * size, tables + 3 * size, tables + 4 * size
        )
        tile, slot = tables + 5 * size, size if len(scratch) > 6 else 0

        for first in range(0, items, WIDTH):
            source, found = table_of(values) + first * item_stride, table_of(out) + first
            layout = items - first, classes, item_stride, class_stride
            _load(source + heaviest * member_stride, layout, logits, centre.reference)
            mass = faults = between = surplus_squares = wide(0.0)
            for k in range(classes):
                mass += centre.reference[k]
                centre.shift[k] = centre.extra[k] = centre.spare[k] = 0.0

            for member in range(members):
                own, table, weight = source + member * member_stride, tile + member * slot, weights[member]
                _load(own, layout, logits, table)
                kept[member] = surplus = _surplus(table, centre, own + WIDTH * item_stride)
                surplus_squares += weight * surplus * surplus
                off = mass + surplus - 1.0
                faults += if_less(off * off, SURELY_WITHIN**2, 0.0, math.nan)
                row = _row(table, mass, surplus, 1.0)
                for k in range(classes):
                    scaled_gap = (table[k] - centre.reference[k]) - table[k] * row.surplus
                    centre.shift[k] = centre.shift[k] + weight * scaled_gap
                    centre.spare[k] = centre.spare[k] + (weight * row.scale) * table[k]
                if shares:
                    accumulate(row, centre, weight)
            # G takes the plain mean: the reference plus the shift loses digits if the reference is an outlier.
            total = entropy(centre.spare, like(1.0, tables), classes)
            scale = like(1.0 / mass, tables)
            for k in range(classes):
                centre.mean[k] = (centre.reference[k] + centre.shift[k]) * scale
            prepare(centre)
            for k in range(0, padded, WIDTH):  # the last square may run on into the next table
                transpose(centre.mean + k * WIDTH, WIDTH, table_of(means) + (first * padded + k), padded)

            for member in range(members):
                table = tile + member * slot
                if not slot:
                    _load(source + member * member_stride, layout, logits, table)
                for line in range(len(strides)):
                    share = wide(0.0)
                    if weights[member]:
                        share = divergence(_row(table, mass, kept[member], strides[line, member]), centre)
                    (found + (2 + line * members + member) * length)[0] = share
                    between += (0.0 if line else weights[member]) * share

            # The subtraction saves G of every member, and is replaced where it loses too many digits.
            within = total - between
            least = total * by_precision(tables, 1 / 8, 1 / 1024) if adds_up else wide(math.inf)
            if any_less(within, least):
                direct = wide(0.0)
                for member in range(members):
                    table = tile + member * slot
                    if not slot:
                        _load(source + member * member_stride, layout, logits, table)
                    direct += weights[member] * entropy(
                        table, like(1.0 / (mass + kept[member]), tables), classes
                    )
                within = if_less(within, least, direct, within)
            found[0] = within + faults + 0.0 * between  # NaN if any of them is
            (found + length)[0] = surplus_squares

    return split


@cache
def _compiled(formulas: Formulas, given: str, working: str) -> Callable[..., None]:
    """The kernel for input of the `given` type, from Numba's cache on disk if it is there."""
    function, array = _kernel(formulas), numba.types.Array
    # Numba would notice a change to this file alone, and would give all the kernels one index file.
    sources = zlib.crc32(b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))))
    function.__qualname__ = f"split{formulas.divergence.__name__}_{given}_{working}_{sources:x}"
    line, table = numba.float64[::1], numba.float64[:, ::1]
    signature = (
        array(numba.from_dtype(np.dtype(given)), 3, "A", readonly=True), numba.boolean, numba.boolean,
        array(numba.float64, 1, "A", readonly=True), numba.intp, table,
        array(numba.from_dtype(np.dtype(working)), 2, "C"), line, table, table,
    )  # fmt: skip
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    with suppress(RuntimeError, OSError):  # neither the package nor the user's cache folder can be written
        try:
            return numba.njit(signature, cache=True, **options)(function)
        except (
            Exception
        ):  # a cache file that is empty or cut short fails to unpickle, with errors of many kinds
            numba.njit(cache=True, **options)(function).recompile()  # this clears it
            return numba.njit(signature, cache=True, **options)(function)
    return numba.njit(signature, **options)(function)


class Kernel(NamedTuple):
    """What stays the same from one block of an array to the next."""

    measure: Measure
    given: str
    """The type of the values: "f4" or "f8"."""
    logits: bool
    weights: Array
    strides: Array
    """(line, member). Each asks for D(mean + stride × (member − mean), mean). The first line must be all 1."""
    mean: bool
    shares: bool = False
    """Whether each member's divergence is needed. If not, only their weighted mean may be right."""

    def compiled(self, single: bool) -> Callable[..., None]:
        return _compiled(FORMULAS[self.measure], self.given, "f4" if single else "f8")

    def split(self, values: Array, single: bool) -> tuple[Array, Array]:
        """Rows with a number for each item: `within`, the mean square by which the members' sums differ, and a row
        for each stride. Then the mean, (item, class), which is empty unless it was asked for.

        `values` are (member, item, class), in any order in memory. With `single`, the work is in float32. `within`
        is NaN for an item that is not fit to use as it stands.
        """
        (members, items, classes), working = values.shape, np.dtype("f4" if single else "f8")
        table = classes * WIDTH * working.itemsize
        size = table * (5 + (members if members * table <= _TILE else 1))
        memory = np.empty(size + _ALIGNMENT, np.uint8)
        scratch = memory[-memory.ctypes.data % _ALIGNMENT :][:size].view(working).reshape(-1, classes * WIDTH)
        out = np.empty((2 + self.strides.size, items + -items % WIDTH))
        means = np.empty((out.shape[1], classes + -classes % WIDTH if self.mean else 0))
        self.compiled(single)(
            np.require(values, self.given, "A"), self.logits, self.shares, self.weights, int(np.argmax(self.weights)),
            self.strides, scratch, np.empty(members * WIDTH), out, means,
        )  # fmt: skip
        return out[:, :items], means[:items, :classes]
