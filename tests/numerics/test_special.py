import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from models.naive import log, loggamma, mp, psi

from oracle.numerics import special
from oracle.numerics.quadrature import beta_rule, gamma_rule
from oracle.numerics.series import Window, bernstein, expectations

SIZES = st.one_of(st.floats(-8, 15).map(lambda power: 10**power), st.floats(0.5, 20))


def close(value, right):
    return value == pytest.approx(float(right), rel=5e-12, abs=0)


@given(SIZES)
def test_remainders(x):
    exact = mp.mpf(x)
    assert close(special.stirling(x), loggamma(x) - (exact - 0.5) * log(x) + x - log(2 * mp.pi) / 2)
    assert close(special.stirling_slope(x), psi(x) - log(x) + 0.5 / exact)
    assert close(special.digamma_gap(x), psi(exact + 1) - log(x))


@given(SIZES, SIZES)
def test_differences(x, step):
    start, end = mp.mpf(x), mp.mpf(x) + step
    assert close(special.digamma_rise(x, step), psi(end) - psi(start))
    assert close(special.digamma_gap_drop(x, step), psi(start + 1) - psi(end + 1) + log(end / start))
    assert close(special.deviance(x, x + step, step), start * log(start / end) + step)


def test_the_slope_of_digamma_over_no_step_is_trigamma():
    assert close(special.digamma_slope(1.0, 0.0), math.pi**2 / 6)


@pytest.mark.parametrize("mean", [1e-9, 0.7, 48.9, 49.1, 1e4, 1e9])
def test_a_series_finds_the_moments_of_a_poisson(mean):
    def terms(y):
        return special.poisson_peak(y) - special.deviance(y, mean, mean - y), y, (y - mean) ** 2

    _, first, second = expectations(terms, (), bernstein(mean, mean))
    assert close(first, mean)
    assert close(second, mean)


def test_a_series_that_misses_mass_is_refused():
    with pytest.raises(ValueError, match="cannot resolve"):
        expectations(lambda y: [np.log(0.01) + y * np.log(0.99)], (), Window(0, 500))


@pytest.mark.parametrize("a", [1e-4, 0.5, 30, 1e12])
def test_rules_find_the_first_two_moments(a):
    x, weights = gamma_rule(a, 128)
    assert (weights @ x, weights @ (x - a) ** 2) == pytest.approx((a, a), rel=1e-8)
    p, weights = beta_rule(3 * a, a, 128)
    assert (weights @ p, weights @ (p - 0.75) ** 2) == pytest.approx((0.75, 0.1875 / (4 * a + 1)), rel=1e-8)
