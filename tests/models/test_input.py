"""Every model with inputs, Gaussian logits and `compare` take whatever `oracle.arrays` does."""

import numpy as np
import pandas as pd
import pytest

import oracle
from oracle.models.regression import bases, kernels

X, Y = [-1, 0, 0.5, 2], [0, 1, 0, 1]  # exact in bfloat16
LINE = {"basis": bases.polynomial(1), "prior_variance": 2}
REGRESSIONS = [
    oracle.LinearRegression(**LINE, noise_variance=0.5),
    oracle.GaussianProcess(kernel=kernels.rbf(1), noise_variance=0.5),
]


def tensor(dtype):
    def convert(values):
        torch = pytest.importorskip("torch")
        return torch.tensor(values, dtype=getattr(torch, dtype), requires_grad=True)

    return pytest.param(convert, id=dtype, marks=pytest.mark.slow)


def results(convert):
    for model in (
        *REGRESSIONS,
        oracle.LogisticRegression(**LINE),
        oracle.ModelAverage(REGRESSIONS, convert([1, 3])),
    ):
        model = model.update(convert(X), convert(Y))
        yield model.at(convert(X)).decompose().between
        yield model.hypotheses(convert(X), 2, seed=0).cdf(convert(Y))
    logits = oracle.GaussianLogits(mean=convert(X), variance=convert([1, 2, 3, 4]))
    yield oracle.compare(logits, convert([0.25, 0.75])).divergence
    truth = oracle.Mixture([oracle.PointMass(0), oracle.PointMass(2)], convert([0.25, 0.75]))
    yield oracle.reduction(oracle.GammaPoisson(shape=2, rate=1), convert([1, 4]), truth).delivered


@pytest.mark.parametrize(
    "convert", [lambda values: pd.Series(values, dtype="Float64"), tensor("float32"), tensor("bfloat16")]
)
def test_the_numbers_are_those_of_plain_lists(convert):
    for found, right in zip(results(convert), results(list), strict=True):
        np.testing.assert_array_equal(found, right)


@pytest.mark.slow
def test_a_torch_distribution_is_refused_by_name():
    torch = pytest.importorskip("torch")
    normal = torch.distributions.Normal(0, 1)
    for truth in (normal, oracle.Mixture([normal])):
        with pytest.raises(ValueError, match=r"torch\.distributions"):
            oracle.compare(REGRESSIONS[0].at(0), truth)
