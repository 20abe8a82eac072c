"""NUTS against posteriors that are known without it."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import oracle
from oracle.sampled import model as driver
from oracle.sampled.outputs import FAMILIES

pytestmark = pytest.mark.slow
X = np.linspace(-2, 2, 12)
NEW = np.array([-3.0, 0.0, 0.7, 4.0])


@pytest.fixture(autouse=True)
def late_imports():
    """So that the quick tests, which collect this file, do not wait for JAX."""
    global jax, numpyro, dist
    jax, numpyro = pytest.importorskip("jax"), pytest.importorskip("numpyro")
    dist = numpyro.distributions


def line(x):
    w = numpyro.sample("w", dist.Normal(0, 2**0.5).expand([2]))
    return w[0] * x + w[1]


def logistic(x, y=None):
    numpyro.sample("y", dist.Bernoulli(logits=line(x)), obs=y)


def assert_agree(sampled, exact):
    found, wanted = sampled.decompose(), exact.decompose()
    assert (found.standard_error < 0.05 * found.between).all()
    assert (np.abs(found.between - wanted.between) < 4 * found.standard_error).all()
    np.testing.assert_allclose(found.within, wanted.within, atol=0.02)
    np.testing.assert_allclose(sampled.predictive.mean(), exact.predictive.mean(), atol=0.03)


def test_it_agrees_with_logistic_regression_and_compiles_once(caplog):
    exact = oracle.LogisticRegression(basis=lambda x: np.vander(x, 2), prior_variance=2)
    y = np.array([0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 1])
    settings = dict(jax.config.values)
    posterior = oracle.Sampled(logistic).update(X[:5], y[:5]).update(X[5:], y[5:])
    with jax.log_compiles():
        assert_agree(posterior.at(NEW), exact.update(X, y).at(NEW))
    assert caplog.text.count("XLA compilation of jit(run)") == 1
    caplog.clear()
    assert jax.config.values == settings and jax.numpy.ones(1).dtype == np.float32

    with jax.log_compiles():
        other = oracle.Sampled(logistic).update(X / 2, 1 - y).at(NEW)
    assert "XLA compilation" not in caplog.text
    assert_agree(other, exact.update(X / 2, 1 - y).at(NEW))

    assert posterior.at(0.7).batch_shape == ()
    drawn = posterior.hypotheses([0, 1, 2], 50, seed=0).probabilities()
    logits = np.log(drawn[..., 1] / drawn[..., 0])
    np.testing.assert_allclose(logits[:, 0] + logits[:, 2], 2 * logits[:, 1], atol=1e-9)


def test_it_agrees_with_linear_regression_of_unknown_noise_far_from_0():
    """float32 could not hold these outcomes. The model calls NumPy on x, which JAX cannot trace."""

    def model(x, y=None):
        noise = numpyro.sample("noise", dist.InverseGamma(3, 0.5)) ** 0.5
        w = numpyro.sample("w", dist.Normal(0, 2 * noise).expand([2]).to_event(1))
        mean = numpyro.deterministic("mean", 1e8 + np.vander(x, 2) @ w)
        with numpyro.plate("rows", len(x)):
            numpyro.sample("y", dist.Normal(mean, noise), obs=y)

    y = 0.5 * X + 0.4 * np.random.default_rng(0).standard_normal(12)
    found = oracle.Sampled(model).update(X, 1e8 + y).at(NEW)
    exact = oracle.LinearRegression(basis=lambda x: np.vander(x, 2), prior_variance=4, noise_prior=(3, 0.5))
    split, wanted = found.decompose(), exact.update(X, y).at(NEW)
    assert (np.abs(split.between - wanted.decompose().between) < 4 * split.standard_error).all()
    np.testing.assert_allclose(split.within, wanted.decompose().within, atol=0.02)
    np.testing.assert_allclose(found.predictive.mean() - 1e8, wanted.predictive.mean(), atol=0.03)


def test_a_network_without_hidden_layers_is_linear_regression():
    x = np.column_stack([X, X**2])
    y, new = np.sin(X), np.column_stack([NEW, NEW])
    network = oracle.BayesianNetwork(hidden=(), prior_variance=0.3, noise_variance=0.5)
    exact = oracle.LinearRegression(
        basis=lambda x: np.column_stack([x, np.ones(len(x))]),
        prior_variance=[0.15, 0.15, 0.3],
        noise_variance=0.5,
    )
    assert_agree(network.update(x, y).at(new), exact.update(x, y).at(new))


ARGUMENTS = {
    "BernoulliLogits": [0.4], "BernoulliProbs": [0.4], "Beta": [2, 3], "BinomialLogits": [0.4, 5],
    "BinomialProbs": [0.4, 5], "CategoricalLogits": [[0.1, 0.5, 2]], "CategoricalProbs": [[0.2, 0.3, 0.5]],
    "Exponential": [2], "NegativeBinomialLogits": [3, 0.4], "NegativeBinomialProbs": [3, 0.4],
    "OrderedLogistic": [0.4, [-1.0, 1.0]], "Poisson": [2], "StudentT": [4, 0.4, 2],
}  # fmt: skip


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_has_numpyros_density(family):
    def outcome():
        return getattr(dist, family)(*map(np.array, ARGUMENTS.get(family, [1.5, 2.0])))

    def model(x, y=None):
        numpyro.sample("unused", dist.Normal())
        numpyro.sample("y", outcome(), obs=y)

    drawn = oracle.Sampled(model).hypotheses([0, 1], 3, seed=0)
    y = 0.6 if drawn.kind == "reals" else 1
    assert drawn.batch_shape == (3, 2)
    np.testing.assert_allclose(drawn.log_prob(y), float(outcome().log_prob(np.array(y))), rtol=1e-5)


def test_a_prior_draw_is_one_function_whatever_inputs_follow():
    prior = oracle.Sampled(logistic)
    short, long = (prior.hypotheses(NEW[:count], 4, seed=1).probabilities() for count in (2, 4))
    np.testing.assert_allclose(short, long[:, :2])
    exact = oracle.LogisticRegression(basis=lambda x: np.vander(x, 2), prior_variance=2)
    np.testing.assert_allclose(
        prior.at(NEW).decompose().between, exact.at(NEW).decompose().between, rtol=0.06
    )


def test_threads_do_not_take_each_others_sites():
    def model(x, y=None):
        time.sleep(0.01)  # so that another thread's trace begins meanwhile
        logistic(x, y)

    def drawn(_):
        return oracle.Sampled(model).hypotheses(NEW, 4, seed=1).probabilities()

    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(drawn, range(3))), [drawn(0)] * 3)


def test_chains_in_different_modes_are_lengthened_and_then_refused(monkeypatch):
    def model(x, y=None):
        w = numpyro.sample("w", dist.Normal().expand([4]))
        numpyro.factor("wells", -400 * ((w**2 - 1) ** 2).sum())
        numpyro.sample("y", dist.Normal(w @ 2.0 ** np.arange(4) * x, 1), obs=y)

    monkeypatch.setattr(driver, "MOST_BLOCKS", 2)
    with pytest.raises(ValueError, match=r"4 chains of 1,000 draws: the outputs' R-hat reaches"):
        oracle.Sampled(model).update([0], [0]).at([1])


def test_divergent_transitions_are_refused():
    def model(x, y=None):
        w = numpyro.sample("w", dist.Normal())
        numpyro.factor("wall", jax.numpy.where(w > 0, -1e6, 0))
        numpyro.sample("y", dist.Normal(w * x, 1), obs=y)

    with pytest.raises(ValueError, match="of the transitions diverged"):
        oracle.Sampled(model).update([0], [0]).at([1])


def test_the_fingerprint_covers_what_a_model_closes_over():
    scales, offset = np.ones(300), [0.0]

    def model(x, y=None):
        w = numpyro.sample("w", dist.Normal(0, scales))
        numpyro.sample("y", dist.Normal(w.sum() * x + (offset[0] if y is None else 0), 1), obs=y)

    def identity():
        return oracle.Sampled(model).update(X, X).fingerprint()[0]

    first = identity()
    assert identity() == first
    scales[150] += 1e-9
    second = identity()
    offset[0] = 1.0
    assert len({first, second, identity()}) == 3


def observing(distribution, name="y", observe=True):
    return lambda x, y=None: numpyro.sample(name, distribution(x), obs=y if observe else None)


def noise_for_each_row(x):
    return dist.Normal(numpyro.sample("f", dist.Normal(0 * x, 1)), 1)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (observing(lambda x: dist.Normal(line(x)), name="obs"), "site named \"y\".*'obs'"),
        (observing(lambda x: dist.Normal(line(x)), observe=False), "must observe y"),
        (observing(lambda x: dist.Normal(line(x)[:, None])), r"shape \(12,\).*not \(12, 1\)"),
        (observing(lambda x: dist.VonMises(line(x), 1)), "is a VonMises"),
        (observing(lambda x: dist.Bernoulli(logits=line(x))), r"y\[0\] is -2"),
        (observing(lambda x: dist.Normal(line(x / x.max()))), "depends on the other inputs"),
        (observing(noise_for_each_row), "'f' grows with the number of inputs"),
        (observing(lambda x: dist.Normal(numpyro.sample("k", dist.Poisson(1.0)) * x)), "discrete site 'k'"),
        (observing(lambda x: dist.Normal(x)), "no latent site"),
    ],
)
def test_a_model_that_cannot_work_is_refused_before_sampling(model, cause):
    with pytest.raises(ValueError, match=cause):
        oracle.Sampled(model).update(X, X).at(NEW)
