"""The identity, the large-data law and the other measures, as results of the engine."""

from dataclasses import replace

import numpy as np
import pytest
import sympy as sp
from scipy import stats
from symbolic.pairs import PAIRS, VALUES, derive

import oracle
from oracle.models.families import FAMILIES
from oracle.symbolic import derive_pair, evaluate, expansion, prove_identity, reverse_information
from oracle.symbolic.printing.printers import HAT

CLOSED = [
    "beta-bernoulli",
    "dirichlet-categorical",
    "gamma-exponential",
    "normal-normal",
    "normal-inverse-gamma",
]


@pytest.mark.parametrize("family", CLOSED)
def test_the_identity_is_proved_and_a_fault_is_caught(family):
    derivation = derive_pair(FAMILIES[family].pair())
    assert prove_identity(derivation) is True
    assert prove_identity(replace(derivation, between=derivation.between * sp.Rational(1001, 1000))) is False


@pytest.mark.parametrize("family", sorted(set(FAMILIES) - set(CLOSED)))
def test_a_series_gets_no_proof_and_no_expansion(family):
    pair = FAMILIES[family].pair()
    assert derive_pair(pair).method == "series"
    assert prove_identity(derive_pair(pair)) is None
    assert expansion(pair) is None


@pytest.mark.parametrize(
    ("prior", "values", "shares", "estimates", "dimension"),
    [
        (oracle.BetaBernoulli(alpha=2, beta=5), [0, 1], [3, 1], {"theta" + HAT: 0.25}, 1),
        (oracle.GammaExponential(shape=3, rate=2), [1, 3], [2, 2], {}, 1),
        (oracle.NormalNormal(mean=0, variance=2, noise_variance=3), [-1, 2], [2, 2], {}, 1),
        (oracle.NormalInverseGamma(mean=0, kappa=2, shape=3, scale=1), [-1, 2], [2, 2], {}, 2),
        (oracle.DirichletCategorical(alpha=[1, 2, 4]), [0, 1, 2], [1, 1, 2], {}, 2),
    ],
)
def test_the_expansion_gives_two_terms_of_the_posteriors_information(
    prior, values, shares, estimates, dimension
):
    n = 4 * 10**6
    exact = prior.update(values, counts=np.array(shares) * 10**6).exact(30).mutual_information
    series = expansion(prior.pair()).expression
    known = {**estimates, "n": n, "K": 3}
    series = series.subs({s: 3 for s in series.free_symbols if str(s) == "K"}).doit()
    entries = {"alpha": [1, 2, 4], "theta" + HAT: [0.25, 0.25, 0.5]}
    series = series.subs({e: entries[e.base.name][e.indices[0]] for e in series.atoms(sp.Indexed)})
    value = series.subs({s: known.get(s.name) or float(getattr(prior, s.name)) for s in series.free_symbols})
    first = dimension / (2 * n)
    assert float(value - first) * n**2 == pytest.approx(float(exact - first) * n**2, rel=1e-4)


def test_a_dirichlets_pairwise_kl_is_information_plus_its_reverse():
    pair = oracle.DirichletCategorical.pair()
    derivation = derive_pair(pair, "pairwise")
    alpha, size = derivation.symbols["alpha"], derivation.symbols["K"]
    three = derivation.between.subs(size, 3).doit()
    assert three == 2 / (alpha[0] + alpha[1] + alpha[2])
    assert derivation.steps[-1].expression == 0
    # Under a flat prior E log p = −3/2 and q = 1/3.
    reverse = reverse_information(pair).subs(size, 3).doit().subs({alpha[i]: 1 for i in range(3)})
    assert float(reverse) == pytest.approx(1.5 - np.log(3))


def test_reverse_information_is_infinite_where_the_predictive_has_no_mean():
    pair = oracle.GammaExponential.pair()
    reverse, shape = reverse_information(pair), derive_pair(pair).symbols["shape"]
    assert reverse.subs(shape, 1) == sp.oo
    assert float(reverse.subs(shape, 3)) == pytest.approx(0.5 - 0.157505379763691)


def test_mutual_information_ignores_how_outcome_and_parameter_are_written():
    found = set()
    for name in ("weibull by scale", "laplace", "beta(t, 1)", "pareto from m", "gompertz", "gumbel"):
        derivation = derive(PAIRS[name])
        found.add(str(evaluate(derivation, {key: VALUES[key] for key in derivation.symbols}, 40).between))
    assert len(found) == 1


def test_the_brier_score_in_closed_form():
    coin = oracle.BetaBernoulli(alpha=1, beta=1).derivation("brier")
    alpha, beta = coin.symbols["alpha"], coin.symbols["beta"]
    assert coin.method == "closed form" and prove_identity(coin) is True
    assert sp.cancel(coin.total - 2 * alpha * beta / (alpha + beta) ** 2) == 0
    assert sp.cancel(coin.between / coin.total - 1 / (alpha + beta + 1)) == 0
    # Under a flat prior on three classes, E p² = 1/6.
    exact = oracle.DirichletCategorical(alpha=[1, 1, 1]).exact(30, "brier")
    assert [str(exact.within), str(exact.between)] == ["0.5", "0.1" + "6" * 28 + "7"]


@pytest.mark.parametrize(
    ("model", "likelihood", "prior", "last"),
    [
        (oracle.GammaPoisson(shape=3, rate=2), stats.poisson, stats.gamma(3, scale=0.5), 80),
        (oracle.BetaBinomial(trials=7, alpha=2, beta=3), lambda t: stats.binom(7, t), stats.beta(2, 3), 7),
        (oracle.BetaGeometric(alpha=5, beta=2), lambda t: stats.geom(t, loc=-1), stats.beta(5, 2), 300),
    ],
)
def test_the_brier_score_of_counts_as_a_series(model, likelihood, prior, last):
    nodes, weights = np.polynomial.legendre.leggauss(200)
    end = prior.isf(1e-16)
    theta = end * (nodes + 1) / 2
    weights, p = end / 2 * weights * prior.pdf(theta), likelihood(theta[:, None]).pmf(np.arange(last + 1))
    exact = model.exact(20, "brier")
    expected = 1 - np.sum((weights @ p) ** 2), 1 - weights @ (p**2).sum(axis=1)
    assert [float(exact.total), float(exact.within)] == pytest.approx(expected, rel=1e-10)
    assert float(exact.between) == pytest.approx(expected[0] - expected[1], rel=1e-9)


@pytest.mark.parametrize(
    ("family", "measure", "cause"),
    [
        ("gamma-exponential", "brier", "for classes and counts"),
        ("beta-bernoulli", "zero-one", "cannot derive the measure 'zero-one'"),
        ("normal-normal", "crps", "cannot derive"),
        (
            "beta-bernoulli",
            oracle.Measure(name="brier", entropy=lambda p: 1 - (p**3).sum(-1)),
            "cannot derive",
        ),
    ],
)
def test_a_measure_that_cannot_be_derived_is_refused(family, measure, cause):
    with pytest.raises(ValueError, match=cause):
        derive_pair(FAMILIES[family].pair(), measure)
