"""Arrays from .npy and .npz files. Nothing is unpickled, and sizes are checked before unpacking."""

import errno
import io
import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from oracle.messages import quoted
from oracle.numerics import Array

Source = bytes | Path
_MOST_ARRAYS = 1000
_DAMAGE = (
    ValueError, TypeError, SyntaxError, EOFError, OverflowError, RuntimeError, tokenize.TokenError,
    zipfile.BadZipFile, zlib.error,
)  # fmt: skip


class Header(NamedTuple):
    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype
    offset: int


class _Refusal(ValueError):
    pass


@contextmanager
def _opened(source: Source, name: str) -> Iterator[IO[bytes]]:
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        try:
            yield file
        except _Refusal as refusal:
            raise ValueError(f"{quoted(name)} {refusal}") from None
        except (*_DAMAGE, OSError) as error:
            if isinstance(error, OSError) and error.errno == errno.ENOMEM:
                raise MemoryError from None
            raise ValueError(
                f"{quoted(name)} is damaged, or was not written by numpy.save (.npy) or numpy.savez (.npz): "
                f"{quoted(error, 100)}"
            ) from None


def _checked(file: IO[bytes], largest: float, words: bool = False) -> Header:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, fortran_order, dtype = read_header(file)
    if dtype.hasobject:
        raise _Refusal("holds pickled Python objects, which are never loaded. Save an array of numbers.")
    if dtype.kind not in "fiub" + "US" * words:
        raise _Refusal("holds values that are not real numbers.")
    if min(shape, default=0) < 0:
        raise ValueError(f"its shape is {shape}")
    if math.prod(shape) * dtype.itemsize > largest:
        raise _Refusal(f"holds an array of shape {quoted(shape)}, over the limit of {largest / 1e6:,.0f} MB.")
    return Header(shape, fortran_order, dtype, file.tell())


@contextmanager
def _stream(source: Source, name: str, key: str | None, largest: float) -> Iterator[IO[bytes]]:
    """The .npy file itself, or the one under `key` in a .npz."""
    with _opened(source, name) as file:
        if key is None:
            yield file
            return
        with zipfile.ZipFile(file) as archive:
            entry = archive.getinfo(key + ".npy")
            # Python unpacks the other methods without a bound on their output, and NumPy never writes them.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise _Refusal("is compressed by a method that numpy.savez_compressed does not use.")
            if entry.file_size > largest:
                sizes = f"{entry.file_size / 1e6:,.0f} MB, over the limit of {largest / 1e6:,.0f} MB"
                raise _Refusal(f"would unpack to {sizes}.")
            with archive.open(entry) as member:
                yield member


def names(source: Source, name: str) -> list[str]:
    """The keys of a .npz."""
    with _opened(source, name) as file, zipfile.ZipFile(file) as archive:
        keys = [entry.removesuffix(".npy") for entry in archive.namelist() if entry.endswith(".npy")]
        if not 0 < len(keys) <= _MOST_ARRAYS:
            raise _Refusal(f"must hold from 1 to {_MOST_ARRAYS:,} arrays, not {len(keys):,}.")
        return keys


def header(source: Source, name: str, key: str | None = None, largest: float = math.inf) -> Header:
    with _stream(source, name, key, largest) as file:
        found = _checked(file, largest)
        end = found.offset + math.prod(found.shape) * found.dtype.itemsize
        if key is None and file.seek(0, io.SEEK_END) < end:
            raise EOFError("it ends before its last value")
        return found


def read(source: Source, name: str, key: str | None, largest: int, words: bool = False) -> Array:
    """A .npy file on disk is mapped, not loaded, so it may be of any size."""
    with _stream(source, name, key, largest) as file:
        if key is None and isinstance(source, Path):
            _checked(file, math.inf, words)
            return npy.open_memmap(source, "r")
        _checked(file, largest, words)
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def read_part(path: Path, stored: Header, index: tuple[slice, ...]) -> Array:
    """The values under a slice for each axis, with one read for each run that is unbroken in the file."""
    order = -1 if stored.fortran_order else 1
    shape = stored.shape[::order]
    ranges = [range(length)[each] for each, length in zip(index[::order], shape, strict=True)]
    part = np.empty([len(each) for each in ranges], stored.dtype)
    cut = max((axis for axis, length in enumerate(shape) if len(ranges[axis]) < length), default=0)
    starts = np.array(stored.offset)
    for axis, along in enumerate([*ranges[:cut], ranges[cut][:1]]):
        starts = np.add.outer(
            starts, np.array(along, np.int64) * math.prod(shape[axis + 1 :]) * part.itemsize
        )
    with _opened(path, path.name) as file:
        for start, run in zip(starts.flat, part.reshape(starts.size, -1), strict=True) if part.size else ():
            file.seek(start)
            run[:] = np.frombuffer(file.read(run.nbytes), stored.dtype, len(run))
    return part.T if stored.fortran_order else part
