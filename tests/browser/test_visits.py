"""A visitor's ways in and out: links, uploads and downloads."""

import io
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import pandas as pd
import pytest
from browser.browsing import APP, FINDING, choose, download, expect, needs_chromium, visit

from benchmarks.serving import serve, settled
from oracle import experiments
from oracle.ui.frame import PAGES

pytestmark = needs_chromium
ADDRESSES = ["" if file == "app.py" else Path(file).stem for group in PAGES.values() for file in group]


@pytest.mark.parametrize("address", ADDRESSES)
def test_a_deep_link_is_the_first_request_after_a_cold_start(page, address):
    requested, errors = set(), []
    page.on("request", lambda request: requested.add(urlsplit(request.url).hostname))
    page.on("pageerror", lambda error: errors.append(error))
    with serve(APP) as cold:
        visit(page, f"{cold.url}/{address}")
        assert urlsplit(page.url).path == f"/{address}" and "Traceback" not in cold.log()
        assert not page.locator('.stException, .katex-error, [data-testid="stAlertContentError"]').count()
        assert "NaN" not in page.locator(".stMain").inner_text()
        page.set_viewport_size({"width": 390, "height": 800})
        page.wait_for_function("(m = document.querySelector('.stMain')).scrollWidth <= m.clientWidth")
    assert not errors and requested <= {"127.0.0.1", None}


def test_the_keyboard_moves_the_slider_and_the_link_brings_it_back(page, server):
    visit(page, f"{server.url}/Explorer")
    page.get_by_role("slider", name="Amount of data").press("ArrowRight")
    page.wait_for_url("**n=300**")
    visit(page, page.url)
    expect(page.locator(FINDING)).to_contain_text("After 300 observations")


def test_an_upload_its_downloads_and_its_scenario_file(page, server):
    name = "=[a](b) <i>x.y</i> :red[z]"
    content = f"Horse kicks\n\n{name};years\n0;109\n1;65\n\n2;22\n3;3\n4;1\n".encode()
    visit(page, f"{server.url}/Explorer")
    page.get_by_text("Your own data").click()
    page.locator(".st-key-explorer-upload input").set_input_files(
        {"name": "k.csv", "mimeType": "text/csv", "buffer": content}
    )
    choose(page, "Column of counts", "years")
    expect(page.locator(FINDING)).to_contain_text(
        "After 200 observations, expected entropy (“aleatoric”) is 1.031"
    )
    expect(page.locator(".sentence")).to_contain_text(name)
    settled(page)

    curve = pd.read_csv(io.BytesIO(download(page, page.get_by_role("button", name="CSV").last)))
    assert curve["expected_entropy"].iloc[-1] == pytest.approx(1.030530887, abs=1e-9)
    page.get_by_text("Link, file and Python").click()
    saved = download(page, page.get_by_role("button", name="Save scenario file"))
    assert experiments.load(saved)[0].to_query() == dict(parse_qsl(urlsplit(page.url).query))

    visit(page, server.url)
    page.get_by_text("Link, file and Python").click()
    page.locator("input[type=file]").set_input_files(
        {"name": "s.json", "mimeType": "application/json", "buffer": saved}
    )
    expect(page.locator(FINDING)).to_contain_text("is 1.031")


def test_a_damaged_links_text_stays_text(page, server):
    text = "www.a.io <b>*x*</b> :sun: $y$ a@b.io"
    visit(page, f"{server.url}/?version=1&n={text}")
    alert = page.locator('[data-testid="stAlertContentWarning"]')
    assert text in alert.inner_text().replace("\u2060", "")
    assert not alert.locator("a, b, em, .katex").count()


def test_a_click_adds_a_point(page, server):
    visit(page, f"{server.url}/Regression")
    ticks = page.locator("svg.marks").first.locator(".role-axis-label")
    for count, (x, y) in enumerate((("2", "6"), ("4", "0")), 1):
        across, up = (ticks.nth(i).get_by_text(at, exact=True).bounding_box() for i, at in enumerate((x, y)))
        page.mouse.click(across["x"] + across["width"] / 2, up["y"] + up["height"] / 2)
        expect(page.locator(".sentence")).to_contain_text(["point that you", "2 points that you"][count - 1])
        settled(page)
    query = dict(parse_qsl(urlsplit(page.url).query))
    assert (query["source.added_x"], query["source.added_y"]) == ("2,4", "6,0")


def test_typed_values_draw_their_frame_without_a_slider(page, server):
    visit(page, f"{server.url}/Explorer")
    page.get_by_text("Type exact values").click()
    box = page.get_by_role("textbox", name="Amount of data")
    box.fill("123")
    box.press("Enter")
    expect(page.locator(FINDING)).to_contain_text("After 123 observations")
    expect(page.locator(".stVegaLiteChart").first.locator(".mark-symbol.role-mark path")).to_have_count(2)


def test_a_chart_saves_as_a_picture_and_as_a_drawing(page, server):
    visit(page, server.url)
    drawing = ElementTree.fromstring(download(page, page.get_by_role("button", name="SVG").nth(1)))
    assert {"Outcome, y", "Predictive"} <= set(drawing.itertext())
    page.locator(".stVegaLiteChart").first.hover()
    assert download(page, page.get_by_role("button", name="Download as PNG").first).startswith(b"\x89PNG")
