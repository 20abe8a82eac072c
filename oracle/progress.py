"""Long work says how far it is; whoever started it may listen."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[float, str], object]
_listener: ContextVar[Listener | None] = ContextVar("progress", default=None)


def report(fraction: float, doing: str) -> None:
    if listener := _listener.get():
        listener(min(max(fraction, 0.0), 1.0), doing)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
