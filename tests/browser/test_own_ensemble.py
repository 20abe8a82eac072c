"""A visitor's own predictions, draws and labels on Your ensemble."""

import io

import numpy as np
import pandas as pd
import pytest
from browser.browsing import (
    FINDING,
    choose,
    download,
    expect,
    follow,
    has_no_answer,
    history,
    in_firefox_too,
    menu_of,
    needs_chromium,
    press,
    type_into,
    upload,
    visit,
)
from commands.examples import stan_csv
from ui.using import saved

import oracle
from oracle.scenarios.units import number

pytestmark = needs_chromium


def lay_out(page, layout):
    for axis, name in enumerate(layout.split()):
        choose(page, f"Axis {axis}", name)


@in_firefox_too
def test_a_layout_a_kind_and_labels_belong_to_one_file_of_predictions(page, server):
    array = np.random.default_rng(0).dirichlet(np.ones(10), (5, 1000))
    answer = (
        f"mutual information {number(oracle.decompose_ensemble(array, 'member item class').between.mean())}."
    )
    visit(page, f"{server.url}/Your_ensemble")
    press(page, "Your file")
    upload(page, {"p.npy": saved(np.log(array).swapaxes(0, 1))})
    choose(page, "The values are", "Logits")
    lay_out(page, "item member class")
    page.get_by_text("Labels, if you have them").click()
    upload(page, {"y.npy": saved(np.arange(1000) % 10)}, '[class*="st-key-data-labels"]')
    follow(page, "")
    follow(page, "Your_ensemble")
    expect(page.locator(FINDING)).to_contain_text(answer)
    expect(page.locator(".stMain")).to_contain_text("has a log loss")

    upload(page, {"p.npy": saved(array)})
    assert has_no_answer(page)
    for label, value in (("Axis 0", ""), ("Axis 1", ""), ("The values are", "Probabilities")):
        expect(menu_of(page, label)).to_have_value(value)
    lay_out(page, "member item class")
    expect(page.locator(FINDING)).to_contain_text(answer)
    expect(page.locator(".stMain")).not_to_contain_text("has a log loss")

    for _ in range(4):
        history(page, "history.back()")
    expect(menu_of(page, "Axis 0, of length 1,000")).to_have_value("item")
    expect(page.locator(FINDING)).to_contain_text(answer)
    history(page, "location.reload()")
    expect(page.get_by_role("alert")).to_contain_text("give them again")
    upload(page, {"renamed.npy": saved(np.log(array).swapaxes(0, 1))})
    expect(page.locator(FINDING)).to_contain_text(answer)
    upload(page, {"broken.npy": "junk"})
    expect(page.get_by_role("alert")).to_contain_text("damaged")
    assert has_no_answer(page)


def test_cmdstans_chains_give_a_download_that_names_its_terms_and_unit(page, server):
    visit(page, f"{server.url}/Your_ensemble")
    press(page, "Your file")
    upload(page, {f"chain-{chain}.csv": stan_csv({"lambda.1": [90, 110] * 4}) for chain in range(4)})
    type_into(page, "Likelihood", "poisson(mu=lambda)")
    expect(page.locator(".stMain")).to_contain_text("Read 4 chains of 8 draws")
    press(page, "bits")
    content = download(page, page.get_by_role("button", name="Every item's terms"))
    (row,) = pd.read_csv(io.BytesIO(content)).itertuples()
    assert content.startswith(b"\xef\xbb\xbf") and row.unit == "bits"
    assert row.mutual_information == pytest.approx(0.3373806379 / np.log(2), rel=1e-7)
