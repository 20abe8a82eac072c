import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, stats

import oracle
from oracle import Mixture, PointMass, compare
from oracle.distributions.scipy import adapt
from oracle.truths.comparison import QUANTITIES

REFERENCE = json.loads((Path(__file__).parent / "comparisons.json").read_text())

POISSON = oracle.GammaPoisson(shape=3, rate=2)
GEOMETRIC = oracle.BetaGeometric(alpha=3, beta=2)
BINOMIAL = oracle.BetaBinomial(trials=10, alpha=1, beta=2)
COIN = oracle.BetaBernoulli(alpha=2, beta=1)
CLASSES = oracle.DirichletCategorical(alpha=[1, 2, 5])
EXPONENTIAL = oracle.GammaExponential(shape=2, rate=1)
KNOWN_NOISE = oracle.NormalNormal(mean=0, variance=1, noise_variance=1)
LEARNED_NOISE = oracle.NormalInverseGamma(mean=0, kappa=1, shape=2, scale=1)


@pytest.mark.parametrize("case", REFERENCE, ids=lambda case: f"{case['model']}-{case['truth'][0]}")
def test_reference_comparisons(case):
    name, arguments = case["truth"]
    result = compare(getattr(oracle, case["model"])(**case["parameters"]), getattr(stats, name)(**arguments))
    for quantity in QUANTITIES:
        assert getattr(result, quantity) == pytest.approx(float(case[quantity]), rel=1e-11, abs=1e-11)
    assert result.notes == ()


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        (POISSON, stats.poisson(4.5)),
        (POISSON, stats.poisson(1e9)),
        (POISSON, PointMass(0)),
        (GEOMETRIC, stats.geom(1e-6, loc=-1)),
        (BINOMIAL, stats.binom(10, 0.3)),
        (BINOMIAL, PointMass(10)),
        (COIN, stats.bernoulli(0.2)),
        (COIN, stats.bernoulli(1)),
        (CLASSES, stats.rv_discrete(values=([0, 2], [0.3, 0.7]))),
        (EXPONENTIAL, stats.gamma(1, scale=1e-7)),
        (KNOWN_NOISE, stats.norm(1e12, 1)),
        (LEARNED_NOISE, stats.norm(1e9, 1e-9)),
        (LEARNED_NOISE, Mixture([stats.norm(2, 3), stats.norm(2, 3)])),
    ],
)
def test_a_truth_in_the_family_is_well_specified(model, truth):
    result = compare(model, truth)
    assert result.well_specified
    assert result.limit_entropy == pytest.approx(result.true_entropy, abs=1e-9)


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        (POISSON, stats.binom(10_000, 1e-4)),
        (POISSON, PointMass(1)),
        (BINOMIAL, stats.binom(9, 0.3)),
        (KNOWN_NOISE, stats.norm(0, 1.001)),
        (oracle.NormalNormal(mean=0, variance=0, noise_variance=1), stats.norm(1, 1)),
        (LEARNED_NOISE, stats.t(1000)),
    ],
)
def test_a_truth_just_outside_the_family_is_not(model, truth):
    assert not compare(model, truth).well_specified


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        (EXPONENTIAL, stats.lomax(1.01)),
        (EXPONENTIAL, stats.beta(0.2, 0.1)),
        (GEOMETRIC, stats.zipf(2.1)),
        (LEARNED_NOISE, stats.t(2.01)),
        (LEARNED_NOISE, Mixture([stats.norm(), stats.uniform(1e6, 1e-3)])),
    ],
)
def test_maximum_entropy_families_overstate_the_noise_by_the_misspecification(model, truth):
    result = compare(model, truth)
    assert result.limit_entropy - result.true_entropy == pytest.approx(result.misspecification, abs=1e-9)


@pytest.mark.parametrize(
    ("model", "truth", "words"),
    [
        (POISSON, stats.poisson(3, loc=-1), "below 0"),
        (POISSON, stats.skellam(1e4, 1), "below 0"),
        (POISSON, stats.poisson(3, loc=0.5), "not whole"),
        (POISSON, Mixture([PointMass(1), PointMass(1.5), PointMass(2)]), "not whole"),
        (BINOMIAL, stats.poisson(1e-3), "above 10"),
        (CLASSES, stats.randint(0, 4), "above 2"),
        (EXPONENTIAL, stats.norm(1000, 1), "below 0"),
        (KNOWN_NOISE, stats.cauchy(), "tail"),
        (KNOWN_NOISE, stats.t(2), "tail"),
        (KNOWN_NOISE, Mixture([stats.norm(), stats.cauchy()], [1, 1e-30]), "tail"),
        (POISSON, stats.zipf(2), "tail"),
    ],
)
def test_infinities_are_explained(model, truth, words):
    result = compare(model, truth)
    assert result.divergence == result.cross_entropy == math.inf
    assert result.limit_entropy is result.misspecification is None
    assert math.isfinite(result.true_entropy) and not result.well_specified
    assert words in result.notes[0] and "undefined" in result.notes[1]


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        (BINOMIAL, stats.poisson(0)),
        (BINOMIAL, stats.binom(50, 0)),
        (BINOMIAL, stats.geom(1)),
        (BINOMIAL, stats.rv_discrete(values=([1, 2, 99], [0.5, 0.5, 0]))),
        (BINOMIAL, Mixture([stats.binom(3, 0.5), PointMass(-1)], [1, 0])),
        (EXPONENTIAL, stats.pearson3(1, loc=5)),
        (EXPONENTIAL, stats.rv_histogram(([0, 1, 2], [-1, 0, 1, 2]))),
    ],
)
def test_values_that_are_declared_but_never_taken_cost_nothing(model, truth):
    assert math.isfinite(compare(model, truth).divergence)


@pytest.mark.parametrize(
    ("model", "truth", "words"),
    [
        (LEARNED_NOISE, stats.cauchy(), "no finite mean"),
        (LEARNED_NOISE, stats.t(2), "no finite variance"),
        (EXPONENTIAL, stats.pareto(1), "no finite mean"),
        (GEOMETRIC, stats.zipf(1.5), "no finite mean"),
    ],
)
def test_a_heavy_tailed_predictive_has_a_finite_error_but_no_limit(model, truth, words):
    result = compare(model, truth)
    assert 0 < result.divergence < math.inf
    assert result.limit_entropy is result.misspecification is None
    assert words in result.notes[0] and "undefined" in result.notes[0]


@pytest.mark.parametrize(("location", "scale"), [(0, 1), (3, 1e-6), (1e8, 5), (0.1, 1e7)])
def test_divergence_between_cauchys(location, scale):
    """Chyzak and Nielsen's closed form. With shape ½ and kappa ∞ the predictive is a Cauchy."""
    model = oracle.NormalInverseGamma(mean=0, kappa=math.inf, shape=0.5, scale=2)
    exact = math.log(((scale + 2) ** 2 + location**2) / (8 * scale))
    assert compare(model, stats.cauchy(location, scale)).divergence == pytest.approx(exact, rel=1e-10)


def test_a_narrow_far_off_model_keeps_its_digits_against_such_a_truth():
    model = oracle.NormalNormal(mean=1e9, variance=1e-18, noise_variance=1e-18)
    assert compare(model, stats.norm(1e9, 1e-9)).divergence == pytest.approx(math.log(2) / 2 - 1 / 4)


def test_a_tail_that_barely_converges():
    exact = math.log(4 * math.pi) / 2 + stats.t(2.001).var() / 4
    assert compare(KNOWN_NOISE, stats.t(2.001)).cross_entropy == pytest.approx(exact, rel=1e-10)


def test_a_point_mass_is_the_limit_of_narrow_densities():
    result = compare(KNOWN_NOISE, PointMass(1))
    assert (result.true_entropy, result.divergence) == (-math.inf, math.inf)
    assert result.cross_entropy == pytest.approx(compare(KNOWN_NOISE, stats.norm(1, 1e-6)).cross_entropy)
    assert result.limit_entropy is None and "no noise" in result.notes[0]


@pytest.mark.parametrize(
    ("model", "truth", "words"),
    [
        (POISSON, stats.norm(), "count and a density"),
        (KNOWN_NOISE, stats.poisson(3), "count and a density"),
        (KNOWN_NOISE, Mixture([stats.norm(), PointMass(0)]), "single values and a density"),
        (POISSON, stats.poisson, "without its parameters"),
        (POISSON, stats.poisson(-1), "outside the range"),
        (POISSON, stats.poisson(math.inf), "poisson"),
        (KNOWN_NOISE, stats.norm(0, 0), "outside the range"),
        (KNOWN_NOISE, stats.norm(math.nan), "outside the range"),
        (KNOWN_NOISE, Mixture([stats.norm([1, 2]), stats.norm([1, 2, 3])]), "broadcast together"),
        (POISSON, stats.poisson([1, -1]), r"at \[1\]"),
        (KNOWN_NOISE, stats.multivariate_normal([0, 0]), "frozen"),
        (POISSON, Mixture([3]), "frozen"),
        (KNOWN_NOISE, stats.norm(0, 1e200), "float64"),
        (KNOWN_NOISE, stats.lognorm(15), "cannot be computed"),
        (KNOWN_NOISE, Mixture([stats.norm()] * 101), "at most 100"),
        (oracle.GammaPoisson(shape=[1, 2], rate=1), stats.poisson([1, 2, 3]), "one for each item"),
        (stats.poisson(3), POISSON, "model must be"),
    ],
)
def test_refusals_name_the_cause(model, truth, words):
    with pytest.raises(ValueError, match=words):
        compare(model, truth)


@pytest.mark.parametrize("weights", [[0.5], [0.5, 0.6], [-1, 2], [np.nan, 1], "ab", [[0.5, 0.5]]])
def test_bad_weights(weights):
    with pytest.raises(ValueError, match="weights must"):
        Mixture([PointMass(0), PointMass(1)], weights)


@pytest.mark.parametrize("value", [math.nan, math.inf, None, [1, 2], "a"])
def test_bad_point_mass(value):
    with pytest.raises(ValueError, match="value must"):
        PointMass(value)


@pytest.mark.parametrize(
    ("family", "shapes"),
    [
        (stats.triang, [0.3]), (stats.beta, [2.3, 0.63]), (stats.lomax, [1.88]), (stats.arcsine, []),
        (stats.dgamma, [0.2]), (stats.gamma, [0.001]), (stats.t, [2.001]),
    ],
    ids=lambda each: getattr(each, "name", ""),
)  # fmt: skip
def test_poles_kinks_and_heavy_tails_with_an_entry_for_each_item(family, shapes):
    truth = family(*([each] for each in shapes), loc=[0, 1])
    found = compare(LEARNED_NOISE, truth)
    assert found.true_entropy == pytest.approx(truth.entropy(), rel=1e-8)
    for index in (0, 1):
        alone = compare(LEARNED_NOISE, family(*shapes, loc=index))
        assert found.divergence[index] == pytest.approx(alone.divergence, rel=1e-8)


def test_array_parameters_in_a_mixture_and_far_from_zero():
    rates = [0, 2, 5e4]
    found = compare(POISSON, Mixture([PointMass(0), stats.poisson(rates)], [0.3, 0.7]))
    each = [compare(POISSON, Mixture([PointMass(0), stats.poisson(rate)], [0.3, 0.7])) for rate in rates]
    assert found.divergence == pytest.approx([one.divergence for one in each], rel=1e-9)
    models = oracle.NormalNormal(mean=[0, 1e9], variance=1e-18, noise_variance=1e-18)
    far = compare(models, stats.laplace([0, 1e9], 1e-9))
    assert far.divergence == pytest.approx([math.log(math.pi) / 2 - 1 / 2] * 2)


def test_a_truncated_normal_whose_entropy_scipy_rounds_away():
    y = np.linspace(8, 9, 20_001)
    p = np.exp(32 - y**2 / 2)
    p /= integrate.simpson(p, x=y)
    found = compare(KNOWN_NOISE, stats.truncnorm([8], 9))
    assert found.true_entropy == pytest.approx([integrate.simpson(-p * np.log(p), x=y)], rel=1e-9)


def test_a_tail_too_heavy_shows_under_however_wide_a_model():
    assert (
        compare(oracle.NormalNormal(mean=0, variance=1e30, noise_variance=1), stats.t(2)).divergence
        == math.inf
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda v: stats.Uniform(a=v, b=3 * v + 1),
        lambda v: v * stats.make_distribution(stats.t)(df=v + 3) + v,
        lambda v: stats.truncate(stats.Normal(mu=v, sigma=v), lb=0),
    ],
)
def test_scipys_new_distributions_in_float32(make):
    single, double = (make(np.array([0.375, 1.25], dtype)) for dtype in (np.float32, float))
    assert compare(LEARNED_NOISE, single).divergence == pytest.approx(
        compare(LEARNED_NOISE, double).divergence
    )
    assert oracle.Draws(single, "member").decompose().between == pytest.approx(
        oracle.Draws(double, "member").decompose().between
    )


def test_the_crps_of_a_truth_with_poles_and_no_survival_function():
    assert adapt(stats.arcsine()).sf([0.5, 1 - 2.0**-52]) == pytest.approx(
        [0.5, 2.0**-25 / math.pi], rel=1e-6
    )
    truth, q = stats.arcsine(), LEARNED_NOISE.predictive
    pieces = [(-np.inf, 0), (0, 1), (1, np.inf)]
    right = sum(integrate.quad(lambda y: (truth.cdf(y) - q.cdf(y)) ** 2, *ends)[0] for ends in pieces)
    found = compare(LEARNED_NOISE, truth, "crps")
    assert (found.divergence, found.true_entropy) == pytest.approx((right, 2 / math.pi**2), rel=1e-8)
