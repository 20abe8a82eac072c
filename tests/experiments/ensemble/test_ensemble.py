import itertools
import math

import numpy as np
import pytest
from ensembles import naive
from numpy.testing import assert_allclose

from oracle.ensembles import Ensemble
from oracle.experiments.ensemble import EXPERIMENT, digits, study
from oracle.io.predictions.files import Loaded

ARRAY = np.random.default_rng(0).dirichlet([1, 1, 1], (4, 5))


def studied(array, layout="member item class", **settings):
    return study.study(Loaded(Ensemble(array, layout)), EXPERIMENT.scenario(settings))


@pytest.mark.slow
def test_the_example_is_what_its_script_trains():
    stored = np.load(digits.FILE)
    probabilities, labels = digits.train(3)
    assert (stored["labels"] == labels).all()
    distances = np.abs(stored["probabilities"] - probabilities).mean(axis=(1, 2))
    assert distances[3] < np.delete(distances, 3).min() / 2


@pytest.mark.parametrize("measure", ["entropy", "variance", "pairwise"])
def test_the_curve_is_the_mean_over_subsets(measure):
    sizes = studied(ARRAY, measure=measure, unit="bits").tables["sizes"]
    assert list(sizes["members"]) == [1, 2, 3, 4]
    for size, within, between, total in sizes.to_numpy():
        subsets = itertools.combinations(range(4), int(size))
        exact = np.mean([naive.terms(ARRAY[list(kept)], measure=measure) for kept in subsets], axis=(0, 2))
        exact /= 1 if measure == "variance" else math.log(2)
        assert_allclose([total, within, between], exact, 1e-10 if size == 4 else 0.05, atol=1e-15)


@pytest.mark.slow
def test_the_examples_curve_follows_the_unit_the_seed_and_the_measure():
    stored = np.load(digits.FILE)["probabilities"]
    for settings in ({}, {"unit": "bits"}, {"seed": 1}, {"measure": "variance"}):
        sizes = EXPERIMENT.run(EXPERIMENT.scenario(settings)).tables["sizes"]
        assert_allclose(sizes, studied(stored, **settings).tables["sizes"], 1e-12)


def test_the_extreme_items_are_the_first_in_each_order():
    tables = studied(ARRAY).tables
    items, lists = tables["items"], tables["extremes"].groupby("extreme")["item"].agg(list)
    assert lists["most mutual information"] == list(items.nlargest(4, "mutual_information")["item"])
    assert lists["most expected entropy"] == list(items.nlargest(4, "expected_entropy")["item"])
    assert lists["least total"] == list(items.nsmallest(4, "total")["item"])


def test_a_large_plot_keeps_the_extreme_items():
    tables = studied(np.random.default_rng(0).random((3, 9000)), "member item").tables
    assert len(tables["plotted"]) == study.MOST_PLOTTED
    assert set(tables["extremes"]["item"]) <= set(tables["plotted"]["item"])
    assert tables["extremes"]["item"][0] == tables["items"]["mutual_information"].argmax()


def test_small_and_infinite_ensembles_are_put_in_words():
    assert "says nothing" in studied(ARRAY[:1]).findings["note_0"]
    assert "needs 3 members" in studied(ARRAY[:2]).findings["limits"]
    report = studied(np.eye(3), "member class", measure="pairwise")
    assert "infinite for 1 item," in report.findings["answer"]
    assert not report.tables["items"].drop(columns="standard_error").isna().any(axis=None)


def test_too_large_for_the_page():
    with pytest.raises(ValueError, match="too large for the page"):
        studied(np.full((2, study.MOST_ITEMS + 1), 0.5), "member item")


@pytest.mark.parametrize("posterior", ["dirichlet", "normal"])
@pytest.mark.slow
def test_estimates_converge_from_below(posterior):
    curve = EXPERIMENT.run(EXPERIMENT.scenario({"view": "sampling", "posterior": posterior})).tables["curve"]
    first, last = curve.iloc[0], curve.iloc[-1]
    assert first["mean"] < 0.8 * first["exact"]
    assert abs(first["corrected"] - first["exact"]) < (first["exact"] - first["mean"]) / 2
    assert last["mean"] == pytest.approx(last["exact"], rel=0.04)


@pytest.mark.slow
def test_the_ceiling_is_mentioned_only_while_it_binds():
    settings = {"view": "sampling", "posterior.classes": 100, "posterior.concentration": 0.003}
    answers = dict(EXPERIMENT.run(EXPERIMENT.scenario(settings)).tables["answers"].to_numpy())
    assert "log M is 1.61" in answers[5]
    assert "log M" not in answers[300]
