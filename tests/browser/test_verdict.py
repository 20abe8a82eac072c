"""The verdict on Your ensemble: its examples, a visitor's raters, and the prior's power."""

import io
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
import tutorial
from browser.browsing import (
    FINDING,
    MAIN_SLIDER,
    afresh,
    choose,
    download,
    drag,
    expect,
    follow,
    history,
    needs_chromium,
    press,
    shown,
    slide,
    type_into,
    upload,
    visit,
)
from browser.test_own_ensemble import lay_out
from scipy import stats

from oracle.experiments.ensemble import EXPERIMENT

pytestmark = needs_chromium


def test_the_tutorials_files_get_pythons_verdict(page, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    verdict = tutorial.python_verdict()
    visit(page, f"{server.url}/Your_ensemble")
    press(page, "Your file")
    upload(page, {"predictions.npy": (tmp_path / "predictions.npy").read_bytes()})
    lay_out(page, "member item class")
    page.get_by_text("Labels, if you have them").click()
    upload(
        page, {"raters.csv": (tmp_path / "raters.csv").read_bytes()}, '[class*="st-key-data-ensemble-labels"]'
    )
    expect(page.locator(FINDING)).to_have_count(0)  # nothing says yet which class is the cat
    type_into(page, "Names of the classes", "cat, dog, fox")
    expect(page.locator(FINDING)).to_contain_text("lies between")
    choose(page, "Measure", "Brier")
    expect(page.locator(FINDING)).to_contain_text(verdict.sentences[0])
    saved = pd.read_csv(io.BytesIO(download(page, page.get_by_role("button", name="The verdict's table"))))
    assert saved["estimate"].tolist() == pytest.approx(verdict.table["estimate"].tolist())
    follow(page, "")
    history(page, "history.back()")
    expect(page.locator(FINDING)).to_contain_text(verdict.sentences[0])


def test_the_verdict_follows_the_slider_from_bounds_to_estimates(page, server):
    visit(page, f"{server.url}/Your_ensemble")
    expect(page.locator(FINDING)).to_contain_text("is at most")
    choose(page, "Preset", "Two outcomes")
    at_two = page.locator(FINDING).text_content()
    assert "95% interval" in at_two
    drag(page, page.locator(MAIN_SLIDER), 0)
    expect(page.locator(FINDING)).to_contain_text("is at most")
    page.mouse.up()
    page.wait_for_url(lambda url: "outcomes=1&" in url)
    slide(page, "Outcomes per item", 50)
    press(page, "Exact draws")
    expect(page.locator(FINDING)).to_contain_text("Yes, to within")
    assert shown(page) == afresh(page)
    press(page, "Motorcycle crash")
    expect(page.locator(".stMain")).to_contain_text("Set “Measure” to one of")
    choose(page, "Measure", "Variance")
    expect(page.locator(".stMain")).to_contain_text("28 items")


def test_draws_with_a_log_prior_get_both_terms_against_its_power(page, server):
    rates, file = np.random.default_rng(0).gamma(17, 1 / 4, (4, 500)), io.BytesIO()
    np.savez(file, rate=rates, lprior=stats.gamma(5).logpdf(rates))
    said = {"kind": "draws", "layout": "chain draw", "likelihood": "poisson(rate)", "log_prior": "lprior"}
    scenario = EXPERIMENT.scenario({"view": "file"} | {f"view.{name}": value for name, value in said.items()})
    visit(page, f"{server.url}/Your_ensemble?{urlencode(scenario.to_query())}")
    upload(page, {"draws.npz": file.getvalue()})
    expect(page.locator(".stMain")).to_contain_text("From the prior to the power 0.5 to the power 2")
    expect(page.locator(".chart", has_text="Power of the prior")).to_have_count(2)


@pytest.mark.parametrize(
    ("words", "address"), [("Watch networks", "Networks"), ("Grade your own", "Testbed")]
)
def test_the_page_leads_on(page, server, words, address):
    visit(page, f"{server.url}/Your_ensemble")
    assert address in page.locator(".stMain").get_by_role("link", name=words).get_attribute("href")
