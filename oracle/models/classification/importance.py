"""Importance sampling of a logistic regression's weights, and exact draws by rejection."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from oracle.models.classification.density import Frame, WeightDensity
from oracle.models.classification.logits import REPLICATES
from oracle.numerics import Array
from oracle.numerics.sobol import normal_points

_POINTS = (512, 2048, 8192)  # in a replicate
_ENOUGH = 4000  # effective draws
_FEWEST = 500  # with fewer, the standard error is itself in doubt
_ROUNDS = 12


def _effective(weights: Array) -> float:
    return float(1 / (weights**2).sum())


def _propose(density: WeightDensity, frame: Frame, normals: Array) -> tuple[Array, Array]:
    """Points from Student's t in this frame, given one more Normal than weights, and their log importance ratios.

    Its tails are heavier than the posterior's, so the ratios are bounded.
    """
    width = len(frame.centre)
    freedom = 8 + 2 * width
    z = normals[..., 1:] * np.sqrt(freedom / special.chdtri(freedom, special.ndtr(normals[..., :1])))
    points = frame.outward(z)
    return points, density(points) + (freedom + width) / 2 * np.log1p((z**2).sum(axis=-1) / freedom)


@dataclass(frozen=True, eq=False)
class ImportanceSample:
    density: WeightDensity
    frame: Frame
    points: Array
    """(replicates, draws, weights)."""
    log_ratios: Array

    @classmethod
    def of(cls, density: WeightDensity) -> Self:
        """The proposal starts as Laplace's approximation, and moves to the posterior's mean and covariance."""
        frame, width = density.laplace, density.rows.shape[1]
        trial = normal_points(1, 2 ** max(int(np.log2(128 * width)), 11), width + 1, seed=1)[0]
        for _ in range(_ROUNDS):
            points, ratios = _propose(density, frame, trial)
            # Tempered, so that a few heavy points do not set the covariance.
            tempered = (special.softmax(ratios * 0.7**power) for power in range(200))
            weights = next(each for each in tempered if _effective(each) > len(trial) / 4)
            frame = Frame.fitted(points, weights)
            if _effective(special.softmax(ratios)) > len(trial) / 3:
                break
        for count in _POINTS:
            sample = cls(
                density, frame, *_propose(density, frame, normal_points(REPLICATES, count, width + 1))
            )
            if (effective := _effective(sample.weights)) > _ENOUGH:
                break
        if not effective > _FEWEST:
            raise ValueError(
                f"the posterior of these {width} weights is too far from Normal to sample accurately: "
                f"{REPLICATES * count:,} draws are worth {effective:.0f}. Use fewer weights or a lower prior_variance"
            )
        return sample

    @property
    def weights(self) -> Array:
        return special.softmax(self.log_ratios)

    def draw(self, size: int, generator: np.random.Generator) -> Array:
        """Independent draws, by rejection under twice the greatest ratio in the sample."""
        bound, width = self.log_ratios.max() + np.log(2), self.points.shape[-1]
        kept = [np.empty((0, width))]
        while sum(map(len, kept)) < size:
            points, ratios = _propose(self.density, self.frame, generator.standard_normal((1024, width + 1)))
            kept.append(points[generator.exponential(size=len(points)) > bound - ratios])
        return np.concatenate(kept)[:size]
