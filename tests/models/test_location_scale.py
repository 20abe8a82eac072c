import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import oracle
from oracle.io.examples import EXAMPLES
from oracle.models.location_scale import LAPLACE, NORMAL, posterior, student

TERMS = ("total", "expected_entropy", "mutual_information")
PRIOR = oracle.NormalInverseGamma(mean=0, kappa=0.01, shape=1, scale=1)
NEWCOMB = EXAMPLES["newcomb"].observations().values


def powers(low, high):
    return st.floats(low, high).map(lambda power: 10**power)


def residual(found, wanted):
    return max(abs(getattr(found, term) - getattr(wanted, term)) for term in TERMS)


@given(
    st.sampled_from([1, 3, 30, 1000]), st.floats(-1e4, 1e4), powers(-3, 2), powers(-4, 3), powers(-1, 2),
    powers(-3, 3), st.booleans(),
)  # fmt: skip
def test_the_conjugate_cases_are_within_the_stated_error(n, centre, spread, kappa, shape, scale, fixed):
    values = centre + spread * np.random.default_rng(n).standard_t(3, n)
    prior = oracle.NormalInverseGamma(mean=centre + 3, kappa=kappa, shape=shape, scale=scale)
    if fixed:
        prior = oracle.NormalNormal(mean=centre + 3, variance=scale / kappa, noise_variance=scale)
    found = posterior(NORMAL, prior, values)
    assert residual(found, prior.update(values).decompose()) <= found.error < 1e-3


def test_the_predictive_is_the_oracles():
    y = np.linspace(-10, 60, 9)
    assert posterior(NORMAL, PRIOR, NEWCOMB).density(y) == pytest.approx(
        PRIOR.update(NEWCOMB).predictive.pdf(y), rel=1e-5
    )


def test_many_degrees_of_freedom_give_the_normal():
    assert residual(posterior(student(1e12), PRIOR, NEWCOMB), PRIOR.update(NEWCOMB).decompose()) < 1e-7


@pytest.mark.slow
@pytest.mark.parametrize(("noise", "law"), [(LAPLACE, stats.laplace()), (student(3), stats.t(3))])
def test_against_a_plain_grid_and_scipys_densities(noise, law):
    """Newcomb's values are whole numbers, so Simpson's rule here never straddles a kink."""
    mu, sigma = np.arange(20, 35.01, 0.05)[:, None], np.geomspace(1.2, 14, 40)
    log_p = sum(law.logpdf((value - mu) / sigma) - np.log(sigma) for value in NEWCOMB)
    log_p += stats.norm.logpdf(mu, 0, 10 * sigma) + stats.invgamma.logpdf(sigma**2, 1) + 2 * np.log(sigma)
    weights = np.exp(log_p - log_p.max()) * np.where(np.arange(len(mu)) % 2, 2, 1)[:, None]
    weights /= weights.sum()
    t = np.arange(-9, 9, 0.02)
    q = np.array([(weights * law.pdf((y - mu) / sigma) / sigma).sum() for y in 27 + 2 * np.sinh(t)])

    found = posterior(noise, PRIOR, NEWCOMB)
    assert found.error < 1e-5
    assert found.expected_entropy == pytest.approx(law.entropy() + (weights * np.log(sigma)).sum(), abs=1e-7)
    assert found.total == pytest.approx(special.entr(q) @ np.cosh(t) * 0.04, abs=1e-6)


@pytest.mark.parametrize("noise", [LAPLACE, student(1), student(4)])
def test_a_change_of_unit_moves_entropy_and_not_mutual_information(noise):
    moved = oracle.NormalInverseGamma(mean=1e9, kappa=0.01, shape=1, scale=2.0**-20)
    before, after = posterior(noise, PRIOR, NEWCOMB), posterior(noise, moved, 1e9 + NEWCOMB / 1024)
    assert after.mutual_information == pytest.approx(before.mutual_information, abs=1e-7)
    assert after.expected_entropy == pytest.approx(before.expected_entropy - np.log(1024), abs=1e-7)


@pytest.mark.parametrize("values", [[], [np.nan], [[1, 2]], np.zeros(1001)])
def test_bad_values(values):
    with pytest.raises(ValueError, match="values must"):
        posterior(LAPLACE, PRIOR, values)


def test_a_posterior_that_the_grid_cannot_follow_is_refused():
    with pytest.raises(ValueError, match="too irregular"):
        posterior(student(1), PRIOR, [1e6])


def test_a_second_peak_far_from_the_first_is_not_missed():
    sure_of_small_noise = oracle.NormalInverseGamma(mean=0, kappa=1e-12, shape=1000, scale=1)
    with pytest.raises(ValueError, match="too irregular"):
        posterior(student(4), sure_of_small_noise, [-70, 0, 0, 0.01, 100, 100, 100.01])


def test_data_that_swamp_float64_are_refused():
    with pytest.raises(ValueError, match="float64"):
        posterior(NORMAL, oracle.NormalNormal(mean=0, variance=1, noise_variance=1), [0, 1e9])
