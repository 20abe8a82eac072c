"""Somebody's array under a stated layout, read a block of items at a time."""

import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from oracle import progress
from oracle.messages import quoted
from oracle.numerics import Array, unravel
from oracle.numerics.chains import FEWEST_DRAWS

AXES = ("member", "item", "class")
SAMPLER_AXES = ("chain", "draw")
"""They count members too. Along "draw" the members are autocorrelated."""
_QUEUED = 1024  # blocks

# glibc hands freed memory back to the system, to be faulted in again for the next block, unless it has seen a
# larger piece freed (mallopt(3), M_MMAP_THRESHOLD). This untouched one halves the time.
np.empty(2**23, np.uint8)


def role(name: str) -> str:
    """What an axis of this name counts: "member", "item" or "class"."""
    return "member" if name in SAMPLER_AXES else name


def parse(layout: str, allowed: Sequence[str] = AXES) -> tuple[str, ...]:
    """The name of each axis. Several axes may count members (chain and draw) or items (image and pixel)."""
    names = tuple(layout.replace(",", " ").split()) if isinstance(layout, str) else ()
    roles = set(map(role, names))
    if not roles <= set(allowed) or "member" not in roles:
        raise ValueError(
            f"layout must name each axis in order, as in {' '.join(allowed)!r}, using only those words, "
            f"with at least one 'member', or a sampler's 'chain' and 'draw'; not {quoted(layout)}"
        )
    for once in ("class", "draw"):
        if names.count(once) > 1:
            raise ValueError(f"layout must name {once!r} at most once, not {quoted(layout)}")
    return names


class MemberArray:
    """An array seen as (member, item, class), whatever its own order. Nothing is copied until it is read.

    Members and items are numbered along their own axes, in C order.
    """

    index: Any = None
    """The items' names as a pandas index, if the input had any."""
    class_names: tuple[Any, ...] | None = None
    member_outline: Any = None
    """The names along the member axes, for `named.per_member`."""

    def __init__(self, array: Array, names: tuple[str, ...]) -> None:
        if len(names) != array.ndim:
            raise ValueError(
                f"layout {' '.join(names)!r} names {len(names)} axes, but the array has {array.ndim}: "
                f"its shape is {array.shape}"
            )
        self.array, self.names = array, names
        self._axes = {name: [axis for axis, own in enumerate(names) if role(own) == name] for name in AXES}
        self._shapes = {name: tuple(array.shape[axis] for axis in self._axes[name]) for name in AXES}
        self.member_names = tuple(names[axis] for axis in self._axes["member"])
        self.member_shape, self.item_shape = self._shapes["member"], self._shapes["item"]
        self.members, self.items, self.width = (math.prod(self._shapes[name]) for name in AXES)
        if not self.members or not self.width:
            raise ValueError(f"the array has no {'classes' if self.members else 'members'}: {array.shape}")
        self._order = [axis for name in AXES for axis in self._axes[name]]

    @property
    def chain_length(self) -> int:
        """The length of the "draw" axis, or 0 if there is none long enough to show an autocorrelation."""
        draws = self.array.shape[self.names.index("draw")] if "draw" in self.names else 0
        return draws if draws >= FEWEST_DRAWS else 0

    def part(self, index: tuple[slice, ...]) -> Array:
        """The values under a slice for each of the array's own axes. `read` touches them by no other way."""
        return self.array[index]

    def read(self, items: slice) -> Array:
        """A range of items, (member, item, class): a view where the array's strides allow one."""
        parts = []
        for box in boxes(self.item_shape, items):
            along = dict(zip(self._axes["item"], box, strict=False))
            part = self.part(tuple(along.get(axis, slice(None)) for axis in range(len(self.names))))
            parts.append(part.transpose(self._order).reshape(self.members, -1, self.width))
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    def gather(self, index: Array) -> Array:
        """The items with these numbers: the member axes, then those of `index`, then any class axis."""
        every, view = (slice(None),) * len(self.member_shape), self.array.transpose(self._order)
        view = view if self.item_shape else np.expand_dims(view, len(every))
        key: tuple[Any, ...] = every + unravel(index, self.item_shape or (1,))
        return view[key]

    def pass_names(self, subset: "MemberArray", index: Array) -> None:
        """To the items with these numbers."""
        subset.index = None if self.index is None else self.index[np.ravel(index)]
        subset.class_names, subset.member_outline = self.class_names, self.member_outline

    def step(self, values: int) -> int:
        """Items in a block of so many values: a power of two, so that blocks seldom straddle an image's lines."""
        return 1 << max((values // (self.members * self.width)).bit_length() - 1, 0)

    def by_chain(self, values: Array) -> Array:
        """Values with the members on their first axis, as (chain, draw, ...). The layout must have "draw"."""
        axis = self.member_names.index("draw")
        apart = np.moveaxis(
            values.reshape(self.member_shape + values.shape[1:]), axis, len(self.member_shape) - 1
        )
        draws = self.member_shape[axis]
        return apart.reshape(self.members // draws, draws, *values.shape[1:])

    def place(self, member: int, item: int, column: int | None = None) -> str:
        """Such as '[2, 17, :] (member 2, item 17)': the index that the caller would type."""
        index = [":"] * len(self.names)
        for name, flat in zip(AXES, (member, item, column), strict=True):
            if flat is not None and self._axes[name]:
                for axis, at in zip(
                    self._axes[name], np.unravel_index(flat, self._shapes[name]), strict=True
                ):
                    index[axis] = str(at)
        words = (f"{name} {at}" for name, at in zip(self.names, index, strict=True) if at != ":")
        return f"[{', '.join(index)}] ({', '.join(words)})"

    def shaped(self, values: Array) -> Any:
        """One value an item, on the caller's item axes; a float if there are none."""
        as_is = self.item_shape or np.ma.is_masked(values)
        return values.reshape(self.item_shape)[()] if as_is else float(values[0])


def positions(shape: tuple[int, ...]) -> Array:
    """Each entry's place in a flattened batch, for `take`."""
    return np.arange(math.prod(shape)).reshape(shape)


def boxes(shape: tuple[int, ...], items: slice) -> Iterator[tuple[slice, ...]]:
    """Slices of the leading axes that, box after box, cover a range of an array's flat positions."""
    start, stop, _ = items.indices(math.prod(shape))
    if len(shape) < 2 or start == stop:
        yield (slice(start, stop),)[: len(shape)]
        return
    sizes = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    while start < stop:
        axis = next(axis for axis, size in enumerate(sizes) if start % size == 0 and start + size <= stop)
        *outer, first = (
            start // size % length for size, length in zip(sizes[: axis + 1], shape, strict=False)
        )
        count = min((stop - start) // sizes[axis], shape[axis] - first)
        yield (*(slice(at, at + 1) for at in outer), slice(first, first + count))
        start += count * sizes[axis]


def select(block: Array, chosen: Array) -> Array:
    """The chosen items of a block, keeping its order in memory."""
    if chosen.all():
        return block
    if block.strides[1] < block.strides[2]:
        return block.swapaxes(1, 2).compress(chosen, axis=2).swapaxes(1, 2)
    return block.compress(chosen, axis=1)


def has_address_limit() -> bool:
    """Whether address space is capped below 2 GB. Numba would keep 700 MB of it, and each thread 70."""
    if sys.platform == "win32":
        return False
    import resource

    return any(0 <= resource.getrlimit(cap)[0] < 2**31 for cap in (resource.RLIMIT_AS, resource.RLIMIT_DATA))


def in_blocks(work: Callable[[slice], None], items: int, step: int, doing: str = "") -> None:
    """Run `work` on each block of items, on threads. Of several errors, the earliest block's is raised.

    With `doing`, progress is reported under those words. The threads end with the call, so forking is safe.
    """
    starts = range(0, items, step)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Each thread holds a few blocks of temporaries, which should stay a small part of the input.
    threads = 1 if has_address_limit() else min(cores, len(starts), max(4, len(starts) // 64))
    with ThreadPoolExecutor(max(threads, 1)) as pool:
        each = pool.map if threads > 1 else map
        # A batch at a time, or billions of values would queue a task for every block.
        for first in range(0, len(starts), _QUEUED):
            batch = [slice(start, min(start + step, items)) for start in starts[first : first + _QUEUED]]
            try:
                for block, _ in zip(batch, each(work, batch), strict=True):
                    if doing and block.stop < items:
                        progress.report(block.stop / items, doing)
            except BaseException:
                pool.shutdown(cancel_futures=True)
                raise
