"""Formulas and long numbers that fit the page at any width."""

import html
import math

import pandas as pd
import streamlit as st

from oracle.scenarios.units import number
from oracle.ui import scene, words

_STYLE = """
.st-key-board { container-type: inline-size; }
.st-key-board .katex-display { margin: 0 0 1.4rem 1.5rem; }
.st-key-board .katex-display > .katex { text-align: left; }
.st-key-board blockquote { display: none; border: 0; margin: 0 0 1.4rem; padding: 0; opacity: 1; }
.st-key-board blockquote p { padding-left: 1.2em; text-indent: -1.2em; overflow: auto hidden; margin: 0; }
.st-key-board blockquote .katex { font-size: 1em; }
.st-key-board blockquote .base { text-indent: 0; margin: 0.2em 0; }
@container (max-width: 700px) {
  .st-key-board .katex-display { display: none; }
  .st-key-board blockquote { display: block; }
}
.digits { display: grid; grid-template-columns: auto 1fr; gap: 0.1rem 1rem; margin: 0; padding: 0; }
.digits dt { grid-column: 1 / -1; font-weight: 600; margin-top: 0.5rem; }
.digits dt b { font-weight: inherit; }
.digits dd { margin: 0; font-size: 0.9rem; }
.digits code { background: none; color: inherit; padding: 0; font-size: 0.85rem; overflow-wrap: anywhere; }
"""


def style() -> None:
    st.html(f"<style>{_STYLE}</style>")


def _flowing(aligned: str) -> str:
    """An aligned block as inline formulas, which the browser breaks wherever the page ends."""
    inside = aligned.removeprefix("\\begin{aligned}").removesuffix("\\end{aligned}")
    lines = inside.replace("\\\\\n&\\qquad {}", "").replace("&\\quad", "").replace("&", "").split("\\\\\n")
    return "\n>\n".join(rf"> $\displaystyle {' '.join(line.split())}$" for line in lines)


def steps(table: pd.DataFrame) -> None:
    """Each formula is sent in two layouts, and the page's width picks one."""
    scene.place(_board, table[["title", "rule", "latex"]].to_numpy().tolist())


def _board(rows: list[list[str]]) -> None:
    with st.container(key="board"):
        for index, (title, rule, latex) in enumerate(rows, 1):
            st.html(
                f'<p class="sentence"><b>{index}. {words.painted_html(title)}.</b> {html.escape(rule)}</p>'
            )
            st.markdown(f"$$\n{latex}\n$$\n\n{_flowing(latex)}")


def digits(table: pd.DataFrame, unit: str) -> None:
    """Each exact value above its quadrature, so that the eye can follow the digits."""
    items = []
    for row in table.itertuples():
        items += [f"<dt>{words.painted_html(row.term)}{unit and f' ({unit})'}</dt>"]
        items += [f"<dd>exact</dd><dd><code>{row.exact.replace('inf', '∞')}</code></dd>"]
        if not math.isnan(row.quadrature):
            difference = f"differs by {number(abs(row.difference), 1)}".replace(" ", "&nbsp;")
            items += [f"<dd>quadrature</dd><dd><code>{row.quadrature:#.15g}</code> &nbsp; {difference}</dd>"]
    scene.text("dl", 'class="digits"', "".join(items))


def mistake(error: Exception, pointer: str) -> None:
    words.error(error)
    scene.place(st.code, pointer, language=None)
