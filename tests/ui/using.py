"""Using a page's data control without a browser."""

import html
import io
import re

import numpy as np
from streamlit.testing.v1 import AppTest

from benchmarks.serving import ROOT
from oracle import experiments
from oracle.ui.frame import PAGE_OF


class Visitor:
    def __init__(self, name, **settings):
        self.name = name
        self.app = AppTest.from_file(ROOT / "app.py", default_timeout=120).switch_page(PAGE_OF[name])
        self.follow(experiments.find(name).scenario(settings).to_query())

    def _ran(self, element):
        element.run()
        assert not self.app.exception
        return self

    def _labelled(self, kind, label):
        (found,) = (each for each in self.app.get(kind) if each.label.startswith(label))
        return found

    def follow(self, query):
        self.app.query_params.clear()
        self.app.query_params.update(query)
        return self._ran(self.app)

    def leave_and_return(self):
        for page in ("pages/Prior.py", PAGE_OF[self.name]):
            self.app.switch_page(page)
            self.follow({})
        return self

    def paste(self, text):
        return self._ran(self.app.text_area[0].set_value(text))

    def upload(self, files, label=""):
        uploader = next(each for each in self.app.file_uploader if each.label.startswith(label))
        given = [(name, data.encode() if isinstance(data, str) else data, "") for name, data in files.items()]
        return self._ran(uploader.set_value(given if uploader.proto.multiple_files else given[0]))

    def choose(self, label, value):
        kind = "radio" if any(each.label.startswith(label) for each in self.app.radio) else "selectbox"
        return self._ran(self._labelled(kind, label).set_value(value))

    def type(self, label, text):
        return self._ran(self._labelled("text_input", label).set_value(text))

    def press(self, label):
        return self._ran(next(each for each in self.app.button if each.label.startswith(label)).click())

    def chosen(self, label):
        return self._labelled("selectbox", label).value

    @property
    def scenario(self):
        return self.app.session_state["kept/scenarios"][self.name]

    @property
    def figures(self):
        return _plain(self.app.session_state["kept/page"]["scene"].texts())

    @property
    def control(self):
        return _plain(each.proto.body for each in self.app.get("html") if "<style" not in each.proto.body)

    @property
    def alerts(self):
        return re.sub(
            "[\\\\\u2060]", "", " ".join(each.value for each in (*self.app.error, *self.app.warning))
        )


def _plain(texts):
    return html.unescape(re.sub("<[^>]*>", "", re.sub("</t[dh]>", "|", " ".join(texts))))


def saved(array=None, **arrays):
    """The bytes of a .npy file, or of a .npz with these arrays."""
    file = io.BytesIO()
    np.savez(file, **arrays) if arrays else np.save(file, array)
    return file.getvalue()
