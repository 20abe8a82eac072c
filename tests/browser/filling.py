"""Reading what a page shows after a change, and what Streamlit draws afresh from its link."""

from browser.browsing import visit

from benchmarks.serving import settled

# Each sentence, and each chart's visible marks and labels to a hundredth of a pixel.
FIGURES = """() => [
    ...[...document.querySelectorAll('[data-slot], .stMain .stAlert')].map(text => text.textContent),
    ...[...document.querySelectorAll('.stVegaLiteChart svg.marks')].map(chart =>
        [...chart.querySelectorAll('path, line, text')]
            .filter(mark => mark.getAttribute('opacity') !== '0')
            .map(mark => ['d', 'transform', 'x2', 'y2', 'fill', 'stroke'].map(name => mark.getAttribute(name))
                .join().replace(/url\\(.*\\)/, 'a gradient')
                .replace(/-?\\d+\\.\\d+(e-\\d+)?/g, value => +(+value).toFixed(2)) + mark.textContent)
            .sort()),
]"""


def shown(page, what=FIGURES):
    """Once it has stopped changing."""
    before, now = None, page.evaluate(what)
    while now != before:
        page.wait_for_timeout(400)
        settled(page)
        before, now = now, page.evaluate(what)
    return now


def afresh(page, what=FIGURES):
    """What the page's link shows with no script to fill anything in."""
    with page.context.new_page() as other:
        other.add_init_script("window.oracleFills = true")
        visit(other, page.url)
        return shown(other, what)


def open_drawers(page):
    for drawer in page.locator(".st-key-settings details:not([open]) summary").element_handles():
        if "Link" not in drawer.text_content():
            drawer.click()
    shown(page)


def drag(page, slider, share):
    track = slider.locator("[role=group]")
    track.scroll_into_view_if_needed()
    slider.get_by_test_id("stSliderThumbValue").locator("..").hover()
    page.mouse.down()
    box = track.bounding_box()
    page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2, steps=4)


def release(page):
    address = page.url
    page.mouse.up()
    page.wait_for_url(lambda url: url != address)
    settled(page)


def slide(page, label, share):
    drag(page, page.locator(".stSlider", has_text=label).first, share)
    release(page)
