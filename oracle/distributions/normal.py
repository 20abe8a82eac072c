"""The Normal distribution."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from oracle.distributions.base import Density, Distribution
from oracle.numerics import Array
from oracle.numerics.special import LOG_2PI, deviance


@dataclass(frozen=True, eq=False)
class Normal(Density):
    location: Array
    scale: Array

    def log_prob_inside(self, y: Array) -> Array:
        return -(((y - self.location) / self.scale) ** 2 + LOG_2PI) / 2 - np.log(self.scale)

    def _cdf(self, y: Array) -> Array:
        return special.ndtr((y - self.location) / self.scale)

    def _sf(self, y: Array) -> Array:
        return special.ndtr((self.location - y) / self.scale)

    def _quantile(self, probability: Array) -> Array:
        return self.location + self.scale * special.ndtri(probability)

    def knots(self) -> Array:
        return np.expand_dims(self.location, -1) + np.multiply.outer(
            self.scale, [-9, -4.5, -1.5, 1.5, 4.5, 9]
        )

    def mean(self) -> Array:
        return self.location + np.zeros(self.batch_shape)

    def variance(self) -> Array:
        return np.square(self.scale) + np.zeros(self.batch_shape)

    def entropy(self) -> Array:
        return (1 + LOG_2PI) / 2 + np.log(self.scale) + np.zeros(self.batch_shape)

    def kl_divergence(self, q: Distribution) -> Array:
        if not isinstance(q, Normal):
            return super().kl_divergence(q)
        ratio, gap = self.scale / q.scale, (q.scale - self.scale) / q.scale
        return (
            deviance(1.0, ratio**2, -gap * (1 + ratio)) + ((self.location - q.location) / q.scale) ** 2
        ) / 2

    def mean_difference(self) -> Array:
        return 2 * self.scale / np.sqrt(np.pi) + np.zeros(self.batch_shape)
