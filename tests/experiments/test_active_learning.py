import re

import numpy as np
import pytest
from scipy import integrate, stats

import oracle
from oracle.experiments.active_learning import EXPERIMENT
from oracle.experiments.active_learning.findings import versus
from oracle.experiments.active_learning.learners import CellLearner, acquire
from oracle.experiments.active_learning.tasks import classification, draw_inputs, regression
from oracle.models.regression import bases, kernels
from oracle.models.regression.cells import CellClassifier

ACQUISITIONS = ("bald", "total", "epig")
MODELS = {
    "rbf": (
        {"model": "rbf", "model.length": 0.8, "noise": 0.1},
        oracle.GaussianProcess(kernel=kernels.rbf(0.8), noise_variance=0.01),
        2,
    ),
    "the worst-conditioned polynomial": (
        {"model": "polynomial", "model.degree": 3, "noise": 0.02},
        oracle.LinearRegression(basis=bases.polynomial(3), prior_variance=1, noise_variance=0.0004),
        10,
    ),
}


def preset(title, **changes):
    (settings,) = [preset.settings for preset in EXPERIMENT.presets if title in preset.title]
    return EXPERIMENT.run(EXPERIMENT.scenario({**settings, **changes}))


def worth(model, acquisition, pool, targets):
    if acquisition == "epig":
        return model.epig(pool, targets)
    split = model.at(pool).decompose()
    return split.total if acquisition == "total" else split.mutual_information


@pytest.mark.parametrize("acquisition", ACQUISITIONS)
@pytest.mark.parametrize("name", MODELS)
def test_rank_one_updates_agree_with_refitting(name, acquisition):
    settings, prior, reach = MODELS[name]
    random = np.random.default_rng(1)
    pool, targets = random.uniform(-reach, reach, 150), random.uniform(-1, 1, 7)
    labels = np.sin(pool)
    learner = regression({"truth": "line"} | settings).learner(pool, targets, targets[:0], 100)
    chosen, means, variances = acquire(learner, acquisition, labels, 100)
    assert len(set(chosen)) == 100
    for step in (0, 1, 2, 5, 6, 20, 99):
        model = prior.update(pool[chosen[:step]], labels[chosen[:step]])
        assert means[step] == pytest.approx(model.at(targets).mean, rel=1e-5, abs=1e-6)
        assert variances[step] == pytest.approx(model.at(targets).variance, rel=1e-5)
        scores = worth(model, acquisition, pool, targets)
        assert scores[chosen[step]] == pytest.approx(np.delete(scores, chosen[:step]).max(), rel=1e-4)


@pytest.mark.parametrize("acquisition", ACQUISITIONS)
def test_the_cell_learner_agrees_with_refitting(acquisition):
    random = np.random.default_rng(2)
    pool, targets = random.uniform(-1, 1, 80), random.uniform(-1, 0.5, 9)
    labels, prior = 1.0 * (random.random(80) < 0.3), CellClassifier.prior(-1, 1, 5, 2, 0.7)
    chosen, means, _ = acquire(CellLearner(prior, pool, targets, targets[:0], 40), acquisition, labels, 40)
    for step in range(40):
        model = prior.update(pool[chosen[:step]], labels[chosen[:step]])
        assert means[step] == pytest.approx(np.exp(model.at(targets).predictive.logpmf(1)))
        scores = worth(model, acquisition, pool, targets)
        assert scores[chosen[step]] == pytest.approx(np.delete(scores, chosen[:step]).max(), rel=1e-12)


@pytest.mark.parametrize("name", MODELS)
def test_a_regressions_batches_are_the_top_k_or_greedy_on_joint_information(name):
    settings, prior, reach = MODELS[name]
    pool = np.random.default_rng(3).uniform(-reach, reach, 25)
    labels, task = np.sin(pool), regression({"truth": "line"} | settings)
    top, joint = (
        acquire(task.learner(pool, pool[:1], pool[:0], 8), acquisition, labels, 8, batch=4)[0]
        for acquisition in ("bald", "batchbald")
    )
    scores = worth(prior.update(pool[top[:4]], labels[top[:4]]), "bald", pool, None)
    assert scores[top[4:]] == pytest.approx(np.sort(np.delete(scores, top[:4]))[::-1][:4], rel=1e-5)
    model = prior.update(pool[joint[:4]], labels[joint[:4]])
    for step in range(4, 8):
        free = np.delete(np.arange(25), joint[:step])
        gains = {k: model.joint_information(pool[[*joint[4:step], k]]) for k in free}
        assert gains[joint[step]] == pytest.approx(max(gains.values()), rel=1e-6)


def test_a_classifiers_batches_are_greedy_on_joint_information():
    random = np.random.default_rng(4)
    pool, labels = random.uniform(-1, 1, 30), 1.0 * (random.random(30) < 0.3)
    prior = CellClassifier.prior(-1, 1, 2, 2, 1)
    chosen = acquire(CellLearner(prior, pool, pool[:1], pool[:0], 18), "batchbald", labels, 18, batch=6)[0]
    nodes, weights = np.polynomial.legendre.leggauss(40)
    members = np.stack(np.meshgrid(*[(nodes + 1) / 2] * 2, indexing="ij"), axis=-1).reshape(-1, 2)
    chances = members[:, prior.cell(pool)]
    for step in range(18):
        start = step - step % 6
        zeros, ones = prior.update(pool[chosen[:start]], labels[chosen[:start]]).alpha.T
        shares = np.outer(weights, weights).ravel() * stats.beta.pdf(members, ones, zeros).prod(axis=1)
        ensemble = oracle.Ensemble(
            np.stack([1 - chances, chances], axis=-1), "member item class", weights=shares / shares.sum()
        )
        free = np.delete(np.arange(30), chosen[:step])
        one_a_cell = free[np.unique(prior.cell(pool[free]), return_index=True)[1]]
        best = max(ensemble.joint_information([*chosen[start:step], k]) for k in one_a_cell)
        assert ensemble.joint_information(chosen[start : step + 1]) == pytest.approx(best, rel=1e-5)


def test_near_duplicates_come_in_groups_in_random_order():
    settings = {"targets": 5, "candidates": 100, "copies": 20, "outliers": 0, "reach": 6}
    pool, _ = draw_inputs(settings, np.random.default_rng(0))
    assert np.ptp(np.sort(pool).reshape(5, 20), axis=1).max() <= 0.004
    assert len(set(pool)) == 100 and np.ptp(pool[:20]) > 0.1


def test_the_top_k_buy_near_duplicates_and_batchbald_does_not():
    report = preset("Batches")
    assert "BatchBALD beats the top 10" in report.findings["answer"]
    assert report.findings["answer"].endswith("beats the top 10.")
    top, joint, _ = map(int, re.findall(r"(\d+)%", report.findings["batches"]))
    assert top > 50 and joint < 10


def test_the_real_error_is_the_kl_divergence_from_the_truth():
    x, mean = np.array([0.5]), np.array([0.2])
    truth, predictive = stats.norm(0.5, 0.3), stats.norm(0.2, (0.09 + 0.4) ** 0.5)
    expected = integrate.quad(lambda y: truth.pdf(y) * (truth.logpdf(y) - predictive.logpdf(y)), -5, 5)[0]
    task = regression({"truth": "line", "noise": 0.3, "model": "rbf", "model.length": 1})
    assert task.truth.divergence(task.learner(x, x, x, 1).predictive(mean, 0.4), x) == pytest.approx(expected)
    task = classification({"truth": "half-noise", "cells": 2, "prior": 1})
    coin = task.truth.divergence(task.learner(x, x, x, 1).predictive(mean, None), -x)
    assert coin == pytest.approx(stats.entropy([0.5, 0.5], [0.2, 0.8]))


@pytest.mark.parametrize(
    ("gaps", "verdict"),
    [
        ([-0.1] * 15 + [0.1] * 5, "beats"),
        ([0.1] * 15 + [-0.1] * 5, "loses to"),
        ([-0.1] * 14 + [0.1] * 6, "is not clearly"),
        ([-0.1] * 19 + [10], "is not clearly"),
        ([-1e-12] * 20, "is not clearly"),
    ],
)
def test_a_verdict_needs_the_seeds_and_the_mean_to_agree(gaps, verdict):
    assert versus(1 + np.array(gaps), np.ones(20))[0].startswith(verdict)


def test_bald_wins_with_a_suitable_model_and_never_reads_the_labels():
    report = preset("BALD wins")
    assert "BALD beats random" in report.findings["answer"]
    assert report.quantities["bald_divergence"] == report.quantities["total_divergence"]
    assert report.quantities["seeds_with_same_picks"] == 20
    assert EXPERIMENT.queue(EXPERIMENT.scenario({"picks": 7, "shown": "epig"})) is None
    assert EXPERIMENT.queue(EXPERIMENT.scenario({"seed": 987})) == "long"


def test_bald_labels_only_the_ends_under_a_wrong_model():
    report = preset("wrong model")
    assert "BALD loses to random" in report.findings["answer"]
    assert min(report.quantities[f"{acquisition}_divergence"] for acquisition in ("bald", "epig")) > (
        3 * report.quantities["random_divergence"]
    )
    assert report.tables["bought"].query("labels <= 30").x.abs().min() > 0.85


def test_bald_spends_its_labels_on_outliers_and_epig_does_not():
    values = preset("Outliers").quantities
    assert values["bald_outlier_share"] > 0.7
    assert values["epig_outlier_share"] < 0.05
    assert values["epig_divergence"] < values["random_divergence"] < values["bald_divergence"]


def test_the_largest_total_chases_coin_flips_and_a_classifier_reads_its_labels():
    report = preset("classifier")
    assert "loses to BALD" in report.findings["total"]
    assert (report.tables["bought"].x < 0).mean() > 0.8
    assert report.quantities["seeds_with_same_picks"] == 0


def test_rules_that_have_bought_the_whole_pool_tie():
    report = preset("BALD wins", candidates=100, picks=100)
    assert "not clearly better or worse than random" in report.findings["answer"]
    assert report.quantities["epig_divergence"] == pytest.approx(report.quantities["random_divergence"])


def test_too_much_work_is_refused():
    with pytest.raises(ValueError, match="at most 4,000,000"):
        preset("BALD wins", candidates=2000, targets=200)
