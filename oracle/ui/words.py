"""Sentences on a page. Only `prose`, `caption` and `table` read Markdown; all else may hold a visitor's text."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence

import streamlit as st

from oracle.ui.colours import paint_terms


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


def _painted_html(text: str) -> str:
    return paint_terms(html.escape(text), lambda term, colour: f'<b style="color:{colour}">{term}</b>')


def prose(markdown: str) -> None:
    st.markdown(_painted_markdown(markdown))


def caption(markdown: str) -> None:
    st.caption(_painted_markdown(markdown))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    prose("\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)))


def finding(text: str, *, frames: Mapping[float, str] | None = None) -> None:
    """The page's answer. `frames` gives it for each stop of the main slider, to be shown while dragging."""
    others = "".join(
        f'<p data-frame="{float(stop)!r}" hidden>{_painted_html(sentence)}</p>'
        for stop, sentence in (frames or {}).items()
    )
    st.html(f'<div class="finding" role="status"><p data-current>{_painted_html(text)}</p>{others}</div>')


def sentence(*texts: str | None) -> None:
    """Lesser findings, as one paragraph."""
    if joined := " ".join(filter(None, texts)):
        st.html(f'<p class="sentence">{_painted_html(joined)}</p>')


def error(cause: Exception | str) -> None:
    st.error(plain(str(cause)))


def warning(text: str) -> None:
    st.warning(plain(text))
