"""A digest of a method that changes whenever its code, closure, arguments or attributes do.

It is the same in every process, which a pickle is not: that holds line numbers, addresses and the order of sets.
The user's own functions, classes and modules are followed. A library's are known by name.
"""

import copyreg
import dis
import hashlib
import importlib.util
import io
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from oracle.arrays import as_array
from oracle.testbed.own_code import is_own_file, is_own_module

_BASELINES = "oracle.testbed.baselines"  # methods like the user's, so they are followed too
_WITHOUT_EFFECT = (
    io.IOBase, GetSetDescriptorType, MemberDescriptorType, type(threading.Lock()), type(threading.RLock()),
)  # fmt: skip
# What Python and its standard library note in a class, beside what its author wrote.
_CLASS_RECORDS = {
    "__firstlineno__",
    "__slotnames__",
    "__dataclass_fields__",
    "__annotations__",
    "__doc__",
    "_abc_impl",
}


class Opaque(Exception):
    """A value whose state cannot be read, such as a handle of a C library."""


def fingerprint(value: Any) -> str:
    """Raises Opaque if a change to the value could go unseen."""
    try:
        return _Digests().of(value).hex()
    except RecursionError:
        raise Opaque("values that are nested too deeply") from None


class _Digests:
    def __init__(self) -> None:
        # Each value is held beside its digest, so that its id is not used again.
        self._known: dict[int, tuple[Any, bytes]] = {}

    def of(self, value: Any) -> bytes:
        if value is None or type(value) in (bool, int, float, complex, str):
            return hashlib.sha256(ascii(value).encode()).digest()
        if isinstance(value, bytes | bytearray):
            return hashlib.sha256(b"bytes " + value).digest()
        if id(value) not in self._known:
            self._known[id(value)] = value, b"a value that holds itself"
            digests = b"".join(map(self.of, self._parts(value)))
            self._known[id(value)] = value, hashlib.sha256(type(value).__name__.encode() + digests).digest()
        return self._known[id(value)][1]

    def _parts(self, value: Any) -> Iterator[Any]:
        if type(value) in (list, tuple):
            yield from value
        elif type(value) is dict:
            yield from value.items()
        elif isinstance(value, set | frozenset):
            yield from sorted(map(self.of, value))
        elif isinstance(value, FunctionType):
            yield from _of_function(value)
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_consts, value.co_names, value.co_varnames)
        elif isinstance(value, ModuleType):
            yield value.__name__
            if is_own_module(value):
                yield {name: each for name, each in vars(value).items() if not name.startswith("__")}
        elif isinstance(value, type):
            yield from _of_class(value)
        elif isinstance(value, property):
            yield value.fget
        elif isinstance(value, cached_property):
            yield value.func
        elif isinstance(value, pd.DataFrame | pd.Series):  # their pickles depend on how they were built
            yield from (value.to_numpy(), [list(axis) for axis in value.axes])
        elif isinstance(value, np.ndarray):
            array = np.asarray(value)
            yield from (str(array.dtype), array.shape, np.ma.getmask(value).tobytes())
            yield array.tolist() if array.dtype.hasobject else array.tobytes()
        elif not isinstance(value, _WITHOUT_EFFECT):
            yield from _of_object(value)


def _of_function(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # an empty cell
            yield cell.cell_contents
    code = function.__code__
    if not (is_own_file(code.co_filename) or str(function.__module__).startswith(_BASELINES)):
        yield from (function.__module__, function.__qualname__)
        return
    yield from (code, function.__defaults__, function.__kwdefaults__, vars(function))
    for step in _instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield function.__globals__.get(step.argval)
        elif step.opname == "IMPORT_NAME":
            yield _own_source(step.argval)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _own_source(module: str) -> list[bytes]:
    """The files of a module or package of the user's, which a function imports only when it is called."""
    with suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(module.partition(".")[0])
        if spec and spec.submodule_search_locations:
            folders = filter(is_own_file, spec.submodule_search_locations)
            return [file.read_bytes() for folder in folders for file in sorted(Path(folder).rglob("*.py"))]
        if spec and spec.origin and spec.has_location and is_own_file(spec.origin):
            return [Path(spec.origin).read_bytes()]
    return []


def _is_own_class(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    return (
        kind.__module__ == "__main__"
        or not module
        or is_own_module(module)
        or "<locals>" in kind.__qualname__
    )


def _of_class(kind: type) -> Iterator[Any]:
    yield kind.__qualname__
    if _is_own_class(kind):
        yield kind.__bases__
        yield {name: each for name, each in vars(kind).items() if name not in _CLASS_RECORDS}
    else:
        yield kind.__module__.partition(".")[0]


def _of_object(value: Any) -> Iterator[Any]:
    """By the pickle protocol, which gives an object's state as further values."""
    has_arguments = isinstance(value, partial | MethodType) or _is_own_class(type(value))
    if callable(value) and hasattr(value, "__wrapped__") and not has_arguments:
        yield value.__wrapped__  # a function that a library caches or compiles
    elif isinstance(value, staticmethod | classmethod):
        yield value.__func__
    elif hasattr(type(value), "__dlpack__") and hasattr(value, "cpu"):  # a tensor's pickle holds its address
        yield as_array(value.cpu(), "a tensor")
    else:
        reduce = copyreg.dispatch_table.get(type(value))
        try:
            reduced = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:  # each library has its own way to refuse
            if not isinstance(value, Mapping):
                raise Opaque(f"a {type(value).__name__}, whose state cannot be read") from None
            reduced = (dict(value),)
        for part in [reduced] if isinstance(reduced, str) else reduced:
            yield list(part) if isinstance(part, Iterator) else part
