"""What the tests in a browser share. ORACLE_APP_PYTHON may name another interpreter to serve the pages."""

import os
import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import pandas as pd
import pytest

from benchmarks.serving import CHROMIUM, PATIENCE, SETTLED, redrawn, settled, streamlit
from oracle import experiments
from oracle.ui.frame import PAGE_OF, PAGES

needs_chromium = pytest.mark.skipif(
    not CHROMIUM, reason="no Chromium on PATH, so the pages are not tried in a browser"
)
in_firefox_too = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=PATIENCE)

APP = streamlit(python=os.environ.get("ORACLE_APP_PYTHON", sys.executable))
FINDING = ".finding"
CONTROL = '[class*="st-key-data-"]'
MAIN_SLIDER = ".st-key-main .slider input"
LABELS = {
    "" if file == "app.py" else Path(file).stem: label
    for group in PAGES.values()
    for file, label in group.items()
}
"""Each page's name in the sidebar, by its address."""
ADDRESS_OF = {name: "" if file == "app.py" else Path(file).stem for name, file in PAGE_OF.items()}
_LIGHT = {
    "networks": {"study.vary": "members", "study.steps": 2, "seeds": 2},
    "active-learning": {"candidates": 100, "targets": 20},
    "testbed": {"seeds": 2, "deep_ensemble": False, "randomised_priors": False},
}

# Each text, and each chart's visible marks and labels to a hundredth of a pixel, with whether it is dimmed.
BLOCKS = """() => [...document.querySelectorAll('.block, [class*="st-key-static-"]')].map(block => [
    !block.matches('.chart') ? block.textContent : [...block.querySelectorAll('h3, path, line, text')]
        .filter(mark => mark.getAttribute('opacity') !== '0')
        .map(mark => ['d', 'transform', 'x2', 'y2', 'fill', 'stroke'].map(name => mark.getAttribute(name))
            .join().replace(/url\\(.*\\)/, 'a gradient')
            .replace(/-?\\d+\\.\\d+(e-\\d+)?/g, value => +(+value).toFixed(2)) + mark.textContent)
        .sort(),
    getComputedStyle(block).opacity < 0.5,
])"""
CONTROLS = """() => [...document.querySelectorAll(
    ':is(.st-key-main, .st-key-settings) :is(.slider, .stSelectbox, .stRadio, .stCheckbox), .stMain .stCaption'
)].map(control => control.textContent + [...control.querySelectorAll('input')]
    .map(input => [input.value, input.checked, input.max]))"""
_AT_REST = """() => document.getAnimations().every(each => !(each instanceof CSSTransition))
    && [...document.querySelectorAll('.plot > svg')]
        .every(svg => Math.abs(svg.width.baseVal.value - svg.parentNode.clientWidth) <= 1)"""


def visit(page, url):
    page.goto(url)
    settled(page)


def light(server, name):
    """A link to an experiment's first preset, or to less work if that is long."""
    scenario = experiments.find(name).scenario(_LIGHT.get(name))
    return f"{server.url}/{ADDRESS_OF[name]}?{urlencode(scenario.to_query())}"


def query(page):
    return dict(parse_qsl(urlsplit(page.url).query, keep_blank_values=True))


def settings(page):
    """The address's query, less the identity of the visitor's data."""
    return {key: value for key, value in query(page).items() if key != "data"}


def blocks(page):
    """Each block's content and whether it is dimmed, once fading and resizing are over."""
    page.wait_for_function(_AT_REST)
    return page.evaluate(BLOCKS)


def shown(page):
    """The figures and the controls of a whole frame."""
    # Read in one instant: a change that the browser sent twice is answered twice, and dims the figures between.
    whole = f"() => ({SETTLED})() && ({_AT_REST})() && [({BLOCKS})(), ({CONTROLS})()]"
    figures, controls = page.wait_for_function(whole).json_value()
    assert not any(dimmed for _, dimmed in figures)
    return [content for content, _ in figures], controls


def afresh(page):
    """What the page's link shows to a new visitor."""
    with page.context.new_page() as other:
        visit(other, page.url)
        return shown(other)


def still(page):
    """A click is lost if a drawer moves its target between press and release."""
    page.wait_for_function("!document.getAnimations().length")


def open_drawers(page):
    for drawer in page.locator(".st-key-settings details:not([open]) summary").element_handles():
        if "Link" not in drawer.text_content():
            drawer.click()
            still(page)


def open_menu(page, menu):
    """Its options. Scrolling closes a menu, so that ends first, and clear of the bar that would make the click scroll."""
    menu.evaluate(
        """menu => new Promise(done => {
            menu.scrollIntoView({block: 'center'});
            requestAnimationFrame(() => requestAnimationFrame(done));
        })"""
    )
    menu.click()
    options = page.get_by_role("listbox").get_by_role("option")
    options.first.wait_for()
    return options


def choose(page, menu, option):
    """Pick an option, and wait for the frame that answers if it was not the one chosen already."""
    settled(page)
    wanted = open_menu(page, page.get_by_role("combobox", name=menu)).filter(has_text=option).first
    if wanted.get_attribute("aria-selected") == "true":
        page.keyboard.press("Escape")
    else:
        with redrawn(page):
            wanted.click()


def press(page, text):
    with redrawn(page):
        page.get_by_text(text, exact=True).click()
    still(page)


def follow(page, address):
    with redrawn(page):
        page.locator(".stSidebar").get_by_role("link", name=LABELS[address], exact=True).click()


def drag(page, slider, share):
    """Take the thumb to this share of the way along, and hold it there."""
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    start = int(slider.input_value()) / int(slider.get_attribute("max"))
    page.mouse.move(box["x"] + 8 + start * (box["width"] - 16), box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 8 + share * (box["width"] - 16), box["y"] + box["height"] / 2, steps=3)


def slide(page, label, value):
    """Move a slider to the stop that has this value."""
    slider = page.get_by_role("slider", name=label).first
    with redrawn(page):
        slider.evaluate(
            """(input, value) => {
                for (let stop = 0; stop <= input.max; stop++) {
                    input.value = stop;
                    input.dispatchEvent(new Event('input'));
                    if (+input.ariaValueText.replaceAll(',', '') === value) return input.dispatchEvent(new Event('change'));
                }
                throw new Error('no such stop');
            }""",
            value,
        )


def download(page, button):
    with page.expect_download() as started:
        button.click()
    return started.value.path().read_bytes()


def saved_scenario(page):
    press(page, "Link, file and Python")
    saved = download(page, page.get_by_role("button", name="Save scenario file"))
    press(page, "Link, file and Python")
    return saved


def give_scenario(page, saved):
    """The drawer must be open."""
    page.locator(".st-key-share input[type=file]").set_input_files(
        {"name": "saved.json", "mimeType": "application/json", "buffer": saved}
    )


def menu_of(page, label):
    return page.get_by_role("combobox", name=label)


def paste(page, text):
    with redrawn(page):
        page.locator(f"{CONTROL} textarea").fill(text if isinstance(text, str) else text.to_csv(index=False))
        page.keyboard.press("Enter")  # in Firefox, only a key makes the page notice the text
        page.keyboard.press("Control+Enter")


def upload(page, files, control=CONTROL):
    contents = {
        name: each.to_csv(index=False) if isinstance(each, pd.DataFrame) else each
        for name, each in files.items()
    }
    given = [
        {"name": name, "mimeType": "", "buffer": each.encode() if isinstance(each, str) else each}
        for name, each in contents.items()
    ]
    box = page.locator(f"{control} input[type=file]").first.element_handle()
    with redrawn(page):
        box.set_input_files(given)
        page.wait_for_function("box => !box.isConnected", arg=box)  # it hands its file over, and is emptied


def click(page, label):
    with redrawn(page):
        page.get_by_role("button", name=label).first.click()


def history(page, call):
    with redrawn(page):
        page.evaluate(call)


def has_no_answer(page):
    settled(page)
    return not page.locator(f"{FINDING}, .chart").count()


def type_into(page, label, text):
    with redrawn(page):
        page.get_by_role("textbox", name=label).fill(text)
        page.keyboard.press("Enter")
