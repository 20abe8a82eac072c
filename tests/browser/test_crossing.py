"""Requests that cross the server's answers on a slow line."""

from contextlib import contextmanager

import pytest
from browser.browsing import APP, FINDING, expect, needs_chromium, visit
from browser.filling import afresh, open_drawers, shown
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.serving import serve
from oracle import experiments

pytestmark = needs_chromium


class SlowLine:
    """Holds back what the server says, so that the browser's next request is made in ignorance of it."""

    def __init__(self, page):
        self.held = None
        page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, browser):
        self.browser = browser
        browser.connect_to_server().on_message(self._relay)

    def _relay(self, message):
        if self.held is None or ForwardMsg.FromString(message).HasField("file_urls_response"):
            self.browser.send(message)  # an upload waits for its address
        else:
            self.held.append(message)

    @contextmanager
    def holding(self):
        self.held = []
        yield
        held, self.held = self.held, None
        for message in held:
            self.browser.send(message)


@pytest.mark.parametrize("then", ["unit", "drawer", "click", "back"])
def test_a_slider_counts_though_the_next_change_comes_before_its_answer(page, server, then):
    line = SlowLine(page)
    visit(page, f"{server.url}/Regression")
    open_drawers(page)
    slider = page.locator(".stSlider", has_text="Degree").locator("input")
    with line.holding():
        slider.press("ArrowRight")
        page.wait_for_timeout(1000)
        {
            "unit": page.get_by_text("bits", exact=True).click,
            "drawer": page.get_by_text("Link, file and Python").click,
            "click": page.locator("svg.clickable").click,
            "back": lambda: slider.press("ArrowLeft"),
        }[then]()
        page.wait_for_timeout(1000)
    assert shown(page) == afresh(page)
    assert f"model.degree={1 if then == 'back' else 2}" in page.url


def test_a_quick_move_there_and_back_needs_nothing_that_the_browser_has_dropped(page, server):
    line = SlowLine(page)
    visit(
        page, f"{server.url}/Prior?version=1&seed=77"
    )  # new stops to fetch, and each request ages the messages
    page.get_by_text("bits", exact=True).dispatch_event("click")
    page.wait_for_url("**unit=bits")
    page.wait_for_selector('body[data-lacking="0"]', state="attached", timeout=120_000)
    first = shown(page)
    with line.holding():
        for key in ("ArrowRight", "ArrowLeft"):
            page.locator(".st-key-main .stSlider input").press(key)
            page.wait_for_timeout(1000)
    page.wait_for_timeout(1000)
    assert not page.get_by_role("dialog").count()
    assert shown(page) == first


def test_a_late_request_from_the_page_left_behind_leaves_the_new_one_standing(page):
    line, saved = SlowLine(page), experiments.find("active-learning").scenario().to_json().encode()
    with serve(APP) as cold:  # so that the new page is still computing when the request comes
        visit(page, cold.url)
        page.get_by_text("Link, file and Python").click()
        shown(page)
        with line.holding():
            page.locator("input[type=file]").set_input_files(
                {"name": "saved.json", "mimeType": "application/json", "buffer": saved}
            )
            page.wait_for_timeout(500)
            page.locator(".st-key-main .stSlider input").press("ArrowRight")
            page.wait_for_timeout(500)
        page.wait_for_url("**/Active_learning*")
        assert shown(page) == afresh(page)
        expect(page.locator(FINDING)).to_contain_text("BALD")
        page.evaluate("history.go(-2)")  # past the bare address; the link must not be followed again
        expect(page.locator(FINDING)).not_to_contain_text("BALD")
        assert shown(page) and "/Active_learning" not in page.url
