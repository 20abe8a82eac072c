import itertools
import subprocess
import sys

import numpy as np
import pytest
import scipy.stats

import oracle
from oracle.scenarios import catalogue
from oracle.scenarios.fields import Number
from oracle.truths import prepare

KINDS = list(catalogue.TRUTH.options)
N = np.array([1, 30, 1e6])


def models(discrete, n):
    if discrete:
        return [oracle.GammaPoisson(shape=6 * n, rate=n), oracle.BetaGeometric(alpha=n, beta=3 * n)]
    return [
        oracle.NormalInverseGamma(mean=0, kappa=n, shape=n, scale=n),
        oracle.NormalNormal(mean=0, variance=1 / n, noise_variance=1),
        oracle.GammaExponential(shape=n, rate=2 * n),
    ]


def corners(kind):
    fields = [field for field in catalogue.TRUTH.options[kind].fields if isinstance(field, Number)]
    for values in itertools.product(*((field.low, field.high) for field in fields)):
        yield {field.name: value for field, value in zip(fields, values, strict=True)}


@pytest.mark.parametrize("kind", KINDS)
def test_every_corner_of_every_range_can_be_compared(kind):
    for settings in corners(kind):
        truth = prepare(catalogue.build(kind, settings))
        assert truth.discrete == (kind not in catalogue.DENSITIES)
        assert np.isfinite(truth.sample(100, 0)).all()
        for model in models(truth.discrete, 2):
            result = oracle.compare(model, truth)
            assert np.isfinite(result.true_entropy) and result.divergence >= 0
            assert bool(result.notes) == (result.limit_entropy is None)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [*((kind, {}) for kind in KINDS), ("poisson", {"mean": 1e4}), ("geometric", {"mean": 1e4})],
)
def test_divergences_over_an_array_agree_with_compare(kind, settings):
    truth = prepare(catalogue.build(kind, settings))
    for index, model in enumerate(models(truth.discrete, N)):
        each = [oracle.compare(models(truth.discrete, n)[index], truth).divergence for n in N]
        assert truth.divergences(model) == pytest.approx(each, rel=1e-7, abs=1e-10)


@pytest.mark.parametrize("kind", KINDS)
def test_samples_follow_the_truth_and_extend(kind):
    truth = prepare(catalogue.build(kind, {}))
    sample = truth.sample(20_000, seed=1)
    assert (truth.sample(1500, seed=1) == sample[:1500]).all() and len(truth.sample(0, 1)) == 0
    surprise = -np.log(truth.density(sample))
    assert surprise.mean() == pytest.approx(truth.entropy, abs=4 * surprise.std() / 141 + 1e-12)
    low, high = truth.central_range(0.9)
    assert np.mean(sample < low) < 0.07 and np.mean(sample <= low) > 0.03
    assert np.mean(sample > high) < 0.07 and np.mean(sample >= high) > 0.03


@pytest.mark.parametrize("kind", KINDS)
def test_source_builds_the_same_truth(kind):
    written = eval(catalogue.source(kind, {}), {"oracle": oracle, "scipy": scipy})  # noqa: S307
    assert prepare(written).entropy == pytest.approx(prepare(catalogue.build(kind, {})).entropy, rel=1e-12)


@pytest.mark.parametrize(
    ("kind", "settings", "mean", "variance"),
    [
        ("negative-binomial", {"mean": 5, "dispersion": 3}, 5, 15),
        ("beta-binomial", {"trials": 11, "probability": 0.5, "correlation": 0.1}, 5.5, 5.5),
        ("zero-inflated-poisson", {"mean": 4, "zeros": 0.25}, 3, 6),
        ("geometric", {"mean": 3}, 3, 12),
        ("categorical", {"weights": (1, 0, 3)}, 1.5, 0.75),
        ("two-normals", {"mean": 0, "second_mean": 4, "sd": 2, "weight": 0.25}, 1, 7),
        ("gamma", {"mean": 2, "shape": 8}, 2, 0.5),
    ],
)
def test_settings_mean_what_they_say(kind, settings, mean, variance):
    truth = prepare(catalogue.build(kind, settings)).distribution
    assert (truth.mean(), truth.variance()) == pytest.approx((mean, variance))


def test_common_counts_need_no_slow_import():
    script = (
        "import sys; from oracle.scenarios import catalogue; from oracle.truths import prepare;"
        "prepare(catalogue.build('negative-binomial', {})).sample(5, 0);"
        "sys.exit('scipy.stats' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
