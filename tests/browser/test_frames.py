"""One frame at a time: whatever is on screen belongs to the controls as they stand, or is dimmed."""

import pytest
from browser.browsing import (
    MAIN_SLIDER,
    afresh,
    blocks,
    drag,
    expect,
    in_firefox_too,
    light,
    needs_chromium,
    open_drawers,
    query,
    shown,
    visit,
)  # fmt: skip

from benchmarks.serving import fetched, redrawn
from oracle import experiments

pytestmark = needs_chromium
AMOUNT = "Amount of data"


def held_and_released(page, slider, share):
    """The blocks before a drag, during it and after it, and what was sent to the server during it."""
    fetched(page)
    before, sent = blocks(page), page.evaluate("window.sent")
    with redrawn(page):
        drag(page, slider, share)
        during, sent = blocks(page), page.evaluate("window.sent") - sent
        page.mouse.up()
    after = blocks(page)
    assert before != after
    assert not [content for content, dimmed in during if not dimmed and [content, False] not in after]
    return before, during, after, sent


@pytest.fixture(autouse=True)
def counting_requests(page):
    page.add_init_script(
        "window.sent = 0; const {send} = WebSocket.prototype;"
        "WebSocket.prototype.send = function (data) { window.sent++; send.call(this, data) }"
    )


@pytest.mark.parametrize(
    ("browser", "address", "label", "whole"),
    [
        *(("chromium", *case) for case in [
            ("", None, True), ("Explorer", None, False), ("Regression", None, False), ("Classification", None, True),
            ("Classification", AMOUNT, True), ("Likelihood", AMOUNT, True), ("Prior", None, True),
            ("Out_of_distribution", None, True), ("Out_of_distribution", "Training points", True),
            ("Active_learning", None, False), ("Reducible", None, False),
        ]),
        ("firefox", "", None, True),
        ("firefox", "Regression", None, False),
    ],
    indirect=["browser"],
)  # fmt: skip
def test_figures_follow_a_drag_with_no_trip_to_the_server(page, server, address, label, whole):
    visit(page, f"{server.url}/{address}")
    slider = page.get_by_role("slider", name=label) if label else page.locator(MAIN_SLIDER)
    before, during, after, sent = held_and_released(page, slider, 0.15)
    assert not sent
    followed = [block for block in during if not block[1] and block not in before]
    assert {type(content) for content, _ in followed} == {str, list}  # sentences and charts
    assert during == after or not whole


@pytest.mark.parametrize("name", [name for name in experiments.NAMES if name != "start"])
def test_any_other_slider_dims_what_it_outdates(page, server, name):
    visit(page, light(server, name))
    open_drawers(page)
    shown(page)
    slider = page.locator(".st-key-settings .slider input").last
    with redrawn(page):
        drag(page, slider, 0.5 if slider.input_value() == "0" else 0)
        assert all(dimmed for _, dimmed in blocks(page))
        page.mouse.up()
    assert shown(page) == afresh(page)


@in_firefox_too
def test_quick_clicks_each_add_their_own_point(page, server):
    visit(page, f"{server.url}/Regression")
    ticks = page.locator(".chart.clickable .role-axis-label")
    zero, two, level = (
        ticks.nth(axis).get_by_text(text, exact=True).bounding_box()
        for axis, text in ((0, "0"), (0, "2"), (1, "6"))
    )
    origin, unit = (
        zero["x"] + zero["width"] / 2,
        (two["x"] + two["width"] / 2 - zero["x"] - zero["width"] / 2) / 2,
    )
    wanted = [-4.6, -2.6, -0.6, 1.4, 3.4]
    with redrawn(page):
        for x in wanted:
            page.mouse.click(origin + x * unit, level["y"] + level["height"] / 2)
    expect(page.locator(".sentence")).to_contain_text("5 points that you")
    added = [[float(text) for text in query(page)[f"source.added_{axis}"].split(",")] for axis in "xy"]
    # A redraw between clicks may widen the y axis under the pointer.
    assert added[0] == pytest.approx(wanted, abs=0.03) and added[1][0] == pytest.approx(6, abs=0.1)


@in_firefox_too
def test_a_click_counts_though_the_chart_is_redrawn_under_it(page, server):
    visit(page, f"{server.url}/Regression")
    box = page.locator(".clickable .plot").bounding_box()
    with redrawn(page):
        page.mouse.click(box["x"] + box["width"] / 3, box["y"] + box["height"] / 2)
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.mouse.down()
    page.mouse.up()
    expect(page.locator(".sentence")).to_contain_text("2 points that you")


@pytest.mark.parametrize(
    "page", [{"viewport": {"width": 390, "height": 844}, "has_touch": True}], indirect=True
)
def test_on_a_phone_a_tap_adds_a_point_and_a_swipe_does_not(page, server):
    visit(page, f"{server.url}/Regression")
    plot = page.locator(".clickable .plot")
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    page.context.new_cdp_session(page).send(
        "Input.synthesizeScrollGesture", {**middle, "yDistance": -60, "gestureSourceType": "touch"}
    )
    with redrawn(page):
        plot.tap()
    expect(page.locator(".sentence")).to_contain_text("point that you added")
