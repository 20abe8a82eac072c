import itertools
import math
import time
import warnings

import mpmath
import numpy as np
import pytest
from scipy import integrate, special, stats

from oracle import Mixture, PointMass
from oracle.truths import prepare

mp = mpmath.mp.clone()
mp.dps = 40
# SciPy takes from a second to a minute over each.
SLOW = {"ksone", "kstwo", "levy_stable", "studentized_range"}
ANGLES = {"vonmises": 2, "vonmises_line": 2, "wrapcauchy": 0.3}


# Shapes that neither 2.5 nor 0.7 for each will do for, or at which SciPy's own moments are inexact.
SHAPES = {
    "betabinom": (5, 2.3, 0.6), "betanbinom": (5, 12, 1.5), "binom": (7, 0.4), "boltzmann": (0.7, 12),
    "hypergeom": (20, 7, 9), "nchypergeom_fisher": (40, 25, 15, 0.6), "nchypergeom_wallenius": (40, 25, 15, 0.6),
    "nhypergeom": (20, 7, 3), "poisson_binom": ([0.2, 0.5, 0.9],), "randint": (3, 20), "yulesimon": (12,),
    "zipf": (7,), "zipfian": (0.7, 20), "erlang": (3,), "irwinhall": (4,), "genhyperbolic": (0.5, 2, -1),
    "loguniform": (0.1, 4), "reciprocal": (0.1, 4), "truncnorm": (-1, 2), "truncweibull_min": (2, 0.5, 3),
    "genextreme": (0.7,), "genhalflogistic": (0.7,), "kappa4": (0.7, 0.7), "ncf": (9, 20, 1), "powerlognorm": (2.5, 0.7),
}  # fmt: skip


def families(kind):
    """Every one of this kind in SciPy, with shapes that it allows."""
    for name, family in sorted(vars(stats).items()):
        if isinstance(family, kind) and name not in SLOW:
            candidates = (
                [SHAPES[name]] if name in SHAPES else itertools.product([2.5, 0.7], repeat=family.numargs)
            )
            if shapes := [each for each in candidates if not np.isnan(family.support(*each)[0])]:
                yield pytest.param(name, shapes[0], id=name)


def summed(pmf, low, high):
    y = np.arange(low, high, dtype=float)
    p = pmf(y)
    mean = p @ y
    return special.entr(p).sum(), mean, p @ (y - mean) ** 2


def moments(truth):
    p = prepare(truth).distribution
    return p.entropy(), p.mean(), p.variance()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "shapes"), list(families(stats.rv_continuous)))
def test_every_density_in_scipy(name, shapes):
    truth = getattr(stats, name)(*shapes, **({} if name in ANGLES else {"loc": 3, "scale": 0.5}))
    with warnings.catch_warnings(action="ignore"):
        expected = truth.entropy(), truth.mean(), truth.var()
    for found, wanted in zip(moments(truth), expected, strict=True):
        if math.isfinite(wanted):
            assert found == pytest.approx(wanted, rel=1e-8, abs=1e-8)
        elif name != "kappa4":  # SciPy gives NaN for moments that exist
            assert not math.isfinite(found)


@pytest.mark.parametrize(("name", "shapes"), list(families(stats.rv_discrete)))
def test_every_count_in_scipy(name, shapes):
    truth = getattr(stats, name)(*shapes, loc=2)
    assert moments(truth) == pytest.approx(summed(truth.pmf, -200, 20_000), rel=1e-9)


def test_entropies_that_scipy_cuts_short():
    assert prepare(stats.nbinom(1, 0.01)).entropy == pytest.approx(5.600153435485, abs=1e-12)
    assert prepare(stats.poisson(1e5)).entropy == pytest.approx(7.175400432352, abs=1e-12)


@pytest.mark.parametrize("exponent", [1.01, 1.5, 2, 2.001, 3, 3.5, 9])
def test_zipf_against_the_zeta_function(exponent):
    zeta = mp.zeta(exponent)
    entropy = mp.log(zeta) - exponent * mp.zeta(exponent, derivative=1) / zeta
    mean = mp.zeta(mp.mpf(exponent) - 1) / zeta if exponent > 2 else math.inf
    variance = mp.zeta(exponent - 2) / zeta - mean**2 if exponent > 3 else math.inf
    assert moments(stats.zipf(exponent)) == pytest.approx([*map(float, (entropy, mean, variance))], rel=1e-10)


@pytest.mark.parametrize(
    "truth",
    [
        stats.t(0.01), stats.t(2.01), stats.pareto(0.05), stats.lognorm(8), stats.lognorm(1e-6),
        stats.weibull_min(0.1), stats.gamma(0.001), stats.gamma(1e12), stats.beta(0.01, 0.01),
        stats.beta(2, 0.05, loc=100), stats.beta(1e10, 3e10), stats.dgamma(0.2, loc=3), stats.triang(0.123),
        stats.laplace_asymmetric(20), stats.norm(1e9, 1e-9), stats.loguniform(1e-30, 1e30),
        stats.geom(1e-13), stats.randint(-5, 10**9), stats.dlaplace(1e-4),
    ],
    ids=lambda truth: f"{truth.dist.name}{truth.args}",
)  # fmt: skip
def test_tails_poles_kinks_and_peaks_against_closed_forms(truth):
    assert prepare(truth).entropy == pytest.approx(truth.entropy(), rel=1e-10)


@pytest.mark.parametrize(
    ("components", "weights"),
    [
        ([stats.betabinom(100_000, 0.5, 0.5)], [1]),
        ([stats.geom(0.01), stats.randint(1050, 1051)], [0.9, 0.1]),
        ([stats.zipfian(1.2, 300_000)], [1]),
        ([stats.geom(2e-4), stats.randint(0, 1), stats.randint(9000, 9001)], [0.5, 0.3, 0.2]),
        ([stats.geom(2e-4), stats.binom(40_000, 0.5), stats.randint(30_000, 90_000)], [0.2, 0.3, 0.5]),
    ],
)
def test_wide_counts_against_a_plain_sum(components, weights):
    def pmf(y):
        return sum(weight * part.pmf(y) for part, weight in zip(components, weights, strict=True))

    assert moments(Mixture(components, weights)) == pytest.approx(summed(pmf, 0, 300_001), rel=1e-9)


def test_a_narrow_component_inside_a_wide_one():
    wide, narrow = stats.norm(), stats.norm(0.3, 1e-6)
    edges = [-12, -3, *(0.3 + 1e-6 * np.arange(-12, 13, 3)), 3, 12]
    expected = sum(
        integrate.quad(lambda y: special.entr(0.9 * wide.pdf(y) + 0.1 * narrow.pdf(y)), *ends)[0]
        for ends in itertools.pairwise(edges)
    )
    assert prepare(Mixture([wide, narrow], [0.9, 0.1])).entropy == pytest.approx(expected, abs=1e-9)


def test_components_that_never_overlap_add_the_entropy_of_the_choice():
    parts = [stats.beta(0.3, 0.3), stats.norm(1e12, 1e-3), stats.pareto(0.5, loc=1e13)]
    nested = Mixture([parts[0], Mixture(parts[1:])])
    weights = np.array([0.5, 0.25, 0.25])
    expected = weights @ [part.entropy() for part in parts] + stats.entropy(weights)
    assert prepare(nested).entropy == pytest.approx(expected, rel=1e-10)


def test_a_users_own_distributions():
    class Doubled(stats.rv_discrete):
        def _pmf(self, k):
            return np.where(k % 2, 0, stats.poisson.pmf(k // 2, 30))

    class Ramp(stats.rv_continuous):
        def _pdf(self, x):
            return 2 * x

    assert moments(Doubled(name="poisson")) == pytest.approx((prepare(stats.poisson(30)).entropy, 60, 120))
    assert moments(Ramp(a=0, b=1)()) == pytest.approx((0.5 - math.log(2), 2 / 3, 1 / 18))
    with pytest.raises(ValueError, match="is 4 "):
        prepare(Ramp(a=0, b=2)())


def test_a_table_of_counts_is_drawn_by_its_inverse_cdf():
    truth = stats.nbinom(2, 0.25)
    expected = truth.ppf(np.random.default_rng(3).random(20_000))
    assert np.array_equal(prepare(truth).sample(20_000, 3), expected)


def test_a_histogram_with_empty_bins():
    truth = stats.rv_histogram(np.histogram(np.random.default_rng(0).lognormal(size=500), 60))
    assert moments(truth) == pytest.approx((truth.entropy(), truth.mean(), truth.var()), rel=1e-10)


def test_points_given_twice_are_one_point():
    table = stats.rv_discrete(values=([0, 5], [0.5, 0.5]))(loc=1)
    truth = prepare(Mixture([PointMass(1), PointMass(1), table], [0.25, 0.25, 0.5]))
    assert truth.entropy == pytest.approx(stats.entropy([0.75, 0.25]))
    assert truth.density([0, 1, 1.5, 6]) == pytest.approx([0, 0.75, 0, 0.25])


def test_means_that_do_not_exist():
    assert prepare(stats.levy()).distribution.mean() == math.inf
    assert prepare(stats.levy_l()).distribution.mean() == -math.inf
    assert math.isnan(prepare(stats.cauchy()).distribution.mean())
    assert math.isnan(prepare(Mixture([stats.levy(), stats.levy_l()])).distribution.mean())


@pytest.mark.parametrize("moved", [{"loc": 3}, {"loc": -0.1}, {"scale": 2}])
@pytest.mark.parametrize("name", ANGLES)
def test_an_angle_whose_draws_do_not_follow_its_density_is_refused(name, moved):
    with pytest.raises(ValueError, match="draws are wrapped"):
        prepare(getattr(stats, name)(ANGLES[name], **moved))


@pytest.mark.parametrize(
    ("new", "old"),
    [
        (lambda: stats.Normal(), stats.norm()),
        (lambda: stats.Normal(mu=1e9, sigma=1e-9), stats.norm(1e9, 1e-9)),
        (lambda: stats.Uniform(a=1, b=4), stats.uniform(1, 3)),
        (lambda: 2 * stats.make_distribution(stats.t)(df=3) + 1, stats.t(3, 1, 2)),
        (lambda: stats.truncate(stats.Normal(), lb=0), stats.halfnorm()),
        (lambda: stats.exp(stats.Normal()), stats.lognorm(1)),
        (
            lambda: stats.Mixture([stats.Normal(), stats.Uniform(a=1, b=4)], weights=[0.3, 0.7]),
            Mixture([stats.norm(), stats.uniform(1, 3)], [0.3, 0.7]),
        ),
        pytest.param(
            lambda: stats.Binomial(n=10, p=0.3),
            stats.binom(10, 0.3),
            marks=pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="needs SciPy 1.16"),
        ),
    ],
)
def test_scipys_new_distributions_are_the_truths_that_the_old_ones_are(new, old):
    truth = prepare(new())
    assert moments(truth) == pytest.approx(moments(old), rel=1e-9, abs=1e-12)
    _, old_mean, variance = moments(old)
    assert truth.discrete == prepare(old).discrete
    assert truth.sample(4000, 0).mean() == pytest.approx(old_mean, abs=0.1 * variance**0.5 + 1e-6)


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        (stats.Normal, "without its parameters"),
        (stats.Normal(mu=[0, 1], sigma=1), "single truth"),
        (stats.Normal(mu=0, sigma=-1), "outside the range"),
        (stats.Uniform(a=1, b=0), "outside the range"),
    ],
)
def test_a_new_distribution_that_is_no_truth(truth, cause):
    with pytest.raises(ValueError, match=cause):
        prepare(truth)


def test_a_slow_machine_refines_as_far_as_a_fast_one(monkeypatch):
    expected = moments(stats.triang(0.123))
    ticks = itertools.count(step=1e6)
    for clock in ("thread_time", "process_time", "monotonic"):
        monkeypatch.setattr(time, clock, lambda: next(ticks))
    assert moments(stats.triang(0.123)) == expected
