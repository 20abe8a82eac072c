"""The suite "networks": tasks whose model is a network, and whose reference is sampled.

Each truth is a draw from the prior. As with the default tasks, a task here never changes.
"""

from functools import cache, partial

import numpy as np

from oracle.numerics import Array
from oracle.sampled import BayesianNetwork
from oracle.testbed.inputs import beside_gap, uniform
from oracle.testbed.task import Task


@cache
def _pixels() -> Array:
    from sklearn.datasets import load_digits

    return load_digits().data


def _standardised(pixels: Array) -> Array:
    """Less the mean image, and in one unit for all pixels, since some never vary."""
    return (pixels - _pixels().mean(axis=0)) / np.sqrt(_pixels().var(axis=0).mean())


def _moved(x: Array, _: np.random.Generator) -> Array:
    """The same images, moved one pixel to the right. The last column comes round to the first."""
    pixels = x * np.sqrt(_pixels().var(axis=0).mean()) + _pixels().mean(axis=0)
    return _standardised(np.roll(pixels.reshape(-1, 8, 8), 1, axis=2).reshape(-1, 64))


def every_task() -> list[Task]:
    plane, digits = partial(uniform, 3, 2), _standardised(_pixels())
    return [
        Task(
            name="network-gap",
            model=BayesianNetwork(hidden=(16,), prior_variance=2, noise_variance=0.16),
            inputs=beside_gap,
            test_inputs=partial(uniform, 3, 1),
        ),
        Task(
            name="network-classes",
            model=BayesianNetwork(hidden=(32,), prior_variance=3, classes=3),
            inputs=plane,
        ),
        Task(
            name="network-deep",
            model=BayesianNetwork(hidden=(12, 12), prior_variance=4, classes=3),
            inputs=plane,
        ),
        Task(
            name="digits-softmax",
            model=BayesianNetwork(hidden=(), prior_variance=2, classes=10),
            inputs=digits,
        ),
        Task(
            name="digits-shift",
            model=BayesianNetwork(hidden=(32,), prior_variance=3, classes=10),
            inputs=digits,
            shift=_moved,
        ),
    ]
