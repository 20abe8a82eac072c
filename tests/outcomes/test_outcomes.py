"""Outcomes in every form, and how they meet a posterior's items and classes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import oracle
from oracle import Outcomes

pytestmark = pytest.mark.filterwarnings("error")
Q = np.array([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8], [0.3, 0.3, 0.4]])
MODEL = oracle.Ensemble(Q[None], "member item class")
COUNTS = np.array([[2, 1, 0], [0, 0, 2], [1, 1, 2]])
WIDE = np.array([[0, 1, np.nan, 0], [np.nan, 2, 2, np.nan], [2, 0, 2, 1]])
ITEMS, VALUES = [2, 0, 1, 2, 0, 2, 1, 0, 2], [2, 0, 2, 0, 1, 1, 2, 0, 2]
WORDS, IDS = ["low", "medium", "high"], ["k", "c", "x"]
SPELLED = pd.DataFrame(WIDE).map(lambda each: None if np.isnan(each) else WORDS[int(each)])
DIVERGENCE = [-0.46 / 3, 0.06, -0.58 / 3]
POISSON, NORMAL = (
    oracle.GammaPoisson(shape=[2, 3], rate=1),
    oracle.NormalNormal(mean=[0, 1], variance=1, noise_variance=1),
)


@pytest.mark.parametrize(
    "seen",
    [
        Outcomes(counts=COUNTS),
        Outcomes(counts=pd.DataFrame(COUNTS)[[2, 0, 1]]),
        Outcomes(counts=pd.DataFrame(COUNTS, columns=WORDS).sort_index(axis=1), classes=WORDS),
        Outcomes(WIDE),
        Outcomes(WIDE + 1, classes=[1, 2, 3]),
        Outcomes(np.ma.masked_equal(np.nan_to_num(WIDE, nan=9).astype(int), 9)),
        Outcomes(np.nan_to_num(WIDE, nan=-1), ignore_label=-1),
        Outcomes(pd.DataFrame(WIDE).astype("Int64")),
        Outcomes(VALUES, items=ITEMS),
        Outcomes(SPELLED, classes=WORDS),
        Outcomes(SPELLED.astype(pd.CategoricalDtype(WORDS, ordered=True))),
    ],
)
def test_every_form_gives_the_worked_example(seen):
    found = oracle.compare(MODEL, seen, "brier")
    assert_allclose(found.true_entropy, [2 / 3, 0, 5 / 6])
    assert_allclose(found.divergence, DIVERGENCE)
    assert_allclose(seen.match(MODEL).tally(np.arange(3)).entropy_lower_bound(), [5 / 6, 0, 4 / 3])


def named_model():
    frame = pd.DataFrame(Q, IDS, WORDS)
    return oracle.Ensemble([frame, frame], "member item class")


def test_pandas_and_xarray_are_matched_by_their_coordinates():
    xarray = pytest.importorskip("xarray")
    table = SPELLED.set_axis(IDS)
    for seen in (
        Outcomes(table.sort_index()),
        Outcomes(np.take(WORDS, VALUES), items=np.take(IDS, ITEMS)),
        Outcomes(counts=pd.crosstab(np.take(IDS, ITEMS), np.take(WORDS, VALUES))),
        Outcomes(xarray.DataArray(WIDE.T, {"item": IDS}, ["rater", "item"]).sortby("item")),
    ):
        found = oracle.compare(named_model(), seen, "brier")
        assert_allclose(found.to_frame().loc[IDS, "divergence"], DIVERGENCE)
    with pytest.raises(ValueError, match="no entry for the item 'x'"):
        oracle.compare(named_model(), Outcomes(table.rename({"x": "y"})))
    with pytest.raises(ValueError, match="the predictions name them"):
        oracle.compare(named_model(), Outcomes(table, classes=sorted(WORDS)))


def test_items_with_too_few_outcomes_are_masked():
    found = oracle.compare(MODEL, Outcomes([0, 1, 2], items=[0, 0, 1]), "brier")
    assert found.true_entropy.tolist() == [1, None, None] and found.outcomes.tolist() == [2, 1, 0]
    assert found.cross_entropy.tolist() == pytest.approx([0.58, 0.06, None])
    assert found.to_frame()["divergence"].isna().tolist() == [False, True, True]
    assert oracle.compare(
        MODEL, Outcomes(WIDE)
    ).true_entropy.mask.all()  # no plug-in stands in for the entropy


def test_images_keep_their_shape():
    model = oracle.Ensemble(np.tile(Q, (1, 2, 1, 1)), "member item item class")
    for values in (np.tile(WIDE, (2, 1, 1)), np.tile(WIDE, (2, 1))):
        assert_allclose(oracle.compare(model, Outcomes(values), "brier").divergence, [DIVERGENCE] * 2)


@pytest.mark.parametrize("measure", ["variance", "crps"])
def test_the_noise_is_the_mean_over_pairs_far_from_zero_too(measure):
    values = np.random.default_rng(0).integers(0, 40, (2, 30)) / 8
    gaps = np.abs(values[:, :, None] - values[:, None, :]) ** (2 if measure == "variance" else 1)
    found = oracle.compare(NORMAL, Outcomes(values + 1e9), measure).true_entropy
    assert_allclose(found, gaps.sum(axis=(1, 2)) / (2 * 30 * 29), rtol=1e-9)


@pytest.mark.parametrize(
    "model",
    [
        NORMAL[1],
        oracle.GammaExponential(shape=4, rate=3),
        oracle.Draws(stats.norm([0, 2, 3], [1, 0.5, 2]), "member"),
        oracle.Draws(stats.logistic([0, 2]), "member"),
    ],
)
@pytest.mark.parametrize("y", [-1.5, 0.7, 9])
def test_the_crps_of_an_outcome_is_its_integral(model, y):
    q = model.predictive
    parts = integrate.quad(lambda at: q.cdf(at) ** 2, -60, y, points=[0] * (y > 0) or None)[0]
    parts += integrate.quad(lambda at: q.sf(at) ** 2, y, 300, points=[0, 10] if y < 0 else [10])[0]
    assert oracle.compare(model, Outcomes([y]), "crps").cross_entropy[0] == pytest.approx(parts, rel=1e-7)


@pytest.mark.parametrize("measure", ["entropy", "brier", "variance", "crps", "zero-one"])
def test_the_scores_of_counts_average_to_the_cross_entropy_of_their_truth(measure):
    model, truth = POISSON[1], stats.binom(3, 0.5)
    found = oracle.compare(model, Outcomes([[0, 1, 1, 1, 2, 2, 2, 3]]), measure).cross_entropy[0]
    assert found == pytest.approx(oracle.compare(model, truth, measure).cross_entropy, rel=1e-8)


def test_point_forecasts_are_scored():
    model = oracle.Draws.gaussian([[1.0], [3.0]], 0, "member item")
    assert oracle.compare(model, Outcomes([4.0]), "crps").cross_entropy[0] == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("model", "given", "message"),
    [
        (MODEL, {}, "either"),
        (MODEL, {"values": [0, 1, 2], "counts": COUNTS}, "either"),
        (MODEL, {"counts": -COUNTS}, r"whole numbers from 0.*\[0, 0\] is -2"),
        (MODEL, {"counts": COUNTS / 2}, r"\[0, 1\] is 0.5"),
        (MODEL, {"counts": COUNTS[:, :2]}, "2 columns.*3 classes"),
        (MODEL, {"counts": COUNTS[:2]}, r"shape \(3,\)"),
        (MODEL, {"counts": pd.DataFrame(COUNTS, columns=WORDS)}, "classes="),
        (MODEL, {"values": [0, 1]}, r"shape \(3,\)"),
        (MODEL, {"values": [0, 1, 3]}, r"0 to 2.*\[2\] is 3"),
        (MODEL, {"values": [0, -1, 2]}, "ignore_label=-1"),
        (MODEL, {"values": [0, 0.5, 2]}, "is 0.5"),
        (MODEL, {"values": SPELLED}, "classes="),
        (MODEL, {"values": ["low", "hihg", "low"], "classes": WORDS}, "is 'hihg'"),
        (MODEL, {"values": [0, 1], "items": [1, 3]}, "from 0 to 2"),
        (MODEL, {"values": [0, 1], "items": [0]}, "one length"),
        (MODEL, {"values": [0, 1], "items": ["a", "b"]}, "whole numbers"),
        (MODEL, {"values": [0, 1], "items": [0, None]}, "gap"),
        (MODEL[[0, 1, 2] * 4], {"values": np.eye(3)[[0, 1, 2] * 4]}, "counts="),
        (POISSON, {"values": [1, 2.5]}, "whole numbers.*2.5"),
        (POISSON, {"values": [1, -2]}, "not negative"),
        (POISSON, {"values": ["a", "b"]}, "are classes"),
        (NORMAL, {"values": pd.DataFrame({"id": [0, 1], "a": [0.5, 2]})}, "set_index"),
        (NORMAL, {"values": [1, np.inf]}, "finite"),
        (NORMAL, {"counts": [[1, 2], [2, 1]]}, "are classes"),
    ],
)
def test_bad_outcomes(model, given, message):
    with pytest.raises(ValueError, match=message):
        oracle.compare(model, Outcomes(**given))


def test_lists_of_unequal_lengths():
    seen = Outcomes([[0, 0, 1], [2, 2], [0, 1, 2, 2]])
    assert_allclose(oracle.compare(MODEL, seen, "brier").divergence, DIVERGENCE)
    spelled = Outcomes([["low", "low", "medium"], ["high"] * 2, [*WORDS, "high"]], classes=WORDS)
    assert_allclose(oracle.compare(MODEL, spelled, "brier").divergence, DIVERGENCE)


def test_a_cross_tabulation_of_counts_is_read_by_its_columns():
    table = pd.crosstab(np.array([0, 0, 1, 1]), np.array([2, 5, 5, 9]))[[9, 2, 5]]
    assert_allclose(oracle.compare(POISSON, Outcomes(counts=table), "crps").true_entropy, [3 / 2, 4 / 2])
    with pytest.raises(ValueError, match="named by different whole numbers"):
        oracle.compare(POISSON, Outcomes(counts=table.set_axis(WORDS, axis=1)))


@pytest.mark.parametrize(
    "coins",
    [
        oracle.BetaBernoulli(alpha=np.ones(12), beta=1),
        oracle.Draws(stats.bernoulli([[0.2] * 12] * 2), "member item"),
    ],
)
def test_a_bernoulli_model_refuses_what_two_classes_do(coins):
    with pytest.raises(ValueError, match="look one-hot"):
        oracle.compare(coins, Outcomes(np.eye(2)[np.arange(12) % 2]), "brier")
    with pytest.raises(ValueError, match="are 0 and 1, but one is 2"):
        oracle.compare(coins, Outcomes(1 + np.arange(12) % 2), "brier")


def test_one_items_value_counts_are_read_by_their_values():
    votes = Outcomes(counts=pd.Series([1] * 9 + [0]).value_counts())
    found = oracle.compare(oracle.DirichletCategorical(alpha=[1, 9]), votes, "brier")
    assert found.cross_entropy == pytest.approx(0.18)
    counts = Outcomes(counts=pd.Series([4, 4, 9]).value_counts())
    found = oracle.compare(oracle.GammaPoisson(shape=5, rate=1), counts, "variance")
    assert found.cross_entropy == pytest.approx((1 + 1 + 16) / 3)


def test_the_least_probability_has_a_finite_log_loss():
    model = oracle.Ensemble([[[1e-320, 1]]], "member item class")
    assert_allclose(oracle.compare(model, Outcomes([0])).cross_entropy, -np.log(1e-320))
