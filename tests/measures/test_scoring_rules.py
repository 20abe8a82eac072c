"""The scoring rules, against values found apart from the product."""

import itertools
import math

import mpmath
import numpy as np
import pytest
from scipy import integrate, special, stats

import oracle
from oracle.measures import MEASURES
from oracle.measures.base import PairScore
from oracle.models.families import FAMILIES

RULES = {
    "brier": lambda p: 1 - (p**2).sum(axis=-1),
    "zero-one": lambda p: 1 - p.max(axis=-1),
    "spherical": lambda p: 1 - np.sqrt((p**2).sum(axis=-1)),
    "crps": lambda p: (p.cumsum(axis=-1) * (1 - p.cumsum(axis=-1))).sum(axis=-1),
}
CUBIC = oracle.Measure(name="cubic", entropy=lambda p: 1 - (p**3).sum(axis=-1))
COIN = oracle.BetaBernoulli(alpha=1, beta=1)


@pytest.mark.parametrize(
    ("model", "measure", "total", "within"),
    [
        (COIN, "brier", 1 / 2, 1 / 3),
        (COIN, "zero-one", 1 / 2, 1 / 4),
        (COIN, "spherical", 0.2928932188, 0.1883873799),
        (COIN, "log", math.log(2), 1 / 2),
        (oracle.GammaPoisson(shape=3, rate=1), "crps", 1.3086419753, 0.9123157348),
        (oracle.DirichletCategorical(alpha=[1] * 4), "zero-one", 3 / 4, 1 - 25 / 48),  # a harmonic number
        (oracle.GammaExponential(shape=2, rate=3), "crps", 2, 3 / 2),
        (oracle.GammaExponential(shape=1, rate=3), "crps", math.inf, math.inf),
        (oracle.BetaGeometric(alpha=1, beta=3), "crps", math.inf, math.inf),
        (oracle.NormalNormal(mean=5, variance=3, noise_variance=1), "crps", 2 / math.pi**0.5, math.pi**-0.5),
        # Student's t with 2 degrees of freedom has E|Y − Y′| = π/√2.
        (oracle.NormalInverseGamma(mean=0, kappa=math.inf, shape=1, scale=1), "crps", math.pi / 8**0.5, 1),
    ],
)
def test_known_values(model, measure, total, within):
    split = model.decompose(measure)
    assert (split.total, split.within) == pytest.approx((total, within), abs=1e-10)


@pytest.mark.parametrize(
    ("model", "prior", "table"),
    [
        (oracle.GammaPoisson(shape=0.3, rate=0.2), stats.gamma(0.3, scale=5), stats.poisson.pmf),
        (oracle.GammaPoisson(shape=900, rate=20), stats.gamma(900, scale=0.05), stats.poisson.pmf),
        (oracle.BetaBinomial(trials=30, alpha=0.4, beta=0.7), stats.beta(0.4, 0.7), lambda y, p: stats.binom.pmf(y, 30, p)),
        (oracle.BetaGeometric(alpha=30, beta=50), stats.beta(30, 50), lambda y, p: p * (1 - p) ** y),
    ],
)  # fmt: skip
def test_counts_against_a_plain_grid(model, prior, table):
    """Gauss's rule in the prior's probability, on panels that end at every change of the mode."""
    turns = np.concatenate([np.arange(200), np.arange(32) / 31])
    tails = 0.25 ** np.arange(1, 24)
    edges = np.unique(np.concatenate([prior.cdf(turns), tails, 1 - tails, [0.5]]))
    edges = edges[edges < 1 - 1e-14]
    nodes, weights = np.polynomial.legendre.leggauss(12)
    u = (edges[:-1, None] + np.diff(edges)[:, None] * (nodes + 1) / 2).ravel()
    weights, p = np.outer(np.diff(edges) / 2, weights).ravel(), table(np.arange(400), prior.ppf(u)[:, None])
    for measure, entropy in (RULES | {CUBIC: CUBIC.entropy}).items():
        split = model.decompose(measure)
        assert (split.total, split.within) == pytest.approx(
            (entropy(weights @ p), weights @ entropy(p)), abs=3e-9
        )


@pytest.mark.parametrize(("a", "b"), [(1e-4, 1e-4), (0.02, 3), (7, 90), (150, 140), (1e6, 3), (2e9, 1e9)])
@pytest.mark.parametrize("measure", ["zero-one", "spherical"])
def test_two_classes_against_mpmath(a, b, measure):
    with mpmath.workdps(40):
        a, b = mpmath.mpf(a), mpmath.mpf(b)
        mean, sd = a / (a + b), mpmath.sqrt(a * b / (a + b + 1)) / (a + b)

        def entropy(p):
            return min(p, 1 - p) if measure == "zero-one" else 1 - mpmath.hypot(p, 1 - p)

        def weighted(p):
            return entropy(p) * p ** (a - 1) * (1 - p) ** (b - 1) if 0 < p < 1 else 0

        marks = sorted({0, 0.5, 1, *(x for k in (-60, -20, -6, 0, 6, 20) if 0 < (x := mean + k * sd) < 1)})
        scale = mpmath.beta(a, b)
        between = entropy(mean) - mpmath.quad(lambda p: weighted(p) / scale, marks)
    split = oracle.BetaBernoulli(alpha=float(a), beta=float(b)).decompose(measure)
    assert split.between == pytest.approx(float(between), rel=1e-6, abs=1e-10 * split.total)
    assert split.between == pytest.approx(float(between), abs=1e-9 * split.total)


def test_between_keeps_its_digits_after_much_data():
    """With p(y|λ) linear in λ, the Brier term is Var λ × Σ (∂p/∂λ)²."""
    y = np.arange(80)
    slopes = stats.poisson.pmf(y - 1, 5) - stats.poisson.pmf(y, 5)
    late = oracle.GammaPoisson(shape=5e12, rate=1e12)
    assert late.decompose("brier").between == pytest.approx(5e-12 * slopes @ slopes, rel=1e-7, abs=0)
    steps = stats.poisson.pmf(y, 5)
    assert late.decompose("crps").between == pytest.approx(5e-12 * steps @ steps, rel=1e-7, abs=0)


def test_crps_with_a_tail_that_barely_has_a_mean():
    a, b = 1.05, 2.0
    y = np.arange(2_000_000)
    beyond = np.exp(special.betaln(a, b + y + 1) - special.betaln(a, b))
    total = b / (a - 1) - (beyond @ beyond + beyond[-1] ** 2 * len(y) / (2 * a - 1))
    bounded = integrate.quad(lambda p: (1 - p) / (2 - p) * stats.beta.pdf(p, a, b), 0, 1)[0]
    split = oracle.BetaGeometric(alpha=a, beta=b).decompose("crps")
    assert (split.total, split.within) == pytest.approx((total, (b / (a - 1) + bounded) / 2), rel=1e-8)


@pytest.mark.parametrize("measure", RULES)
@pytest.mark.parametrize("alpha", [[2, 0.5], [1, 2, 0.5]])
def test_a_users_copy_of_a_rule_gives_its_terms(measure, alpha):
    model, copy = (
        oracle.DirichletCategorical(alpha=alpha),
        oracle.Measure(name="copy", entropy=RULES[measure]),
    )
    own, built_in = model.decompose(copy), model.decompose(measure)
    assert own.between == pytest.approx(built_in.between, abs=1e-8 + 5 * (own.standard_error or 0))
    assert own.standard_error is None or (measure == "zero-one" and "Monte Carlo" in own.method)
    truth = np.arange(1, len(alpha) + 1) / sum(range(len(alpha) + 1))
    expected = oracle.compare(model, truth, measure).divergence
    assert oracle.compare(model, truth, copy).divergence == pytest.approx(expected, abs=1e-8)


def test_a_sum_over_many_classes_is_integrated_and_any_other_measure_is_sampled():
    alpha = np.linspace(0.5, 5, 10)
    model = oracle.DirichletCategorical(alpha=alpha)
    split = model.decompose(CUBIC)
    assert split.within == pytest.approx(
        1 - special.poch(alpha, 3).sum() / special.poch(alpha.sum(), 3), rel=1e-10
    )
    assert split.standard_error is None
    sampled = model.decompose(oracle.Measure(name="norm", entropy=RULES["spherical"]))
    assert "Monte Carlo" in sampled.method and 0 < sampled.standard_error < 1e-4
    assert abs(sampled.between - model.decompose("spherical").between) < 5 * sampled.standard_error


@pytest.mark.slow
@pytest.mark.parametrize("measure", RULES)
@pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if family.declaration.discrete])
def test_the_corners_of_the_range_give_terms_that_add_up(name, measure):
    for a, b in itertools.product([1e-4, 0.7, 1e6, 1e15], repeat=2):
        if name == "gamma-poisson" and (b < 1e-3 or a / b > 1e6):
            continue
        arguments = {
            "gamma-poisson": {"shape": a, "rate": b},
            "dirichlet-categorical": {"alpha": [a, b, b]},
            "beta-binomial": {"trials": 40, "alpha": a, "beta": b},
        }.get(name, {"alpha": a, "beta": b})
        split = FAMILIES[name](**arguments).decompose(measure)
        assert split.within >= 0 and split.between >= 0, arguments
        assert split.within + split.between == pytest.approx(split.total, rel=1e-8, abs=1e-14), arguments


@pytest.mark.parametrize(
    ("measure", "cause"),
    [
        ("mse", "measure must be one of 'entropy'"),
        (oracle.Measure(name="convex", entropy=lambda p: (p**2).sum(axis=-1)), "must be concave"),
        (oracle.Measure(name="all", entropy=lambda p: 1 - (p**2).sum()), "last axis alone"),
        (oracle.Measure(name="nan", entropy=lambda p: p[..., 0] * np.nan), "must be finite"),
    ],
)
def test_a_bad_measure_is_refused_with_the_cause(measure, cause):
    for model in (COIN, oracle.GammaPoisson(shape=2, rate=1)):
        with pytest.raises(ValueError, match=cause):
            model.decompose(measure)


def test_a_measure_for_classes_is_refused_by_name_for_a_density():
    for measure in (*(each for each in MEASURES.values() if "reals" not in each.kinds), CUBIC):
        with pytest.raises(ValueError, match=f"'{measure.name}' is for classes and counts"):
            oracle.GammaExponential(shape=1, rate=1).decompose(measure)


def test_only_the_means_over_pairs_claim_to_be():
    assert {name for name, each in MEASURES.items() if isinstance(each, PairScore)} == {
        "brier",
        "variance",
        "crps",
    }
