"""A visitor's ways in and out, and how the pages look."""

from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest
from browser.browsing import (
    APP,
    FINDING,
    LABELS,
    MAIN_SLIDER,
    choose,
    download,
    drag,
    expect,
    follow,
    give_scenario,
    needs_chromium,
    press,
    query,
    still,
    type_into,
    visit,
)  # fmt: skip

from benchmarks.serving import fetched, redrawn, serve, settled
from oracle import experiments

pytestmark = needs_chromium

# The least contrast of any coloured term with what lies behind it, by painting the layers onto one pixel.
CONTRAST = """() => {
    const pen = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
    const paint = (colour, alpha = 1) => {
        Object.assign(pen, {fillStyle: colour, globalAlpha: alpha}).fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(value => value / 255)
            .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    return [...document.querySelectorAll('.stMain :is(b, span)[style*="color"]')].map(term => {
        const layers = [];
        for (let each = term; each; each = each.parentElement) layers.unshift(getComputedStyle(each));
        const behind = layers.map(layer => paint(layer.backgroundColor)).at(-1);
        const ink = paint(layers.at(-1).color, layers.reduce((alpha, layer) => alpha * layer.opacity, 1));
        return [Math.max(ink / behind, behind / ink), term.outerHTML];
    }).sort((a, b) => a[0] - b[0])[0];
}"""


@pytest.mark.parametrize("address", ["Regression", "Checks"])
def test_deep_links_are_the_first_requests_after_a_cold_start(page, address):
    with serve(APP) as cold:
        other = page.context.new_page()
        other.goto(f"{cold.url}/Prior")
        visit(page, f"{cold.url}/{address}")
        other.bring_to_front()
        settled(other)
        assert urlsplit(page.url).path == f"/{address}" and "Traceback" not in cold.log()
        assert page.locator(FINDING).count() and other.locator(FINDING).count()


@pytest.mark.parametrize("address", LABELS)
def test_a_page_is_legible_in_the_dark_fits_a_phone_and_calls_no_other_host(page, server, address):
    requested = set()
    page.on("request", lambda request: requested.add(urlsplit(request.url).hostname))
    page.emulate_media(color_scheme="dark")
    visit(page, f"{server.url}/{address}")
    assert urlsplit(page.url).path == f"/{address}"
    assert not page.locator('.stException, .katex-error, [data-testid="stAlertContentError"]').count()
    assert "NaN" not in page.locator(".stMain").inner_text()
    still(page)
    faintest = page.evaluate(CONTRAST)
    assert not faintest or faintest[0] >= 4.5
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("(m = document.querySelector('.stMain')).scrollWidth <= m.clientWidth")
    assert requested <= {"127.0.0.1", None}


def test_start_fits_its_slider_and_curves_on_a_phones_first_screen(page, server):
    page.set_viewport_size({"width": 390, "height": 740})
    visit(page, server.url)
    chart = page.locator(".chart").first
    for seen in (page.locator(MAIN_SLIDER), chart.locator("svg")):
        expect(seen).to_be_in_viewport(ratio=0.99)
    assert {"Mutual information", "Real error"} <= set(chart.locator("text").all_text_contents())


@pytest.mark.parametrize("size", [(390, 740), (1360, 700)])
def test_starts_first_screen_has_the_ways_in_and_the_sentence_during_a_drag(page, server, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    visit(page, server.url)
    drag(page, page.locator(MAIN_SLIDER), 1)
    expect(page.locator(FINDING)).to_contain_text("After 1,000,000")
    ways = ("See the argument", "Check my model on my data", "Grade my method")
    for seen in (page.locator(FINDING), *(page.get_by_role("link", name=way) for way in ways)):
        expect(seen).to_be_in_viewport(ratio=0.99)
    page.mouse.up()


def test_a_phones_menu_closes_after_a_choice(page, server):
    page.set_viewport_size({"width": 390, "height": 740})
    visit(page, server.url)
    page.get_by_test_id("stExpandSidebarButton").click()
    still(page)
    follow(page, "Explorer")
    expect(page.locator(".stSidebar").get_by_text("Proofs")).not_to_be_in_viewport()


def test_a_presets_sentence_is_dimmed_while_a_drag_leaves_the_preset(page, server):
    visit(page, f"{server.url}/Classification")
    choose(page, "Preset", "More cells")
    fetched(page)
    drag(page, page.locator(MAIN_SLIDER).first, 0)
    expect(page.locator(".st-key-lesson")).to_have_css("opacity", "0.3")
    page.mouse.up()


def test_a_refused_typed_value_goes_when_a_scenario_is_opened(page, server):
    visit(page, f"{server.url}/Explorer")
    press(page, "Type exact values")
    type_into(page, "Amount of data", "many")
    expect(page.get_by_role("alert")).to_contain_text("It is still 200")
    press(page, "Link, file and Python")
    with redrawn(page):
        give_scenario(page, experiments.find("explorer").scenario({"n": 37}).to_json().encode())
    expect(page.get_by_role("textbox", name="Amount of data")).to_have_value("37")
    expect(page.get_by_text("It is still")).to_have_count(0)


def test_the_keyboard_moves_the_slider_and_the_link_brings_it_back(page, server):
    visit(page, f"{server.url}/Explorer")
    page.get_by_role("slider", name="Amount of data").press("ArrowRight")
    page.wait_for_url("**n=300**")
    visit(page, page.url)
    expect(page.locator(FINDING)).to_contain_text("After 300 observations")


def test_another_pages_file_leads_there_and_one_back_returns(page, server):
    scenario = experiments.find("prior").scenario({"seed": 5})
    visit(page, server.url)
    press(page, "Link, file and Python")
    start = page.url
    with redrawn(page):
        give_scenario(page, scenario.to_json().encode())
        page.wait_for_url("**/Prior?*")
    assert query(page) == scenario.to_query()
    with redrawn(page):
        page.go_back()
    assert page.url == start


def test_a_damaged_links_text_stays_text(page, server):
    text = "www.a.io <b>*x*</b> :sun: $y$ a@b.io"
    visit(page, f"{server.url}/?version=1&n={text}")
    alert = page.locator('[data-testid="stAlertContentWarning"]')
    assert text in alert.inner_text().replace("\u2060", "")
    assert not alert.locator("a, b, em, .katex").count()


def test_typed_values_draw_their_frame_without_a_slider(page, server):
    visit(page, f"{server.url}/Explorer")
    press(page, "Type exact values")
    box = page.get_by_role("textbox", name="Amount of data")
    box.fill("123")
    box.press("Enter")
    expect(page.locator(FINDING)).to_contain_text("After 123 observations")
    expect(page.locator(".chart").first.locator(".mark-symbol.role-mark path")).to_have_count(2)


def test_a_chart_saves_as_a_picture_and_as_a_drawing(page, server):
    visit(page, server.url)
    drawing = ElementTree.fromstring(download(page, page.get_by_role("button", name="SVG").nth(1)))
    assert {"Outcome, y", "Predictive"} <= set(drawing.itertext())
    assert download(page, page.get_by_role("button", name="PNG").first).startswith(b"\x89PNG")
