import math
from urllib.parse import urlencode

import pytest
from browser.browsing import expect, follow, needs_chromium, press, type_into, visit

import oracle
from oracle import experiments

pytestmark = [pytest.mark.slow, needs_chromium]


def link(server, page, name, settings):
    return f"{server.url}/{page}?{urlencode(experiments.find(name).scenario(settings).to_query())}"


def test_checks_cover_the_scenarios_measure_and_truth(server, page):
    names = (
        "Brier score between hypotheses: Monte Carlo",
        "True entropy: the",
        "True Brier score",
        "Real error: the",
    )

    def marked(state):
        for name in names:
            expect(page.locator("tr", has_text=name).first.locator("b")).to_have_attribute(
                "aria-label", state
            )

    visit(page, link(server, "Explorer", "explorer", {"measure": "brier", "n": 10}))
    follow(page, "Checks")
    marked("holds")
    press(page, "Plant a fault")
    marked("fails")


@pytest.mark.parametrize("model", ["gamma-exponential", "typed"])
def test_functions_are_exported_in_the_pages_unit(server, page, model):
    visit(page, link(server, "Derivations", "derivations", {"model": model, "unit": "bits"}))
    # The default typed pair is a waiting time too, on another scale, which leaves mutual information as it is.
    right = oracle.GammaExponential(shape=3, rate=2).decompose().between / math.log(2)
    for tab in ("NumPy and SciPy", "mpmath"):
        page.get_by_role("tab", name=tab).click()
        with page.expect_download() as saved:
            page.get_by_role("button", name="Save decompose.py").locator("visible=true").click()
        source, module = saved.value.path().read_text(encoding="utf-8"), {}
        exec(source, module)  # noqa: S102
        given = {"a": 3, "b": 2} if model == "typed" else {"shape": 3, "rate": 2}
        assert "(bits)" in source
        assert float(module["decompose"](**given)[2]) == pytest.approx(right, rel=1e-9)


def test_a_support_that_depends_on_the_parameter_is_refused_as_such(server, page):
    visit(page, link(server, "Derivations", "derivations", {"model": "typed", "model.likelihood": "1/t"}))
    type_into(page, "Outcome", "y in [0, t]")
    expect(page.get_by_text("its support depends on the parameter t")).to_be_visible()
    expect(page.get_by_role("textbox", name="Likelihood")).to_have_value("1/t")
