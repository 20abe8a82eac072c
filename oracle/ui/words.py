"""Sentences on a page. Only `prose`, `caption` and `lesson` read Markdown; all else may hold a visitor's text."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence

import streamlit as st

from oracle.experiments.quantities import rows as named
from oracle.ui import scene, state
from oracle.ui.colours import paint_terms

_REAL_ERROR = re.compile("real error", re.IGNORECASE)
_DEFINITION = "the KL divergence from the truth to the model's prediction"


def plain(text: str) -> str:
    """Markdown that shows `text` as it is."""
    # Links, emoji and arrows are spotted after escapes are undone, so an invisible joiner breaks those up.
    text = re.sub(r"(?i)(:(?=\S)|@|www(?=\.)|[-<>](?=[->=]))", "\\1\u2060", text)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def _painted_markdown(markdown: str) -> str:
    parts = re.split(r"(\$[^$]*\$|\[[^\]]*\])", markdown)  # the odd parts are formulas and labels
    parts[::2] = [
        paint_terms(part, lambda term, colour: f':color[{term}]{{foreground="{colour}"}}')
        for part in parts[::2]
    ]
    return "".join(parts)


def painted_html(text: str) -> str:
    return paint_terms(html.escape(text), lambda term, colour: f'<b style="color:{colour}">{term}</b>')


def define(shown: str) -> None:
    """Say what the real error is below the first text on a page to name it, unless that text says so itself."""
    noting, page = scene.current(), state.kept("page")
    if (noting.defined if noting else "defined" in page) or not _REAL_ERROR.search(shown):
        return
    if noting:
        noting.defined = True
    else:
        page["defined"] = True
    if not re.search("KL|divergence", shown):
        note(f"The real error is {_DEFINITION}: its log loss above the least possible.")


def lesson(markdown: str) -> None:
    """A preset's caption. It comes and goes, so it defines the real error for itself alone."""
    defined = _REAL_ERROR.sub(rf"\g<0> ({_DEFINITION})", markdown, count=1)
    st.container(key="lesson").caption(_painted_markdown(defined))


def prose(markdown: str) -> None:
    scene.place(st.markdown, _painted_markdown(markdown))
    define(markdown)


def caption(markdown: str) -> None:
    scene.place(st.caption, _painted_markdown(markdown))
    define(markdown)


def heading(title: str) -> None:
    scene.text("h3", "", html.escape(title))


def note(text: str) -> None:
    """A caption in plain text."""
    scene.text("p", 'class="note"', painted_html(text))
    define(text)


def values(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A table of plain text, which a browser redraws several times faster than Markdown."""
    head = "".join(f"<th>{painted_html(title)}</th>" for title in header)
    body = "".join(f"<tr>{''.join(f'<td>{painted_html(cell)}</td>' for cell in row)}</tr>" for row in rows)
    scene.text("div", 'class="values"', f"<table><tr>{head}</tr>{body}</table>")
    define(head + body)


def numbers(quantities: Mapping[str, object], unit: str, digits: int = 10) -> None:
    """A page's numbers in full."""
    heading("The numbers")
    values((f"Quantity (entropies in {unit})", "Value"), named(quantities, digits))


def finding(text: str, *, frames: Mapping[float, str] | None = None, failed: bool = False) -> None:
    """The page's answer. `frames` gives it for each stop of the main slider, to be shown while dragging."""
    sentences = {stop: painted_html(sentence) for stop, sentence in (frames or {}).items()}
    scene.text("p", f'class="finding{" failed" * failed}" role="status"', painted_html(text), sentences)
    define(text)


def sentence(*texts: str | None) -> None:
    """Lesser findings, as one paragraph."""
    if joined := " ".join(filter(None, texts)):
        scene.text("p", 'class="sentence"', painted_html(joined))
        define(joined)


def error(cause: Exception | str) -> None:
    scene.place(st.error, plain(str(cause)))


def warning(text: str) -> None:
    scene.place(st.warning, plain(text))
