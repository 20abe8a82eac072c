"""GaussianProcess against scikit-learn, high-precision algebra and the weight-space view."""

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as peer

import oracle
from oracle.models.regression import bases, kernels


def sample(n, d=1):
    generator = np.random.default_rng(0)
    x = generator.uniform(-2, 2, (n, d))
    return x, np.sin(x).sum(axis=1) + 0.3 * generator.standard_normal(n)


def process(kernel=None, noise=0.1):
    return oracle.GaussianProcess(kernel=kernel or kernels.rbf(0.7), noise_variance=noise)


@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize("kernel", [2 * peer.RBF(0.7), peer.Matern(1.0, nu=0.5), peer.DotProduct() ** 2])
def test_it_agrees_with_scikit_learn(kernel, d):
    x, y = sample(150, d)
    new = 1.5 * sample(70, d)[0]
    theirs = GaussianProcessRegressor(kernel, alpha=0.1, optimizer=None).fit(x, y)
    mean, covariance = theirs.predict(new, return_cov=True)
    ours = process(kernel).update(x, y)
    np.testing.assert_allclose(ours.at(new).mean, mean, atol=1e-9)
    np.testing.assert_allclose(ours.at(new).variance, covariance.diagonal(), rtol=1e-8)


@pytest.mark.parametrize("noise", [1, 1e-3, 1e-6])
def test_mutual_information_against_high_precision(noise):
    mp = mpmath.mp.clone()
    mp.dps = 50
    x, y = sample(20)
    x, new = x.ravel() + 2000, [1997, 2000, 2001.3]

    def kernel(first, second):
        return mp.matrix([[mp.exp(-((mp.mpf(a) - b) ** 2) / 2) for b in second] for a in first])

    inverse = (kernel(x, x) + noise * mp.eye(20)) ** -1
    variances = [1 - (kernel([t], x) * inverse * kernel(x, [t]))[0] for t in new]
    found = process(kernels.rbf(1), noise).update(x, y).at(new).decompose().mutual_information
    np.testing.assert_allclose(found, [float(mp.log(1 + v / noise) / 2) for v in variances], rtol=1e-7)


def test_a_finite_kernel_is_linear_regression():
    basis, (x, y) = bases.fourier(2, 5), sample(15)
    line = oracle.LinearRegression(basis=basis, prior_variance=1, noise_variance=0.1).update(x, y)
    ours = process(lambda a, b: basis(a) @ basis(b).T).update(x, y)
    new, targets = np.linspace(-3, 3, 9), [-1, 0, 2.5]
    np.testing.assert_allclose(ours.at(new).mean, line.at(new).mean, atol=1e-11)
    np.testing.assert_allclose(ours.at(new).variance, line.at(new).variance, atol=1e-12)
    np.testing.assert_allclose(ours.epig(new, targets), line.epig(new, targets), rtol=1e-9)


def test_epig_is_the_entropy_that_an_observation_takes_off_the_targets():
    model, targets = process().update(*sample(8)), [-1, 0.3, 4]
    before = model.at(targets).decompose().total
    drops = [np.mean(before - model.update(c, 7.0).at(targets).decompose().total) for c in (0.3, 3.5)]
    np.testing.assert_allclose(model.epig([0.3, 3.5], targets), drops, rtol=1e-10)


@given(st.lists(st.integers(0, 30), max_size=4))
def test_batch_and_sequential_updates_agree(cuts):
    (x, y), model = sample(30, 2), process()
    for part in np.split(np.arange(30), sorted(cuts)):
        model = model.update(x[part], y[part])
    one, other = model.at(x + 0.1), process().update(x, y).at(x + 0.1)
    np.testing.assert_allclose([one.mean, one.variance], [other.mean, other.variance], atol=1e-12)


def test_repeated_inputs_need_no_jitter():
    at = process(noise=1e-6).update(np.zeros(400), np.full(400, 3.0)).at(0)
    assert at.variance == pytest.approx(1 / (1 + 400 / 1e-6), rel=1e-5)
    assert at.mean == pytest.approx(3 / (1 + 1e-6 / 400), rel=1e-12)


def test_the_callers_arrays_may_change_afterwards():
    x, y = sample(5)
    model = process().update(x, y)
    before = model.at(0).mean
    x += 1
    y += 1
    assert model.at(0).mean == before


def box(a, b):
    return 1.0 * (np.abs(a - b.T) < 1.5)


@pytest.mark.parametrize("noise", [1e-3, 100])
def test_an_indefinite_kernel_is_refused_even_if_the_noise_hides_it(noise):
    model = process(box, noise)
    for attempt in (
        lambda: model.update([0, 1, 2], [0, 0, 0]),
        lambda: model.update(0, 0).update(1, 0).update(2, 0),
        lambda: model.at([0, 1, 2]),
        lambda: process(lambda a, b: -box(a, b), noise).at(0),
        lambda: process(lambda a, b: np.exp(-np.abs(a - b.T - 0.1)) + (a > b.T)).update(0, 0).update(1, 0),
    ):
        with pytest.raises(ValueError, match="positive semi-definite"):
            attempt()


def test_the_limit_counts_all_updates():
    with pytest.raises(ValueError, match="5,000"):
        process().update([0, 1], [0, 1]).update(np.zeros(4999), np.zeros(4999))


@pytest.mark.parametrize(
    ("attempt", "named"),
    [
        (lambda: process(noise=0), "noise_variance"),
        (lambda: process(kernel="rbf"), "kernel"),
        (lambda: process(lambda a, b: a).update([0, 1], [0, 1]), "kernel must return"),
        (lambda: process(peer.RBF() + peer.WhiteKernel()).update([0, 1], [0, 1]), "white-noise"),
        (lambda: process(peer.DotProduct() ** 3).update([2000, 2001], [0, 1]), "rounding"),
        (lambda: process().update(*sample(5, 2)).at([0, 1]), r"\(n, 2\)"),
        (lambda: process().epig(np.zeros((3, 2)), [0]), "coordinates"),
    ],
)
def test_refusals_name_their_cause(attempt, named):
    with pytest.raises(ValueError, match=named):
        attempt()


def test_draws_have_the_posterior_moments():
    model, new = process(peer.RBF()).update(*sample(6)), np.array([[0], [0], [0.4], [3]])
    theirs = GaussianProcessRegressor(peer.RBF(), alpha=0.1, optimizer=None).fit(*sample(6))
    draws = model.sample(new, 40_000, seed=0)
    np.testing.assert_allclose(draws.mean(axis=0), model.at(new).mean, atol=0.02)
    np.testing.assert_allclose(np.cov(draws.T), theirs.predict(new, return_cov=True)[1], atol=0.02)


def test_kernels_agree_with_scikit_learns():
    x = sample(9, 2)[0]
    np.testing.assert_allclose(kernels.rbf(0.7, 2)(x, x[:4]), 2 * peer.RBF(0.7)(x, x[:4]))
    each = [peer.ExpSineSquared(0.8, 3)(column[:, None]) for column in x.T]
    np.testing.assert_allclose(kernels.periodic(3, 0.8)(x, x), each[0] * each[1])


@pytest.mark.parametrize(
    "kernel", [kernels.rbf(0.7, 2), kernels.periodic(3, 0.8, 5), kernels.relu(2, 0.25, 3)]
)
def test_a_kernels_diagonal_is_that_of_its_matrix(kernel):
    x = sample(9, 2)[0]
    np.testing.assert_allclose(kernel.diag(x), kernel(x, x).diagonal(), rtol=1e-14)


def test_the_relu_kernel_is_a_wide_network():
    x, generator = sample(4, 2)[0], np.random.default_rng(1)
    hidden = np.maximum(x @ generator.normal(0, 2**0.5, (2, 400_000)) + generator.normal(0, 0.5, 400_000), 0)
    np.testing.assert_allclose(kernels.relu(2, 0.25)(x, x), hidden @ hidden.T / 200_000, rtol=0.02, atol=0.01)
