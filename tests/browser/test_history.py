"""Back, reload, a new connection and Stop."""

from urllib.parse import urlsplit

import pytest
from browser.browsing import (
    APP,
    FINDING,
    MAIN_SLIDER,
    afresh,
    expect,
    follow,
    light,
    needs_chromium,
    open_drawers,
    press,
    query,
    shown,
    slide,
    visit,
)  # fmt: skip

from benchmarks.serving import redrawn, serve, settled
from oracle import experiments

pytestmark = needs_chromium


@pytest.mark.parametrize(
    ("browser", "name"),
    [*(("chromium", name) for name in experiments.NAMES), ("firefox", "explorer"), ("firefox", "start")],
    indirect=["browser"],
)
def test_one_back_and_a_reload_return_to_the_page_as_it_was_left(page, server, name):
    visit(page, light(server, name))
    open_drawers(page)
    first = page.url
    with redrawn(page):
        page.locator(".slider input").last.press("ArrowRight")
    address, left = page.url, shown(page)
    follow(page, "Explorer" if name == "start" else "")
    for step in ("history.back()", "location.reload()"):
        with redrawn(page):
            page.evaluate(step)
        assert (page.url, shown(page)) == (address, left)
        assert not page.get_by_text("Not all of these settings").count()
    with redrawn(page):
        page.evaluate("history.back()")
    assert page.url == first != address


def test_back_from_a_link_in_the_text_and_back_to_checks(page, server):
    visit(page, server.url)
    slide(page, "Amount of data", 50)
    with redrawn(page):
        page.get_by_role("link", name="Now try your own").click()
    with redrawn(page):
        page.go_back()
    expect(page.locator(FINDING)).to_contain_text("After 50 observations")

    follow(page, "Checks")
    holds = page.locator(FINDING).evaluate("box => getComputedStyle(box).backgroundColor")
    press(page, "Plant a fault")
    follow(page, "")
    with redrawn(page):
        page.go_back()
    expect(page.locator(FINDING)).to_contain_text("checks fail")
    assert page.locator(FINDING).evaluate("box => getComputedStyle(box).backgroundColor") != holds


def test_idle_pages_recover_from_their_addresses_after_a_restart(page):
    names = ("start", "explorer", "derivations", "networks")  # with and without fragments
    tabs = {name: page.context.new_page() for name in names}
    with serve(APP) as first:
        for name, tab in tabs.items():
            visit(tab, light(first, name))
            open_drawers(tab)
            with redrawn(tab):
                tab.locator(".slider input").last.press("ArrowRight")
            with redrawn(tab):  # a whole run comes last
                tab.keyboard.press("Escape")
                tab.locator("h1").click()
                tab.keyboard.press("r")
        left = {
            name: (query(tab), tab.evaluate("document.documentElement.dataset.run"))
            for name, tab in tabs.items()
        }
    tabs["explorer"].locator(MAIN_SLIDER).press("ArrowRight")  # with nobody to hear it
    left["explorer"][0]["n"] = "300"
    with serve(APP, port=urlsplit(first.url).port) as second:
        for name, tab in tabs.items():
            tab.bring_to_front()
            settled(tab, left[name][1])
            assert query(tab) == left[name][0]
            with redrawn(tab):
                tab.locator(".slider input").last.press("ArrowRight")
            assert query(tab) != left[name][0] and shown(tab) == afresh(tab)
        assert "Traceback" not in second.log()


# A server whose work repeats its report, and goes no further, for as long as a file exists.
HELD = """
import os, runpy, time
from oracle import progress

def held(*said, report=progress.report):
    report(*said)
    while os.path.exists({hold!r}):
        time.sleep(0.05)
        report(*said)

progress.report = held
runpy.run_module("streamlit", run_name="__main__")
"""


def test_stop_during_training_leaves_a_way_to_go_on(page, tmp_path):
    hold = tmp_path / "hold"
    hold.touch()
    python, _, _, *arguments = APP
    with serve([python, "-c", HELD.format(hold=str(hold)), *arguments]) as server:
        link = light(server, "networks")
        page.goto(link)
        expect(page.locator(".progress")).to_contain_text("Training network 1 of")
        page.get_by_role("button", name="Stop").click()
        page.wait_for_selector('[data-test-script-state="notRunning"]')
        hold.unlink()
        assert not page.locator(FINDING).count()
        page.get_by_role("button", name="Go on").click()
        settled(page)
        expect(page.locator(".progress")).to_have_count(0)
        assert page.locator(FINDING).text_content() and page.url == link
        assert "Traceback" not in server.log()
