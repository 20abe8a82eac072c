"""Keeping a browser's figures in step with the controls. figures.js is the other half."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import streamlit as st

from oracle.experiments.base import Experiment
from oracle.scenarios.scenario import Scenario
from oracle.ui import binding, component, running, scene, state
from oracle.ui.charts import at_frame

_SLICE = 0.15  # seconds of working ahead, after which the visitor has the server again


@lru_cache(maxsize=256)  # under 150 kB each
def _shared(scenario: Scenario) -> dict[str, Any]:
    """A place for a stop's frame. Only a visitor who has the same settings and data can reach it."""
    return {}


def _others(scenario: Scenario, key: str) -> str:
    return scene.digest([(name, name != key and value) for name, value in scenario.items()] + [key])


@dataclass(frozen=True)
class Figures:
    experiment: Experiment
    draw: Callable[[Scenario], object]
    main: str | None = None
    """The setting whose frames the report holds."""
    ahead: Sequence[str] = ()
    """Settings whose frames are worked out beforehand, one for each stop."""
    on_change: Callable[[], object] | None = None
    """Reruns the fragments that a change outdates. Without it there are none, and the whole page reruns."""

    def show(self) -> None:
        page = state.kept("page")
        if "defined" in page:  # noted now, as text below the figures must not change them when they rerun
            page["defined above"] = True
        with st.container(key="unseen/answers"):
            # A browser that reconnects reruns the page only if a fragment is due. Else its requests go unheard.
            st.fragment(self._answer, run_every="1h")()
        if self.on_change:
            st.fragment(self._send, key="figures")()
            page["drawn"] = True
        else:
            with st.container():
                self._send()
        if "scene" in page and page["scene"].defined:
            page["defined"] = True

    def _record(self, scenario: Scenario, ahead: bool = False) -> scene.Scene:
        return scene.record(
            partial(self.draw, scenario), scene.Scene(ahead, "defined above" in state.kept("page"))
        )

    def _send(self) -> None:
        """First what is coming, so that the browser dims what it has, and after the work the frame itself."""
        scenario = state.current(self.experiment)
        if self.on_change:
            state.write_link(scenario)
        followed = filter(None, (self.main, *self.ahead))
        coming = {"run": component.stamp(), "others": {key: _others(scenario, key) for key in followed}}
        component.mount("coming", binding.CHANGES, coming, self.on_change)
        shown = state.kept("page")["scene"] = self._record(scenario)
        state.kept("listeners").update(shown.clicks)
        scene.draw(shown.layout)
        frame = coming | {
            "begun": state.kept("page")["begun"],
            "slots": shown.slots,
            "elements": scene.digest(shown.elements),
            "settings": {key: value for key, value in scenario.items() if isinstance(value, int | float)},
            "main": self.main,
            "ahead": self.ahead,
            "taken": state.kept("browser").get("taken", 0),
        }
        component.mount("frame", "unseen/frame", frame)

    def _answer(self) -> None:
        """What a browser asks for that changes nothing: Vega, a table to save, and the frames that it lacks."""
        if component.told(binding.REQUESTS) and binding.take_up():
            st.rerun()  # a widget that changed in the same instant came with the request, and reran only this
        answer: dict[str, object] = {"run": component.stamp()}
        shown, scenario = state.kept("page").get("scene", scene.Scene()), state.current(self.experiment)
        match component.told(binding.REQUESTS):
            case {"file": str(name)} if name in shown.downloads:
                answer["file"] = name, shown.downloads[name](scenario.unit.name).decode()
            case {"vega": True}:
                answer["vega"] = component.vega().result().decode()
            case {"key": str(key), "stops": list(stops)} if key in self.ahead and key in scenario:
                answer |= {"others": _others(scenario, key), "frames": self._frames(scenario, key, stops)}
        component.mount("answer", binding.REQUESTS, answer)

    def _frames(self, scenario: Scenario, key: str, stops: list[Any]) -> list[object]:
        found, end = list[object](), time.monotonic() + _SLICE
        for stop in stops:
            there = self.experiment.scenario({**scenario, key: stop})
            frame = _shared(there)
            if not frame and time.monotonic() < end:
                frame |= running.if_idle(partial(self._frame, there)) or {}
            if frame:
                found.append((stop, frame))
        return found

    def _frame(self, scenario: Scenario) -> dict[str, Any]:
        there = self._record(scenario, ahead=True)
        slots = [[at_frame(block) for block in slot] for slot in there.slots]
        return {"slots": slots, "elements": scene.digest(there.elements)}
