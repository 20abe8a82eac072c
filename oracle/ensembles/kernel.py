"""The entropy split of a block of items, compiled. Importing this module needs Numba.

A few items at a time are copied to a tile that stays in the processor's cache. A table is one member's part of a
tile: (item, class), or with few classes (class, item), which is called `across`. The logarithm and exponential
are polynomials, as LLVM cannot vectorise a call to C's.

The sums run in the precision of the input. Renormalising in float32 would round away the differences between
close members, so those are taken first, where they are exact, and the rows' sums are allowed for afterwards.

The kernel releases the interpreter's lock and starts no threads, so it is safe under threads and after a fork.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from oracle.ensembles import terms
from oracle.ensembles.predictions import FEW_CLASSES, LIMIT
from oracle.numerics import Array

_TILE = 2**14  # values
_LINE = 256  # items in a table that lies across
_LOG_2 = math.log(2)
_LOG_2_HEAD, _LOG_2_TAIL = 0.693145751953125, 1.4286068203094173e-6  # whole multiples of the head are exact
_ROUNDER = 1.5 * 2**52  # adding it rounds to a whole number, and leaves that in the lowest bits
_EXP = tuple(1 / math.factorial(power) for power in range(14))
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}}


def _part(*liberties: str) -> Callable[[Any], Any]:
    """Compiles a part of the kernel. `liberties` are LLVM's fast-math flags."""
    return numba.njit(
        error_model="numpy", fastmath={"contract", *liberties}, forceinline=True, no_cpython_wrapper=True
    )


def _logarithm(u: Any, d: Any) -> Any:
    """log u and u log u − d, for u = 1 + d. The second is right to the last digits however small d is.

    With u = 2ᵉ f, √½ ≤ f < √2 and s = (f − 1) / (f + 1), log u = e log 2 + 2s + 2s³/3 + 2s⁵/5 + …
    Where e = 0, the leading terms of the second cancel on paper: 2us − d = sd (Loader 2000).
    """


@overload(_logarithm, jit_options=_OPTIONS | {"forceinline": True})
def _logarithm_in_either_precision(u, d):  # type: ignore[no-untyped-def]
    real, whole, length = (np.float32, np.int32, 4) if u.bitwidth == 32 else (np.float64, np.int64, 9)
    digits, tiny, root = np.finfo(real).nmant, np.finfo(real).tiny, real(math.sqrt(0.5)).view(whole)
    series = tuple(real(2 / (2 * power + 1)) for power in range(length, 0, -1))

    def logarithm(u, d):  # type: ignore[no-untyped-def]
        bits = real(max(u, tiny)).view(whole)
        e = whole(whole(bits - root) >> digits)
        gap = d if e == 0 else whole(bits - (e << digits)).view(real) - real(1)
        s = gap / (real(2) + gap)
        z, tail = s * s, series[0]
        for coefficient in series[1:]:
            tail = tail * z + coefficient
        tail *= s * z
        head = real(np.int32(e)) * real(_LOG_2) + (s + s)
        return head + tail, u * tail + (s * d if e == 0 else u * head - d)

    return logarithm


@_part()
def _excess(d: Any, mean: Any) -> Any:
    """p log(p / mean) + mean − p, at p = (1 + d) mean."""
    return mean * _logarithm(np.float32(1) + d, d)[1]


@_part()
def _exp(x: float) -> float:
    """In float64, for x ≤ 0 or NaN. It is 2ᵉ exp(r) with |r| ≤ log(2) / 2, and 0 where that would be subnormal."""
    rounded = x * (1 / _LOG_2) + _ROUNDER
    e = rounded - _ROUNDER
    r = (x - e * _LOG_2_HEAD) - e * _LOG_2_TAIL
    w, c = r * r, _EXP
    even = c[2] + w * (c[4] + w * (c[6] + w * (c[8] + w * (c[10] + w * c[12]))))
    odd = c[3] + w * (c[5] + w * (c[7] + w * (c[9] + w * (c[11] + w * c[13]))))
    power = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return 0.0 if x < -708 else (1 + (r + w * (even + r * odd))) * power


@_part()
def _copy(source: Array, table: Array) -> None:
    for a in range(table.shape[0]):
        if source.strides[1] == source.itemsize:
            line = np.ascontiguousarray(source[a])  # the same memory, now known to suit vector loads
            for b in range(table.shape[1]):
                table[a, b] = line[b]
        else:
            for b in range(table.shape[1]):
                table[a, b] = source[a, b]


@_part("reassoc")
def _sums(table: Array, across: bool, out: Array) -> None:
    """Each item's sum over the classes, in float64."""
    if across:
        out[:] = 0
        for a in range(table.shape[0]):
            for b in range(table.shape[1]):
                out[b] += table[a, b]
    else:
        for a in range(table.shape[0]):
            total = 0.0
            for b in range(table.shape[1]):
                total += table[a, b]
            out[a] = total


@_part()
def _scale(table: Array, across: bool, factors: Array, base: Array, out: Array) -> None:
    """(table − base) + table × the item's factor."""
    real = table.dtype.type
    for a in range(table.shape[0]):
        if across:
            for b in range(table.shape[1]):
                out[a, b] = (table[a, b] - base[a, b]) + table[a, b] * real(factors[b])
        else:
            factor = real(factors[a])
            for b in range(table.shape[1]):
                out[a, b] = (table[a, b] - base[a, b]) + table[a, b] * factor


@_part("nnan", "nsz", "reassoc")
def _tops(table: Array, across: bool, out: Array) -> None:
    """Each item's largest value. A row with NaN may get any, as its sum will be NaN all the same."""
    out[:] = -np.inf
    for a in range(table.shape[0]):
        if across:
            for b in range(table.shape[1]):
                out[b] = max(out[b], table[a, b])
        else:
            top = -np.inf
            for b in range(table.shape[1]):
                top = max(top, table[a, b])
            out[a] = top


@_part()
def _exponentiate(table: Array, across: bool, tops: Array) -> None:
    _tops(table, across, tops)
    for a in range(table.shape[0]):
        if across:
            for b in range(table.shape[1]):
                table[a, b] -= tops[b]
        else:
            top = tops[a]
            for b in range(table.shape[1]):
                table[a, b] -= top
    for j in range(table.size):
        table.flat[j] = _exp(table.flat[j])


@_part()
def _entropies(table: Array, across: bool, sums: Array, rows: Array, rest: Array, out: Array) -> None:
    """Of a table whose rows have these sums. As in `terms`, a probability above ¾ is 1 less the others."""
    real = table.dtype.type
    for item in range(len(out)):
        rest[item] = 1 / sums[item]
    _scale(table, across, rest, table, rows)
    for j in range(rows.size):
        rows.flat[j] = rows.flat[j] if rows.flat[j] <= 0.75 else real(0)
    _sums(rows, across, rest)
    for j in range(rows.size):
        p = rows.flat[j]
        rows.flat[j] = -p * _logarithm(p, p - real(1))[0]
    _sums(rows, across, out)
    for item in range(len(out)):
        d = real(-rest[item] if rest[item] < 0.5 else 0.0)
        out[item] -= (real(1) + d) * _logarithm(real(1) + d, d)[0]


@_part()
def _excesses(gap: Array, shift: Array, inverse: Array, stride: float, mean: Array, out: Array) -> None:
    """`_excess` at d = stride × (gap − shift) / mean."""
    real, half = out.dtype.type, out.size >> 1
    for j in range(out.size):
        out.flat[j] = max((gap.flat[j] - shift.flat[j]) * (real(stride) * inverse.flat[j]), real(-1))
    # Two at a time, since each is a long chain of steps that wait for one another.
    for j in range(half):
        one, other = _excess(out.flat[j], mean.flat[j]), _excess(out.flat[j + half], mean.flat[j + half])
        out.flat[j], out.flat[j + half] = one, other
    if out.size & 1:
        out[-1, -1] = _excess(out[-1, -1], mean[-1, -1])


def _split(
    values: Array, across: bool, step: int, logits: bool, limit: float, weights: Array, strides: Array,
    within: Array, divergences: Array, means: Array,
) -> bool:  # fmt: skip
    """Fills the last three arrays, `step` items at a time, and stops at the first tile with a bad row."""
    members, items, classes = values.shape
    dtype, real, heaviest = values.dtype, values.dtype.type, np.argmax(weights)
    shape = (classes, step) if across else (step, classes)
    tile, gaps = np.empty((members, *shape), dtype), np.empty((members, *shape), dtype)
    tables, lines, sums = np.empty((4, *shape), dtype), np.empty((3, step)), np.empty((members, step))
    shift, mean, inverse, parts = tables[0], tables[1], tables[2], tables[3]
    each, total, entropy = lines[0], lines[1], lines[2]
    # Every row is scaled to the sum of the heaviest member's, so identical members have no gap at all.
    centre, mass = tile[heaviest], sums[heaviest]
    cancelled = 1 / 8 if values.itemsize == 4 else 1 / 1024

    for first in range(0, items, step):
        start, faults = min(first, items - step), 0
        for member in range(members):
            table, source = tile[member], values[member, start : start + step]
            _copy(source.T if across else source, table)
            if logits and values.itemsize == 8:
                _exponentiate(table, across, each)
            _sums(table, across, sums[member])

        shift[:] = 0
        for member in range(members):
            table, gap, weight, negative = tile[member], gaps[member], real(weights[member]), False
            for item in range(step):
                faults += not abs(sums[member, item] - 1) <= limit
                each[item] = (mass[item] - sums[member, item]) / sums[member, item]
            _scale(table, across, each, centre, gap)
            for j in range(gap.size):
                negative |= table.flat[j] < real(0)
                shift.flat[j] += weight * gap.flat[j]
            faults += negative
        if faults:
            return False
        for j in range(mean.size):
            mean.flat[j] = centre.flat[j] + shift.flat[j]
            inverse.flat[j] = real(1) / max(mean.flat[j], np.finfo(dtype).tiny)
        for item in range(step if len(means) else 0):
            for column in range(classes):
                means[start + item, column] = (mean[column, item] if across else mean[item, column]) / mass[
                    item
                ]

        _entropies(mean, across, mass, parts, each, total)
        found = within[start : start + step]
        for item in range(step):
            found[item] = total[item]
        for kind in range(len(strides)):
            for member in range(members):
                _excesses(gaps[member], shift, inverse, strides[kind, member], mean, parts)
                _sums(parts, across, each)
                for item in range(step):
                    divergences[kind, member, start + item] = divergence = each[item] / mass[item]
                    found[item] -= weights[member] * divergence if kind == 0 else 0

        # The subtraction saves a logarithm of every value, and is replaced where it loses too many digits.
        for item in range(step):
            total[item] = found[item] < cancelled * total[item]
            found[item] = 0 if total[item] else found[item]
        for member in range(members if total.any() else 0):
            _entropies(tile[member], across, sums[member], parts, each, entropy)
            for item in range(step):
                found[item] += total[item] * weights[member] * entropy[item]
    return True


@cache
def compiled(dtype: type) -> Callable[..., bool]:
    """The kernel for float32 or float64, from Numba's cache on disk if it is there."""
    real, flag = numba.float64, numba.boolean
    values = numba.types.Array(numba.from_dtype(np.dtype(dtype)), 3, "A", readonly=True)
    signature = flag(
        values,
        flag,
        numba.intp,
        flag,
        real,
        real[::1],
        real[:, ::1],
        real[::1],
        real[:, :, ::1],
        real[:, ::1],
    )
    try:
        return numba.njit(signature, nogil=True, cache=True, **_OPTIONS)(_split)
    except (RuntimeError, OSError):  # neither the package nor the user's cache folder can be written
        return numba.njit(signature, nogil=True, **_OPTIONS)(_split)


def split(
    values: Array, logits: bool, weights: Array | None, *, drifts: bool, mean: bool
) -> tuple[Array, Array, Array | None, Array | None] | None:
    """Expected entropy and `terms.divergences`, and if asked `terms.drifts` and the mean row.

    `values` are (member, item, class), in any order in memory; logits must be float64. The result is None if a
    row is not fit to use as it stands.
    """
    members, items, classes = values.shape
    across = classes <= FEW_CLASSES and items > classes
    step = min(items, _LINE if across else max(1, _TILE // (members * classes)))
    shares = np.full(members, 1 / members) if weights is None else weights
    # Leaving a member out moves the mean away from it, by the odds of its weight.
    strides = np.array([shares > 0, *([-terms.odds(members, weights)] if drifts else [])], float)
    within, divergences = np.empty(items), np.empty((len(strides), members, items))
    means = np.empty((items if mean else 0, classes))
    kernel, limit = compiled(values.dtype.type), np.inf if logits else LIMIT
    aligned = np.require(values, requirements="A")
    if not kernel(aligned, across, step, logits, limit, shares, strides, within, divergences, means):
        return None
    return within, divergences[0], divergences[1] if drifts else None, means if mean else None
