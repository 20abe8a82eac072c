import shutil

import pytest
from browser.browsing import APP

from benchmarks.serving import PATIENCE, launch_chromium, serve

FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")


@pytest.fixture(scope="session")
def browsers():
    """By name, each launched when it is first wanted."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = {}
        ways = {
            "chromium": lambda: launch_chromium(playwright),
            "firefox": lambda: playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX),
        }
        yield lambda name: launched.get(name) or launched.setdefault(name, ways[name]())


@pytest.fixture
def browser(browsers, request):
    name = getattr(request, "param", "chromium")
    if name == "firefox" and not FIREFOX:
        pytest.skip("no Firefox on PATH")
    return browsers(name)


@pytest.fixture(scope="session")
def server():
    with serve(APP) as running:
        yield running
        assert "Traceback" not in running.log(), running.log()


@pytest.fixture
def page(browser, request):
    from playwright.sync_api import Error

    device = getattr(request, "param", {"viewport": {"width": 1360, "height": 900}})
    try:
        context = browser.new_context(**device)
    except Error as error:
        if "unknown command" not in str(error):
            raise
        pytest.skip("this Firefox is too old for this Playwright; Firefox 153 needs one below 1.65")
    with context:
        context.set_default_timeout(PATIENCE)
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
        assert not errors
