"""Keeping a browser's figures in step with the controls. figures.js is the other half."""

import json
import time
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
import streamlit as st

from oracle.experiments.base import Experiment
from oracle.scenarios.fields import Number
from oracle.scenarios.scenario import Scenario
from oracle.ui import running, scene, state
from oracle.ui.charts import at_frame

Figures = Callable[[Scenario], object]
_SLICE = 0.15  # seconds of working ahead, after which the visitor has the server again
_COURIER = """export default (parcel) => {
  (window.oracleParcels ??= []).push(parcel);
  dispatchEvent(new Event("oracle-parcel"));
}"""


def show(experiment: Experiment, figures: Figures, ahead: Number | None) -> None:
    """Draw the figures. They follow the slider of `ahead` too as it is dragged, once they are worked out."""
    with st.container(key="couriers"):
        _fill(experiment, figures, ahead)
        _afterwards(experiment, figures, ahead)
    shown = state.kept("page")["scene"]
    for step in shown.steps:
        step()
    state.kept("page")["drawn"] = shown.name


def refill(*fragments: str) -> None:
    """From a control's callback: rerun the figures and these alone. If it returns, the whole page reruns."""
    page = state.kept("page")
    whole = page.get("whole") or state.kept("preferences").get("whole")
    # AppTest has no address, and would forget all that lies outside the fragments.
    if "drawn" in page and not whole and st.context.url:
        st.rerun([*fragments, "figures"])


@st.fragment(key="figures")
def _fill(experiment: Experiment, figures: Figures, ahead: Number | None) -> None:
    scenario = state.current(experiment)
    new = scene.record(partial(figures, scenario))
    page = state.kept("page")
    if page.get("drawn", new.name) != new.name:
        st.rerun()
    page["scene"] = new
    slider = ahead and {
        "widget": f"{experiment.name}-{ahead.name}-slider",
        "value": scenario[ahead.name],
        "stops": ahead.stops(),
        "others": _others(scenario, ahead),
    }
    # Apart, so that rows which the browser already has are not unpacked again.
    _send("rows", new.charts)
    words = {"layout": new.name, "texts": new.texts, "frame": new.frame, "ahead": slider}
    words["unlinked"] = "drawn" in page and time.time()  # never the same twice, or it might not be sent
    _send("words", words, on_failed_change=_redraw_whole_pages, on_clicked_change=_clicked)


def _clicked() -> None:
    match st.session_state["courier/words"]["clicked"]:
        case [str(drawing), int(x) | float(x), int(y) | float(y)] if "scene" in state.kept("page"):
            if on_click := state.kept("page")["scene"].clicks.get(drawing):
                on_click(x, y)
    st.rerun()


def _redraw_whole_pages() -> None:
    """The browser could not reach into a chart, which would else keep old numbers."""
    state.kept("preferences")["whole"] = True
    st.rerun()


def _others(scenario: Scenario, ahead: Number) -> str:
    return scene.digest([item for item in scenario.items() if item[0] != ahead.name])


@lru_cache(maxsize=256)  # under 150 kB each
def _shared(scenario: Scenario) -> dict[str, Any]:
    """A place for a stop's figures. Only a visitor who has the same settings and data can reach it."""
    return {}


@st.fragment
def _afterwards(experiment: Experiment, figures: Figures, ahead: Number | None) -> None:
    """What a browser asks for once the page is still: a new address, which is slow, and the stops it lacks."""
    scenario, found = state.current(experiment), None
    asked = st.session_state.get("courier/ahead", {}).get("asked")
    if isinstance(asked, list):
        state.write_link(scenario)
        found = ahead and {
            "others": _others(scenario, ahead),
            "stops": _stops(experiment, figures, ahead, asked),
        }
    _send("ahead", found, on_asked_change=lambda: None)


def _stops(experiment: Experiment, figures: Figures, ahead: Number, asked: list[Any]) -> list[object]:
    scenario, found = state.current(experiment), list[object]()
    end = time.monotonic() + _SLICE
    for stop in asked:
        if stop not in ahead.stops():
            break
        there = experiment.scenario({**scenario, ahead.name: stop})
        filling = _shared(there)
        if not filling and time.monotonic() < end:
            filling |= running.if_idle(partial(_filling, figures, there)) or {}
        if filling:
            found.append((stop, filling))
    return found


def _filling(figures: Figures, scenario: Scenario) -> dict[str, Any]:
    there = scene.record(partial(figures, scenario), ahead=True)
    charts = {
        name: chart
        | {"tables": {key: {"columns": at_frame(rows, there.frame)} for key, rows in chart["tables"].items()}}
        for name, chart in there.charts.items()
    }
    return {"layout": there.name, "texts": [{"html": text["html"]} for text in there.texts], "charts": charts}


@cache
def _courier() -> Any:
    return st.components.v2.component("courier", js=_COURIER, isolate_styles=False)


def _send(name: str, content: object, **callbacks: Callable[[], object]) -> None:
    """As the length of a JSON text, that text, and the float64 arrays that it points into, each once."""
    places: dict[bytes, int] = {}
    count = 0

    def packed(array: np.ndarray) -> object:
        nonlocal count
        if array.dtype.kind not in "fiu":
            return array.tolist()
        raw = array.astype("<f8").tobytes()
        if raw not in places:
            places[raw], count = count, count + array.size
        return {"floats": [places[raw], places[raw] + array.size]}

    header = json.dumps([name, content], default=packed).encode()
    parcel = b"".join((len(header).to_bytes(4, "little"), header, *places))
    state.kept("couriers")[key := f"courier/{name}"] = True
    _courier()(key=key, data=parcel, **callbacks)
