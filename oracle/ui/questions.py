"""A question about a visitor's input, with the control that answers it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from oracle.messages import Question
from oracle.ui import binding, scene, words

Take = Callable[[dict[str, object]], object]


def ask(question: Question, key: str, take: Take) -> None:
    """Each answer is a button, or a text box if the visitor must supply a value. `take` gets its options."""
    scene.place(_draw, question, key, take)


def _draw(question: Question, key: str, take: Take) -> None:
    st.warning(words.plain(str(question)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for reading, options in question.answers.items():
            name, label = f"{key}/answer/{scene.digest((str(question), reading))}", words.plain(reading)
            if ... in options.values():
                binding.bind(name, "", partial(_take_typed, take, dict(options)))
                st.text_input(label, key=name, on_change=st.rerun)
            else:
                st.button(label, name, on_click=_answered, args=(take, dict(options)), wrap=True)


def _answered(take: Take, options: dict[str, object]) -> None:
    take(options)
    st.rerun()  # among the figures, a widget would rerun only their fragment


def _take_typed(take: Take, options: dict[str, object], text: str) -> None:
    if text.strip():
        take({name: text.strip() if value is ... else value for name, value in options.items()})
