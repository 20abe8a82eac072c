from urllib.parse import urlencode

import pytest
from browser.browsing import expect, follow, needs_chromium, press, query, slide, visit

import oracle
from benchmarks.serving import redrawn
from oracle.experiments.testbed import EXPERIMENT
from oracle.testbed import baselines

pytestmark = [pytest.mark.slow, needs_chromium]


def test_a_visitors_runs_are_ranked_kept_and_replaced(server, page):
    runs = oracle.evaluate(
        {"<b>mine</b>": baselines.bootstrap}, tasks="cells", sizes=10, seeds=2, progress=False
    ).runs

    def upload(table):
        file = {"name": "runs.csv", "mimeType": "text/csv", "buffer": table.to_csv().encode()}
        with redrawn(page):
            page.locator(".st-key-main input[type=file]").set_input_files(file)

    def ranked():
        expect(page.locator(".plot").first).to_contain_text("<b>mine</b> (yours)")
        expect(page.locator(".plot > svg")).to_have_count(5)

    light = {"seeds": 2, "deep_ensemble": False, "randomised_priors": False, "laplace": False}
    visit(page, f"{server.url}/Testbed?{urlencode(EXPERIMENT.scenario(light).to_query())}")
    press(page, "Add your own runs")
    upload(runs)
    ranked()
    assert (query(page)["task"], query(page)["size"]) == ("cells", "10")
    slide(page, "Training points", 30)
    expect(page.get_by_text("no result with 30 training points")).to_be_visible()
    slide(page, "Training points", 10)
    ranked()
    follow(page, "")
    follow(page, "Testbed")
    ranked()
    upload(runs.drop(columns="seed"))
    expect(page.get_by_text("it lacks the columns 'seed'")).to_be_visible()
    expect(page.locator(".plot > svg")).to_have_count(5)
    press(page, "Clear")
    expect(page.get_by_text("it lacks the columns")).to_have_count(0)
