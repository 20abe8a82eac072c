"""The methods that release 0.1.0 graded to make the files in this folder. A store knows them by their source."""

from functools import partial

import numpy as np

import oracle


def make(scale):
    def scaled(problem, members=4):
        x = problem.x_test[:, 0] * np.linspace(0.5, scale, members)[:, None]
        if problem.classes:
            return oracle.Ensemble(np.stack([x, -x, 0 * x], axis=-1), "member item class", kind="logits")
        return oracle.Draws.gaussian(x, 0.3, "member item")

    return scaled


def unsteady(problem):
    if problem.seed == 1:
        raise RuntimeError("no GPU")
    return problem.prior.update(problem.x, problem.y).at(problem.x_test)


METHODS = {"closure": make(2), "partial": partial(make(2), members=3), "unsteady": unsteady}
