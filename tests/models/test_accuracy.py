"""`decompose` against values computed apart from it."""

import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from models import naive

import oracle

REFERENCE = json.loads(Path(__file__).with_name("decompositions.json").read_text(encoding="utf-8"))
TERMS = ("total", "expected_entropy", "mutual_information")
ENDS = (1e-4, 1.0, 1e15)
PAIRS = list(itertools.product(ENDS, ENDS))
CORNERS = [
    *(oracle.BetaBernoulli(alpha=a, beta=b) for a, b in [*PAIRS, (1e-50, 3), (1e-50, 1e-50), (1e50, 1e-3)]),
    *(oracle.DirichletCategorical(alpha=[a, b, 1e-4]) for a, b in PAIRS),
    *(oracle.BetaBinomial(trials=n, alpha=a, beta=b) for n in (1, 40) for a, b in PAIRS),
    *(
        oracle.BetaBinomial(trials=10_000, alpha=a, beta=b)
        for a, b in [(1e-4, 1e-4), (60, 1e4), (1e15, 1e15)]
    ),
    oracle.BetaBinomial(trials=3, alpha=1e-20, beta=9),
    oracle.BetaBinomial(trials=3000, alpha=2000, beta=4),
    *(oracle.BetaGeometric(alpha=a, beta=b) for a, b in [*PAIRS, (9, 1e-20)]),
    *(oracle.GammaPoisson(shape=a, rate=b) for a in (1e-4, 48, 50, 1e3) for b in (1e-3, 1e15)),
    *(oracle.GammaPoisson(shape=1e15, rate=b) for b in (1e6, 1e9, 2e13, 1e15)),
    *(oracle.GammaExponential(shape=a, rate=b) for a, b in [*PAIRS, (1e15, 1e-300), (1e-4, 1e308)]),
    *(oracle.NormalInverseGamma(mean=0, kappa=k, shape=a, scale=1e-4) for k, a in PAIRS),
    *(oracle.NormalInverseGamma(mean=0, kappa=math.inf, shape=a, scale=1e15) for a in ENDS),
    *(
        oracle.NormalNormal(mean=0, variance=v, noise_variance=noise)
        for v, noise in itertools.product((0, 5e-324, 1, 1.7e308), (5e-324, 1, 1.7e308))
    ),
]


def build(case):
    return getattr(oracle, case["model"])(**case["parameters"])


@pytest.mark.parametrize("case", REFERENCE, ids=lambda case: repr(build(case)))
def test_decompose_matches_the_reference(case):
    split = build(case).decompose()
    for term in TERMS:
        assert getattr(split, term) == pytest.approx(float(case[term]), rel=1e-12, abs=0)


@pytest.mark.parametrize("case", REFERENCE, ids=lambda case: repr(build(case)))
def test_exact_matches_every_printed_digit_of_the_reference(case):
    split = build(case).exact(32)
    for term in TERMS:
        assert abs(naive.mp.mpf(getattr(split, term)) / naive.mp.mpf(case[term]) - 1) < 1e-28


@pytest.mark.slow
@pytest.mark.parametrize("model", CORNERS, ids=repr)
def test_decompose_holds_at_the_corners_of_its_range(model):
    with naive.mp.workdps(130 if max(map(np.max, model.arguments().values())) > 1e20 else 70):
        assert naive.error(model) < 1e-11


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (oracle.GammaPoisson(shape=1e15, rate=1), "standard deviations from 0"),
        (oracle.BetaBernoulli(alpha=1e-300, beta=1), "alpha from 1e-50"),
        (oracle.BetaGeometric(alpha=1, beta=1e308), "beta from 1e-50"),
        (oracle.BetaBinomial(trials=10**9, alpha=1, beta=1), "trials from 1"),
    ],
)
def test_what_float64_cannot_do_is_refused_with_the_reason(model, reason):
    with pytest.raises(ValueError, match=reason):
        model.decompose()


def test_the_variance_split_needs_no_series_and_so_has_no_limit_on_the_mean():
    assert oracle.GammaPoisson(shape=1e15, rate=1).decompose("variance").total == 2e15


@pytest.mark.parametrize(
    ("model", "measure", "within", "between"),
    [
        (oracle.GammaExponential(shape=2, rate=1), "variance", math.inf, math.inf),
        (oracle.GammaExponential(shape=0.5, rate=1), "variance", math.inf, math.inf),
        (oracle.GammaExponential(shape=1, rate=1), "pairwise", 1 + np.euler_gamma, math.inf),
        (oracle.BetaGeometric(alpha=1.5, beta=1), "variance", math.inf, math.inf),
        (oracle.BetaGeometric(alpha=1, beta=1), "pairwise", math.pi**2 / 6, math.inf),
        (oracle.NormalInverseGamma(mean=0, kappa=1, shape=1, scale=1), "variance", math.inf, math.inf),
        (oracle.NormalInverseGamma(mean=0, kappa=math.inf, shape=1, scale=1), "variance", math.inf, 0),
        (oracle.NormalInverseGamma(mean=0, kappa=math.inf, shape=3, scale=4), "variance", 2, 0),
        (oracle.NormalNormal(mean=3, variance=0, noise_variance=2), "variance", 2, 0),
        (oracle.NormalNormal(mean=3, variance=0, noise_variance=1 / (2 * math.pi)), "entropy", 0.5, 0),
        (oracle.DirichletCategorical(alpha=[1, 1, 1]), "pairwise", 5 / 6, 2 / 3),
        (oracle.DirichletCategorical(alpha=[1, 1]), "variance", 1 / 3, 1 / 6),
        (oracle.BetaBernoulli(alpha=1, beta=1), "variance", 1 / 6, 1 / 12),
    ],
)
def test_both_routes_agree_on_infinities_and_limits(model, measure, within, between):
    for split in (model.decompose(measure), model.exact(20, measure)):
        found = float(split.total), float(split.within), float(split.between)
        assert found == pytest.approx((within + between, within, between), rel=1e-14, abs=0)
