"""Each page's controls in Chromium, beside bare Streamlit pages. Name pages to time only those.

A time runs from the input event until the script has ended and every chart has stopped changing, those below
the fold too. A slider is held against a bare page's slider, and a menu or a preset against a bare page whose
menu replaces three charts. All servers read this project's Streamlit configuration.
"""

import compileall
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.serving import ROOT, chromium, serve, settled, streamlit

ROUNDS = 5
BARE = ROOT / "benchmarks" / "bare"
VIEWPORT = {"width": 1360, "height": 900}
# On the other pages, controls train, derive or repeat an experiment under a progress bar.
PAGES = ("Start", "Explorer", "Regression", "Classification", "Likelihood", "Prior", "Out_of_distribution")
AIMS = {"slider": 3, "menu": 1.5}
Control = Callable[[Any, int], float]

# A quick script ends before the page shows that it is running, so the server's messages are watched too.
# Requests for frames in advance are dropped, or the server would still be at them when the peer is timed.
_LISTEN = """WebSocket = class extends WebSocket {
    constructor(...given) { super(...given); this.addEventListener('message', () => window.heard?.()) }
    send(data) { if (!new TextDecoder().decode(data).includes('"stops"')) super.send(data) }
}"""
_WATCH = """() => { window.timed = new Promise((resolve, reject) => {
    const app = document.querySelector('[data-test-script-state]');
    let start, last, timer, answered;
    addEventListener('pointerup', () => { start = performance.now() }, {capture: true, once: true});
    const changed = () => {
        last = performance.now();
        clearTimeout(timer);
        if (answered && app.dataset.testScriptState === 'notRunning')
            timer = setTimeout(() => { observer.disconnect(); resolve(last - start) }, 250);
    };
    window.heard = () => { answered = true; changed() };
    const counts = ({target}) => target === app || target.closest?.('.stVegaLiteChart, .slot');
    const observer = new MutationObserver(changes => changes.some(counts) && changed());
    observer.observe(app, {subtree: true, childList: true, attributes: true});
    setTimeout(() => reject(new Error('the page did not rerun')), 60_000);
})}"""


def _release(page: Any) -> float:
    page.evaluate(_WATCH)
    page.mouse.up()
    return page.evaluate("window.timed")


def _sliding(selector: str) -> Control:
    """Move the first such slider, each round to a value that no cache has seen."""

    def slide(page: Any, round: int) -> float:
        track = page.locator(selector).first
        box = track.bounding_box()
        page.mouse.move(
            box["x"] + box["width"] * (0.95, 0.5, 0.8, 0.25, 0.65)[round], box["y"] + box["height"] / 2
        )
        page.mouse.down()
        page.wait_for_timeout(200)  # a hand rests before it lets go
        return _release(page)

    return slide


def _choosing(selector: str) -> Control:
    """Take the first such menu to its next option, or with none chosen, to that of the round."""

    def choose(page: Any, round: int) -> float:
        page.locator(selector).get_by_role("combobox").first.click()
        options = page.get_by_role("listbox").get_by_role("option")
        options.first.wait_for()
        now = options.evaluate_all("all => all.findIndex(each => each.ariaSelected === 'true')")
        options.nth((round if now < 0 else now + 1) % options.count()).hover()
        page.mouse.down()
        return _release(page)

    return choose


CONTROLS = {
    "Main slider": ("slider", _sliding, ".st-key-main .slider input"),
    "Other slider": ("slider", _sliding, ".st-key-settings .slider input:visible"),
    "Menu": ("menu", _choosing, ".st-key-settings .stSelectbox:visible"),
    "Preset": ("menu", _choosing, '.stSelectbox:has([aria-label*="Preset"])'),
}


def _open(browser: Any, url: str) -> Any:
    page = browser.new_page(viewport=VIEWPORT)
    page.add_init_script(_LISTEN)
    page.goto(url)
    page.wait_for_selector("svg.marks, canvas.marks", timeout=120_000)
    return page


def _cold_start(browser: Any, script: Path) -> float:
    """From starting the server to the first chart, in a browser with an empty cache."""
    start = time.perf_counter()
    with serve(streamlit(script)) as server, _open(browser, server.url):
        return 1000 * (time.perf_counter() - start)


def _cell(pairs: list[tuple[float, float]], most: float | None = None) -> str:
    ours, bare = map(statistics.median, zip(*pairs, strict=True))
    return f"{ours / bare:.2f} ({ours:.0f} / {bare:.0f} ms){' MISSED' * bool(most and ours > most * bare)}"


def main() -> None:
    compileall.compile_dir(ROOT / "oracle", quiet=1)
    print(
        "| Page | " + " | ".join(f"{name} (aim {AIMS[kind]})" for name, (kind, *_) in CONTROLS.items()) + " |"
    )
    print("|---" * (1 + len(CONTROLS)) + "|")
    with chromium() as browser:
        with (
            serve(streamlit()) as app,
            serve(streamlit(BARE / "one_chart.py")) as one,
            serve(streamlit(BARE / "menu.py")) as menu,
        ):
            peers = {
                "slider": (_open(browser, one.url), _sliding(".stSlider [role=group]")),
                "menu": (_open(browser, menu.url), _choosing(".stSelectbox")),
            }
            for name in sys.argv[1:] or PAGES:
                cells = [name.replace("_", " ")]
                for kind, control, selector in CONTROLS.values():
                    with _open(browser, f"{app.url}/{name.removeprefix('Start')}") as page:
                        settled(page)
                        peer, bare = peers[kind]
                        rounds = range(ROUNDS if page.locator(selector).count() else 0)
                        pairs = [(control(selector)(page, round), bare(peer, round)) for round in rounds]
                        cells.append(_cell(pairs, AIMS[kind]) if pairs else "")
                print(f"| {' | '.join(cells)} |", flush=True)
        if not sys.argv[1:]:
            cold = [
                (_cold_start(browser, ROOT / "app.py"), _cold_start(browser, BARE / "one_chart.py"))
                for _ in range(3)
            ]
            print(f"\nFirst chart after a cold start: {_cell(cold)}")


if __name__ == "__main__":
    main()
