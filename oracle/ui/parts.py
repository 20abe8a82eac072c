"""Rerunning only the parts of a page that a slider can change.

A browser spends 2 ms on each element that is sent again, changed or not, and next to nothing on the rest.
"""

from collections.abc import Callable

import streamlit as st

from oracle.ui import state

_KEY = "follows-sliders"


@st.fragment(key=_KEY)
def part(draw: Callable[[], object]) -> None:
    """Draw something that depends on the settings. It must read them afresh each time."""
    draw()


def set_ready(ready: bool) -> None:
    """Whether the browser has the whole page, with all that depends on a slider inside a `part`."""
    state.kept("page")["ready"] = ready


def rerun_parts() -> None:
    """From a callback. Where this cannot be done, it returns and the whole page reruns."""
    # AppTest has no address, and would forget all that lies outside the parts.
    if state.kept("page").get("ready") and st.context.url:
        st.rerun(_KEY)
