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

VERSIONS = sorted(Path(__file__).parent.glob("version-*"))
LINKS = [
    line.split("?")
    for folder in VERSIONS
    for line in (folder / "links.txt").read_text(encoding="utf-8").splitlines()
]
NUMBERS = {
    folder / name: numbers
    for folder in VERSIONS
    for name, numbers in json.loads((folder / "numbers.json").read_text(encoding="utf-8")).items()
}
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


@pytest.mark.parametrize("file", NUMBERS, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_a_file_gives_the_numbers_it_gave(file):
    scenario, _ = experiments.load(file.read_bytes(), strict=True)
    found = experiments.find(scenario.experiment).run(scenario).quantities
    # Training follows the processor's rounding.
    tolerance = 0.05 if scenario.experiment == "networks" else 1e-6
    assert {key: found[key] for key in NUMBERS[file]} == pytest.approx(NUMBERS[file], rel=tolerance)


def test_the_public_names_stay():
    assert set(oracle.__all__) >= {
        "BetaBernoulli", "BetaBinomial", "BetaGeometric", "DirichletCategorical", "GammaExponential",
        "GammaPoisson", "NormalInverseGamma", "NormalNormal", "LinearRegression", "GaussianProcess", "compare",
        "Mixture", "PointMass", "derive", "audit", "decompose_ensemble", "decompose_gaussian_ensemble",
        "Measure", "Ensemble", "Draws", "GaussianLogits", "LogisticRegression", "ModelAverage", "reduction",
        "evaluate", "Task", "tasks",
    }  # fmt: skip
