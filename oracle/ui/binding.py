"""Controls held in step with a visitor's state, though requests and answers cross on the way."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from oracle.ui.component import told
from oracle.ui.state import kept

CHANGES, REQUESTS = "unseen/changes", "unseen/requests"
"""The keys of the mounts through which the browser's script speaks."""


def bind(widget: str, value: Any, take: Callable[[Any], object]) -> None:
    """Show `value` in a Streamlit widget. `take_up` hands `take` any other that the visitor puts there."""
    bound, echoed = kept("widgets"), kept("echoes").pop(widget, False)
    if widget not in st.session_state:
        st.session_state[widget] = value
    # Only when it differs: a value sent to the browser would undo typing that is under way.
    elif echoed or st.session_state[widget] != value:
        kept("displaced")[widget] = st.session_state[widget], *bound.get(widget, ())[:1]
        st.session_state[widget] = value
    bound[widget] = value, take


def from_page() -> bool:
    """Whether the script or an echo, and so not Back or a link, is behind this run. Its address may be old."""
    return bool(told(CHANGES) or told(REQUESTS) or any(name in st.session_state for name in kept("echoes")))


def take_up() -> bool:
    """Act on every slider moved, chart clicked and widget changed, and say if a widget was. Callbacks can be cut short.

    The script numbers its changes and repeats them until they are taken. Each request holds all widgets' values,
    even those that the server has displaced but the browser not yet. Such a value is an echo, and no change, if
    something else explains the request.
    """
    bound, displaced, echoes, sent = kept("widgets"), kept("displaced"), kept("echoes"), st.session_state
    browser, listeners = kept("browser"), kept("listeners")
    for number, name, *values in told(CHANGES) or ():
        if number > browser.get("taken", 0):
            if name in listeners:
                listeners[name](*values)
            browser["taken"] = number
    changed = [
        name for name, (shown, _) in bound.items() if sent.get(name, shown) != shown and name not in echoes
    ]
    explained = told(CHANGES) or told(REQUESTS) or len(changed) > 1
    for widget in reversed(changed):  # so that a preset or a choice has the last word
        value, take = sent[widget], bound[widget][1]
        if explained and value in displaced.get(widget, ()):
            echoes[widget] = True
        else:
            take(value)
            bound[widget] = value, take
            displaced.pop(widget, None)
    return any(widget not in echoes for widget in changed)
