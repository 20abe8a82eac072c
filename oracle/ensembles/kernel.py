"""The entropy split of a block of items, compiled. Importing this module needs Numba.

A few items at a time are copied to a tile that stays in the processor's cache. A table is one member's part of a
tile: (item, class), or with few classes (class, item), which is called `across`. The logarithm and exponential
are polynomials, as LLVM cannot vectorise a call to C's.

The sums run in the precision of the input. Renormalising in float32 would round away the differences between
close members, so those are taken first, where they are exact, and the rows' sums are allowed for afterwards.
Members far apart have digits to spare, and `by_difference` splits them with fewer steps.

The kernel releases the interpreter's lock and starts no threads, so it is safe under threads and after a fork.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from oracle.ensembles import float32, terms
from oracle.ensembles.predictions import FEW_CLASSES, SURELY_WITHIN
from oracle.numerics import Array

_TILE = 2**15  # values
_TABLE = 2**12  # values in a table of `by_difference`
_LINE = 256  # items in a table that lies across
_ONE = np.float32(1)  # unlike 1.0, it leaves float32 as it is
_LOG_2 = math.log(2)
_LOG_2_HEAD, _LOG_2_TAIL = 0.693145751953125, 1.4286068203094173e-6  # whole multiples of the head are exact
_OPTIONS: Any = {"error_model": "numpy", "fastmath": {"contract"}}


def _part(*liberties: str) -> Callable[[Any], Any]:
    """Compiles a part of the kernel. `liberties` are LLVM's fast-math flags.

    Long loops belong in parts: they are vectorised only on being inlined, when Numba has pruned its reference counts.
    """
    return numba.njit(**_OPTIONS | {"fastmath": {"contract", *liberties}, "forceinline": True})


def _logarithm(a: Any, b: Any) -> Any:
    """g and log(a + b) − g, where a + b = 2ᵉ (1 + g) and √½ ≤ 1 + g < √2. With a = 1, a small b keeps its digits.

    With s = g / (2 + g), log(1 + g) = g − sg + 2s³/3 + 2s⁵/5 + …
    """


@overload(_logarithm, jit_options=_OPTIONS | {"forceinline": True})
def _logarithm_in_either_precision(a, b):  # type: ignore[no-untyped-def]
    real, whole, length = (np.float32, np.int32, 4) if b.bitwidth == 32 else (np.float64, np.int64, 9)
    digits, one, root = np.finfo(real).nmant, real(1).view(whole), real(math.sqrt(0.5)).view(whole)
    series = tuple(real(2 / (2 * power + 1)) for power in range(length, 0, -1))

    def logarithm(a, b):  # type: ignore[no-untyped-def]
        e = whole(whole(real(a + b).view(whole) - root) >> digits)
        scale = whole(one - (e << digits)).view(real)
        g = b * scale + (a * scale - _ONE)
        s = g / (real(2) + g)
        z, tail = s * s, series[0]
        for coefficient in series[1:]:
            tail = tail * z + coefficient
        return g, real(np.int32(e)) * real(_LOG_2) + s * (tail * z - g)

    return logarithm


@_part()
def _excess(d: Any) -> Any:
    """(1 + d) log(1 + d) − d. Near d = 0, g is d, so the first-order terms cancel exactly."""
    g, rest = _logarithm(_ONE, d)
    return ((g - d) + d * g) + (_ONE + d) * rest


def _exp(x: Any) -> Any:
    """For x ≤ 0 or NaN. It is 2ᵉ exp(r) with |r| ≤ log(2) / 2, and 0 where that would be subnormal."""


@overload(_exp, jit_options=_OPTIONS | {"forceinline": True})
def _exp_in_either_precision(x):  # type: ignore[no-untyped-def]
    real, whole, length = (np.float32, np.int32, 3) if x.bitwidth == 32 else (np.float64, np.int64, 6)
    digits, one, least = (
        np.finfo(real).nmant,
        real(1).view(whole),
        real(math.ceil(math.log(np.finfo(real).tiny))),
    )
    rounder = real(1.5 * 2**digits)  # adding it rounds to a whole number, and leaves that in the lowest bits
    series = tuple(
        (real(1 / math.factorial(2 * k)), real(1 / math.factorial(2 * k + 1))) for k in range(length, 0, -1)
    )

    def exp(x):  # type: ignore[no-untyped-def]
        rounded = x * real(1 / _LOG_2) + rounder
        e = rounded - rounder
        r = (x - e * real(_LOG_2_HEAD)) - e * real(_LOG_2_TAIL)
        w, (even, odd) = r * r, series[0]
        for a, b in series[1:]:
            even, odd = even * w + a, odd * w + b
        power = whole(one + (real(rounded).view(whole) << digits)).view(real)
        return real(0) if x < least else (_ONE + (r + w * (even + r * odd))) * power

    return exp


@_part()
def _copy(source: Array, table: Array) -> None:
    # Here `ascontiguousarray` gives the same memory, now known to suit vector loads.
    if source.flags.c_contiguous:
        whole = np.ascontiguousarray(source)
        for j in range(table.size):
            table.flat[j] = whole.flat[j]
        return
    for a in range(table.shape[0]):
        if source.strides[1] == source.itemsize:
            line = np.ascontiguousarray(source[a])
            for b in range(table.shape[1]):
                table[a, b] = line[b]
        else:
            for b in range(table.shape[1]):
                table[a, b] = source[a, b]


@_part("reassoc")
def _sums(table: Array, across: bool, out: Array) -> None:
    """Each item's sum over the classes."""
    out.fill(0)
    for a in range(table.shape[0]):
        if across:
            for b in range(table.shape[1]):
                out[b] += table[a, b]
        else:
            total = out[a]
            for b in range(table.shape[1]):
                total += table[a, b]
            out[a] = total


@_part()
def _tops(table: Array, across: bool, out: Array) -> None:
    """Each item's largest value. A row with NaN may get any, as its sum will be NaN all the same."""
    out.fill(-np.inf)
    for a in range(table.shape[0]):
        if across:
            for b in range(table.shape[1]):
                out[b] = max(out[b], table[a, b])
        else:
            # LLVM will not vectorise this, so each step that waits for the last takes four values.
            top, row, quarter = out[a], table[a], table.shape[1] >> 2
            for b in range(quarter):
                top = max(top, max(row[4 * b], row[4 * b + 1], row[4 * b + 2], row[4 * b + 3]))
            for b in range(4 * quarter, len(row)):
                top = max(top, row[b])
            out[a] = top


@_part()
def _spread(line: Array, across: bool, out: Array) -> None:
    """Each item's value, for all its classes. Then a loop need not stop at the end of each row."""
    for a in range(out.shape[0]):
        if across:
            for b in range(out.shape[1]):
                out[a, b] = line[b]
        else:
            value = line[a]
            for b in range(out.shape[1]):
                out[a, b] = value


@_part()
def _load(source: Array, across: bool, logits: bool, table: Array, spare: Array, line: Array) -> None:
    """One member's probabilities."""
    _copy(source.T if across else source, table)
    if logits:
        _tops(table, across, line)
        _spread(line, across, spare)
        for j in range(table.size):
            table.flat[j] = _exp(table.flat[j] - spare.flat[j])
        _sums(table, across, line)
        for item in range(len(line)):
            line[item] = _ONE / line[item]
        _spread(line, across, spare)
        for j in range(table.size):
            table.flat[j] *= spare.flat[j]


@_part()
def _entropies(table: Array, across: bool, spare: Array, line: Array, out: Array) -> None:
    """Of the rows, once normalised. As in `terms`, a probability above ¾ is 1 less the others."""
    zero = table.dtype.type(0)
    _sums(table, across, line)
    _spread(line, across, spare)
    for j in range(table.size):
        p = table.flat[j] / spare.flat[j]
        spare.flat[j] = p if p <= np.float32(0.75) else zero
    _sums(spare, across, line)
    for j in range(spare.size):
        g, rest = _logarithm(zero, spare.flat[j])
        spare.flat[j] *= -(g + rest)
    _sums(spare, across, out)
    for item in range(len(out)):
        others = line[item] if line[item] < 0.5 else zero
        out[item] += others - _excess(-others)


@_part()
def _centre(tile: Array, across: bool, weights: Array, tables: Array, line: Array, mass: Array) -> bool:
    """Turns each row into its gap from the heaviest member's, once scaled to that row's sum, the `mass`.

    `tables` get the mean gap, the mean and its inverse. The result is whether every row is fit to use.
    """
    shift, mean, inverse, spare = tables[0], tables[1], tables[2], tables[3]
    real, heaviest, faults = tile.dtype.type, tile[np.argmax(weights)], 0
    for j in range(mean.size):
        mean.flat[j], shift.flat[j] = heaviest.flat[j], 0
    _sums(mean, across, mass)
    for member in range(len(tile)):
        gap, weight, negative = tile[member], real(weights[member]), False
        for j in range(gap.size):
            negative |= gap.flat[j] < real(0)
            gap.flat[j] -= mean.flat[j]
        _sums(gap, across, line)
        for item in range(len(line)):
            faults += negative | (not abs(mass[item] + line[item] - _ONE) <= real(SURELY_WITHIN))
            line[item] /= mass[item] + line[item]
        _spread(line, across, spare)
        for j in range(gap.size):
            gap.flat[j] = scaled = gap.flat[j] - (gap.flat[j] + mean.flat[j]) * spare.flat[j]
            shift.flat[j] += weight * scaled
    for j in range(mean.size):
        mean.flat[j] += shift.flat[j]
        inverse.flat[j] = _ONE / max(mean.flat[j], np.finfo(tile.dtype).tiny)
    return not faults


@_part()
def _divergences(gaps: Array, across: bool, weights: Array, stride: float, tables: Array, out: Array) -> None:
    """Σ weight × KL(mean + stride × (member − mean) ‖ mean), over some members."""
    shift, mean, inverse, parts, d = tables[0], tables[1], tables[2], tables[3], tables[4]
    real = gaps.dtype.type
    parts.fill(0)
    for member in range(len(gaps)):
        gap, weight = gaps[member], real(weights[member])
        # In one loop, the chain of steps that wait for one another would be too long to overlap with the next.
        for j in range(gap.size):
            d.flat[j] = max(real(stride) * ((gap.flat[j] - shift.flat[j]) * inverse.flat[j]), -_ONE)
        for j in range(gap.size if weight else 0):
            parts.flat[j] += weight * _excess(d.flat[j])
    for j in range(parts.size):
        parts.flat[j] *= mean.flat[j]
    _sums(parts, across, out)


def _split(
    values: Array, across: bool, step: int, logits: bool, weights: Array, strides: Array,
    within: Array, divergences: Array, means: Array,
) -> bool:  # fmt: skip
    """Fills the last three arrays, `step` items at a time, and stops at the first tile with a bad row.

    The first row of `divergences` is the mutual information. Each of the `strides` has another: they go through
    the members, as `_divergences` takes them.
    """
    members, items, classes = values.shape
    shape = (classes, step) if across else (step, classes)
    tile, tables = np.empty((members, *shape), values.dtype), np.empty((5, *shape), values.dtype)
    mean, spare = tables[1], tables[3]
    lines, unit = np.empty((4, step), values.dtype), np.ones(1)
    line, mass, total, entropy = lines[0], lines[1], lines[2], lines[3]
    cancelled = 1 / 8 if values.itemsize == 4 else 1 / 1024

    for first in range(0, items, step):
        start = min(first, items - step)
        for member in range(members):
            _load(values[member, start : start + step], across, logits, tile[member], spare, line)
        if not _centre(tile, across, weights, tables, line, mass):
            return False
        for item in range(step if len(means) else 0):
            for column in range(classes):
                unscaled = mean[column, item] if across else mean[item, column]
                means[start + item, column] = unscaled / mass[item]

        for row in range(len(divergences)):
            member = (row - 1) % members
            gaps, shares = (tile[member : member + 1], unit) if row else (tile, weights)
            _divergences(gaps, across, shares, strides[row - 1] if row else 1.0, tables, line)
            for item in range(step):
                divergences[row, start + item] = line[item] / mass[item]

        # The subtraction saves a logarithm of every value, and is replaced where it loses too many digits.
        _entropies(mean, across, spare, line, total)
        found = within[start : start + step]
        for item in range(step):
            found[item] = total[item] - divergences[0, start + item]
            total[item] = found[item] < cancelled * total[item]
            found[item] = 0 if total[item] else found[item]
        for member in range(members if total.any() else 0):
            _load(values[member, start : start + step], across, logits, mean, spare, line)
            _entropies(mean, across, spare, line, entropy)
            for item in range(step):
                found[item] += total[item] * weights[member] * entropy[item]
    return True


@_part("reassoc")
def _entropy(row: Array) -> tuple[Any, Any]:
    """The entropy of a float32 row, once normalised, and its sum. The entropy is NaN if the row is not fit to use."""
    zero = mass = products = np.float32(0)
    negative = False
    for column in range(len(row)):
        p = row[column]
        g, rest = _logarithm(zero, p)
        mass, products, negative = mass + p, products + p * (g + rest), negative | (p < zero)
    surplus = mass - 1.0
    if negative or not abs(surplus) <= SURELY_WITHIN:
        return np.nan, mass
    return surplus * (1 - surplus * (1 / 2 - surplus / 3)) - products / mass, mass


def _plain(values: Array, step: int, total: Array, within: Array) -> None:
    """Fills in the entropy of the mean and the mean entropy, `step` items at a time."""
    members, items, classes = values.shape
    table, mean = np.empty((step, classes), np.float32), np.empty((step, classes), np.float32)
    for first in range(0, items, step):
        start = min(first, items - step)
        mean.fill(0)
        within[start : start + step] = 0
        for member in range(members):
            _copy(values[member, start : start + step], table)
            for item in range(step):
                entropy, mass = _entropy(table[item])
                within[start + item] += entropy
                share = _ONE / (np.float32(members) * mass)
                for column in range(classes):
                    mean[item, column] += share * table[item, column]
        for item in range(step):
            total[start + item] = _entropy(mean[item])[0]
            within[start + item] /= members


def _compile(function: Callable[..., Any], dtype: type, *arguments: Any) -> Callable[..., Any]:
    """From Numba's cache on disk, if it is there. The `arguments` follow the values."""
    signature = numba.types.Array(numba.from_dtype(np.dtype(dtype)), 3, "A", readonly=True), *arguments
    try:
        return numba.njit(signature, nogil=True, cache=True, **_OPTIONS)(function)
    except (RuntimeError, OSError):  # neither the package nor the user's cache folder can be written
        return numba.njit(signature, nogil=True, **_OPTIONS)(function)


@cache
def _compiled_plain() -> Callable[..., None]:
    return _compile(_plain, np.float32, numba.intp, numba.float64[::1], numba.float64[::1])


@cache
def compiled(dtype: type) -> Callable[..., bool]:
    """The kernel for float32 or float64."""
    line, table, flag = numba.float64[::1], numba.float64[:, ::1], numba.boolean
    return _compile(_split, dtype, flag, numba.intp, flag, line, line, line, table, table)


def by_difference(values: Array) -> tuple[Array, Array, Array]:
    """Expected entropy, mutual information as the total less that, and which items have both to a relative 1e-4.

    `values` are float32 probabilities that `float32.suits`.
    """
    members, items, classes = values.shape
    total, within = np.empty((2, items))
    _compiled_plain()(np.require(values, requirements="A"), min(items, _TABLE // classes), total, within)
    between = total - within
    error = float32.cancellation(total, members + classes / 4)  # vectors have at least four lanes
    return within, between, error <= float32.AIM * np.minimum(within, between)


def split(
    values: Array, logits: bool, weights: Array | None, *, drifts: bool, mean: bool
) -> tuple[Array, Array, Array | None, Array | None] | None:
    """The fields of a `routes.Block`, or None if a row is not fit to use as it stands.

    `values` are (member, item, class), in any order in memory. Logits in float32 have a `float32.rounding` error.
    """
    members, items, classes = values.shape
    across = classes <= FEW_CLASSES and items > classes
    step = min(items, _LINE if across else max(1, _TILE // (members * classes)))
    shares = np.full(members, 1 / members) if weights is None else weights
    # Leaving a member out moves the mean away from it, by the odds of its weight.
    strides = np.append(shares > 0, -terms.odds(members, weights)) if drifts else np.empty(0)
    within, divergences = np.empty(items), np.empty((1 + len(strides), items))
    means, aligned = np.empty((items if mean else 0, classes)), np.require(values, requirements="A")
    kernel = compiled(values.dtype.type)
    if not kernel(aligned, across, step, logits, shares, strides, within, divergences, means):
        return None
    apart = np.split(divergences[1:], 2) if drifts else (divergences, None)
    return within, apart[0], apart[1], means if mean else None
