"""Sentences on a page. Only `prose`, `caption` and `table` read Markdown; all else may hold a visitor's text."""

import html
import json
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


def painted_html(text: str) -> str:
    return paint_terms(html.escape(text), lambda term, colour: f'<b style="color:{colour}">{term}</b>')


def prose(markdown: str) -> None:
    st.markdown(_painted_markdown(markdown))


def caption(markdown: str) -> None:
    st.caption(_painted_markdown(markdown))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    prose("\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)))


def values(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A table of plain text, which a browser redraws several times faster than Markdown."""
    head = "".join(f"<th>{painted_html(title)}</th>" for title in header)
    body = "".join(f"<tr>{''.join(f'<td>{painted_html(cell)}</td>' for cell in row)}</tr>" for row in rows)
    st.html(f'<div class="values"><table><tr>{head}</tr>{body}</table></div>')


def finding(text: str, *, frames: Mapping[float, str] | None = None) -> None:
    """The page's answer. `frames` gives it for each stop of the main slider, to be shown while dragging."""
    sentences = [(float(stop), painted_html(sentence)) for stop, sentence in (frames or {}).items()]
    others = f' data-frames="{html.escape(json.dumps(sentences))}"' if sentences else ""
    st.html(f'<p class="finding" role="status"{others}>{painted_html(text)}</p>')


def sentence(*texts: str | None) -> None:
    """Lesser findings, as one paragraph."""
    if joined := " ".join(filter(None, texts)):
        st.html(f'<p class="sentence">{painted_html(joined)}</p>')


def error(cause: Exception | str) -> None:
    st.error(plain(str(cause)))


def warning(text: str) -> None:
    st.warning(plain(text))
