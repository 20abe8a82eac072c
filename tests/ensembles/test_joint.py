import copy
import itertools
import math

import numpy as np
import pytest
from ensembles import naive
from numpy.testing import assert_allclose
from scipy.special import softmax

from oracle.ensembles import Ensemble

LAYOUT = "member item class"
WEIGHTS = [None, [5, 1, 0, 2]]


def rows(items=6, classes=3, shared=0.0, own=1.5, members=4, seed=0):
    random = np.random.default_rng(seed)
    common = shared * random.normal(size=(items, classes))
    return softmax(common + own * random.normal(size=(members, items, classes)), axis=2)


def table(array, weights, items):
    """P(member, joint outcome), at 80 digits."""
    weights = weights or [1] * len(array)
    array = [[naive.normalised(row) for row in member[list(items)]] for member in array]
    return [
        [weight * naive.mp.fprod(each) / sum(weights) for each in itertools.product(*member)]
        for weight, member in zip(weights, array, strict=True)
    ]


def shared(table):
    margins = [[naive.mp.fsum(line) for line in lines] for lines in (table, zip(*table, strict=True))]
    return float(sum(map(naive.entropy, margins)) - naive.entropy(itertools.chain(*table)))


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("own", [1.5, 1e-4, 30])
def test_joint_information_and_epig_are_their_definitions(weights, own):
    array = rows(shared=1, own=own)
    ensemble = Ensemble(array, LAYOUT, weights=weights)
    for items in ([1], [0, 2, 3], [4, 4, -1]):
        found = ensemble.joint_information(items)
        assert found == pytest.approx(shared(table(array, weights, items)), rel=1e-9, abs=0)
        assert found.standard_error is None
    assert ensemble.joint_information([]) == 0

    pairs = [[np.sum(table(array, weights, [a, b]), axis=0).reshape(3, 3) for b in (4, 5)] for a in range(6)]
    right = [np.mean([shared(pair) for pair in each]) for each in pairs]
    assert_allclose(ensemble.epig(Ensemble(array[:, 4:], LAYOUT)), right, 1e-7)


def test_epig_over_many_blocks_and_other_classes():
    pool, targets = Ensemble(rows(200), LAYOUT), Ensemble(rows(700, 2, seed=1)[..., 1], "member item")
    joint = np.einsum("mak,mbl->abkl", pool.members.weights, targets.members.weights) / 4
    product = joint.sum(axis=2, keepdims=True) * joint.sum(axis=3, keepdims=True)
    assert_allclose(
        pool.epig(targets), (joint * np.log(joint / product)).sum(axis=(2, 3)).mean(axis=1), 1e-10
    )


@pytest.mark.parametrize("weights", WEIGHTS)
def test_select_is_greedy_on_the_definition(weights):
    array, right = rows(), []
    for _ in range(4):
        left = set(range(6)) - set(right)
        right.append(max(left, key=lambda item: shared(table(array, weights, [*right, item]))))
    chosen = Ensemble(array, LAYOUT, weights=weights).select(4)
    assert chosen == right
    assert_allclose(
        chosen.information, [shared(table(array, weights, right[:n])) for n in range(1, 5)], 1e-10
    )


@pytest.mark.parametrize(
    "array", [rows(30), np.tile(rows(1), (1, 30, 1)), np.tile(np.eye(4)[:, None], (1, 30, 1))]
)
def test_select_never_repeats_an_item(array):
    assert sorted(Ensemble(array, LAYOUT).select(30, outcomes=100)) == list(range(30))


def test_votes_of_certain_members_stay_exact_on_any_number_of_items():
    found = Ensemble(rows(200, 2)[..., 0] > 0.5, "member item").joint_information(range(200))
    assert (found, found.standard_error) == (pytest.approx(math.log(4)), None)


@pytest.mark.parametrize(
    "array",
    [rows(14, 2, own=0.5), rows(14, 2, own=8), softmax(np.log(rows(14, 2)) + np.array([16, 0]), axis=2)],
    ids=["unsure", "nearly settled", "only rare outcomes tell"],
)
def test_a_sampled_value_is_within_its_error(array):
    ensemble = Ensemble(array, LAYOUT, weights=[5, 1, 1, 2])
    exact = ensemble.joint_information(range(14))
    found = [ensemble.joint_information(range(14), outcomes=1000, seed=seed) for seed in range(60)]
    errors = np.array([each.standard_error for each in found])
    assert exact.standard_error is None
    assert np.mean(np.abs(np.array(found) - exact) < 2 * errors) >= 0.88
    assert errors.max() < exact / 5
    assert "±" in repr(found[0])
    assert copy.deepcopy(found[0]).standard_error == errors[0]


def test_a_sampled_selection_is_nearly_as_good_and_says_so():
    ensemble = Ensemble(rows(40, 2, own=0.8, members=30), LAYOUT)
    exact, sampled = ensemble.select(12), ensemble.select(12, outcomes=200)
    assert [each.standard_error is None for each in sampled.information] == [True] * 7 + [False] * 5
    assert sampled[:8] == exact[:8]
    assert ensemble.joint_information(sampled) == pytest.approx(exact.information[-1], rel=0.02)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: e.joint_information([6]), "from 0 to 5"),
        (lambda e: e.joint_information([0.5]), "whole numbers"),
        (lambda e: e.joint_information([True] * 6), "whole numbers"),
        (lambda e: e.joint_information([0], outcomes=3), "outcomes must"),
        (lambda e: e.select(7), "only 6 items"),
        (lambda e: e.select(1.5), "count must"),
        (lambda e: e.epig(rows()), "must be an Ensemble"),
        (lambda e: e.epig(e[:0]), "one item or more"),
        (lambda e: e.epig(Ensemble(rows(members=3), LAYOUT)), "same 4 members"),
        (lambda e: e.epig(Ensemble(rows(), LAYOUT, weights=[1, 2, 3, 4])), "weights"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call(Ensemble(rows(), LAYOUT))
