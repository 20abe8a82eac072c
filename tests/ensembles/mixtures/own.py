"""Distributions as a user would write them: a density or a probability, and nothing else."""

import numpy as np
from scipy import stats


class Logistic(stats.rv_continuous):
    def _argcheck(self, centre):
        return np.isfinite(centre)

    def _pdf(self, x, centre):
        return np.exp(centre - x) / (1 + np.exp(centre - x)) ** 2


class ZeroInflated(stats.rv_discrete):
    def _pmf(self, k, rate, zeros):
        return zeros * (k == 0) + (1 - zeros) * stats.poisson.pmf(k, rate)


logistic, zero_inflated = Logistic(name="own"), ZeroInflated(name="zip")
