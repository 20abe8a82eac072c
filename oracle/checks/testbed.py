"""The two identities that test the testbed, and its joint divergence, each against a route of its own."""

import itertools
import math
from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy import special, stats

from oracle.checks.result import Check, compare
from oracle.ensembles import Ensemble
from oracle.measures import ENTROPY, VARIANCE
from oracle.models.families import NormalNormal
from oracle.testbed import tasks
from oracle.testbed.scores import Reference

_WORLDS = 60
_SIZE = 5


def _faulty(value: float, fault: bool) -> float:
    return value * 11 / 10 if fault else value


@cache
def _risks() -> dict[str, tuple[float, float]]:
    """`posterior_risk`, which the testbed takes from the identity, and its definition as a mean over θ."""
    world = tasks("linear")[0].world(_SIZE, 0)
    nodes, masses = special.roots_hermitenorm(8)
    risks = {}
    for measure in (ENTROPY, VARIANCE):
        reference = Reference(world, measure)
        exact = reference.posterior
        method = NormalNormal(mean=exact.mean + 0.3, variance=exact.variance / 4, noise_variance=0.4)
        squares = (exact.mean + np.outer(nodes, np.sqrt(exact.variance)) - method.mean) ** 2
        spread = method.variance + method.noise_variance
        kl = (np.log(spread / exact.noise_variance) + (exact.noise_variance + squares) / spread - 1) / 2
        definition = masses @ (kl if measure.in_nats else squares) / masses.sum()
        risks[f"linear, {measure.name}"] = reference.score(method)["posterior_risk"], definition.mean()

    reference = Reference(tasks("cells")[0].world(_SIZE, 0), ENTROPY)
    alpha, q = reference.posterior.alpha[..., None], np.array([0.2, 0.3, 0.5])
    nodes, masses = special.roots_legendre(200)
    p = (nodes + 1) / 2
    densities = stats.beta.pdf(p, alpha, alpha.sum(axis=1, keepdims=True) - alpha)
    definition = (densities * special.rel_entr(p, q[:, None]) @ masses / 2).sum(axis=1)
    method = Ensemble(np.tile(q, (1, len(alpha), 1)), "member item class")
    return risks | {"cells, entropy": (reference.score(method)["posterior_risk"], definition.mean())}


@cache
def _worlds() -> np.ndarray:
    """The exact posterior's mutual information and its real error, in each of many worlds."""
    columns = (Reference(tasks("rough")[0].world(_SIZE, seed), ENTROPY).columns for seed in range(_WORLDS))
    return np.array([(each["exact_between"], each["exact_divergence"]) for each in columns]).T


@cache
def _joint() -> tuple[float, float]:
    world = tasks("flipped-labels")[0].world(_SIZE, 0)
    ones = special.expit(np.outer([0.5, 1, 3], world.problem.x_test[:, 0]))
    found = Reference(world, ENTROPY).score(Ensemble(ones, "member item"))["joint_divergence"]
    outcomes = np.array(list(itertools.product([0, 1], repeat=10)))[:, None]
    true = stats.bernoulli.pmf(outcomes, world.truth.probabilities()[:, 1].reshape(-1, 10)).prod(axis=-1)
    mixed = np.mean(
        [stats.bernoulli.pmf(outcomes, one.reshape(-1, 10)).prod(axis=-1) for one in ones], axis=0
    )
    return found, stats.entropy(true, mixed).mean()


def check_testbed(fault: bool) -> Iterator[Check]:
    for name, (value, definition) in _risks().items():
        title = f"Posterior risk ({name}): exact between plus a divergence, against its definition"
        yield compare(title, _faulty(value, fault), definition, 1e-7)
    between, divergence = _worlds()
    error = float(np.std(between - divergence, ddof=1)) / math.sqrt(_WORLDS)
    title = f"Mean over {_WORLDS} worlds (rough): exact mutual information against the real error"
    yield compare(title, _faulty(between.mean(), fault), divergence.mean(), 4 * error, error)
    found, listed = _joint()
    yield compare(
        "Joint divergence: matrix products against a list of outcomes", _faulty(found, fault), listed, 1e-9
    )


GROUPS = {"The testbed": check_testbed}
