import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracle.models.families import FAMILIES
from oracle.symbolic import derive_pair, evaluate

mp = mpmath.mp.clone()
mp.dps = 250


def exact(family, digits, measure="entropy", **values):
    split = evaluate(derive_pair(FAMILIES[family].pair(), measure), values, digits)
    return [mp.mpf(term) for term in (split.total, split.within, split.between)]


def agree(found, expected, digits):
    return abs(found - expected) <= abs(expected) * mp.mpf(10) ** -digits


@given(st.floats(-4, 15))
def test_digits_survive_cancellation(exponent):
    shape = 10**exponent
    information = exact("gamma-exponential", 100, shape=shape, rate=1)[2]
    assert agree(information, mp.digamma(mp.mpf(shape) + 1) - mp.log(shape), 100)


@pytest.mark.parametrize("alpha", [1, 1 + Fraction(1, 10**45)])
def test_a_removable_singularity(alpha):
    total, within, between = exact("beta-geometric", 30, alpha=alpha, beta=1)
    assert agree(within, mp.zeta(2), 30)
    assert agree(within + between, total, 30)


@pytest.mark.slow
def test_a_power_law_tail_to_100_digits():
    # Under a flat prior q(y) = 1/((y + 1)(y + 2)), and summing by parts leaves a series in ζ′.
    expected = -2 * mp.fsum(mp.zeta(2 * j, derivative=1) for j in range(1, 180))
    assert agree(exact("beta-geometric", 100, alpha=1, beta=1)[0], expected, 100)


@pytest.mark.parametrize("rate", [1, 1e-4])
def test_a_long_geometric_tail(rate):
    # With shape 1 the predictive is geometric.
    mean = 1 / mp.mpf(rate)
    total, within, between = exact("gamma-poisson", 40, shape=1, rate=rate)
    assert agree(total, (1 + mean) * mp.log(1 + mean) - mean * mp.log(mean), 40)
    assert agree(within + between, total, 40)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "values"),
    [
        ("beta-geometric", {"alpha": 1e-4, "beta": 1e15}),
        ("beta-geometric", {"alpha": 1e15, "beta": 1e-4}),
        ("gamma-poisson", {"shape": 1e15, "rate": 1e3}),
        ("beta-binomial", {"trials": 200, "alpha": 1e-4, "beta": 1e-4}),
    ],
)
def test_separately_derived_series_add_up_at_extremes(family, values):
    total, within, between = exact(family, 20, **values)
    assert 0 < between <= total
    assert agree(within + between, total, 20)


def test_limits_at_the_ends_of_a_range():
    assert exact("normal-normal", 30, mean=-3, variance=0, noise_variance=2)[2] == 0
    assert exact("normal-normal", 30, "variance", mean=-3, variance=0, noise_variance=2) == [2, 2, 0]
    values = {"mean": 0, "shape": 0.5, "scale": 3}
    at, near = (exact("normal-inverse-gamma", 30, kappa=kappa, **values) for kappa in (float("inf"), 1e40))
    assert all(agree(*both, 30) for both in zip(at, near, strict=True))
    assert exact("normal-inverse-gamma", 30, "variance", kappa=float("inf"), **values) == [mp.inf, mp.inf, 0]


def test_numbers_print_and_pickle_with_all_their_digits():
    information = evaluate(
        derive_pair(FAMILIES["beta-bernoulli"].pair()), {"alpha": 1, "beta": "1.0"}, 40
    ).between
    assert isinstance(information, mpmath.mpf)
    restored = pickle.loads(pickle.dumps(information))  # noqa: S301
    assert str(restored) == mp.nstr(mp.log(2) - 0.5, 40)


def test_numbers_format_with_all_their_digits():
    split = FAMILIES["gamma-exponential"](shape=1, rate=1).exact(30)
    value = split.mutual_information  # 1 − γ
    assert f"{value}" == str(value) == "0.422784335098467139393487909918"
    assert f"{value:.25f}" == "0.4227843350984671393934879"
    assert f"{value:>8.2%} {value:.20e}" == "  42.28% 4.22784335098467139393e-1"
    assert f"{FAMILIES['gamma-exponential'](shape=1, rate=1).exact(30, 'variance').total:.3f}" == "inf"


def test_threads_keep_their_own_precision():
    def work(digits):
        return exact("dirichlet-categorical", digits, alpha=[1, 1, 1])[2]

    before, asked = mpmath.mp.prec, [5, 200, 20, 120] * 4
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(work, asked))
    assert all(agree(x, mp.log(3) - mp.mpf(5) / 6, digits) for x, digits in zip(found, asked, strict=True))
    assert mpmath.mp.prec == before


@pytest.mark.parametrize(
    ("digits", "values", "cause"),
    [
        (0, {}, "digits must be"),
        (20, {"alpha": -1}, "alpha must be positive"),
        (20, {"alpha": 0}, "alpha must be positive"),
        (20, {"alpha": float("nan")}, "alpha must be a number"),
        (20, {"alpha": "1e999999999"}, "alpha must be a number"),
        (20, {"trials": 2.5}, "trials must be a whole number"),
        (20, {"gamma": 1}, "no symbol named gamma"),
        (20, {"trials": 10**6}, "over 100,000 terms"),
    ],
)
def test_refusals(digits, values, cause):
    with pytest.raises(ValueError, match=cause):
        exact("beta-binomial", digits, **{"trials": 3, "alpha": 1, "beta": 1, **values})
