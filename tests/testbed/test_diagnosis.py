"""Methods with several faults, with a prior of their own, or with less than two terms."""

from functools import cache

import numpy as np
import pytest
from scipy import stats
from sklearn.gaussian_process.kernels import RBF

import oracle
from benchmarks import diagnoses
from oracle.testbed import Evaluation, baselines
from oracle.testbed.columns import REQUIRED

LONG = oracle.GaussianProcess(kernel=RBF(2.0), noise_variance=0.09)


def altered(change, model=None):
    def method(problem):
        exact = (model or problem.prior).update(problem.x, problem.y).at(problem.x_test)
        mean, variance, noise = change(exact.mean, exact.variance, exact.noise_variance)
        return oracle.NormalNormal(mean=mean, variance=variance, noise_variance=noise)

    return method


def copies(count):
    def method(problem):
        q = baselines.exact(problem).predictive
        return oracle.Draws.gaussian(
            np.tile(q.mean(), (count, 1)), np.tile(q.variance(), (count, 1)), "member item"
        )

    return method


def bare(shift, scale):
    def method(problem):
        q = baselines.exact(problem).predictive
        return stats.norm(q.mean() + shift, scale * np.sqrt(q.variance()))

    return method


def reversed_order(values):
    return np.sort(values)[::-1][values.argsort().argsort()]


CASES = {
    "zero mean": (altered(lambda m, v, s: (0 * m, 1.2 * v, s)), ("predictions off centre", "underconfident")),
    "one deviation": (altered(lambda m, v, s: (m + np.sqrt(v), v, s)), ("predictions off centre",)),
    "one member": (copies(1), ("ignorance booked as noise",)),
    "two members": (copies(2), ("ignorance booked as noise",)),
    "one draw": (lambda problem: baselines.exact_draws(problem, 1), ("too few members",)),
    "anticorrelated": (
        altered(lambda m, v, s: (m, 50 * reversed_order(v) / 4, 50 * s)),
        ("noise overstated", "uncertainty at the wrong inputs", "overconfident"),
    ),
    "flat": (
        altered(lambda m, v, s: (m, np.full_like(v, 0.09 * np.expm1(np.log1p(v / s).mean())), s)),
        ("uncertainty at the wrong inputs",),
    ),
    "declared": (altered(lambda *exact: exact, LONG), ("a different prior",)),
    "declared, wide": (
        altered(lambda m, v, s: (m, 20 * v, s), LONG),
        ("underconfident", "a different prior"),
    ),
    "forecast": (bare(0, 1), ()),
    "narrow forecast": (bare(0, 0.5), ("overconfident",)),
    "moved forecast": (bare(1, 1), ("predictions off centre",)),
}


@cache
def result():
    methods = {name: method for name, (method, _) in CASES.items()} | {"undeclared": CASES["declared"][0]}
    priors = dict.fromkeys(["declared", "declared, wide"], LONG)
    return oracle.evaluate(
        methods, priors=priors, tasks="gap", sizes=30, seeds=8, isolate=False, progress=False
    )


@cache
def summary():
    return result().summary()


def cell(runs, method):
    return Evaluation(runs[runs["method"] == method]).summary().table.iloc[0]


@pytest.mark.parametrize("name", CASES)
def test_every_fault_is_named_worst_first_with_its_numbers(name):
    row, faults = summary().table.set_index("method").loc[name], CASES[name][1]
    assert row["findings"] == faults and row["diagnosis"] == (*faults, "no fault shown")[0]
    places = [summary().sentences[name].index(evidence) for evidence in row["evidence"]]
    assert places == sorted(places) and len(places) == len(faults)


def test_the_sentences_give_the_numbers_and_say_what_is_not_told_apart():
    sentences, means = summary().sentences, summary().table.set_index("method")
    assert f"real error is {means['divergence']['zero mean']:.3g}" in sentences["zero mean"]
    assert "off by 1 posterior deviation" in sentences["one deviation"]
    assert f"by {means['prior_gap']['declared']:.2g} input by input" in sentences["declared"]
    assert "not told apart" in sentences["undeclared"] and "not told apart" not in sentences["declared"]


def test_no_diagnosis_rests_on_a_difference_within_the_references_error():
    runs = result().runs.query("method == 'declared, wide'")
    shift = (runs["between"] - runs["own_between"]).mean()
    assert cell(runs.assign(own_reference_error=shift), "declared, wide")["findings"] == ()
    assert cell(runs.assign(reference_error=runs["prior_gap"]), "declared, wide")["findings"] == (
        "underconfident",
    )
    runs = result().runs.query("method == 'two members'")
    assert cell(runs.assign(reference_error=runs["exact_between"]), "two members")["findings"] == ()


def test_too_few_seeds_cannot_tell():
    runs = (
        result()
        .runs.query("method == 'declared, wide' and seed < 2")
        .assign(prior_gap=np.nan, mean_offset=0.0)
    )
    runs = runs.assign(
        between=runs["exact_between"] * [1.2, 9], between_error=runs["exact_between"] * [0.2, 8]
    )
    assert cell(runs, "declared, wide")["diagnosis"] == "cannot tell"


def test_runs_of_version_1_are_diagnosed_by_what_they_hold():
    runs = result().runs[list(REQUIRED)]
    for name in ("zero mean", "one member", "flat"):
        assert cell(runs, name)["findings"] == CASES[name][1]


@pytest.mark.slow
def test_twofold_faults_are_named_and_exact_draws_are_cleared(monkeypatch):
    monkeypatch.setattr(diagnoses, "WORLDS", 20)
    monkeypatch.setattr(diagnoses, "SETS", 20)
    methods = {
        fault: lambda problem, fault=fault: diagnoses.planted(problem, (fault,), 2, 10)
        for fault in diagnoses.FAULTS
    }
    runs = diagnoses.runs_of(
        methods | {"none": lambda problem: diagnoses.exact_draws(problem, 10)}, [("linear", 10)]
    )
    found = {method: diagnoses.findings(own) for method, own in runs.groupby("method")}
    assert np.mean([fault in each for fault in methods for each in found[fault]]) >= 0.9
    assert np.mean([bool(each) for each in found["none"]]) <= 0.05
