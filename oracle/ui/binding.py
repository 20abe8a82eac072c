"""Widgets held in step with a visitor's state, though requests and answers cross on the way."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from oracle.ui.state import kept


def bind(widget: str, value: Any, take: Callable[[Any], object]) -> None:
    """Show `value` in a widget. `take_up` hands `take` any other that the visitor puts there."""
    bound, echoed = kept("widgets"), kept("echoes").pop(widget, False)
    if widget not in st.session_state:
        st.session_state[widget] = value
    # Only when it differs: a value sent to the browser would undo a drag that is under way.
    elif echoed or st.session_state[widget] != value:
        kept("displaced")[widget] = st.session_state[widget], *bound.get(widget, ())[:1]
        st.session_state[widget] = value
    bound[widget] = value, take


def take_up() -> None:
    """Act on every changed widget. A second change can cut the first one's callback short, for good.

    Each request holds all widgets' values, even those that the server has displaced but the browser not yet.
    Such a value is an echo, and no change, if something else explains the request.
    """
    bound, displaced, echoes, sent = kept("widgets"), kept("displaced"), kept("echoes"), st.session_state
    changed = [
        name for name, (shown, _) in bound.items() if sent.get(name, shown) != shown and name not in echoes
    ]
    told = any(value is not None for name in kept("couriers") for value in sent.get(name, {}).values())
    for widget in reversed(changed):  # so that a preset or a choice has the last word
        value, take = sent[widget], bound[widget][1]
        if (told or len(changed) > 1) and value in displaced.get(widget, ()):
            echoes[widget] = True
        else:
            take(value)
            bound[widget] = value, take
            displaced.pop(widget, None)
