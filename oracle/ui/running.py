"""Running work for a page: cached, with progress, and one heavy job at a time."""

import threading
import time
from collections.abc import Callable, Hashable
from functools import cache, lru_cache
from typing import Any, TypeVar

import streamlit as st
from threadpoolctl import threadpool_limits

from oracle import experiments, progress
from oracle.experiments.base import Report
from oracle.scenario import Scenario
from oracle.ui import state, words

T = TypeVar("T")
_HEAVY_WORK = threading.Lock()


@cache
def _one_thread_each() -> None:
    """The matrices here are small, and BLAS threads that wait for a busy core slow them several times."""
    threadpool_limits(1)


def working(work: Callable[[], T], *, heavy: bool = True) -> T:
    """Do `work` under a progress bar. Heavy work waits its turn, so that other visitors' pages stay usable."""
    _one_thread_each()
    bar = st.empty()
    shown = time.monotonic()

    # Each update is also the moment at which Streamlit drops work that its visitor no longer wants.
    def show(fraction: float, doing: str) -> None:
        nonlocal shown
        if time.monotonic() - shown > 0.25:
            bar.progress(fraction, words.plain(doing))
            shown = time.monotonic()

    while heavy and not _HEAVY_WORK.acquire(timeout=0.3):
        show(0.0, "Waiting for another visitor's computation to finish")
    try:
        with progress.listening(show):
            return work()
    finally:
        if heavy:
            _HEAVY_WORK.release()
        bar.empty()


@lru_cache(maxsize=128)
def _shared(key: Hashable) -> list[Any]:
    """A place for a result. Only a visitor who has the same settings and data can reach it."""
    return []


def once(name: Hashable, scenario: Scenario | None, work: Callable[[], T], *, heavy: bool = True) -> T:
    """What `work` gives for this scenario. It is shared among visitors, unless the data are bulky."""
    last, slot = state.kept("results").get(name, (None, None))
    if slot is None or last != scenario:
        slot = [] if scenario is not None and scenario.bulky else _shared((name, scenario))
        state.kept("results")[name] = scenario, slot
    if slot:
        st.empty()  # in the progress bar's place, so that what follows is not rebuilt
    else:
        # Another visitor may have filled the slot during the wait.
        slot[:] = [working(lambda: slot[0] if slot else work(), heavy=heavy)]
    return slot[0]


def run(scenario: Scenario) -> Report:
    """The scenario's report. If its settings cannot go together, the page ends here with the reason."""
    experiment = experiments.find(scenario.experiment)
    heavy = experiment.heavy(scenario) if callable(experiment.heavy) else experiment.heavy
    try:
        return once(experiment.name, scenario, lambda: experiment.run(scenario), heavy=heavy)
    except ValueError as error:
        words.error(error)
        st.stop()
