"""What the tests in Chromium share. ORACLE_APP_PYTHON may name another interpreter to serve the pages."""

import os
import sys

import pytest

from benchmarks.serving import CHROMIUM, settled, streamlit

needs_chromium = pytest.mark.skipif(
    not CHROMIUM, reason="no Chromium on PATH, so the pages are not tried in a browser"
)
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)

APP = streamlit(python=os.environ.get("ORACLE_APP_PYTHON", sys.executable))
FINDING = ".finding"


def visit(page, url):
    page.goto(url)
    settled(page)


def choose(page, menu, option):
    page.get_by_role("combobox", name=menu).click()
    page.get_by_role("option", name=option).click()


def download(page, button):
    with page.expect_download() as started:
        button.click()
    return started.value.path().read_bytes()
