"""Figures that a slider fills in place, held against those that its link shows to a new visitor."""

import io
import random
import re

import pandas as pd
import pytest
from browser.browsing import (
    afresh,
    choose,
    download,
    drag,
    expect,
    follow,
    needs_chromium,
    shown,
    slide,
    visit,
)

from benchmarks.serving import redrawn

pytestmark = needs_chromium


@pytest.mark.parametrize(
    "address",
    [
        "",
        "Explorer",
        "Regression",
        "Classification",
        "Likelihood",
        "Prior",
        "Reducible",
        "Out_of_distribution",
        "Derivations",
    ],
)
def test_sliders_leave_the_page_that_its_link_draws(page, server, address):
    chance = random.Random(address)
    visit(page, f"{server.url}/{address}")
    first = shown(page)
    with redrawn(page):
        for _ in range(4):
            drag(page, chance.choice(page.locator(".slider input:visible").all()), chance.random())
            page.mouse.up()
    assert first != shown(page) == afresh(page)


def test_a_slider_keeps_its_charts_and_their_downloads_follow_it(page, server):
    visit(page, f"{server.url}/Out_of_distribution")
    chart = page.locator(".chart svg").first.element_handle()
    slide(page, "Outsiders start", 8)
    assert chart.evaluate("chart => chart.isConnected")
    saved = download(page, page.get_by_role("button", name="CSV").first)
    assert saved.startswith(b"\xef\xbb\xbf") and pd.read_csv(io.BytesIO(saved))["x"].max() == 8 + 2


def test_a_saved_drawing_follows_the_slider_and_stands_alone(page, server):
    visit(page, f"{server.url}/Prior")
    button = page.get_by_role("button", name="SVG").last
    before = download(page, button).decode()
    slide(page, "Amount of data", 10_000)
    after = download(page, button).decode()
    assert set(re.findall(">([^<]+)</text>", before)) != set(re.findall(">([^<]+)</text>", after))
    named = re.findall(r"url\((.*?)\)", after)
    assert any("gradient" in name for name in named)
    assert all(f'id="{name.removeprefix("#")}"' in after for name in named)


def test_a_preset_is_left_and_taken_up_again(page, server):
    visit(page, f"{server.url}/Out_of_distribution")
    first, lesson = shown(page), page.get_by_text("Three exact posteriors predict equally well")
    slide(page, "Outsiders start", 1)
    expect(lesson).to_have_count(0)
    choose(page, "Preset", "Equal fits")
    expect(lesson).to_be_visible()
    assert shown(page) == first


def test_what_a_slider_set_outlives_a_change_of_page(page, server):
    visit(page, f"{server.url}/Explorer")
    slide(page, "Mean", 0.7)
    moved = shown(page)
    for address in ("Regression", "Explorer", "Explorer"):
        follow(page, address)
        assert shown(page) == afresh(page)
    assert shown(page) == moved


def test_a_slider_leads_into_an_error_and_out_again(page, server):
    visit(page, f"{server.url}/Explorer")
    choose(page, "Preset", "boys in families")
    slide(page, "Trials", 1)
    expect(page.get_by_role("alert")).to_contain_text("cannot have produced")
    expect(page.locator(".chart")).to_have_count(0)
    slide(page, "Trials", 20)
    expect(page.get_by_role("alert")).to_have_count(0)
    assert shown(page) == afresh(page)


def test_a_new_width_and_theme_keep_what_was_filled_in(page, server):
    visit(page, f"{server.url}/Out_of_distribution")
    slide(page, "Outsiders start", 8)
    filled = shown(page)
    for scheme, width in (("dark", 800), ("light", 1360)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        shown(page)
    assert shown(page) == filled
