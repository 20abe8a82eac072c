"""Draws against the definitions, where sums and quadrature are hardest."""

import math
from functools import partial

import mpmath as mp
import numpy as np
import pytest
from ensembles import naive
from ensembles.mixtures import own, reference
from ensembles.mixtures.reference import beside, trapezoid
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from oracle import Draws, Measure
from oracle.measures import MEASURES

WEIGHTS = [0.5, 0.2, 0.3]
CUBIC = Measure(name="cubic", entropy=lambda p: 1 - (p**3).sum(axis=-1))


def grid(low, high, step):
    return partial(trapezoid, low=low, high=high, step=step)


def together(*parts):
    return lambda function: mp.fsum(part(function) for part in parts)


def long_sum(function):
    """Euler and Maclaurin's, from 200 on."""
    tail = beside(200, 1, 1e9, 1 / 32)(function) + function(mp.mpf(200)) / 2
    return grid(0, 199, 1)(function) + tail - (function(mp.mpf(201)) - function(mp.mpf(199))) / 24


def around(*centres):
    edges = [centres[0] - 1e60, *np.convolve(centres, [0.5, 0.5], "valid"), centres[-1] + 1e60]
    sides = [
        (centre, side, abs(edges[k + (side > 0)] - centre))
        for k, centre in enumerate(centres)
        for side in (-1, 1)
    ]
    return together(*(beside(*each, step=1 / 64) for each in sides))


def both_ends(step, reach):
    return together(beside(0, 1, 0.5, step, reach), beside(1, -1, 0.5, step, reach))


CASES = {
    "rates in the millions": ("poisson", [[5e6], [5.002e6], [5.01e6]], grid(4.97e6, 5.04e6, 400)),
    "far-apart rates": (
        "poisson",
        [[2], [3], [1e9]],
        together(grid(0, 40, 1), grid(1e9 - 4e5, 1e9 + 4e5, 1e4)),
    ),
    "rates hard for strides": ("poisson", [[1e6], [1.007e6], [1.013e6]], grid(0.99e6, 1.025e6, 50)),
    "skewed rates in strides": ("poisson", [[150], [240], [900]], grid(40, 1200, 1)),
    "listed rates": ("poisson", [[1e-9], [40], [200]], grid(0, 500, 1)),
    "long tails of counts": ("nbinom", [[0.05, 1e-5], [0.1, 1e-3], [2, 0.5]], long_sum),
    "all but Poisson": ("nbinom", [[1e9, 1 - 1e-8], [1e8, 1 - 4e-8], [3e4, 0.9997]], grid(0, 70, 1)),
    "means in the millions": ("nbinom", [[50, 1e-5], [60, 1e-5], [1e3, 2e-4]], grid(5e5, 1.6e7, 2e4)),
    "tails with no mean": ("t", [[0.5, 0, 1], [1, 1e3, 1e-3], [3, -5, 10]], around(-5, 0, 1e3)),
    "far-apart Students": ("t", [[4, 0, 1], [4, 1e9, 1], [30, 1e9 + 1, 2]], around(0, 1e9)),
    "a singular gamma": ("gamma", [[0.05, 0, 1], [1, 0, 5], [30, 0, 0.1]], beside(0, 1, 300, 1 / 64)),
    "singular betas": ("beta", [[0.1, 0.1], [0.5, 3], [20, 10]], both_ends(1 / 32, 7)),
    "a gamma below float64": (
        "gamma",
        [[0.001, 0, 1], [0.02, 0, 5], [1, 0, 1]],
        beside(0, 1, 300, 1 / 32, 12),
    ),
    "betas beyond float64": ("beta", [[0.003, 3], [5, 0.01], [2, 0.5]], both_ends(1 / 32, 10)),
}
QUICK = (
    "rates in the millions",
    "far-apart rates",
    "listed rates",
    "all but Poisson",
    "a gamma below float64",
)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK)) for name in CASES]
)
def test_the_entropies_are_the_mixtures(name):
    family, members, add_up = CASES[name]
    with mp.workdps(30):
        total, within = reference.entropies(family, members, WEIGHTS, add_up)
    split = Draws(getattr(stats, family)(*np.transpose(members)), "member", WEIGHTS).decompose()
    assert (split.total, split.within) == pytest.approx((total, within), abs=2e-8)


def test_the_check_value_and_the_variance_of_the_count():
    draws = Draws(stats.poisson([90, 110]), "member")
    assert draws.decompose().mutual_information == pytest.approx(0.3373806379, abs=1e-10)
    assert (draws.decompose("variance").within, draws.decompose("variance").between) == (100, 100)


RATES, ZEROS = np.array([0.5, 6, 9]), np.array([0.1, 0.5, 0.2])
COUNTS = {
    "poisson": stats.poisson(RATES),
    "shifted poisson": stats.poisson(RATES, loc=3),
    "nbinom": stats.nbinom(RATES, 0.4),
    "betabinom": stats.betabinom(45, RATES, 0.3),
    "own": own.zero_inflated(RATES, ZEROS),
}
if hasattr(stats, "Binomial"):
    COUNTS["new binomial"] = stats.Binomial(n=60, p=ZEROS)


@pytest.mark.parametrize("measure", [*MEASURES, CUBIC], ids=[*MEASURES, "cubic"])
@pytest.mark.parametrize("name", COUNTS)
def test_counts_under_every_measure(name, measure):
    y = np.arange(120)
    p = COUNTS[name].pmf(y[:, None]).T
    entropy = {
        "variance": lambda p: p @ y**2 - (p @ y) ** 2,
        "brier": lambda p: 1 - (p**2).sum(axis=-1),
        "zero-one": lambda p: 1 - p.max(axis=-1),
        "spherical": lambda p: 1 - np.linalg.norm(p, axis=-1),
        "crps": lambda p: ((p @ np.abs(y - y[:, None])) * p).sum(axis=-1) / 2,
        CUBIC: CUBIC.entropy,
    }.get(measure, partial(stats.entropy, axis=-1))
    within = WEIGHTS @ entropy(p)
    between = entropy(WEIGHTS @ p) - within
    if measure == "pairwise":
        between = WEIGHTS @ special.rel_entr(p[:, None], p).sum(axis=-1) @ WEIGHTS
    split = Draws(COUNTS[name], "member", WEIGHTS).decompose(measure)
    assert (split.within, split.between) == pytest.approx((within, between), rel=1e-8, abs=1e-9)


DENSITIES = {
    "normal": (stats.Normal(mu=RATES, sigma=ZEROS + 1), stats.norm(RATES, ZEROS + 1)),
    "gamma": (stats.gamma(RATES + 1), stats.gamma(RATES + 1)),
    "new Student": (2 * stats.make_distribution(stats.t)(df=RATES + 3) + RATES, stats.t(RATES + 3, RATES, 2)),
    "new, transformed": (stats.exp(stats.Normal(mu=ZEROS)), stats.lognorm(1, scale=np.exp(ZEROS))),
    "own": (own.logistic(RATES), stats.logistic(RATES)),
}


@pytest.mark.parametrize("name", DENSITIES)
def test_densities_under_every_measure(name):
    given, same = DENSITIES[name]
    t = np.arange(-12, 12, 0.02)[:, None]
    y, dy = (
        (np.exp(2 * t), 0.04 * np.exp(2 * t))
        if np.all(same.support()[0] == 0)
        else (np.sinh(t), 0.02 * np.cosh(t))
    )
    logs, below, above = np.maximum(same.logpdf(y), -1e4), same.cdf(y), same.sf(y)
    p, mass = np.exp(logs), np.exp(logs) * dy
    own_entropy = WEIGHTS @ same.entropy()
    right = {
        "entropy": (own_entropy, special.entr(p @ WEIGHTS) @ dy[:, 0] - own_entropy),
        "pairwise": (own_entropy, -(mass @ WEIGHTS) @ (logs @ WEIGHTS) - own_entropy),
        "variance": (WEIGHTS @ same.var(), np.cov(same.mean(), aweights=WEIGHTS, ddof=0).item()),
        "crps": (
            dy[:, 0] @ (below * above) @ WEIGHTS,
            dy[:, 0] @ (below.T - below @ WEIGHTS).T ** 2 @ WEIGHTS,
        ),
    }
    for measure, terms in right.items():
        split = Draws(given, "member", WEIGHTS).decompose(measure)
        assert (split.within, split.between) == pytest.approx(terms, rel=1e-8), measure


@pytest.mark.slow
@pytest.mark.parametrize(("spread", "widths"), [(1, 0.1), (30, 0.5), (1, 3)])
def test_many_members_by_two_layouts_of_panels(spread, widths):
    """A Student with endless degrees of freedom is Normal, but takes the route of any likelihood."""
    random = np.random.default_rng(0)
    means, scales = spread * random.standard_t(2, (80, 3)), np.exp(random.normal(0, widths, (80, 3)))
    weights = np.exp(random.normal(0, 5 * widths, 80))
    for measure in ("entropy", "pairwise"):
        found, right = (
            Draws(members, "member item", weights).decompose(measure)
            for members in (stats.t(np.inf, means, scales), stats.norm(means, scales))
        )
        assert_allclose([found.within, found.between], [right.within, right.between], 1e-8, 1e-8)


def test_strides_agree_with_panels():
    """The jackknife's bias takes the route of any likelihood."""
    draws = Draws(
        stats.poisson(np.random.default_rng(0).lognormal([7, 14], [0.4, 0.02], (40, 2))), "member item"
    )
    found, right = draws.decompose(), draws.decompose(jackknife=True)
    assert_allclose([found.within, found.between], [right.within, right.between], 0, 1e-8)


def test_a_light_member_far_away():
    split = Draws(stats.poisson([3, 1e8]), "member", [1, 1e-10]).decompose()
    assert split.between == pytest.approx(1e-10 * (1 + math.log(1e10)), rel=1e-5, abs=0)


def test_supports_that_differ():
    draws = Draws(stats.uniform([0, 0.5, 10], [1, 1, 1e-6]), "member")
    assert draws.decompose().between == pytest.approx(math.log(3) - math.log(2) / 3, abs=1e-8)
    split = draws.decompose("pairwise")
    assert split.between == np.inf
    assert "infinite at 1 of 1" in split.notes[-1]
    counts = Draws(stats.randint(np.array([0, 1000]), np.array([3000, 4000])), "member")
    assert counts.decompose().between == pytest.approx(math.log(2) / 3, abs=1e-9)


def test_a_tail_with_no_mean_has_an_infinite_crps_but_a_finite_part_between():
    split, members = Draws(stats.cauchy([0, 3]), "member").split("crps"), stats.cauchy([0, 3])
    right = integrate.quad(lambda y: np.var(members.cdf(y)), -np.inf, np.inf)[0]
    assert split.within == np.inf and split.between == pytest.approx(right, rel=1e-7)


@pytest.mark.parametrize("family", [stats.poisson, stats.gamma, stats.norm], ids=lambda family: family.name)
def test_identical_members_have_nothing_between_them(family):
    split = Draws(family(np.full((15, 2), 7.3)), "member item").decompose()
    assert not split.between.any()


@pytest.mark.parametrize("measure", ["entropy", "variance", "pairwise", "crps"])
@pytest.mark.parametrize("family", [stats.poisson, stats.gamma], ids=lambda family: family.name)
def test_the_jackknife_leaves_each_member_out(family, measure):
    values = np.array([2, 3.5, 9, 4])
    split = Draws(family(values), "member").decompose(measure, jackknife=True)
    right = naive.jackknife(lambda kept: Draws(family(values[kept]), "member").decompose(measure).between, 4)
    assert_allclose(split.bias, right[0], 1e-6)


def test_many_items_of_unlike_rates():
    rates = np.exp(np.random.default_rng(0).normal(np.linspace(-8, 5, 300), 0.2, (120, 300)))
    p = stats.poisson.pmf(np.arange(450), rates[:, ::23, None])
    right = stats.entropy(p.mean(axis=0), axis=-1) - stats.entropy(p, axis=-1).mean(axis=0)
    assert_allclose(Draws(stats.poisson(rates), "member item").decompose().between[::23], right, atol=1e-11)


class Leaky(stats.rv_discrete):
    def _pmf(self, k, rate):
        return 0.999 * stats.poisson.pmf(k, rate)


@pytest.mark.parametrize(
    ("members", "measure", "message"),
    [
        (Leaky(name="leaky")([2, 3]), "entropy", "add up to 0.999"),
        (stats.nbinom([1, np.inf], 0.5), "entropy", "cannot be decomposed"),
        (own.logistic(np.arange(101)), "crps", "_cdf and _sf"),
        (stats.pareto([0.3, 2]), "crps", "too heavy"),
        (own.zero_inflated([3, 2000], 0.5), "pairwise", "underflow"),
    ],
)
def test_no_sum_is_cut_short_in_silence(members, measure, message):
    with pytest.raises(ValueError, match=message):
        Draws(members, "member").decompose(measure)
