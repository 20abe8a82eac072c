"""Menus, presets and typed values that redraw in place, held against what the link shows to a new visitor."""

import random

import pytest
from browser.browsing import (
    MAIN_SLIDER,
    afresh,
    choose,
    drag,
    expect,
    needs_chromium,
    open_drawers,
    open_menu,
    press,
    query,
    shown,
    visit,
)  # fmt: skip
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.serving import redrawn

pytestmark = needs_chromium


@pytest.mark.parametrize(
    "address",
    [
        "Explorer",
        "Regression",
        "Classification",
        "Likelihood",
        "Prior",
        "Reducible",
        "Out_of_distribution",
        "Your_ensemble",
    ],
)
def test_choices_leave_the_page_that_its_link_draws(page, server, address):
    chance = random.Random(address)
    visit(page, f"{server.url}/{address}")
    open_drawers(page)
    press(page, "bits")
    assert "bits" in str(shown(page)[0]) and "nats" not in str(shown(page)[0])
    for _ in range(3):
        options = open_menu(
            page, chance.choice(page.locator(".stSelectbox:visible").get_by_role("combobox").all())
        )
        with redrawn(page):
            chance.choice(options.and_(page.locator('[aria-selected="false"]')).all()[:4]).click()
        assert shown(page) == afresh(page)


def test_a_menu_a_preset_and_the_unit_keep_the_charts(page, server):
    visit(page, f"{server.url}/Explorer")
    open_drawers(page)
    chart = page.locator(".chart svg").first.element_handle()
    choose(page, "True process", "Zero-inflated")
    expect(page.get_by_role("slider", name="Dispersion")).to_have_count(0)
    press(page, "bits")
    choose(page, "Preset", "Well specified")
    assert query(page)["truth"] == "poisson" and shown(page) == afresh(page)
    assert "Entropy (bits)" in chart.text_content() and chart.evaluate("chart => chart.isConnected")


def test_a_setting_comes_and_goes_with_no_whole_rerun(page, server):
    heard = []
    page.on("websocket", lambda line: line.on("framereceived", lambda frame: heard.append(frame)))
    visit(page, f"{server.url}/Regression")
    for model, count in (("Gaussian process", 0), ("Polynomials", 1)):
        heard.clear()
        choose(page, "Hypothesis class", model)
        expect(page.locator(".stCheckbox", has_text="Learn the noise level")).to_have_count(count)
        assert shown(page) == afresh(page)
        ends = [said for said in map(ForwardMsg.FromString, heard) if said.HasField("script_finished")]
        assert ends and ForwardMsg.FINISHED_SUCCESSFULLY not in [end.script_finished for end in ends]


def test_a_colour_scale_names_the_unit(page, server):
    visit(page, f"{server.url}/Prior")
    title = page.locator(".chart .role-legend-title")
    expect(title).to_have_text("Mutual information (nats)")
    press(page, "bits")
    expect(title).to_have_text("Mutual information (bits)")


def test_a_mistyped_value_is_named_until_it_is_put_right(page, server):
    visit(page, f"{server.url}/Explorer")
    press(page, "Type exact values")
    box, first = page.get_by_role("textbox", name="Mean"), shown(page)
    for text, alerts in (("many", ["It is still 6"]), ("7.25", [])):
        with redrawn(page):
            box.fill(text)
            box.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(alerts)
        expect(page.get_by_role("alert")).to_have_count(len(alerts))
    assert query(page)["truth.mean"] == "7.25"
    assert first[0] != shown(page)[0] == afresh(page)[0]


def test_a_choice_keeps_a_slider_that_the_address_does_not_show_yet(page, server):
    visit(page, f"{server.url}/Out_of_distribution")
    drag(page, page.locator(MAIN_SLIDER), 1)
    page.mouse.up()
    page.get_by_text("bits", exact=True).click()
    page.wait_for_url("**unit=bits")
    expect(page.locator(".chart").first).to_contain_text("(bits)")
    assert query(page)["view.near"] == "8" and shown(page) == afresh(page)
