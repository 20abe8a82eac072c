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
        self._controls: dict[str, tuple[Any, str]] = {}
        self._courier: tuple[str, str] | None = None
        self._others, self._lacking, self._unlinked = None, [], False

    def open(self, page: str) -> None:
        self.page, self.query, self._others, self._lacking = page, "", None, []
        self._rerun(BackMsg())

    def change(self) -> None:
        """Move a slider or pick a preset."""
        request = BackMsg()
        if self._controls:
            control, request.rerun_script.fragment_id = self.random.choice(list(self._controls.values()))
            state = request.rerun_script.widget_states.widgets.add(id=control.id)
            if control.label == "Preset":
                state.string_value = self.random.choice(control.options)
            else:
                state.string_array_value.data.append(self.random.choice(control.options))
        self._rerun(request)

    def rest(self, until: float) -> None:
        """Meanwhile, ask for the new address and for the stops of n."""
        wait = patience = _STILL
        while self._courier and (self._lacking or self._unlinked) and time.monotonic() + wait < until:
            time.sleep(wait)
            request, before, self._unlinked = BackMsg(), len(self._lacking), False
            courier, request.rerun_script.fragment_id = self._courier
            state = request.rerun_script.widget_states.widgets.add(
                id=f"$$STREAMLIT_INTERNAL_KEY_{courier}__events"
            )
            state.json_trigger_value = json.dumps([{"event": "asked", "value": self._lacking}])
            self._rerun(request)
            wait, patience = (0, _STILL) if len(self._lacking) < before else (2 * patience, 2 * patience)
        time.sleep(max(0, until - time.monotonic()))

    def _rerun(self, request: Any) -> None:
        asked = request.rerun_script
        asked.page_name, asked.query_string, asked.context_info.url = self.page, self.query, self.url
        self.socket.send(request.SerializeToString())
        redrawn: set[str] = set()
        while True:
            message = ForwardMsg.FromString(self.socket.recv(timeout=300))
            match message.WhichOneof("type"):
                case "page_config_changed":  # a whole page begins
                    self._controls, self._courier = {}, None
                case "page_info_changed":
                    self.query = message.page_info_changed.query_string
                case "delta":
                    if (fragment := message.delta.fragment_id) not in redrawn:
                        redrawn.add(fragment)
                        self._controls = {key: at for key, at in self._controls.items() if at[1] != fragment}
                    self._see(message.delta.new_element, fragment)
                case "script_finished" if message.script_finished != message.FINISHED_EARLY_FOR_RERUN:
                    return

    def _see(self, element: Any, fragment: str) -> None:
        self.errors += element.HasField("exception")
        if element.slider.options or element.selectbox.label == "Preset":
            control = element.slider if element.slider.options else element.selectbox
            self._controls[control.id] = control, fragment
        if parcel := element.bidi_component.bytes:
            name, content = json.loads(parcel[4 : 4 + int.from_bytes(parcel[:4], "little")])
            if name == "words":
                self._unlinked, slider = (
                    content["unlinked"],
                    content["ahead"] or {"others": None, "stops": []},
                )
                if slider["others"] != self._others:
                    self._others, self._lacking = slider["others"], slider["stops"]
            elif name == "ahead":
                self._courier = element.bidi_component.id, fragment
                had = [stop for stop, _ in content["stops"]] if content else []
                self._lacking = [stop for stop in self._lacking if stop not in had]
