"""A visitor's own predictions, draws and labels on Your ensemble."""

import io

import numpy as np
import pandas as pd
import pytest
from browser.browsing import (
    FINDING,
    choose,
    click,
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
LABELS = '[class*="st-key-data-ensemble-labels"]'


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
    upload(page, {"y.npy": saved(np.arange(1000) % 10)}, LABELS)
    follow(page, "")
    follow(page, "Your_ensemble")
    expect(page.locator(".stMain")).to_contain_text(answer)
    expect(page.locator(".stMain")).to_contain_text("has a log loss")

    upload(page, {"p.npy": saved(array)})
    assert has_no_answer(page)
    for label, value in (("Axis 0", ""), ("Axis 1", ""), ("The values are", "Probabilities")):
        expect(menu_of(page, label)).to_have_value(value)
    lay_out(page, "member item class")
    expect(page.locator(".stMain")).to_contain_text(answer)
    expect(page.locator(".stMain")).not_to_contain_text("has a log loss")

    for _ in range(4):
        history(page, "history.back()")
    expect(menu_of(page, "Axis 0, of length 1,000")).to_have_value("item")
    expect(page.locator(".stMain")).to_contain_text(answer)
    history(page, "location.reload()")
    expect(page.get_by_role("alert")).to_contain_text("Give them again")
    upload(page, {"renamed.npy": saved(np.log(array).swapaxes(0, 1))})
    expect(page.locator(".stMain")).to_contain_text(answer)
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


def your_file(page, server, files):
    visit(page, f"{server.url}/Your_ensemble")
    press(page, "Your file")
    upload(page, files)


def wide(seed):
    """Three binary members, and the words for their mutual information."""
    values = np.random.default_rng(seed).uniform(size=(6, 3)).round(3)
    between = oracle.decompose_ensemble(values, "item member").between.mean()
    return pd.DataFrame(values).add_prefix("m"), f"mutual information {number(between)}."


def test_a_question_is_answered_by_a_button_a_role_or_a_box_and_back_asks_it_again(page, server):
    table, answer = wide(0)
    your_file(page, server, {"p.csv": table.assign(y_test=[0, 1, 1, 0, 1, 0])})
    main = page.locator(".stMain")
    assert has_no_answer(page)
    click(page, "holds the labels")
    expect(main).to_contain_text(answer)
    expect(menu_of(page, "Role of y")).to_have_value("label")

    history(page, "history.back()")
    assert has_no_answer(page)
    choose(page, "Role of y", "ignore")
    expect(main).to_contain_text(answer)
    expect(main).not_to_contain_text("log loss of")
    click(page, "Reset the roles")
    type_into(page, "Other members", "m?")
    expect(main).to_contain_text(answer)
    expect(page.get_by_role("textbox", name="Members", exact=True)).to_have_value("m?")


def test_the_ensembles_own_rows_are_left_out_of_a_long_table_on_request(page, server):
    table, answer = wide(0)
    long = table.assign(ensemble=table.mean(axis=1)).reset_index(names="item").melt("item", var_name="member")
    your_file(page, server, {"p.csv": long})
    assert has_no_answer(page)
    click(page, "The members are")
    expect(page.locator(".stMain")).to_contain_text(answer)
    history(page, "history.back()")
    assert has_no_answer(page)
    click(page, "All 4 are members")
    expect(page.locator(".stMain")).to_contain_text("4 members")


def test_the_upload_after_an_error_is_the_one_shown(page, server):
    your_file(page, server, {"first.csv": wide(0)[0]})
    faulty = (
        {"bad.npy": "junk"},
        {"bad.csv": "m0,m1\n0.5,1.5\n"},
        {"bad.csv": "a,b\n1,2\n"},
        {"bad.xlsx": "junk"},
        {"bad.csv": "member,item,class,prob,y\n0,0,0,0.2,7\n0,0,1,0.8,7\n"},
    )
    for seed, files in enumerate(faulty, 1):
        upload(page, files)
        assert has_no_answer(page)
        table, answer = wide(seed)
        upload(page, {f"next-{seed}.csv": table})
        expect(page.locator(".stMain")).to_contain_text(f"In use: next-{seed}.csv")
        expect(page.locator(".stMain")).to_contain_text(answer)


def test_a_large_stan_run_is_thinned_or_cut_on_request(page, server):
    means = np.random.default_rng(0).normal(size=(4, 1000, 101)).round(2)
    chains = {
        f"{at}.csv": stan_csv({f"m.{i + 1}": each for i, each in enumerate(chain.T)})
        for at, chain in enumerate(means)
    }
    your_file(page, server, chains)
    choose(page, "Measure", "Variance")
    type_into(page, "Likelihood", "normal(m, 1)")
    assert has_no_answer(page)
    click(page, "Thin to 2,000 draws")
    expect(page.locator(FINDING)).to_contain_text(number(means[:, ::2].var(axis=(0, 1)).mean()))
    type_into(page, "Keep one draw in", "")
    click(page, "Take items 1-100")
    expect(page.locator(FINDING)).to_contain_text("over 100 items")
    expect(page.locator(FINDING)).to_contain_text(number(means[..., :100].var(axis=(0, 1)).mean()))
