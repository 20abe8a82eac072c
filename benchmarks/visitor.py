"""A visitor who speaks Streamlit's own protocol, and asks of the server all that a browser would."""

import json
import random
import time
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

_STILL = 0.3  # seconds, as in figures.js


class Visitor:
    def __init__(self, socket: Any, url: str, seed: int) -> None:
        self.socket, self.url, self.random = socket, url, random.Random(seed)
        self.page = self.query = ""
        self.errors = 0
        self._menu: tuple[Any, str] | None = None
        self._sliders: dict[str, tuple[dict[str, Any], str]] = {}
        self._mounts: dict[str, tuple[str, str]] = {}
        self._frame: dict[str, Any] = {"ahead": []}
        self._fetched: set[tuple[str, float]] = set()
        self._has_vega = False

    def open(self, page: str) -> None:
        self.page, self.query = page, ""
        self._rerun(BackMsg())
        if self._mounts and not self._has_vega:
            self._has_vega = True
            self._tell("answer", {"vega": True})

    def change(self) -> None:
        """Move a slider or pick a preset."""
        sliders = [field for field, _ in self._sliders.values()]
        field = self.random.choice([*sliders, *[None] * bool(self._menu or not sliders)])
        if field:
            return self._tell(
                "coming", [[time.time_ns() // 1000, field["name"], self.random.choice(field["stops"])]]
            )
        request = BackMsg()
        if self._menu:
            menu, request.rerun_script.fragment_id = self._menu
            request.rerun_script.widget_states.widgets.add(id=menu.id).string_value = self.random.choice(
                menu.options
            )
        self._rerun(request)

    def rest(self, until: float) -> None:
        """Meanwhile, ask for the frames that a drag would need."""
        wait = patience = _STILL
        while (lacking := self._lacking()) and time.monotonic() + wait < until:
            time.sleep(wait)
            before = len(self._fetched)
            self._tell("answer", lacking)
            wait, patience = (0, _STILL) if len(self._fetched) > before else (2 * patience, 2 * patience)
        time.sleep(max(0, until - time.monotonic()))

    def _lacking(self) -> dict[str, Any] | None:
        for field, _ in self._sliders.values():
            if (key := field["key"]) in self._frame["ahead"]:
                others = self._frame["others"][key]
                if stops := [stop for stop in field["stops"] if (others, stop) not in self._fetched]:
                    return {"key": key, "stops": stops}
        return None

    def _tell(self, role: str, value: object) -> None:
        request = BackMsg()
        mount, request.rerun_script.fragment_id = self._mounts[role]
        state = request.rerun_script.widget_states.widgets.add(id=f"$$STREAMLIT_INTERNAL_KEY_{mount}__events")
        state.json_trigger_value = json.dumps([{"event": "told", "value": value}])
        self._rerun(request)

    def _rerun(self, request: Any) -> None:
        asked = request.rerun_script
        asked.page_name, asked.query_string, asked.context_info.url = self.page, self.query, self.url
        self.socket.send(request.SerializeToString())
        redrawn: set[str] = set()
        while True:
            message = ForwardMsg.FromString(self.socket.recv(timeout=300))
            match message.WhichOneof("type"):
                case "page_config_changed":  # a whole page begins
                    self._menu, self._sliders, self._mounts = None, {}, {}
                case "page_info_changed":
                    self.query = message.page_info_changed.query_string
                case "delta":
                    if (fragment := message.delta.fragment_id) not in redrawn:
                        redrawn.add(fragment)
                        self._sliders = {name: at for name, at in self._sliders.items() if at[1] != fragment}
                    self._see(message.delta.new_element, fragment)
                case "script_finished" if message.script_finished != message.FINISHED_EARLY_FOR_RERUN:
                    return

    def _see(self, element: Any, fragment: str) -> None:
        self.errors += element.HasField("exception")
        if element.selectbox.label == "Preset":
            self._menu = element.selectbox, fragment
        if packed := element.bidi_component.bytes:
            role, payload = json.loads(packed[4 : 4 + int.from_bytes(packed[:4], "little")])
            self._mounts[role] = element.bidi_component.id, fragment
            if role == "slider":
                self._sliders[payload["name"]] = payload, fragment
            elif role == "frame":
                self._frame = payload
                self._fetched = {each for each in self._fetched if each[0] in payload["others"].values()}
            elif role == "answer":
                self._fetched |= {(payload["others"], stop) for stop, _ in payload.get("frames", ())}
