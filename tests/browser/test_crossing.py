"""Requests that cross the server's answers on a slow line."""

import re
import time
from contextlib import contextmanager

import pytest
from browser.browsing import (
    FINDING,
    MAIN_SLIDER,
    afresh,
    blocks,
    expect,
    follow,
    give_scenario,
    needs_chromium,
    open_drawers,
    press,
    query,
    shown,
    visit,
)  # fmt: skip
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.serving import PATIENCE, fetched, redrawn
from oracle import experiments

pytestmark = needs_chromium


class SlowLine:
    """Holds back what the server says, so that the browser's next request is made in ignorance of it."""

    def __init__(self, page):
        self.page, self.held, self.finished = page, None, 0
        page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, browser):
        self.browser = browser
        browser.connect_to_server().on_message(self._relay)

    def _relay(self, message):
        said = ForwardMsg.FromString(message)
        if self.held is None or said.HasField("file_urls_response"):
            self.browser.send(message)  # an upload waits for its address
        else:
            self.held.append(message)
            self.finished += (
                said.HasField("script_finished") and said.script_finished != said.FINISHED_EARLY_FOR_RERUN
            )

    def answered(self, action):
        """Act, and wait until the server has answered, unheard."""
        before, end = self.finished, time.monotonic() + PATIENCE / 1000
        action()
        while self.finished == before:
            assert time.monotonic() < end, "the server never answered"
            self.page.wait_for_timeout(20)

    def release(self):
        held, self.held = self.held, None
        for message in held:
            self.browser.send(message)

    @contextmanager
    def holding(self):
        """Afterwards, the browser hears all and shows the last answer."""
        fetched(self.page)  # or the answer to an idle request would pass for that to an action
        with redrawn(self.page):
            self.held = []
            yield
            runs = [
                each
                for each in map(ForwardMsg.FromString, self.held)
                if each.delta.new_element.bidi_component.bytes
            ]
            last = max(
                re.findall(rb'"frame", {"run": (\d+)', b"".join(each.SerializeToString() for each in runs))
            )
            self.release()
            self.page.wait_for_function(f"document.documentElement.dataset.run >= {int(last)}")


@pytest.mark.parametrize("then", ["unit", "drawer", "click", "back"])
def test_a_slider_counts_though_the_next_change_comes_before_its_answer(page, server, then):
    line = SlowLine(page)
    visit(page, f"{server.url}/Regression")
    open_drawers(page)
    slider = page.get_by_role("slider", name="Degree")
    with line.holding():
        line.answered(lambda: slider.press("ArrowRight"))
        assert all(dimmed for _, dimmed in blocks(page))
        line.answered(
            {
                "unit": page.get_by_text("bits", exact=True).click,
                "drawer": page.get_by_text("Link, file and Python").click,
                "click": page.locator(".clickable .plot").click,
                "back": lambda: slider.press("ArrowLeft"),
            }[then]
        )
    assert shown(page)[0] == afresh(page)[0]
    assert query(page)["model.degree"] == ("1" if then == "back" else "2")
    assert len(query(page)["source.added_x"].replace(",", " ").split()) == (then == "click")


def test_a_quick_move_there_and_back_needs_nothing_that_the_browser_has_dropped(page, server):
    line = SlowLine(page)
    visit(
        page, f"{server.url}/Prior?version=1&seed=77"
    )  # new stops to fetch, and each request ages the messages
    press(page, "bits")
    fetched(page)
    first = shown(page)
    with line.holding():
        for key in ("ArrowRight", "ArrowLeft"):
            line.answered(lambda key=key: page.locator(MAIN_SLIDER).press(key))
    assert not page.get_by_role("dialog").count()
    assert shown(page) == first


def test_a_late_request_from_the_page_left_behind_leaves_a_whole_page_and_loses_nothing(page, server):
    line, saved = SlowLine(page), experiments.find("prior").scenario({"seed": 5}).to_json().encode()
    visit(page, server.url)
    press(page, "Link, file and Python")
    with line.holding():
        line.answered(lambda: give_scenario(page, saved))
        line.answered(lambda: page.locator(MAIN_SLIDER).press("ArrowRight"))
    assert shown(page)[0] == afresh(page)[0]
    follow(page, "Prior")
    assert query(page)["seed"] == "5"
    follow(page, "")
    expect(page.locator(FINDING)).to_contain_text("After 300 observations")


def test_a_click_counts_though_a_request_leaves_in_the_same_instant(page, server):
    visit(page, f"{server.url}/Explorer")
    page.evaluate(
        "['.st-key-share summary', '.save[value]'].forEach(each => document.querySelector(each).click())"
    )
    expect(page.get_by_role("button", name="Save scenario file")).to_be_visible()


def test_a_request_that_holds_the_old_address_does_not_undo_a_choice(page, server):
    line = SlowLine(page)
    visit(page, f"{server.url}/Regression")
    with line.holding():
        line.answered(page.get_by_text("Motorcycle crash", exact=True).click)
        line.answered(page.get_by_role("button", name="CSV").first.click)
    assert query(page)["source"] == "mcycle" and shown(page) == afresh(page)


@pytest.mark.parametrize(
    ("address", "label", "start"),
    [
        ("Prior", "Save scenario file", b"{"),
        ("Your_ensemble", "This ensemble, as a .npz file", b"PK"),
        ("Derivations", "Save derivation.tex", b"\\"),
    ],
)
def test_a_file_is_saved_though_other_visitors_pages_run_meanwhile(page, server, address, label, start):
    line = SlowLine(page)
    visit(page, f"{server.url}/{address}")
    press(page, "Link, file and Python")
    with page.expect_download() as started:
        line.held = []
        page.get_by_role("button", name=label).click()
        for _ in range(2):
            afresh(page)
        line.release()
    assert started.value.path().read_bytes().startswith(start)
