"""What needs no sampler: a network's prior, its arguments, and admission."""

import subprocess
import sys

import numpy as np
import pytest

import oracle
from oracle.sampled.outputs import Outputs

X = np.array([[1.0, -2.0, 0.5], [0.0, 0.0, 0.0]])


def test_the_prior_of_a_relu_network_has_the_variance_that_its_docstring_implies():
    network = oracle.BayesianNetwork(hidden=(7, 5), activation="relu", prior_variance=1.5, noise_variance=0.2)
    variance = 1.5 * ((X**2).mean(axis=1) + 1)
    for _ in network.hidden:
        variance = 1.5 * (variance / 2 + 1)
    drawn = network.hypotheses(X, 20_000, seed=0)
    np.testing.assert_allclose(drawn.mean().var(axis=0), variance, rtol=0.05)
    np.testing.assert_allclose(drawn.variance(), 0.2)


def test_a_prior_draw_is_one_function_whatever_inputs_follow():
    network = oracle.BayesianNetwork(classes=4)
    short, long = (network.hypotheses(X[:count], 3, seed=1).probabilities() for count in (1, 2))
    assert long.shape == (3, 2, 4) and network.hypotheses(0.5, 3).batch_shape == (3,)
    np.testing.assert_allclose(short, long[:, :1])
    assert isinstance(network, oracle.Sampled) and isinstance(network, oracle.InputModel)


def test_attributes_make_the_same_network_and_the_description_tells_them():
    network = oracle.BayesianNetwork(hidden=[8, 4], prior_variance=2, classes=3)
    assert repr(oracle.BayesianNetwork(**network.attributes)) == repr(network)
    assert "8 and 4 tanh units" in network.description and "3 classes" in network.description
    assert network.shapes(5) == [(5, 8), (8, 4), (4, 3)]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"classes": None}, "give one of"),
        ({"noise_variance": 1}, "give one of"),
        ({"classes": 1}, "classes must be"),
        ({"hidden": 32}, r"such as \(32,\)"),
        ({"hidden": (0,)}, "each width"),
        ({"hidden": (300, 300)}, "at most 50,000 weights"),
        ({"activation": "gelu"}, "'tanh', 'relu'"),
        ({"prior_variance": 0}, "prior_variance must be"),
        ({"classes": 2}, r"y\[1\] is 2"),
        ({}, r"x has shape \(1, 2\), but the earlier inputs had \(2, 3\)"),
    ],
)
def test_bad_arguments_are_refused(changes, cause):
    with pytest.raises(ValueError, match=cause):
        oracle.BayesianNetwork(**{"classes": 3} | changes).update(X, [0, 2]).at([[0, 1]])


def chains(draws, offsets=0.0):
    logits = np.random.default_rng(0).standard_normal((1, 4, draws, 3)) + np.reshape(offsets, (-1, 1, 1))
    return Outputs("BernoulliLogits", logits)


def test_admission_needs_chains_that_agree_and_a_small_error():
    assert chains(1000).fault() == ""
    assert "R-hat reaches 1.0" in chains(1000, [0, 0, 0, 0.5]).fault()
    assert (
        "not under 5% of it at 3 of 3 inputs"
        in Outputs("BernoulliLogits", chains(250).parameters - 4).fault()
    )
    rare = chains(1000).parameters * 3 - 12
    assert "too few draws carry" in Outputs("BernoulliLogits", rare).fault()


@pytest.mark.slow
def test_without_the_extra_only_sampling_fails_and_names_the_command():
    script = """
import sys
sys.modules["jax"] = sys.modules["numpyro"] = None
import oracle
from oracle.testbed import baselines
world = oracle.tasks("network-classes")[0].world(5, 123)
baselines.deep_ensemble(world.problem, steps=2)
print("ready")
world.reference()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "ready\n" and 'pip install ".[networks]"' in done.stderr.splitlines()[-1]
