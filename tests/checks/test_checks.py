"""The checks hold on the product, and turn red when it is broken."""

import dataclasses
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import special
from streamlit.testing.v1 import AppTest

import oracle
from oracle import experiments, progress
from oracle.checks import families, measures, published, suite
from oracle.checks.families import check_model
from oracle.checks.forms import three_forms
from oracle.checks.result import Check, compare, verdict
from oracle.experiments.checks import CHECKERS, check_scenario
from oracle.models.families import FAMILIES, gamma_poisson

RELEASED = {
    *families.GROUPS,
    "Regression",
    "Location-scale quadrature",
}
COUNTS = oracle.GammaPoisson(shape=7, rate=2)


def failures(findings):
    return [each.name for each in findings if isinstance(each, Check) and not each.passed]


def omissions(findings):
    return [each for each in findings if isinstance(each, str)]


@pytest.mark.parametrize("title", suite.GROUPS)
def test_each_group_holds_and_the_fault_reaches_just_what_depends_on_it(title):
    faulty, sound = suite.run_group(title, True), suite.run_group(title, False)
    assert not failures(sound)
    assert {check.group for check in sound} == {title}
    dependent = [c.name for c in sound if "Mutual information" in c.name or "sum of its parts" in c.name]
    assert failures(faulty) != []
    if title in RELEASED:
        assert failures(faulty) == dependent


def test_the_identity_is_proved_where_it_is_closed_and_summed_where_it_is_not():
    (closed,) = (c for c in check_model(oracle.GammaExponential(shape=3, rate=2)) if "its parts" in c.name)
    assert "proof" in closed.name
    assert closed.residual == closed.tolerance == 0
    (series,) = (c for c in check_model(oracle.BetaGeometric(alpha=3, beta=10)) if "its parts" in c.name)
    assert series.residual <= series.tolerance < 1e-39


def test_a_tiny_error_in_the_float64_path_is_caught(monkeypatch):
    right = oracle.GammaPoisson._entropies
    monkeypatch.setattr(oracle.GammaPoisson, "_entropies", lambda self: np.multiply(right(self), 1 + 1e-9))
    assert len([name for name in failures(check_model(COUNTS)) if "decompose against exact" in name]) == 3


def test_a_wrong_update_sets_the_three_forms_apart(monkeypatch):
    right = oracle.GammaPoisson.posterior
    monkeypatch.setattr(
        oracle.GammaPoisson, "posterior", lambda s, d: right(s, dataclasses.replace(d, n=1.001))
    )
    assert [name[:21] for name in failures(check_model(COUNTS))] == ["Three forms: KL(joint"] * 2


def test_a_wrong_sampler_is_caught_by_monte_carlo(monkeypatch):
    monkeypatch.setattr(gamma_poisson.Poisson, "_draw", lambda s, rng, shape: rng.poisson(1.05 * s.rate))
    assert "Total: Monte Carlo against exact" in failures(check_model(COUNTS))


def test_a_standing_check_that_cannot_be_made_has_failed(monkeypatch):
    right = gamma_poisson.NegativeBinomial.log_prob_inside
    monkeypatch.setattr(gamma_poisson.NegativeBinomial, "log_prob_inside", lambda s, y: right(s, y) + 1e-6)
    assert any("summation" in name for name in failures(suite.run_group("Gamma-Poisson", False)))


@pytest.mark.parametrize(
    "model",
    [
        oracle.GammaPoisson(shape=3e6, rate=1e6),
        oracle.GammaExponential(shape=1, rate=1),
        oracle.BetaBinomial(trials=300, alpha=1e15, beta=1e13),
        oracle.DirichletCategorical(alpha=[0.1, 0.1, 0.1]),
        oracle.NormalNormal(mean=1e9, variance=1e-15, noise_variance=1e-10),
    ],
    ids=repr,
)
def test_hard_models_are_checked_in_full(model):
    findings = check_model(model)
    assert (failures(findings), omissions(findings)) == ([], [])


@pytest.mark.parametrize(
    "model",
    [oracle.BetaBernoulli(alpha=1e-4, beta=1e6), oracle.GammaExponential(shape=1e-4, rate=1)],
    ids=repr,
)
def test_a_route_that_cannot_cope_says_so_and_raises_no_false_alarm(model):
    findings = check_model(model)
    assert not failures(findings)
    assert any("Monte Carlo" in reason for reason in omissions(findings))
    assert "could not be made" in verdict(findings, False)


def test_three_forms_equal_the_known_value():
    assert three_forms(oracle.GammaPoisson(shape=1, rate=1)) == pytest.approx(
        [0.301244773349919] * 3, rel=1e-10
    )


def test_nan_and_unequal_infinities_never_pass():
    assert compare("", math.inf, math.inf, math.inf).passed
    assert not compare("", 1, math.inf, math.inf).passed
    assert not compare("", math.nan, 1, 1).passed


def test_the_published_table():
    assert published.table(False).iloc[:, 1:].round(6).to_numpy().tolist() == [
        [1, 0.721348, 0.278652],
        [1, 0.970514, 0.029486],
        [0.721928, 0.655968, 0.065960],
        [1, 0.960882, 0.039118],
        [0.934068, 0.890652, 0.043416],
        [1, 0, 1],
    ]


@pytest.mark.parametrize(
    ("name", "settings"),
    [*((name, None) for name in CHECKERS), ("regression", {"model": "gaussian-process", "n": 50})],
)
def test_scenarios_hold_until_the_fault_is_planted(name, settings):
    scenario, steps = experiments.find(name).scenario(settings), []
    with progress.listening(lambda *step: steps.append(step)):
        assert not failures(check_scenario(scenario))
    assert steps
    faulty = check_scenario(scenario, fault=True)
    groups = {check.group for check in faulty if isinstance(check, Check)}
    assert {check.group for check in faulty if failures([check])} == groups != set()


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        (
            "explorer",
            {"measure": "zero-one", "n": 3},
            ["Zero-one loss between", "True zero-one", "True entropy", "Real error"],
        ),
        pytest.param(
            "explorer",
            {"measure": "crps", "truth": "two-normals", "model": "normal-inverse-gamma"},
            ["CRPS between", "True CRPS", "Real error"],
            marks=pytest.mark.slow,
        ),
        ("reducible", {"n": 30}, ["True entropy", "Real error"]),
        pytest.param(
            "prior",
            {"view": "measures", "n": 3},
            ["Spherical score between", "Brier score between"],
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "prior", {"unit": "bits", "n": 3}, ["True entropy", "Real error, Prior C"], marks=pytest.mark.slow
        ),
        pytest.param(
            "classification",
            {"unit": "bits", "noise": 0.1},
            ["True entropy", "Real error"],
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "regression",
            {"unit": "bits", "noise.scale": 2},
            ["True entropy", "Real error"],
            marks=pytest.mark.slow,
        ),
        pytest.param("likelihood", {}, ["True entropy"], marks=pytest.mark.slow),
    ],
)
def test_a_scenarios_measure_and_truth_are_checked_too(name, settings, expected):
    scenario = experiments.find(name).scenario(settings)
    assert not failures(check_scenario(scenario))
    caught = failures(check_scenario(scenario, fault=True))
    assert [start for start in expected if not any(each.startswith(start) for each in caught)] == []


def test_an_error_in_compare_is_caught(monkeypatch):
    right = oracle.truths.compare

    def wrong(*arguments):
        found = right(*arguments)
        return dataclasses.replace(found, divergence=found.divergence + 1e-6)

    monkeypatch.setattr(oracle.truths, "compare", wrong)
    assert failures(check_scenario(experiments.find("explorer").scenario())) == [
        "Real error: the page against summation"
    ]


@pytest.mark.parametrize("family", FAMILIES.values(), ids=list(FAMILIES))
def test_the_scoring_rules_follow_their_definitions(family):
    model = families.example(family, 5)
    findings = list(measures.check_scoring_rules(model, list(measures.ENTROPIES), False))
    assert len([each for each in findings if isinstance(each, Check)]) >= 3
    assert not failures(findings)


@pytest.mark.parametrize(("name", "belief"), published.BELIEFS.items())
def test_the_published_cases_follow_their_definitions(name, belief):
    def entropy(p):
        return special.entr(p) + special.entr(1 - p)

    split = published.splits()[name]
    assert [split.total, split.within] == pytest.approx(
        [entropy(belief.mean()), belief.expect(entropy)], abs=5e-7
    )


def test_a_scenario_with_no_model_gives_the_reason():
    (reason,) = check_scenario(experiments.find("regression").scenario({"source": "own"}))
    assert "no data" in reason


def test_the_page_turns_red_for_one_visitor_and_reruns_for_free(monkeypatch):
    monkeypatch.setattr(suite, "GROUPS", {"Gamma-Poisson": suite.GROUPS["Gamma-Poisson"]})

    def visit():
        page = AppTest.from_file(Path(__file__).parents[2] / "app.py", default_timeout=120)
        return page.switch_page("pages/Checks.py").run()

    def text(page):
        assert not page.exception
        return " ".join(page.session_state["kept/page"]["scene"].texts())

    first = visit()
    assert "checks hold" in text(first)
    assert "checks fail" in text(first.toggle[0].set_value(True).run())
    monkeypatch.setattr(suite, "run_group", None)
    monkeypatch.setattr("oracle.experiments.checks.check_scenario", None)
    assert "checks hold" in text(visit())
    assert "✗" in text(first.run())
