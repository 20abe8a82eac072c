"""Long work says how far it is; whoever started it may listen."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_DELAY = 0.5  # seconds of work before a bar appears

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


@contextmanager
def bar() -> Iterator[None]:
    """A bar on stderr for work that takes a while, unless somebody listens already. It goes when the work is done."""
    shown: Any = None

    def show(fraction: float, doing: str) -> None:
        nonlocal shown
        if shown is None and fraction < 1:
            from tqdm import tqdm

            look, interval = "{l_bar}{bar}| {elapsed}<{remaining}", 0.1 if sys.stderr.isatty() else 1
            shown = tqdm(
                total=1, bar_format=look, delay=_DELAY, mininterval=interval, miniters=0, leave=False
            )
        if fraction < 1:
            shown.set_description(doing, refresh=False)
            shown.update(fraction - shown.n)
        elif shown is not None:
            shown = shown.close()

    try:
        with listening(_listener.get() or show):
            yield
    finally:
        show(1, "")
