"""The built-in tasks.

A task's name, size and seed fix its data in every release, so a task here never changes: another one gets
another name. For the same reason the truths are drawn here and not by the models' samplers, from uniform
numbers alone, and through Cholesky factors, which are unique as eigenvectors are not.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import linalg, special
from scipy.spatial.distance import cdist

from oracle.distributions import Categorical, Distribution, Normal
from oracle.messages import listed, quoted
from oracle.models.classification import LogisticRegression
from oracle.models.regression import GaussianProcess, LinearRegression, kernels
from oracle.models.regression.cells import CellClassifier
from oracle.numerics import Array
from oracle.testbed import network_tasks
from oracle.testbed.inputs import beside_gap, uniform
from oracle.testbed.task import Task
from oracle.truths.conditional import RegressionTruth

Stream = np.random.Generator

# Added to the kernel's diagonal when a function is drawn, so that rounding in the Cholesky factor stays near
# 1e-10. The exact posterior leaves it out, which moves a divergence by under 1e-4 nats.
_NUGGET = 1e-6


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _Pinned(Task):
    draw: Callable[[Any, Array, Stream], Distribution]
    """Takes the model, the inputs and a stream, and gives one hypothesis from the model's prior."""

    def _truth(self, x: Array, stream: Stream) -> Distribution:
        return self.draw(self.model, x, stream) if self.truth is None else super()._truth(x, stream)


def _normals(stream: Stream, *shape: int) -> Array:
    return special.ndtri(stream.random(shape))


def _weighted(model: Any, x: Array, stream: Stream) -> Array:
    features = model.basis(x)
    return features @ (np.sqrt(model.prior_variance) * _normals(stream, features.shape[1]))


def _draw_linear(model: Any, x: Array, stream: Stream) -> Distribution:
    mean = _weighted(model, x, stream)
    if model.noise_prior is None:
        return Normal(mean, np.sqrt(model.noise_variance))
    shape, scale = model.noise_prior
    deviation = np.sqrt(scale / special.gammaincinv(shape, stream.random()))
    return Normal(deviation * mean, deviation)


def _draw_function(model: Any, x: Array, stream: Stream) -> Distribution:
    root = linalg.cholesky(model.kernel(x, x) + _NUGGET * np.eye(len(x)), lower=True)
    return Normal(root @ _normals(stream, len(x)), np.sqrt(model.noise_at(x)))


def _draw_logistic(model: Any, x: Array, stream: Stream) -> Distribution:
    return Categorical(special.expit(np.outer(_weighted(model, x, stream), [-1, 1])))


def _draw_cells(model: Any, x: Array, stream: Stream) -> Distribution:
    gammas = special.gammaincinv(model.alpha, stream.random(model.alpha.shape))
    return Categorical(gammas[model.cell(x[:, 0])])


def _correlated(n: int, stream: Stream) -> Array:
    z = _normals(stream, n, 5)
    return np.sqrt(0.7) * z[:, :1] + np.sqrt(0.3) * z[:, 1:]


def _diabetes() -> Array:
    from sklearn.datasets import load_diabetes

    rows = load_diabetes(scaled=False).data
    return (rows - rows.mean(axis=0)) / rows.std(axis=0)


def _affine(x: Array) -> Array:
    return np.column_stack([x, np.ones(len(x))])


def _parabola(x: Array) -> Array:
    return np.column_stack([x[:, 0] ** 2 - 1, x[:, 1]])


def _exponential_kernel(a: Array, b: Array) -> Array:
    return np.exp(-cdist(a, b) / 4)


def _rising_noise(x: Array) -> Array:
    return (0.1 + 0.7 * special.expit(2 * np.ravel(x))) ** 2


def _slope(x: Array) -> Array:
    return 0.8 * x[:, 0] - 0.3


def _wave(x: Array) -> Array:
    return np.sin(2 * x[:, 0])


def _flipped(x: Array) -> Array:
    return 0.15 + 0.7 * special.expit(np.outer(8 * x[:, 0], [-1, 1]))


def _default_tasks() -> list[Task]:
    line = LinearRegression(basis=_affine, prior_variance=1, noise_variance=0.25)
    logistic = LogisticRegression(basis=_affine, prior_variance=2)
    of_line = "y = w·(x, 1) + noise of variance 0.25; each weight is N(0, 1)."
    of_logistic = "P(y = 1) = sigmoid(w·(x, 1)); each weight is N(0, 2)."
    of_process = "y = f(x) + noise of variance {}; f is a Gaussian process with mean 0 and kernel {}.".format
    narrow, wide = partial(uniform, 2, 1), partial(uniform, 3, 1)
    return [
        _Pinned(name="linear", model=line, inputs=_correlated, draw=_draw_linear, description=of_line),
        _Pinned(
            name="unknown-noise",
            model=LinearRegression(basis=_affine, prior_variance=4, noise_prior=(3, 0.5)),
            inputs=narrow,
            draw=_draw_linear,
            description="y = w·(x, 1) + noise of variance v; v is inverse gamma with shape 3 and scale 0.5, "
            "and each weight is N(0, 4v).",
        ),
        _Pinned(
            name="gap",
            model=GaussianProcess(kernel=kernels.rbf(0.8), noise_variance=0.09),
            inputs=beside_gap,
            test_inputs=wide,
            draw=_draw_function,
            description=of_process(0.09, "exp(−|a − b|² / 1.28)"),
        ),
        _Pinned(
            name="rough",
            model=GaussianProcess(kernel=_exponential_kernel, noise_variance=0.09),
            inputs=partial(uniform, 1, 8),
            draw=_draw_function,
            description=of_process(0.09, "exp(−|a − b| / 4)"),
        ),
        _Pinned(
            name="wide-network",
            model=GaussianProcess(kernel=kernels.relu(), noise_variance=0.09),
            inputs=partial(uniform, 2, 3),
            draw=_draw_function,
            description=of_process(0.09, "2 E relu(w·(a, 1)) relu(w·(b, 1)), where each weight is N(0, 1)"),
        ),
        _Pinned(
            name="varying-noise",
            model=GaussianProcess(kernel=kernels.rbf(1.0), noise_variance=_rising_noise),
            inputs=wide,
            draw=_draw_function,
            description=of_process("(0.1 + 0.7 sigmoid(2x))²", "exp(−|a − b|² / 2)"),
        ),
        _Pinned(
            name="diabetes",
            model=GaussianProcess(kernel=kernels.rbf(4.0), noise_variance=0.25),
            inputs=_diabetes(),
            draw=_draw_function,
            description=of_process(0.25, "exp(−|a − b|² / 32)"),
        ),
        _Pinned(name="logistic", model=logistic, inputs=narrow, draw=_draw_logistic, description=of_logistic),
        _Pinned(
            name="cells",
            model=CellClassifier.prior(-2, 2, cells=4, classes=3),
            inputs=narrow,
            draw=_draw_cells,
            description="x falls in one of four cells, cut at −1, 0 and 1; in each, the probabilities of "
            "the three classes are Dirichlet(1, 1, 1).",
        ),
        _Pinned(
            name="curved-boundary",
            model=LogisticRegression(basis=_parabola, prior_variance=2),
            inputs=partial(uniform, 2, 2),
            draw=_draw_logistic,
            description="P(y = 1) = sigmoid(w·(x₁² − 1, x₂)); each weight is N(0, 2).",
        ),
        Task(
            name="heavy-tails",
            model=line,
            inputs=narrow,
            truth=RegressionTruth(_slope, 0.5, df=3),
            description=of_line,
        ),
        Task(
            name="wrong-curve",
            model=line,
            inputs=narrow,
            truth=RegressionTruth(_wave, 0.5),
            description=of_line,
        ),
        Task(name="flipped-labels", model=logistic, inputs=narrow, truth=_flipped, description=of_logistic),
    ]


SUITES: dict[str, Callable[[], list[Task]]] = {
    "default": cache(_default_tasks),
    "networks": cache(network_tasks.every_task),
}


def tasks(*names: str, kind: str | None = None, suite: str = "default") -> list[Task]:
    """The built-in tasks of a suite, or those named, from any suite.

    kind: only "regression" or only "classification".
    suite: "default", whose references are exact, or "networks", whose references are sampled. Grading on those
        needs `pip install ".[networks]"`.

    >>> [task.name for task in oracle.tasks(kind="classification")]
    ['logistic', 'cells', 'curved-boundary', 'flipped-labels']
    >>> oracle.tasks("gap")
    [Task(name='gap', model=GaussianProcess)]
    >>> oracle.tasks(suite="networks", kind="regression")
    [Task(name='network-gap', model=BayesianNetwork)]
    """
    if kind not in (None, "regression", "classification"):
        raise ValueError(f"kind must be 'regression' or 'classification', not {quoted(kind)}")
    if not isinstance(suite, str) or suite not in SUITES:
        raise ValueError(f"suite must be one of {listed(list(SUITES))}, not {quoted(suite)}")
    chosen = map(_named, names) if names else SUITES[suite]()
    return [task for task in chosen if kind is None or task.kind == kind]


def _named(name: str) -> Task:
    known = []
    for suite in SUITES.values():
        for task in suite():
            if task.name == name:
                return task
            known.append(task.name)
    raise ValueError(f"there is no task {quoted(name)}; there are {listed(known, 99)}")
