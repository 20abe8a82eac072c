"""A page's figures, noted down before they are drawn, so that a browser gets each frame as one payload."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn

import streamlit as st

from oracle.ui import component

Block = dict[str, Any]
"""A piece of HTML or a chart, as figures.js draws it."""
Layout = list["int | partial[object] | tuple[list[Layout], Any]"]
"""From top to bottom: a slot's number, a call that draws one of Streamlit's elements, or columns and their width."""


@dataclass
class Scene:
    ahead: bool = False
    """Whether it shows settings that the visitor has not chosen yet."""
    defined: bool = False
    """Whether the page has said what the real error is."""
    layout: Layout = field(default_factory=list)
    slots: list[list[Block]] = field(default_factory=list)
    """Each run of blocks between Streamlit's elements."""
    elements: list[object] = field(default_factory=list)
    """What Streamlit draws, and where. A browser can swap two scenes by itself only if they agree in this."""
    clicks: dict[str, Callable[[float, float], object]] = field(default_factory=dict)
    downloads: dict[str, Callable[[str], bytes]] = field(default_factory=dict)

    def texts(self) -> list[str]:
        return [block["html"] for slot in self.slots for block in slot if "html" in block]


class _Ended(Exception):
    pass


_current: ContextVar[Scene | None] = ContextVar("scene", default=None)
current = _current.get


def digest(value: object) -> str:
    """Unlike `hash`, this tells −1 from −2."""
    return hashlib.blake2b(repr(value).encode(), digest_size=8).hexdigest()


def record(figures: Callable[[], object], scene: Scene) -> Scene:
    token = _current.set(scene)
    try:
        with suppress(_Ended):
            figures()
    finally:
        _current.reset(token)
    return scene


def recording() -> Scene:
    scene = current()
    assert scene, "charts, columns and downloads belong in a page's figures"
    return scene


def end() -> NoReturn:
    """No more figures are drawn."""
    raise _Ended


def add(block: Block) -> None:
    scene = recording()
    if not (scene.layout and isinstance(scene.layout[-1], int)):
        scene.layout.append(len(scene.slots))
        scene.elements.append(len(scene.slots))
        scene.slots.append([])
    scene.slots[-1].append(block)


def place(element: Callable[..., object], *arguments: object, **options: object) -> None:
    """A Streamlit element, among the figures or not."""
    if scene := current():
        scene.layout.append(partial(element, *arguments, **options))
        scene.elements.append((element.__name__, arguments, options))
    else:
        element(*arguments, **options)


def text(tag: str, attributes: str, html: str, frames: Mapping[float, str] | None = None) -> None:
    """An element that holds `html`. `frames` gives that for each stop of the main slider."""
    around = f"<{tag} {attributes}>", f"</{tag}>"
    if current():
        stops = [(float(stop), inner.join(around)) for stop, inner in (frames or {}).items()]
        add({"html": html.join(around), "frames": stops})
    else:
        st.html(html.join(around))


def columns(*contents: Callable[[], object], width: Any = "stretch") -> None:
    """What each function draws, side by side."""
    scene = recording()
    outer, inner = scene.layout, list[Layout]()
    outer.append((inner, width))
    for content in contents:
        scene.layout = []
        inner.append(scene.layout)
        try:
            content()
        finally:
            scene.layout = outer


def draw(layout: Layout, name: str = "static") -> None:
    """Streamlit's elements go in containers whose keys let style.css dim them."""
    for index, step in enumerate(layout):
        match step:
            case int():
                component.mount("slot", f"slot/{step}", step)
            case (layouts, width):
                for side, column in enumerate(st.columns(len(layouts), width=width)):
                    with column:
                        draw(layouts[side], f"{name}-{index}-{side}")
            case _:
                with st.container(key=f"{name}-{index}"):
                    step()
