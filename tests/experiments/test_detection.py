import itertools
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import oracle
from oracle.experiments.detection import EXPERIMENT, line, plane
from oracle.experiments.detection.ranking import auroc, beta_ranks
from oracle.experiments.detection.trial import OUTSIDE, gaussian_scores
from oracle.truths.conditional import RegressionTruth

SCORES = st.lists(st.sampled_from([-np.inf, -1, 0, 5e-324, 1, 1 + 2**-52, np.inf]), min_size=1, max_size=12)


def preset(title):
    (settings,) = [preset.settings for preset in EXPERIMENT.presets if title in preset.title]
    return EXPERIMENT.run(EXPERIMENT.scenario(settings))


@given(SCORES, SCORES)
def test_auroc_counts_pairs_and_halves_ties(inside, outside):
    pairs = [1 if o > i else 0.5 if o == i else 0 for i in inside for o in outside]
    marks = np.repeat([False, True], [len(inside), len(outside)])
    assert auroc(inside + outside, marks) == sum(pairs) / len(pairs)


@pytest.mark.parametrize(("scores", "outside"), [([1, np.nan], [False, True]), ([1, 2], [True, True])])
def test_auroc_refuses_what_has_none(scores, outside):
    with pytest.raises(ValueError, match="AUROC needs"):
        auroc(scores, np.array(outside))


def test_cells_are_ranked_as_exact_fractions_rank_them():
    counts = list(itertools.product(range(25), repeat=2))
    harmonic = [sum(Fraction(1, j) for j in range(1, k + 1)) for k in range(52)]
    within = [
        harmonic[a + b + 2] - ((a + 1) * harmonic[a + 1] + (b + 1) * harmonic[b + 1]) / (a + b + 2)
        for a, b in counts
    ]
    balance = [Fraction(min(a, b) + 1, a + b + 2) for a, b in counts]
    ranks = beta_ranks(np.array(counts), 1)
    for name, exact in (("expected_entropy", within), ("total", balance)):
        order = sorted(set(exact))
        assert ranks[name].tolist() == [order.index(value) for value in exact]


@pytest.mark.parametrize("prior", [0.1, 0.7, 1, 10])
def test_cell_ranks_follow_the_model_and_keep_its_exact_ties(prior):
    counts = np.array(list(itertools.product(range(30), repeat=2)))
    split = oracle.BetaBernoulli(alpha=counts[:, 0] + prior, beta=counts[:, 1] + prior).decompose()
    ranks = beta_ranks(counts, prior)
    for name, rank in ranks.items():
        assert np.diff(getattr(split, name)[np.argsort(rank)]).min() > -1e-13
    within = ranks["expected_entropy"].reshape(30, 30)
    assert (within.diagonal()[:-1] == within.diagonal(1)).all()
    assert len(set(within.diagonal())) == 30


def test_the_total_keeps_an_order_that_rounding_hides():
    model = oracle.NormalNormal(
        mean=np.zeros(400), variance=np.where(OUTSIDE, 1e-30, 1e-40), noise_variance=1
    )
    assert auroc(model.decompose().total, OUTSIDE) == 0.5
    assert (
        auroc(
            gaussian_scores(model, RegressionTruth(np.zeros_like, 1), np.zeros(400)).orders["total"], OUTSIDE
        )
        == 1
    )


def test_an_rbf_variance_that_rounds_to_its_prior_is_ranked_as_at_400_digits():
    trial = plane.trial({"shape": "rings", "length": 0.3, "period": 4, "noise": 0.1}, 10, (0, 0))
    context = mpmath.MPContext()
    context.dps = 400

    def kernel(points):
        squares = np.sum((points[:, None] - trial.x) ** 2, axis=2)
        return context.matrix(squares.tolist()).apply(lambda square: context.exp(-square / 0.18))

    inverse = (kernel(trial.x) + 0.01 * context.eye(10)) ** -1
    rows = [kernel(point[None]) for point in trial.tests]
    variances = [1 - (row * inverse * row.T)[0] for row in rows]
    exact = np.mean([o > i for i in variances[:200] for o in variances[200:]])
    scores = trial.scores["RBF"]
    assert auroc(scores.orders["mutual_information"], OUTSIDE) == exact
    assert auroc(scores.mutual_information, OUTSIDE) != exact


@pytest.mark.parametrize(
    "change",
    [
        {"view.length": 2},
        {"view.period": 3},
        {"view.noise": 0.3},
        {"view.shape": "rings"},
        {"n": 30},
        {"seed": 5},
    ],
)
def test_kept_fits_give_what_new_ones_give(change, monkeypatch):
    start = {"view": "plane", "n": 20, "seeds": 2}
    before, kept = (EXPERIMENT.run(EXPERIMENT.scenario(each)) for each in (start, start | change))
    for name in ("_sample", "_scores", "_map"):
        monkeypatch.setattr(plane, name, getattr(plane, name).__wrapped__)
    new = EXPERIMENT.run(EXPERIMENT.scenario(start | change))
    assert before.quantities != kept.quantities == new.quantities
    assert kept.tables["picture"].equals(new.tables["picture"])


def test_underflow_far_from_the_bumps_leaves_the_auroc_alone():
    settings = {"near": 8, "depth": 4, "noise": 0.1}
    scores = line.regression_trial(settings, 50, (0, 0)).scores["Bumps"]
    assert (scores.mutual_information[OUTSIDE] == 0).any()
    assert auroc(scores.orders["total"], OUTSIDE) == 0


def test_log_loss_is_the_integral_over_the_truths_outcomes():
    model = oracle.NormalNormal(mean=np.full(400, 0.3), variance=np.full(400, 0.2), noise_variance=0.5)
    truth, predictive = stats.norm(1, 0.5**0.5), stats.norm(0.3, 0.7**0.5)
    expected = integrate.quad(lambda y: -truth.pdf(y) * predictive.logpdf(y), -12, 12)[0]
    scores = gaussian_scores(model, RegressionTruth(np.ones_like, 0.5**0.5), np.zeros(400))
    assert scores.log_loss == pytest.approx(expected, rel=1e-9)


def test_more_training_points_extend_the_same_sample():
    settings = {"near": 3, "depth": 2, "noise": 0.1}
    few, many = (line.regression_trial(settings, n, (3, 1)) for n in (20, 50))
    assert np.array_equal(few.y, many.y[:20])
    assert np.array_equal(few.tests, many.tests)


def test_equal_fits_get_opposite_verdicts():
    values = preset("Equal fits").quantities
    assert np.ptp([values[f"{model}_log_loss"] for model in ("quintic", "bumps", "fourier")]) < 0.01
    assert values["quintic_mutual_information_auroc"] == values["distance_auroc"] == 1
    assert values["bumps_mutual_information_auroc"] == values["bumps_total_auroc"] == 0
    assert values["fourier_mutual_information_auroc"] == pytest.approx(0.5, abs=0.05)
    assert {values[f"{model}_expected_entropy_auroc"] for model in ("quintic", "bumps", "fourier")} == {0.5}


def test_blobs_are_easy_and_rings_fool_two_kernels():
    blobs, rings = preset("two blobs").quantities, preset("Two rings").quantities
    assert min(blobs[f"{kernel}_mutual_information_auroc"] for kernel in ("rbf", "periodic", "relu")) > 0.9
    assert min(blobs["distance_auroc"], rings["rbf_mutual_information_auroc"]) > 0.97
    assert max(rings["relu_mutual_information_auroc"], rings["periodic_mutual_information_auroc"]) < 0.9


def test_the_relu_network_is_confident_between_the_rings():
    picture = preset("Two rings").tables["picture"]
    radius = np.hypot(picture.left + picture.right, picture.bottom + picture.top) / 2
    between, outer_ring = picture[abs(radius - 2.4) < 0.3], picture[abs(radius - 3.3) < 0.15]
    assert between.relu.median() < 1.2 * outer_ring.relu.median()
    assert between.rbf.median() > 2 * outer_ring.rbf.median()


def test_a_classifiers_three_scores_differ_unless_its_labels_are_clean():
    noisy, clean = preset("scores differ").quantities, preset("clean labels").quantities
    assert noisy["cells_expected_entropy_auroc"] < 0.5 < noisy["cells_total_auroc"] < 0.99
    assert noisy["cells_mutual_information_auroc"] > 0.999
    assert min(value for name, value in clean.items() if name.endswith("auroc")) > 0.9


@pytest.mark.parametrize(
    ("title", "model"), [("Equal fits", "quintic"), ("Two rings", "relu"), ("scores differ", "cells")]
)
def test_distortions_move_the_scores_and_not_the_auroc(title, model):
    report = preset(title)
    table = report.tables["distortions"]
    assert table.median_inside.max() / table.median_inside.min() > 1e5
    assert set(table.auroc) == {report.quantities[f"{model}_mutual_information_auroc"]}
