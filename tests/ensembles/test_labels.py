import math
import warnings

import numpy as np
import pandas as pd
import pytest
from ensembles.test_categorical import LAYOUT, logits, probabilities
from numpy.testing import assert_allclose, assert_array_equal

import oracle

pytestmark = [pytest.mark.usefixtures("route"), pytest.mark.filterwarnings("error")]
THREE = probabilities(classes=3)
LOSSES = -np.log(THREE.mean(axis=0))


def split(array=THREE, **given):
    return oracle.decompose_ensemble(array, LAYOUT, **given)


def test_log_loss():
    array, labels = probabilities(), [0, 5, 2, 2]
    result = oracle.decompose_ensemble(array, LAYOUT, labels=labels)
    assert_allclose(result.log_loss, -np.log(array.mean(axis=0)[range(4), labels]), 1e-12)
    assert result.vote_entropy is None


@pytest.mark.parametrize(
    ("row", "loss"), [([-2000, 0], 2000), ([0, -50], math.exp(-50)), ([-np.inf, 0], np.inf)]
)
def test_log_loss_at_its_ends(row, loss):
    found = oracle.decompose_ensemble([row, row], "member class", "logits", labels=0).log_loss
    assert found == pytest.approx(loss, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    "votes", [{"labels": [[0, 0, 0, 1], [2, 2, -1, -1]]}, {"vote_counts": [[3, 1, 0], [0, 0, 2]]}]
)
def test_votes(votes):
    array = np.tile([0.5, 0.25, 0.25], (2, 2, 1))
    result = oracle.decompose_ensemble(array, LAYOUT, **votes)
    assert_allclose(result.log_loss, np.array([1.25, 2]) * math.log(2))
    assert_allclose(result.vote_entropy, [math.log(4) - 0.75 * math.log(3), 0])
    assert_allclose(result.vote_bias, [-1 / 8, 0])


def test_the_stated_bias_of_votes_is_their_real_bias():
    voters = np.array([0.5, 0.3, 0.2])
    counts = np.random.default_rng(0).multinomial(20, voters, 20_000)
    result = oracle.decompose_ensemble(np.tile(voters, (2, 20_000, 1)), LAYOUT, vote_counts=counts)
    assert np.mean(result.vote_entropy - result.expected_entropy) == pytest.approx(
        result.vote_bias.mean(), rel=0.15
    )


@pytest.mark.parametrize("rows", [np.eye(6), 3 * np.eye(6) + np.eye(6)[::-1]])
def test_one_hot_rows_and_counts_are_refused_as_labels(rows):
    with pytest.raises(ValueError, match=r"(?s)one-hot.*label_probabilities=.*vote_counts="):
        oracle.decompose_ensemble(probabilities(items=6), LAYOUT, labels=rows)
    padded = np.column_stack([rows, np.full(6, -1)])
    assert oracle.decompose_ensemble(probabilities(items=6), LAYOUT, labels=padded).vote_entropy.all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"labels": [0, 1, 2]}, r"shape \(4,\)"),
        ({"labels": [0, 1, 6, 2]}, r"0 to 5.*\[2\] is 6"),
        ({"labels": [0, 1, 0.5, 2]}, r"\[2\] is 0.5"),
        ({"labels": [0, np.nan, 0, 2]}, r"(?s)item 1 no label.*ignore_label=nan"),
        ({"labels": [0, -1, 0, 2]}, "item 1 no label"),
        ({"labels": np.full((4, 6), 9)}, "vote_counts"),
        ({"vote_counts": np.ones((4, 5))}, "5 columns.*6 classes"),
        ({"vote_counts": -np.ones((4, 6))}, "whole numbers"),
        ({"labels": [0, 255, 0, 2]}, "ignore_label=255"),
        ({"labels": [0, -100, 0, 2], "ignore_label": 255}, "ignore_label=-100"),
        ({"labels": [0, 1, 0, 2], "ignore_label": "none"}, "one number"),
        ({"labels": np.full((4, 6), 1 / 6)}, "label_probabilities"),
        ({"labels": list("abab")}, r"(?s)which is which.*classes="),
        ({"labels": list("abaz"), "classes": list("abcdef")}, r"\[3\] is 'z'"),
        ({"labels": list("abab"), "classes": list("abcdea")}, "6 different names"),
        ({"labels": [0, None, 1, 2]}, "item 1 no label"),
        ({"labels": [np.ma.masked_less([0, 1], 1)] * 3}, "shape"),
        ({"label_probabilities": np.full((4, 6), 0.5)}, "item 0 sum to 3"),
        ({"label_probabilities": np.full((4, 6), np.nan)}, r"\[0, 0\] is nan"),
        ({"label_probabilities": np.eye(4)}, r"shape \(4, 6\)"),
        ({"ignore_label": 255}, "need labels"),
        ({"vote_counts": np.ones((4, 6)), "labels": [0] * 4}, "not both"),
    ],
)
def test_bad_labels(given, message):
    with pytest.raises(ValueError, match=message):
        oracle.decompose_ensemble(probabilities(), LAYOUT, **given)


def test_one_hot_labels_of_a_single_item():
    array = [[[0.7, 0.2, 0.1]], [[0.5, 0.3, 0.2]]]
    with pytest.raises(ValueError, match="label_probabilities="):
        split(array, labels=[[0, 0, 1]])
    assert split(array, label_probabilities=[[0, 0, 1]]).log_loss == pytest.approx([-math.log(0.15)])


def test_soft_labels_give_the_cross_entropy():
    soft = probabilities(1, classes=3, seed=1)[0]
    assert_allclose(split(label_probabilities=soft).log_loss, (soft * LOSSES).sum(axis=1), 1e-12)
    found = oracle.decompose_ensemble([[0.1], [0.3]], "member item", label_probabilities=[0.25]).log_loss
    assert found == pytest.approx([-0.25 * math.log(0.2) - 0.75 * math.log(0.8)])


@pytest.mark.parametrize(
    "given",
    [
        *({"labels": [2, mark, 0, mark], "ignore_label": mark} for mark in (255, -100, -1, 1, np.nan)),
        {"labels": np.array([2, 255, 0, 255], np.uint8), "ignore_label": "255"},
        {"labels": np.ma.masked_equal([2, 9, 0, 9], 9)},
        {"labels": ["c", "?", "a", "?"], "classes": ["a", "b", "c"], "ignore_label": "?"},
        {"labels": [[2, 255], [255, -1], [-1, 0], [255, 255]], "ignore_label": 255},
    ],
)
def test_ignored_items_are_masked_and_left_out_of_the_mean(given):
    result = split(**given)
    assert_array_equal(result.log_loss.mask, [False, True, False, True])
    assert result.log_loss.mean() == pytest.approx((LOSSES[0, 2] + LOSSES[2, 0]) / 2)
    assert result.to_frame()["log_loss"].mean() == pytest.approx(result.log_loss.mean())
    assert_allclose(result.between, split().between)


def test_ignored_pixels_keep_the_images_shape_and_all_may_be_ignored():
    result = oracle.decompose_ensemble(
        THREE.reshape(5, 2, 2, 3), "member item item class", labels=[[0, 255], [1, 2]], ignore_label=255
    )
    assert_array_equal(result.log_loss.mask, [[False, True], [False, False]])
    assert split(labels=[255] * 4, ignore_label=255).log_loss.mean() is np.ma.masked
    assert (
        oracle.decompose_ensemble(THREE[:, 0], "member class", labels=9, ignore_label=9).log_loss
        is np.ma.masked
    )


@pytest.mark.parametrize(
    ("given", "stated"),
    [
        ({"labels": [3, 1, 2, 3]}, "from 1"),
        ({"labels": pd.Categorical(["high", "low", "mid", "high"], ["low", "mid", "high"], True)}, None),
        ({"labels": pd.Series(pd.Categorical([1, 3, 2, 1], [3, 2, 1], True))}, None),
        ({"labels": ["2", "0", "1", "2"]}, None),
        ({"labels": pd.Series(["a", "z", "m", "a"]), "classes": ["z", "m", "a"]}, None),
        ({"labels": [3, 1, 2, 3], "classes": range(1, 4)}, None),
        ({"labels": [1, -1, 0, 1], "classes": [-1, 0, 1]}, None),
    ],
)
def test_classes_named_otherwise(given, stated):
    if stated:
        with pytest.warns(UserWarning, match=stated):
            result = split(**given)
    else:
        result = split(**given)
    assert_allclose(result.log_loss, LOSSES[range(4), [2, 0, 1, 2]], 1e-12)


@pytest.mark.parametrize(
    "labels", [[True, False], np.array([True, False], object), pd.array([True, False], "boolean")]
)
def test_true_and_false(labels):
    found = oracle.decompose_ensemble([[0.9, 0.3], [0.7, 0.1]], "member item", labels=labels).log_loss
    assert_allclose(found, -np.log([0.8, 0.8]))


def test_two_classes_labelled_by_sign():
    with pytest.warns(UserWarning, match="−1 was read as the first class"):
        found = oracle.decompose_ensemble([[0.9, 0.3], [0.7, 0.1]], "member item", labels=[1, -1]).log_loss
    assert_allclose(found, -np.log([0.8, 0.8]))


def test_classes_that_no_label_uses_get_a_warning_once_chance_is_no_excuse():
    swapped, labels = logits(5, 60, 3).transpose(2, 1, 0), np.arange(60) % 3
    with pytest.warns(UserWarning, match="No label uses 2 of the 5 classes"):
        split(swapped, kind="logits", labels=labels)
    split(swapped[:, :6], kind="logits", labels=labels[:6])
    split(probabilities(5, 60, 3), labels=labels, ignore_label=0)


def test_the_log_loss_follows_the_weights():
    found = oracle.decompose_ensemble(
        [[-2000, 0], [-1000, 0]], "member class", "logits", labels=0, weights=[1, 1e-30]
    )
    assert found.log_loss == pytest.approx(1000 + 30 * math.log(10))
    weights = np.arange(5) / 10
    assert_allclose(split(labels=[0] * 4, weights=weights).log_loss, -np.log(weights @ THREE[..., 0]), 1e-12)


@pytest.mark.parametrize(
    "labels",
    [
        ["low", "high", "medium", "low"],
        pd.Series(["low", "high", "medium", "low"], dtype="category"),
        np.array([b"low", b"high", b"medium", b"low"]),
    ],
)
def test_words_are_never_put_in_the_order_of_the_alphabet(labels):
    with pytest.raises(ValueError, match="classes="):
        split(labels=labels)
    found = split(labels=labels, classes=["low", "medium", "high"]).log_loss
    assert_allclose(found, LOSSES[range(4), [0, 2, 1, 0]], 1e-12)


def test_numerals_past_nine_need_an_order_too():
    array, labels = probabilities(items=12, classes=12), list(map(str, range(12)))
    with pytest.raises(ValueError, match="classes="):
        split(array, labels=labels)
    assert_allclose(
        split(array, labels=labels, classes=range(12)).log_loss, -np.log(array.mean(0).diagonal())
    )


def test_columns_of_counts_and_probabilities_go_by_name():
    table = pd.DataFrame(np.eye(3)[[2, 0, 1, 2]], columns=["low", "medium", "high"]).sort_index(axis=1)
    for form in ("vote_counts", "label_probabilities"):
        with pytest.raises(ValueError, match="classes="):
            split(**{form: table})
        found = split(**{form: table}, classes=["low", "medium", "high"]).log_loss
        assert_allclose(found, LOSSES[range(4), [2, 0, 1, 2]], 1e-12)


def test_a_shuffled_index_is_a_question_where_the_predictions_have_no_ids():
    shuffled = pd.Series([2, 0, 1, 2]).iloc[[3, 1, 0, 2]]
    with pytest.raises(ValueError, match="shuffled index"):
        split(labels=shuffled)
    held_out = pd.Series([2, 0, 1, 2], index=[812, 3, 77, 40])  # these cannot be the predictions' rows
    for labels in (shuffled.sort_index(), held_out):
        assert_allclose(split(labels=labels).log_loss, LOSSES[range(4), [2, 0, 1, 2]], 1e-12)


def test_outcomes_serve_as_labels_and_the_measure_gets_its_own_score():
    array = np.tile([0.5, 0.25, 0.25], (2, 3, 1))
    result = split(array, measure="brier", labels=oracle.Outcomes([0, 1, 2], items=[0, 0, 1]))
    assert result.log_loss.tolist() == pytest.approx([1.5 * math.log(2), 2 * math.log(2), None])
    assert result.score.tolist() == pytest.approx([0.625, 0.875, None])


@pytest.mark.parametrize("first", [0, 1])
def test_numbers_meet_the_columns_that_are_numbered_so(first):
    warnings.filterwarnings("ignore", "The labels include 12")
    array = np.random.default_rng(0).dirichlet(np.ones(12), (2, 12))
    frames = [pd.DataFrame(each, columns=range(first, first + 12)).add_prefix("p") for each in array]
    frames = [each.sort_index(axis=1) for each in frames]
    split = oracle.decompose_ensemble(frames, "member item class", labels=np.arange(12) + first)
    assert split.log_loss == pytest.approx(-np.log(array.mean(axis=0).diagonal()))
