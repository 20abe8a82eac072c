"""Arrays from .npy and .npz files. Nothing is unpickled, and sizes are checked before unpacking."""

import io
import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from numpy.lib import format as npy

from oracle.messages import quoted
from oracle.numerics import Array

Source = bytes | Path
_MOST_ARRAYS = 1000
_DAMAGE = (
    ValueError, TypeError, SyntaxError, EOFError, OverflowError, RuntimeError, tokenize.TokenError,
    zipfile.BadZipFile, zlib.error,
)  # fmt: skip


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
            raise ValueError(
                f"{quoted(name)} is damaged, or was not written by numpy.save (.npy) or numpy.savez (.npz): "
                f"{quoted(error, 100)}"
            ) from None


def _checked_shape(file: IO[bytes], largest: float) -> tuple[int, ...]:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise _Refusal("holds pickled Python objects, which are never loaded. Save an array of numbers.")
    if dtype.kind not in "fiub":
        raise _Refusal(f"holds values of type {quoted(dtype)}, not real numbers.")
    if min(shape, default=0) < 0:
        raise ValueError(f"its shape is {shape}")
    if math.prod(shape) * dtype.itemsize > largest:
        raise _Refusal(f"holds an array of shape {quoted(shape)}, over the limit of {largest / 1e6:,.0f} MB.")
    file.seek(0)
    return shape


@contextmanager
def _stream(source: Source, name: str, key: str | None, largest: int) -> Iterator[IO[bytes]]:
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


def shape(source: Source, name: str, key: str | None, largest: int) -> tuple[int, ...]:
    with _stream(source, name, key, largest) as file:
        return _checked_shape(file, largest)


def read(source: Source, name: str, key: str | None, largest: int) -> Array:
    """A .npy file on disk is mapped, not loaded, so it may be of any size."""
    with _stream(source, name, key, largest) as file:
        if key is None and isinstance(source, Path):
            _checked_shape(file, math.inf)
            return npy.open_memmap(source, "r")
        _checked_shape(file, largest)
        return npy.read_array(file, allow_pickle=False)
