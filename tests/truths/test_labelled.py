"""True probabilities are matched to the model by their coordinates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import oracle

Q = np.array([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8], [0.3, 0.3, 0.4]])
NAMED = pd.DataFrame(Q, index=list("xyz"), columns=list("abc"))


@pytest.mark.parametrize(
    ("predicted", "truth"),
    [
        (NAMED, NAMED.iloc[[1, 2, 0], [2, 0, 1]]),
        (NAMED, pd.DataFrame(Q)),
        (Q, pd.DataFrame(Q)[[2, 0, 1]]),
        (Q, NAMED),
        (pd.DataFrame(Q)[[2, 0, 1]], pd.DataFrame(Q)),
    ],
)
def test_a_perfect_model_has_no_error_in_any_order(predicted, truth):
    model = oracle.Ensemble([predicted] * 2, "member item class")
    assert_allclose(oracle.compare(model, truth).divergence, 0, atol=1e-14)


def test_an_xarray_is_matched_too():
    xarray = pytest.importorskip("xarray")
    truth = xarray.DataArray(NAMED.iloc[[1, 2, 0], [2, 0, 1]], dims=["item", "class"]).T
    model = oracle.Ensemble([NAMED] * 2, "member item class")
    assert_allclose(oracle.compare(model, truth).divergence, 0, atol=1e-14)


def test_a_truths_parameters_are_matched_to_the_items():
    means = pd.DataFrame([[0, 10, 20]] * 2, columns=list("abc"))
    truth = stats.norm(pd.Series([20, 0, 10], index=list("cab")), scale=1)
    assert_allclose(
        oracle.compare(oracle.Draws(stats.norm(means), "member item"), truth).divergence, 0, atol=1e-8
    )


@pytest.mark.parametrize("kind", [bool, float, "Int64", str])
def test_two_classes_may_be_spelled_in_any_type(kind):
    shares = pd.Series([1, 1, 0]).astype(kind).value_counts(normalize=True)
    assert oracle.compare(oracle.DirichletCategorical(alpha=[1, 2]), shares).divergence < 1e-14


def test_value_counts_are_read_by_their_values():
    shares = pd.Series([2] * 7 + [1, 1, 0]).value_counts(normalize=True)
    assert oracle.compare(oracle.DirichletCategorical(alpha=[1, 2, 7]), shares).divergence < 1e-14
    with pytest.raises(ValueError, match="labelled"):
        oracle.compare(oracle.GammaPoisson(shape=1, rate=1), pd.Series([0.5, 0.5], index=[2, 5]))


@pytest.mark.slow
def test_a_truths_parameters_may_be_tensors_with_gradients():
    torch = pytest.importorskip("torch")
    truth = stats.norm(torch.tensor([0.0, 2.0], requires_grad=True).bfloat16(), 2**0.5)
    found = oracle.compare(oracle.NormalNormal(mean=0, variance=1, noise_variance=1), truth)
    assert_allclose(found.divergence, [0, 1], atol=1e-14)
