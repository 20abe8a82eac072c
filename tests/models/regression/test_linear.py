"""LinearRegression against the normal equations in 120-digit arithmetic."""

import dataclasses

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracle
from oracle.models.regression import bases

mp = mpmath.mp.clone()
mp.dps = 120
CUBIC = bases.polynomial(3)


class Naive:
    """Polynomial regression as textbooks write it, with the powers of x formed exactly too."""

    def __init__(self, x, y, degree, prior_variance, noise):
        self.degree = degree
        design, y = self.design(x), mp.matrix(list(y))
        self.covariance = (design.T * design / noise + mp.eye(degree + 1) / prior_variance) ** -1
        self.weights = self.covariance * design.T * y / noise
        self.squares = (y.T * (y - design * self.weights))[0]

    def design(self, x):
        return mp.matrix([[mp.mpf(float(value)) ** k for k in range(self.degree + 1)] for value in x])

    def mean(self, x):
        return (self.design([x]) * self.weights)[0]

    def between(self, first, second):
        return (self.design([first]) * self.covariance * self.design([second]).T)[0]


def sample(n, low=-2, high=2, seed=0):
    generator = np.random.default_rng(seed)
    x = generator.uniform(low, high, n)
    return x, np.sin(x) + 0.3 * generator.standard_normal(n)


def cubic(**noise):
    return oracle.LinearRegression(basis=CUBIC, prior_variance=2, **(noise or {"noise_variance": 0.1}))


@pytest.mark.parametrize("prior_variance", [1e-6, 1, 1e6, 1e12])
@pytest.mark.parametrize("n", [1, 3, 60])
@pytest.mark.parametrize("reach", [10, 25])
@pytest.mark.parametrize("step", [1, 60])
def test_a_cubic_in_raw_years(prior_variance, n, reach, step):
    x, y = sample(n, 2000 - reach, 2000 + reach)
    model = oracle.LinearRegression(basis=CUBIC, prior_variance=prior_variance, noise_variance=0.1)
    for start in range(0, n, step):
        model = model.update(x[start : start + step], y[start : start + step])
    naive = Naive(x, y, 3, prior_variance, 0.1)
    new = [1950, 1995.5, 2000, 2007, 2050, 0]
    expected = [float(mp.log(1 + naive.between(t, t) / 0.1) / 2) for t in new]
    np.testing.assert_allclose(model.at(new).decompose().mutual_information, expected, rtol=1e-7)


def test_unknown_noise_is_the_normal_inverse_gamma_posterior():
    x, y = sample(25)
    naive, new = Naive(x, y, 3, 2, 1), [-3, 0.2, 1]
    at = cubic(noise_prior=(2, 1.5)).update(x, y).at(new)
    assert isinstance(at, oracle.NormalInverseGamma)
    np.testing.assert_allclose(at.mean, [float(naive.mean(t)) for t in new], rtol=1e-12)
    np.testing.assert_allclose(at.kappa, [float(1 / naive.between(t, t)) for t in new], rtol=1e-12)
    np.testing.assert_allclose(at.shape, 2 + 25 / 2)
    np.testing.assert_allclose(at.scale, float(1.5 + naive.squares / 2), rtol=1e-12)


def test_a_constant_basis_is_the_family_without_inputs():
    x, y = sample(9000)
    line = oracle.LinearRegression(basis=bases.polynomial(0), prior_variance=4, noise_prior=(2, 1))
    plain = oracle.NormalInverseGamma(mean=0, kappa=1 / 4, shape=2, scale=1).update(y)
    at = line.update(x, y).at(0.5)
    for name in ("mean", "kappa", "shape", "scale"):
        assert getattr(at, name) == pytest.approx(getattr(plain, name), rel=1e-11)


@given(st.lists(st.integers(0, 30), max_size=4), st.booleans())
def test_batch_and_sequential_updates_agree(cuts, known):
    x, y = sample(30)
    prior = model = cubic() if known else cubic(noise_prior=(2, 1))
    for part in np.split(np.arange(30), sorted(cuts)):
        model = model.update(x[part], y[part])
    new = np.linspace(-3, 3, 7)
    one, other = (m.at(new).predictive.logpdf(0.3) for m in (model, prior.update(x, y)))
    np.testing.assert_allclose(one, other, rtol=1e-10)
    assert not prior.at(new).mean.any()


@pytest.mark.parametrize(("low", "n"), [(-2, 12), (1990, 1), (1990, 12)])
def test_epig_is_the_information_between_two_outcomes(low, n):
    x, y = sample(n, low, low + 20)
    naive = Naive(x, y, 3, 2, 0.1)
    candidates, targets = low + np.array([0, 3.0, 30]), low + np.array([3.0, 11])

    def information(a, b):
        product = (naive.between(a, a) + 0.1) * (naive.between(b, b) + 0.1)
        return float(mp.log(product / (product - naive.between(a, b) ** 2)) / 2)

    expected = [np.mean([information(c, t) for t in targets]) for c in candidates]
    np.testing.assert_allclose(cubic().update(x, y).epig(candidates, targets), expected, rtol=1e-7)


def test_where_the_basis_vanishes_only_the_noise_is_unknown():
    x, y = sample(20)
    settings = {"basis": bases.bumps([-1, 0, 1], 0.5), "prior_variance": 1}
    known = oracle.LinearRegression(**settings, noise_variance=0.1).update(x, y)
    assert known.at(100).decompose().mutual_information == 0
    assert known.epig([0, 100], [100]).tolist() == [0, 0]
    unknown = oracle.LinearRegression(**settings, noise_prior=(2, 1)).update(x, y).at([14.4, 100])
    assert unknown.kappa[1] == np.inf
    assert (unknown.decompose().mutual_information > 0).all()


def test_a_weight_with_no_prior_variance_is_left_out():
    x, y = sample(20)
    held = oracle.LinearRegression(basis=CUBIC, prior_variance=[2, 2, 0, 0], noise_variance=0.1)
    line = oracle.LinearRegression(basis=bases.polynomial(1), prior_variance=2, noise_variance=0.1)
    assert held.update(x, y).at(3).variance == pytest.approx(line.update(x, y).at(3).variance, rel=1e-12)


def test_draws_have_the_posterior_moments():
    model = cubic(noise_prior=(3, 1)).update(*sample(10))
    new = [-2.0, 0.5]
    at, draws = model.at(new), model.sample(new, 40_000, seed=1)[..., 0]
    np.testing.assert_allclose(draws.mean(axis=0), at.mean, atol=0.01)
    np.testing.assert_allclose(draws.var(axis=0), at.scale / (at.shape - 1) / at.kappa, rtol=0.04)


def test_models_are_immutable():
    with pytest.raises(dataclasses.FrozenInstanceError):
        cubic().noise_variance = 1


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"noise_variance": None}, "either"),
        ({"noise_prior": (1, 1)}, "either"),
        ({"noise_variance": 0}, "noise_variance"),
        ({"noise_variance": None, "noise_prior": (1, -1)}, "noise_prior"),
        ({"noise_variance": None, "noise_prior": 2}, "noise_prior"),
        ({"prior_variance": -1}, "prior_variance"),
        ({"prior_variance": np.inf}, "prior_variance"),
        ({"prior_variance": [1, 2]}, "prior_variance"),
        ({"basis": 3}, "basis"),
        ({"basis": lambda x: x}, "basis"),
        ({"basis": lambda x: np.full((len(x), 2), np.nan)}, "basis"),
    ],
)
def test_bad_settings_are_named(settings, named):
    with pytest.raises(ValueError, match=named):
        good = {"basis": CUBIC, "prior_variance": 1, "noise_variance": 1}
        oracle.LinearRegression(**good | settings).update([1, 2], [1, 2])


@pytest.mark.parametrize(
    ("x", "y", "named"),
    [([1, 2], [1], "y must"), ([1, np.nan], [1, 2], "x must"), ([1], ["a"], "y must"), ([1j], [1], "x must")],
)
def test_bad_data_are_named(x, y, named):
    with pytest.raises(ValueError, match=named):
        cubic().update(x, y)


def test_epig_needs_known_noise_and_a_target():
    with pytest.raises(ValueError, match="known noise"):
        cubic(noise_prior=(2, 1)).epig([0], [1])
    with pytest.raises(ValueError, match="targets"):
        cubic().epig([0], [])
