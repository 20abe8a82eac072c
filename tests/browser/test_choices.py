"""Menus, presets and typed values that redraw in place, held against the page that its link draws afresh."""

import random

import pytest
from browser.browsing import choose, expect, needs_chromium, visit
from browser.filling import FIGURES, afresh, drag, open_drawers, shown
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

pytestmark = needs_chromium

WITH_CONTROLS = f"""() => [
    ...({FIGURES})(),
    ...[...document.querySelectorAll('.stMain :is(.stSlider, .stSelectbox, .stRadio, .stCheckbox, .stCaption)')]
        .map(control => control.textContent + [...control.querySelectorAll('input')]
            .map(input => [input.value, input.checked, input.max])),
]"""


@pytest.mark.parametrize(
    "address",
    [
        "Explorer",
        "Regression",
        "Classification",
        "Likelihood",
        "Prior",
        "Out_of_distribution",
        "Your_ensemble",
    ],
)
def test_choices_leave_the_page_that_its_link_draws(page, server, address):
    chance = random.Random(address)
    visit(page, f"{server.url}/{address}")
    open_drawers(page)
    page.get_by_text("bits", exact=True).click()
    assert "bits" in str(shown(page)) and "nats" not in str(shown(page))
    for _ in range(3):
        menu = chance.choice(page.locator(".stSelectbox:visible").get_by_role("combobox").all())
        menu.scroll_into_view_if_needed()
        shown(page)  # scrolling closes a menu
        menu.click()
        options = page.get_by_role("listbox").get_by_role("option")
        options.first.wait_for()
        options.nth(chance.randrange(min(5, options.count()))).click()
        assert shown(page, WITH_CONTROLS) == afresh(page, WITH_CONTROLS)


def test_a_menu_a_preset_and_the_unit_keep_the_charts(page, server):
    visit(page, f"{server.url}/Explorer")
    open_drawers(page)
    chart = page.locator("svg.marks").first.element_handle()
    choose(page, "True process", "Zero-inflated")
    expect(page.locator(".stSlider", has_text="Dispersion")).to_have_count(0)
    page.get_by_text("bits", exact=True).click()
    choose(page, "Preset", "Well specified")
    page.wait_for_url("**truth=poisson**")
    assert shown(page, WITH_CONTROLS) == afresh(page, WITH_CONTROLS)
    assert "Entropy (bits)" in chart.text_content() and chart.evaluate("chart => chart.isConnected")


def test_a_setting_comes_and_goes_with_no_whole_rerun(page, server):
    heard = []
    page.on("websocket", lambda line: line.on("framereceived", lambda frame: heard.append(frame)))
    visit(page, f"{server.url}/Regression")
    for model, count in (("Gaussian process", 0), ("Polynomials", 1)):
        heard.clear()
        choose(page, "Hypothesis class", model)
        expect(page.locator(".stCheckbox", has_text="Learn the noise level")).to_have_count(count)
        assert shown(page, WITH_CONTROLS) == afresh(page, WITH_CONTROLS)
        ends = [said for said in map(ForwardMsg.FromString, heard) if said.HasField("script_finished")]
        assert ends and ForwardMsg.FINISHED_SUCCESSFULLY not in [end.script_finished for end in ends]


def test_a_colour_scale_names_the_unit(page, server):
    visit(page, f"{server.url}/Prior")
    title = page.locator("svg.marks .role-legend-title")
    expect(title).to_have_text("Mutual information (nats)")
    page.get_by_text("bits", exact=True).click()
    expect(title).to_have_text("Mutual information (bits)")


def test_a_mistyped_value_is_named_until_it_is_put_right(page, server):
    visit(page, f"{server.url}/Explorer")
    page.get_by_text("Type exact values").click()
    box, first = page.get_by_role("textbox", name="Mean"), shown(page)
    box.fill("many")
    box.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("It is still 6")
    box.fill("7.25")
    box.press("Enter")
    page.wait_for_url("**truth.mean=7.25**")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert first != shown(page) == afresh(page)


def test_a_choice_keeps_a_slider_that_the_address_does_not_show_yet(page, server):
    visit(page, f"{server.url}/Out_of_distribution")
    drag(page, page.locator(".stSlider", has_text="Outsiders start"), 1)
    page.mouse.up()
    page.get_by_text("bits", exact=True).click()
    page.wait_for_url("**unit=bits")
    assert "view.near=8" in page.url and shown(page) == afresh(page)
