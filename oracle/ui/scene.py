"""A page's figures, noted down before they are drawn.

A scene keeps its layout apart from the words and rows that fill it. While the layout stands, a browser needs
only the new filling, which it shows in a fraction of the time that Streamlit takes to redraw the elements.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn

import streamlit as st


@dataclass
class Scene:
    ahead: bool = False
    """Whether it shows settings that the visitor has not chosen yet."""
    layout: list[object] = field(default_factory=list)
    steps: list[Callable[[], object]] = field(default_factory=list)
    texts: list[dict[str, Any]] = field(default_factory=list)
    charts: dict[str, dict[str, Any]] = field(default_factory=dict)
    clicks: dict[str, Callable[[float, float], object]] = field(default_factory=dict)
    downloads: dict[str, Any] = field(default_factory=dict)
    frame: float | None = None
    """The main slider's value, where charts follow it."""
    name: str = ""
    """Of the layout, once that is complete."""


class _Ended(Exception):
    pass


_current: ContextVar[Scene | None] = ContextVar("scene", default=None)
current = _current.get


def digest(value: object) -> str:
    """Unlike `hash`, this tells −1 from −2."""
    return hashlib.blake2b(repr(value).encode(), digest_size=8).hexdigest()


def record(figures: Callable[[], object], *, ahead: bool = False) -> Scene:
    scene = Scene(ahead)
    token = _current.set(scene)
    try:
        with suppress(_Ended):
            figures()
    finally:
        _current.reset(token)
    scene.name = digest(scene.layout)
    return scene


def end() -> NoReturn:
    """Nothing more is drawn."""
    if current():
        raise _Ended
    st.stop()


def add(form: object, step: Callable[[], object]) -> None:
    """`step` draws something, and `form` tells it from all else that the browser could not turn it into."""
    if scene := current():
        scene.layout.append(form)
        scene.steps.append(step)
    else:
        step()


def place(element: Callable[..., object], *arguments: object, **options: object) -> None:
    """A Streamlit element among the figures. If its arguments change, the whole page is redrawn."""
    add((element.__name__, arguments, options), partial(element, *arguments, **options))


def text(tag: str, attributes: str, html: str, frames: Mapping[float, str] | None = None) -> None:
    """An element whose `html` the browser can swap. `frames` gives it for each stop of the main slider."""
    scene = current() or Scene()
    index = len(scene.texts)
    scene.texts.append({"html": html, "frames": list((frames or {}).items())})
    add(
        (tag, attributes),
        lambda: st.html(f'<{tag} {attributes} data-slot="{scene.name}/{index}">{html}</{tag}>'),
    )


def columns(*contents: Callable[[], object], width: Any = "stretch") -> None:
    """What each function draws, side by side."""
    scene = current()
    assert scene, "columns are for a page's figures"
    inner = []
    for content in contents:
        with _apart(scene) as steps:
            content()
        inner.append(steps)

    def draw() -> None:
        for column, steps in zip(st.columns(len(inner), width=width), inner, strict=True):
            with column:
                for step in steps:
                    step()

    add((tuple(map(len, inner)), width), draw)


@contextmanager
def _apart(scene: Scene) -> Iterator[list[Callable[[], object]]]:
    outer, scene.steps = scene.steps, []
    try:
        yield scene.steps
    finally:
        scene.steps = outer
