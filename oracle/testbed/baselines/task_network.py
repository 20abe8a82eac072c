"""Approximate inference in the task's own network, so that only the inference differs from the reference."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, special, stats

import oracle
from oracle.numerics import Array
from oracle.posterior import Posterior
from oracle.testbed.baselines.declaring import uses_network_prior
from oracle.testbed.baselines.training import Layers, Masks, adam, forward, gradients
from oracle.testbed.task import Problem

_RATE = 0.1
_DRAWS_IN_STEP = 4  # for the gradient of the evidence lower bound
_MOST_IN_LAST_LAYER = 5000


class TaskNetwork:
    """`problem.prior` as a network to train. Weights are in units of their prior deviation, so each is N(0, 1)."""

    def __init__(self, problem: Problem) -> None:
        if not isinstance(problem.prior, oracle.BayesianNetwork):
            raise NotImplementedError("it needs a task whose model is a BayesianNetwork")
        self.problem, self.prior, self.rng = problem, problem.prior, np.random.default_rng(problem.seed)
        self.shapes = self.prior.shapes(problem.x.shape[1])
        self.deviations = [
            np.sqrt(self.prior.prior_variance / np.append(np.full(inputs, inputs), 1))[:, None]
            for inputs, _ in self.shapes
        ]

    def draw(self, members: int) -> Layers:
        """From the prior."""
        return [self.rng.standard_normal((members, inputs + 1, outputs)) for inputs, outputs in self.shapes]

    def values(self, layers: Layers, x: Array, masks: Masks = ()) -> list[Array]:
        """Each layer's inputs, and then the outputs."""
        return forward(self._scaled(layers), x, self.prior.activation, masks)

    def gradient(
        self, layers: Layers, offset: Array | float = 0.0, counts: Array | float = 1.0, masks: Masks = ()
    ) -> Layers:
        """Of the negative log posterior. `offset` is added to the outputs, and `counts` weigh the observations."""
        noise, y = self.prior.noise_variance, self.problem.y

        def slope(outputs: Array) -> Array:
            if noise is None:
                return counts * (special.softmax(outputs + offset, axis=-1) - np.eye(outputs.shape[-1])[y])
            return counts * (outputs + offset - y[:, None]) / noise

        of_data = gradients(self._scaled(layers), self.problem.x, self.prior.activation, slope, masks)
        return [each + layer for each, layer in zip(self._scaled(of_data), layers, strict=True)]

    def fit(self, members: int, steps: int, gradient: Callable[[Layers], Layers] | None = None) -> Layers:
        """Each member starts from a draw of the prior, and climbs to a mode of the posterior."""
        layers = self.draw(members)
        adam(layers, lambda: (gradient or self.gradient)(layers), steps, _RATE)
        return layers

    def posterior(self, layers: Layers, offset: Array | float = 0.0, masks: Masks = ()) -> Posterior:
        """These members at the test inputs."""
        outputs = self.values(layers, self.problem.x_test, masks)[-1] + offset
        if self.prior.noise_variance is None:
            return oracle.Ensemble(outputs, "member item class", kind="logits")
        return oracle.Draws(stats.norm(outputs[..., 0], np.sqrt(self.prior.noise_variance)), "member item")

    def _scaled(self, layers: Layers) -> Layers:
        return [layer * deviation for layer, deviation in zip(layers, self.deviations, strict=True)]


@uses_network_prior
def mc_dropout(problem: Problem, members: int = 100, rate: float = 0.5, steps: int = 1000) -> Posterior:
    """The task's network, trained and run with dropout (Gal and Ghahramani 2016). Its prior is the weight decay.

    Hidden units are dropped at this rate, or the inputs if there are no hidden units. A member is one mask.
    """
    network = TaskNetwork(problem)
    if not 0 <= rate < 1:
        raise ValueError(f"rate must be at least 0 and under 1, not {rate}")

    def masks(members: int, rows: int) -> Masks:
        drawn = [
            (network.rng.random((members, rows, width)) >= rate) / (1 - rate) for width, _ in network.shapes
        ]
        return [1.0, *drawn[1:]] if network.prior.hidden else drawn

    layers = network.fit(1, steps, lambda layers: network.gradient(layers, masks=masks(1, len(problem.y))))
    return network.posterior(layers, masks=masks(members, 1))


@uses_network_prior
def last_layer_laplace(problem: Problem, members: int = 100, steps: int = 1000) -> Posterior:
    """The task's network at a mode, with a Gaussian on its last layer (Kristiadi, Hein and Hennig 2020).

    The Gaussian has that layer's full Hessian. Classification takes `members` draws of it; regression needs none.
    """
    network = TaskNetwork(problem)
    rows, outputs = network.shapes[-1][0] + 1, network.shapes[-1][1]
    if rows * outputs > _MOST_IN_LAST_LAYER:
        raise ValueError(f"the last layer may have {_MOST_IN_LAST_LAYER:,} weights, not {rows * outputs:,}")
    layers = network.fit(1, steps)

    def features(x: Array) -> Array:
        inputs = network.values(layers, x)[-2].reshape(len(x), -1)
        return np.column_stack([inputs, np.ones(len(x))]) * network.deviations[-1].T

    seen, mode = features(problem.x), layers[-1][0]
    if noise := network.prior.noise_variance:
        new = features(problem.x_test)
        variance = (new * np.linalg.solve(seen.T @ seen / noise + np.eye(rows), new.T).T).sum(axis=1)
        return oracle.NormalNormal(mean=new @ mode[:, 0], variance=variance, noise_variance=noise)
    p = special.softmax(seen @ mode, axis=-1)
    curvature = p[:, :, None] * (np.eye(outputs) - p[:, None, :])
    hessian = np.einsum("ni,nkl,nj->ikjl", seen, curvature, seen, optimize=True).reshape(mode.size, mode.size)
    root = linalg.cholesky(hessian + np.eye(mode.size))
    spread = linalg.solve_triangular(root, network.rng.standard_normal((mode.size, members)))
    return network.posterior([*layers[:-1], mode + spread.T.reshape(members, *mode.shape)])


def bayes_by_backprop(problem: Problem, members: int = 100, steps: int = 1000) -> Posterior:
    """Independent Gaussian weights that maximise the evidence lower bound (Blundell et al. 2015)."""
    network = TaskNetwork(problem)
    means = network.fit(1, steps // 5)
    log_deviations = [np.full_like(mean, -2.0) for mean in means]

    def sample(count: int) -> tuple[Layers, Layers]:
        noise = [np.exp(log) * z for log, z in zip(log_deviations, network.draw(count), strict=True)]
        return [mean + each for mean, each in zip(means, noise, strict=True)], noise

    def gradient() -> Layers:
        layers, noise = sample(_DRAWS_IN_STEP)
        slopes = network.gradient(layers)
        by_deviation = [
            slope * each - 1 for slope, each in zip(slopes, noise, strict=True)
        ]  # 1: the entropy's
        return [each.mean(axis=0, keepdims=True) for each in (*slopes, *by_deviation)]

    adam([*means, *log_deviations], gradient, steps, _RATE / 2)
    return network.posterior(sample(members)[0])
