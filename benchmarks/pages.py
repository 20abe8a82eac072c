"""Each page in Chromium, beside bare Streamlit pages. Name pages to time only those.

A time runs from the input event until the script has ended and every chart has stopped changing, those
below the fold too. What a still page then asks for, its new address and the stops of n, is timed apart.
All servers read this project's Streamlit configuration.
"""

import compileall
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.serving import ROOT, chromium, serve, settled, streamlit
from benchmarks.timing import verdict
from oracle.ui.frame import PAGES

ROUNDS = 7
BARE = ROOT / "benchmarks" / "bare"
VIEWPORT = {"width": 1360, "height": 900}
# On these pages, the other controls train, derive or repeat an experiment under a progress bar.
ONLY = {"Active_learning": ["main slider"], "Networks": [], "Derivations": ["settings slider", "unit"]}

# A quick script ends before the page shows that it is running, so the server's messages are watched too.
_LISTEN = """WebSocket = class extends WebSocket {
    constructor(...given) { super(...given); this.addEventListener('message', () => window.heard?.()) }
    send(data) { window.said?.(); super.send(data) }
}"""
_WATCH = """() => { window.timed = new Promise((resolve, reject) => {
    const app = document.querySelector('[data-test-script-state]');
    let start, last, answered, asked, timer;
    for (const name of ['pointerup', 'keydown'])
        addEventListener(name, () => { start ??= performance.now() }, {capture: true, once: true});
    const end = () => { observer.disconnect(); resolve(last - start) };
    const changed = () => {
        last = performance.now();
        clearTimeout(timer);
        if (asked || (answered && app.dataset.testScriptState === 'notRunning')) timer = setTimeout(end, 600);
    };
    // A second request is for what follows a change. From then on, only the charts count.
    window.said = () => { asked = answered };
    window.heard = () => { answered = true; if (!asked) changed() };
    const counts = ({target}) => (target === app && !asked) || target.closest?.('.stVegaLiteChart');
    const observer = new MutationObserver(changes => {
        if (changes.some(counts)) changed();
    });
    observer.observe(app, {subtree: true, childList: true, attributes: true});
    setTimeout(() => reject(new Error('the page did not rerun')), 30_000);
})}"""


def _timed(page: Any, action: Callable[[], object]) -> float:
    page.evaluate(_WATCH)
    action()
    taken = page.evaluate("window.timed")
    _rested(page)
    return taken


def _rested(page: Any) -> None:
    """Wait for the work that follows a change, which would else slow the peer."""
    page.wait_for_function("!window.oracleParcels || document.body.dataset.lacking === '0'", timeout=180_000)
    settled(page)


def _rerun(page: Any, _: int) -> float:
    page.evaluate("document.activeElement.blur()")
    return _timed(page, lambda: page.keyboard.press("r"))


def _sliding(place: str) -> Callable[[Any, int], float]:
    """Move the first slider in `place`, each round to a value that no cache has seen."""

    def slide(page: Any, round: int) -> float:
        track = page.locator(f"{place} .stSlider [role=group]").first
        track.scroll_into_view_if_needed()
        box, before = track.bounding_box(), track.locator("input").input_value()
        page.mouse.move(
            box["x"] + box["width"] * (0.15 + 0.11 * (round * 3 % ROUNDS)), box["y"] + box["height"] / 2
        )
        page.mouse.down()
        if track.locator("input").input_value() == before:
            page.mouse.move(box["x"] + box["width"] * 0.95, box["y"] + box["height"] / 2)
        page.wait_for_timeout(300)  # a hand rests before it lets go
        return _timed(page, page.mouse.up)

    return slide


def _choosing_unit(page: Any, round: int) -> float:
    """After a new seed, so that no cache holds the answer."""
    option = page.get_by_text(("bits", "nats")[round % 2], exact=True)
    if not option.is_visible():
        page.locator("details", has=option).locator("summary").click()
        page.wait_for_timeout(1000)
    if (seed := page.locator(".stSlider:visible", has_text="Seed").locator("input")).count():
        _timed(page, lambda: seed.last.press("ArrowRight"))
    option.hover()
    page.mouse.down()
    return _timed(page, page.mouse.up)


def _choosing(place: str) -> Callable[[Any, int], float]:
    """Take the first menu in `place` to its next option, or with none chosen, to that of the round."""

    def choose(page: Any, round: int) -> float:
        menu = page.locator(f"{place} .stSelectbox:visible").get_by_role("combobox").first
        menu.scroll_into_view_if_needed()
        page.wait_for_timeout(300)  # scrolling closes a menu
        menu.click()
        options = page.get_by_role("listbox").get_by_role("option")
        options.first.wait_for()
        now = options.evaluate_all("all => all.findIndex(each => each.ariaSelected === 'true')")
        options.nth((round if now < 0 else now + 1) % options.count()).hover()
        page.mouse.down()
        return _timed(page, page.mouse.up)

    return choose


def _sliding_in_next_preset(page: Any, round: int) -> float:
    _choosing("")(page, round)
    place = (
        ".st-key-settings" if page.locator(".st-key-settings .stSlider:visible").count() else ".st-key-main"
    )
    return _sliding(place)(page, round)


def _times(*trials: tuple[Any, Callable[[Any, int], float]]) -> list[Sequence[float]]:
    times = [[measure(page, round) for page, measure in trials] for round in range(ROUNDS)]
    return list(zip(*times, strict=True))


def _open(browser: Any, url: str) -> Any:
    page = browser.new_page(viewport=VIEWPORT)
    page.add_init_script(_LISTEN)
    page.goto(url)
    settled(page)
    return page


def _controls(page: Any) -> dict[str, Callable[[Any, int], float]]:
    found = {
        f"{place} slider": _sliding(f".st-key-{place}")
        for place in ("main", "settings")
        if page.locator(f".st-key-{place} .stSlider:visible").count()
    }
    if page.get_by_role("combobox", name="Preset").count():
        found["unit"] = _choosing_unit
        if page.locator(".st-key-settings .stSelectbox:visible").count():
            found["menu"] = _choosing(".st-key-settings")
        found["preset"] = _choosing("")
        found["slider across presets"] = _sliding_in_next_preset
    return found


def _cold_start(browser: Any, script: Path) -> float:
    """From starting the server to the first chart, in a browser with an empty cache."""
    with browser.new_context(viewport=VIEWPORT) as context:
        page, start = context.new_page(), time.perf_counter()
        with serve(streamlit(script)) as server:
            page.goto(server.url)
            page.wait_for_function("document.querySelector('.stVegaLiteChart .marks')", timeout=60_000)
            return 1000 * (time.perf_counter() - start)


def _report(what: str, times: Sequence[float], peers: Sequence[float], most: float | None) -> None:
    ours, bare = statistics.median(times), statistics.median(peers)
    what = f"{what}, {ours:.0f} ms (at worst {max(times):.0f}) over {bare:.0f} ms"
    if most:
        verdict(what, ours / bare, at_most=most)
    else:
        print(f"{what}: {ours / bare:.3g}")


def main() -> None:
    compileall.compile_dir(ROOT / "oracle", quiet=1)
    names = sys.argv[1:] or [Path(file).stem for group in PAGES.values() for file in group]
    with chromium() as browser:
        if "app" in names:
            scripts = (ROOT / "app.py", BARE / "one_chart.py")
            cold = [[_cold_start(browser, script) for script in scripts] for _ in range(5)]
            _report("First chart after a cold start", *zip(*cold, strict=True), most=1.5)
        with (
            serve(streamlit()) as app,
            serve(streamlit(BARE / "one_chart.py")) as one,
            serve(streamlit(BARE / "three_charts.py")) as three,
        ):
            if "app" in names:
                with serve(streamlit(BARE / "menu.py")) as menu:
                    pages = _open(browser, menu.url), _open(browser, one.url)
                    floor, bare = _times((pages[0], _choosing("")), (pages[1], _sliding("")))
                    _report("A bare menu that rebuilds three charts", floor, bare, None)
                    for page in pages:
                        page.close()
            three_charts = _open(browser, three.url)
            for name in names:
                page = _open(browser, app.url + ("" if name == "app" else f"/{name}"))
                start = time.perf_counter()
                _rested(page)
                print(
                    f"{name}: has all that a drag needs {time.perf_counter() - start:.1f} s after it is drawn"
                )
                _report(f"{name}: rerun", *_times((page, _rerun), (three_charts, _rerun)), 1.5)
                for control, change in _controls(page).items():
                    if control not in ONLY.get(name, [control]):
                        continue
                    one_chart = _open(browser, one.url)
                    _report(f"{name}: {control}", *_times((page, change), (one_chart, _sliding(""))), 2.5)
                    one_chart.close()
                page.close()


if __name__ == "__main__":
    main()
