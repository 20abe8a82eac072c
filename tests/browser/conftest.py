import pytest
from browser.browsing import APP

from benchmarks.serving import chromium, serve


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def server():
    with serve(APP) as running:
        yield running
        assert "Traceback" not in running.log()


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1360, "height": 900}) as context:
        yield context.new_page()
