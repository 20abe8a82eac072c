"""Running work for a page: cached, with progress, and heavy jobs in turn."""

import html
import threading
import time
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

import streamlit as st

from oracle import experiments, progress
from oracle.experiments.base import Queue, Report
from oracle.scenarios.scenario import Scenario
from oracle.ui import scene, state, words

T = TypeVar("T")
# Work of a second or two does not wait behind training.
_QUEUES = {"short": threading.Lock(), "long": threading.Lock()}
_unqueued: set[int] = set()
"""The threads that are computing a page that has no queue."""


def _give_way() -> None:
    """All threads share one interpreter, so queued work pauses, for a second at most, while others compute."""
    end = time.monotonic() + 1
    while _unqueued and time.monotonic() < end:
        time.sleep(0.05)


def _progress(fraction: float, doing: str) -> str:
    """A stopped script can draw nothing more. So each bar holds a way on, which style.css shows if no other follows."""
    return (
        f'<div class="progress" id="progress-{time.monotonic_ns()}">{html.escape(doing)}'
        f'<progress value="{fraction:.3f}"></progress><p>Nothing has happened for a while. If you pressed Stop, '
        'change a setting or <button class="go-on">Go on</button></p></div>'
    )


def working(work: Callable[[], T], queue: Queue) -> T:
    """Do `work` under a progress bar. Heavy work waits its turn, so that other visitors' pages stay usable."""
    bar = st.empty()
    shown = time.monotonic()

    # Each update is also the moment at which Streamlit drops work that its visitor no longer wants.
    def show(fraction: float, doing: str) -> None:
        nonlocal shown
        if time.monotonic() - shown > 0.25:
            bar.html(_progress(fraction, doing))
            if queue:
                _give_way()
            shown = time.monotonic()

    while queue and not _QUEUES[queue].acquire(timeout=1):
        bar.html(_progress(0, "Waiting for another visitor's computation to finish"))
    if not queue:
        _unqueued.add(threading.get_ident())
    try:
        with progress.listening(show):
            return work()
    finally:
        _unqueued.discard(threading.get_ident())
        if queue:
            _QUEUES[queue].release()
        bar.empty()


def if_idle(work: Callable[[], T]) -> T | None:
    """Work that nobody waits for is done only while the server has no other."""
    if _unqueued or any(queue.locked() for queue in _QUEUES.values()):
        return None
    return working(work, "short")


@lru_cache(maxsize=128)
def _shared(key: Hashable) -> list[Any]:
    """A place for a result. Only a visitor who has the same settings and data can reach it."""
    return []


def once(name: Hashable, scenario: Scenario | None, work: Callable[[], T], queue: Queue) -> T:
    """What `work` gives for this scenario. It is shared among visitors, unless the data are bulky."""
    last, slot = state.kept("results").get(name, (None, None))
    if slot is None or last != scenario:
        slot = [] if scenario is not None and scenario.bulky else _shared((name, scenario))
        state.kept("results")[name] = scenario, slot
    if slot:
        st.empty()  # in the progress bar's place, so that what follows is not rebuilt
    else:
        # Another visitor may have filled the slot during the wait.
        slot[:] = [working(lambda: slot[0] if slot else work(), queue)]
    return slot[0]


def run(scenario: Scenario) -> Report:
    """The scenario's report. If its settings cannot go together, the page ends here with the reason."""
    experiment = experiments.find(scenario.experiment)
    try:
        if (noting := scene.current()) and noting.ahead:
            return experiment.run(scenario)  # not kept, or it would push out what visitors did ask for
        return once(experiment.name, scenario, lambda: experiment.run(scenario), experiment.queue(scenario))
    except ValueError as error:
        words.error(error)
        scene.end()
