"""Links and files as a release wrote them. They are never regenerated: a new format adds a folder."""

import json
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from streamlit.testing.v1 import AppTest

import oracle
from benchmarks.serving import ROOT
from oracle import experiments
from oracle.scenarios.scenario import check_version, settle
from oracle.ui.frame import PAGE_OF

SAVED = Path(__file__).parent / "version-1"
LINKS = [line.split("?") for line in (SAVED / "links.txt").read_text(encoding="utf-8").splitlines()]
NUMBERS = json.loads((SAVED / "numbers.json").read_text(encoding="utf-8"))
AT = {"/" + Path(file).stem * (file != "app.py"): name for name, file in PAGE_OF.items()}


@pytest.mark.parametrize("address", sorted({address for address, _ in LINKS}))
def test_every_link_opens_whole(address):
    experiment = experiments.find(AT[address])
    for text in (query for where, query in LINKS if where == address):
        query = dict(parse_qsl(text, keep_blank_values=True))
        version = check_version(query.pop("version"))
        scenario, problems = settle(experiment.name, experiment.fields, query, complete=True, version=version)
        assert not problems and query.items() <= scenario.to_query().items()


def test_the_app_takes_a_saved_link():
    query = dict(parse_qsl([query for where, query in LINKS if where == "/Explorer"][1]))
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120).switch_page("pages/Explorer.py")
    app.query_params.update(query)
    app.run()
    assert not app.exception and not app.warning
    assert app.selectbox(key="explorer/truth").value == query["truth"] == "poisson"


@pytest.mark.parametrize("name", NUMBERS)
def test_a_file_gives_the_numbers_it_gave(name):
    scenario, _ = experiments.load((SAVED / name).read_bytes(), strict=True)
    found = experiments.find(scenario.experiment).run(scenario).quantities
    # Training follows the processor's rounding.
    tolerance = 0.05 if scenario.experiment == "networks" else 1e-6
    assert {key: found[key] for key in NUMBERS[name]} == pytest.approx(NUMBERS[name], rel=tolerance)


def test_the_public_names_stay():
    assert set(oracle.__all__) >= {
        "BetaBernoulli", "BetaBinomial", "BetaGeometric", "DirichletCategorical", "GammaExponential",
        "GammaPoisson", "NormalInverseGamma", "NormalNormal", "LinearRegression", "GaussianProcess", "compare",
        "Mixture", "PointMass", "derive", "audit", "decompose_ensemble", "decompose_gaussian_ensemble",
    }  # fmt: skip
