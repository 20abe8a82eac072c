"""Likelihoods that SciPy lacks, or whose parameters it would round."""

import numpy as np
from scipy import special, stats

from oracle.numerics import Array


class _BinomialLogit(stats.rv_discrete):
    """Counts the rarer outcome, whose probability keeps its digits. Above a logit of 37, p itself rounds to 1."""

    def _argcheck(self, n: Array, logit: Array) -> Array:
        return (n >= 0) & (n == np.floor(n)) & np.isfinite(logit)

    def _get_support(self, n: Array, logit: Array) -> tuple[int, Array]:
        return 0, n

    def _pmf(self, k: Array, n: Array, logit: Array) -> Array:
        return stats.binom.pmf(np.where(logit > 0, n - k, k), n, special.expit(-np.abs(logit)))

    def _logpmf(self, k: Array, n: Array, logit: Array) -> Array:
        orders = np.where((k == 0) | (k == n), 0, -np.log1p(n) - special.betaln(k + 1, n - k + 1))
        return orders + k * special.log_expit(logit) + (n - k) * special.log_expit(-logit)

    def _cdf(self, k: Array, n: Array, logit: Array) -> Array:
        rare, k = special.expit(-np.abs(logit)), np.floor(k)
        return np.where(logit > 0, stats.binom.sf(n - k - 1, n, rare), stats.binom.cdf(k, n, rare))

    def _sf(self, k: Array, n: Array, logit: Array) -> Array:
        return self._cdf(n - np.floor(k) - 1, n, -logit)

    def _ppf(self, q: Array, n: Array, logit: Array) -> Array:
        return stats.binom.ppf(q, n, special.expit(logit))

    def _stats(self, n: Array, logit: Array) -> tuple[Array, Array, None, None]:
        return n * special.expit(logit), n * special.expit(logit) * special.expit(-logit), None, None


class _ZeroInflated(stats.rv_discrete):
    """0 with probability zi, the last parameter, and otherwise a count from `base`."""

    base: stats.rv_discrete

    def _argcheck(self, *parameters: Array) -> Array:
        *own, zi = parameters
        return ~np.isnan(self.base.support(*own)[0]) & (zi >= 0) & (zi <= 1)

    def _pmf(self, k: Array, *parameters: Array) -> Array:
        *own, zi = parameters
        return zi * (k == 0) + (1 - zi) * self.base.pmf(k, *own)

    def _logpmf(self, k: Array, *parameters: Array) -> Array:
        *own, zi = parameters
        counted = np.log1p(-zi) + self.base.logpmf(k, *own)
        return np.where(k == 0, np.logaddexp(np.log(zi), counted), counted)

    def _cdf(self, k: Array, *parameters: Array) -> Array:
        *own, zi = parameters
        return zi + (1 - zi) * self.base.cdf(k, *own)

    def _sf(self, k: Array, *parameters: Array) -> Array:
        *own, zi = parameters
        return (1 - zi) * self.base.sf(k, *own)

    def _ppf(self, q: Array, *parameters: Array) -> Array:
        *own, zi = parameters
        return np.where(q <= zi, 0, self.base.ppf((q - zi) / (1 - zi), *own))

    def _stats(self, *parameters: Array) -> tuple[Array, Array, None, None]:
        *own, zi = parameters
        mean, variance = self.base.stats(*own)
        return (1 - zi) * mean, (1 - zi) * (variance + zi * mean**2), None, None


class _ZeroInflatedPoisson(_ZeroInflated):
    base = stats.poisson


class _ZeroInflatedNegativeBinomial(_ZeroInflated):
    base = stats.nbinom


COUNTS = {
    "binom_logit": _BinomialLogit(name="binom_logit", shapes="n, logit"),
    "zi_poisson": _ZeroInflatedPoisson(name="zi_poisson", shapes="mu, zi"),
    "zi_nbinom": _ZeroInflatedNegativeBinomial(name="zi_nbinom", shapes="n, p, zi"),
}


def ordered_logistic(eta: Array, cutpoints: Array) -> Array:
    """The log-probabilities of the classes, with P(y ≤ k) = expit(cutpoint k − eta) along the last axis.

    expit(b) − expit(a) = expit(b) expit(−a) (1 − exp(a − b)), which subtracts no probabilities.
    """
    if (np.diff(cutpoints) <= 0).any():
        raise ValueError("The cutpoints of ordered_logistic must increase, in every draw.")
    ends = np.full((*cutpoints.shape[:-1], 1), np.inf)
    low, high = np.concatenate([-ends, cutpoints], axis=-1), np.concatenate([cutpoints, ends], axis=-1)
    return special.log_expit(high - eta) + special.log_expit(eta - low) + np.log(-np.expm1(low - high))
