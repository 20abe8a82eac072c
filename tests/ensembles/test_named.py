import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats

from oracle import Draws, Ensemble, decompose_ensemble, decompose_gaussian_ensemble

FRAME = pd.DataFrame([[0.9, 0.1], [0.3, 0.7], [0.6, 0.4]], ["x", "y", "z"], ["cat", "dog"])
ARRAY = xr.DataArray(FRAME, dims=("image", "animal"))
SQUARE = np.random.default_rng(0).uniform(1, 2, (3, 3))
LAYOUT = "member item class"


@pytest.mark.parametrize(
    ("members", "layout"),
    [
        ([FRAME, FRAME[["dog", "cat"]]], LAYOUT),
        ([FRAME, FRAME.iloc[[2, 0, 1], ::-1]], LAYOUT),
        ([[FRAME, FRAME[::-1]], [FRAME[::-1], FRAME]], "member " + LAYOUT),
        ([FRAME["dog"], FRAME["dog"][::-1]], "member item"),
        ([ARRAY, ARRAY[::-1, ::-1].T], LAYOUT),
        ([FRAME, FRAME.to_numpy()], LAYOUT),
    ],
)
def test_identical_members_in_any_order_agree(members, layout):
    frame = decompose_ensemble(members, layout).to_frame()
    assert not frame["between"].any()
    assert_allclose(frame.loc[["x", "y", "z"], "total"], stats.entropy(FRAME, axis=1))


def test_names_are_kept_but_not_default_numbers():
    ensemble = Ensemble([FRAME, FRAME], LAYOUT)[1:]
    assert (ensemble.class_names, list(ensemble.index)) == (("cat", "dog"), ["y", "z"])
    plain = Ensemble([pd.DataFrame(FRAME.to_numpy())] * 2, LAYOUT)
    assert plain.class_names is None and plain.index is None


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ([FRAME, FRAME.rename(columns={"dog": "fox"})], "Part 1.*other coordinates.*'fox'"),
        ([FRAME, FRAME.reset_index(drop=True)], "other coordinates"),
        ([FRAME.iloc[[0, 0, 1]], FRAME.iloc[[0, 1, 0]]], "repeated"),
        ([FRAME, FRAME[::-1], FRAME.to_numpy()], "order is unknown"),
        ([ARRAY, ARRAY.rename(image="photo")], "dimension 'photo'"),
    ],
)
def test_members_that_cannot_be_matched_are_refused(members, message):
    with pytest.raises(ValueError, match=message):
        Ensemble(members, LAYOUT)


def test_parameters_are_matched_by_name():
    means = pd.DataFrame(SQUARE, ["a", "b", "c"], ["x", "y", "z"])
    named = xr.DataArray(means, dims=("model", "site"))
    right = decompose_gaussian_ensemble(SQUARE, SQUARE**2, "member item").total
    for first, second in (means, means.iloc[::-1, ::-1]), (named, named.T[::-1]):
        assert_allclose(Draws(stats.norm(first, second), "member item").decompose().total, right)
        assert_allclose(decompose_gaussian_ensemble(first, second**2, "member item").total, right)
    by_member = decompose_gaussian_ensemble(SQUARE, SQUARE[:, :1], "member item").total
    assert_allclose(decompose_gaussian_ensemble(means, means["x"][::-1], "member item").total, by_member)
    with pytest.raises(ValueError, match="other coordinates than any axis"):
        Draws(stats.norm(means[:2], pd.Series([1, 2, 3], ["x", "y", "w"])), "member item")


def test_a_vector_that_fits_either_axis_is_refused():
    with pytest.raises(
        ValueError, match=r"scale\[:, None\] to vary by member or scale\[None, :\] to vary by item"
    ):
        Draws(stats.norm(SQUARE, SQUARE[0]), "member item")
    by_member = Draws(stats.norm(SQUARE, SQUARE[0][:, None]), "member item").decompose("variance")
    assert_allclose(by_member.within, np.mean(SQUARE[0] ** 2))


def test_a_vector_for_as_many_items_as_chains_is_by_item():
    means = np.random.default_rng(0).normal(size=(3, 50, 3))
    assert_allclose(
        Draws(stats.norm(means, [1, 2, 3]), "chain draw item").decompose("variance").within, [1, 4, 9]
    )


def test_weights_are_matched_by_name():
    members = pd.DataFrame({"a": [0.1, 0.2], "b": [0.9, 0.5]})
    for weights in pd.Series({"b": 3, "a": 1}), pd.Series([1, 3]), [1, 3]:
        assert_allclose(Ensemble(members, "item member", weights=weights).weights, [0.25, 0.75])
