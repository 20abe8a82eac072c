"""The Streamlit component that draws sliders, sentences and charts. Its browser half is the scripts beside this."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

# Streamlit sends a component's script with every mount, so a mount only hands itself to the one that `load` sends.
_MOUNT = "export default (mount) => {\n  (window.oracleMounts ??= []).push(mount);\n};"
_SCRIPT = "\n".join(
    Path(__file__).with_name(name).read_text("utf-8") for name in ("charts.js", "sliders.js", "figures.js")
)
_BUNDLE = "import sys, vl_convert; sys.stdout.buffer.write(vl_convert.javascript_bundle().encode())"


@cache
def vega() -> Future[bytes]:
    """Vega as one script. Building it takes 3 s and 150 MB, which a process of its own gives back."""
    return ThreadPoolExecutor(1).submit(subprocess.check_output, [sys.executable, "-c", _BUNDLE])


@cache
def _registered(name: str, script: str) -> Any:
    return st.components.v2.component(name, js=script, isolate_styles=False)


def stamp() -> int:
    """Goes into each large payload. Streamlit sends a repeat by reference, which a browser may have dropped."""
    return time.time_ns() // 1000


def load(page: str) -> int:
    """Begin a whole run of a page, and give its stamp."""
    payload = {"page": page, "begun": (begun := stamp())}
    _registered("oracle-script", _SCRIPT)(key="unseen/script", data=payload, on_told_change=lambda: None)
    return begun


def mount(role: str, key: str, payload: object, on_told: Callable[[], object] | None = None) -> None:
    """Send `payload` to the script's function for `role`. What the browser tells back is in `told(key)`."""
    _registered("oracle", _MOUNT)(
        key=key, data=_pack([role, payload]), on_told_change=on_told or (lambda: None)
    )


def told(key: str) -> Any:
    return st.session_state.get(key, {}).get("told")


def _pack(content: object) -> bytes:
    """The length of a JSON text, that text, and the float64 arrays that it points into, each once."""
    places: dict[bytes, int] = {}
    count = 0

    def packed(array: np.ndarray) -> object:
        nonlocal count
        if array.dtype.kind not in "fiu" or not array.ndim:
            return array.tolist()
        raw = array.astype("<f8").tobytes()
        if raw not in places:
            places[raw], count = count, count + array.size
        return {"floats": [places[raw], places[raw] + array.size]}

    header = json.dumps(content, default=packed).encode()
    return b"".join((len(header).to_bytes(4, "little"), header, *places))
