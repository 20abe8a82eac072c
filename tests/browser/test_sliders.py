"""Figures that a slider fills in place, held against those that Streamlit draws afresh from the link."""

import io
import random
import re

import pandas as pd
import pytest
from browser.browsing import choose, download, expect, needs_chromium, visit
from browser.filling import afresh, drag, release, shown, slide

pytestmark = needs_chromium


@pytest.mark.parametrize(
    ("address", "label"),
    [
        ("", "Amount of data"),
        ("Explorer", "Amount of data"),
        ("Regression", "Amount of data"),
        ("Classification", "Amount of data"),
        ("Likelihood", "Amount of data"),
        ("Prior", "Amount of data"),
        ("Out_of_distribution", "Training points"),
    ],
)
def test_the_amount_of_data_scrubs_with_no_trip_to_the_server(page, server, address, label):
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    visit(page, f"{server.url}/{address}")
    if address not in ("Explorer", "Regression"):  # whose reports hold every stop
        page.wait_for_selector('body[data-lacking="0"]', state="attached", timeout=120_000)
    before = shown(page)
    sent.clear()
    drag(page, page.locator(".stSlider", has_text=label), 0.2)
    dragged = shown(page)
    assert not sent
    release(page)
    after = afresh(page)
    assert after[0] != before[0] and dragged[0] == after[0]
    charts = [[each for each in moment if isinstance(each, list)] for moment in (before, dragged, after)]
    assert charts[0] != charts[1] == charts[2]


@pytest.mark.parametrize(
    "address",
    [
        "",
        "Explorer",
        "Regression",
        "Classification",
        "Likelihood",
        "Prior",
        "Out_of_distribution",
        "Your_ensemble",
        "Derivations",
    ],
)
def test_sliders_leave_the_page_that_its_link_draws(page, server, address):
    chance = random.Random(address)
    visit(page, f"{server.url}/{address}")
    first = shown(page)
    for _ in range(4):
        drag(page, chance.choice(page.locator(".stSlider:visible").all()), chance.random())
        page.mouse.up()
        shown(page)
    assert first != shown(page) == afresh(page)


def test_a_slider_keeps_its_charts_and_their_downloads_follow_it(page, server):
    visit(page, f"{server.url}/Out_of_distribution")
    chart = page.locator("svg.marks").first.element_handle()
    slide(page, "Outsiders start", 1)
    assert chart.evaluate("chart => chart.isConnected")
    table = pd.read_csv(io.BytesIO(download(page, page.get_by_role("button", name="CSV").first)))
    assert table["x"].max() == 8 + 2


def test_a_saved_drawing_follows_the_slider_and_stands_alone(page, server):
    visit(page, f"{server.url}/Prior")
    before = download(page, page.locator(".save-svg").last).decode()
    slide(page, "Amount of data", 0.7)
    shown(page)
    after = download(page, page.locator(".save-svg").last).decode()
    assert set(re.findall(">([^<]+)</text>", before)) != set(re.findall(">([^<]+)</text>", after))
    named = re.findall(r"url\((.*?)\)", after)
    assert any("gradient" in name for name in named)
    assert all(f'id="{name.removeprefix("#")}"' in after for name in named)


def test_a_preset_is_left_and_taken_up_again(page, server):
    visit(page, f"{server.url}/Out_of_distribution")
    first, preset = shown(page), page.get_by_role("combobox", name="Preset")
    lesson = page.get_by_text("Three exact posteriors predict equally well")
    slide(page, "Outsiders start", 0)
    expect(lesson).to_have_count(0)
    preset.click()
    page.get_by_role("option", name="Equal fits").click()
    expect(lesson).to_be_visible()
    assert shown(page) == first


def test_what_a_slider_set_outlives_a_change_of_page(page, server):
    visit(page, f"{server.url}/Explorer")
    slide(page, "Mean", 0.3)
    moved = shown(page)
    for link, title in (("Hypothesis class: curves", "Is it noise"), ("Explorer", "the noise?")):
        page.get_by_role("link", name=link).click()
        expect(page.locator("h1")).to_contain_text(title)
        assert shown(page) == afresh(page)
    assert shown(page) == moved


def test_a_slider_leads_into_an_error_and_out_again(page, server):
    visit(page, f"{server.url}/Explorer")
    choose(page, "Preset", "boys in families")
    slide(page, "Trials", 0)
    expect(page.get_by_role("alert")).to_contain_text("cannot have produced")
    expect(page.locator("svg.marks")).to_have_count(0)
    slide(page, "Trials", 0.8)
    expect(page.get_by_role("alert")).to_have_count(0)
    assert shown(page) == afresh(page)


def test_a_new_width_and_theme_keep_what_was_filled_in(page, server):
    visit(page, f"{server.url}/Out_of_distribution")
    slide(page, "Outsiders start", 1)
    filled = shown(page)
    for scheme, width in (("dark", 800), ("light", 1360)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        shown(page)
    assert shown(page) == filled


def test_a_chart_that_cannot_be_filled_is_redrawn(page, server):
    visit(page, f"{server.url}/Out_of_distribution")
    first = shown(page)
    page.evaluate("""() => {
        const view = document.querySelector('svg.marks .root > g').__data__.context.dataflow;
        const signal = view.signal;
        view.signal = (name, ...rest) => name === 'drawing' ? undefined() : signal.call(view, name, ...rest);
    }""")
    slide(page, "Outsiders start", 1)
    assert first != shown(page) == afresh(page)
