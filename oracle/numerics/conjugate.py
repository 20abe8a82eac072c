"""One observation's effect on a Gamma, Beta or Dirichlet distribution: its evidence, and the KL it causes.

Mutual information is the mean of KL(posterior ‖ prior) over the predictive. Those terms are non-negative,
so their sum keeps its digits, where total − expected entropy loses one for each tenfold of data.
"""

import numpy as np

from oracle.numerics import Array, Values
from oracle.numerics.quadrature import short_integral
from oracle.numerics.special import (
    BLOCK,
    deviance,
    digamma_gap,
    digamma_gap_drop,
    digamma_rise,
    log1p_ratio,
    patch,
    stirling,
    stirling_slope,
)


def shape_step(shape: Array, step: Values) -> tuple[Array, Array]:
    """The rise of log Γ(a) − a log a + a from a = shape to shape + step, and the KL from the later Gamma
    to the earlier when their means are equal."""
    after = shape + step
    remainder = stirling(after) - stirling(shape)
    rise = remainder - log1p_ratio(step, shape) / 2
    return rise, deviance(after, shape, -step) / (2 * after) - remainder + step * stirling_slope(after)


def log_rising(shape: Array, step: Values) -> Array:
    """log Γ(shape + step) − log Γ(shape)."""
    return shape_step(shape, step)[0] + shape * log1p_ratio(step, shape) + step * (np.log(shape + step) - 1)


def half_step(shape: Array) -> Array:
    """log Γ(shape + ½) − log Γ(shape) − ½ log shape."""
    return stirling(shape + 0.5) - stirling(shape) - deviance(shape, shape + 0.5, 0.5)


def gamma_evidence(shape: Array, rate: Array, power: Values, decay: Values) -> Array:
    """log E θ^power exp(−θ decay), for θ ~ Gamma(shape, rate)."""
    return log_rising(shape, power) - shape * log1p_ratio(decay, rate) - power * np.log(rate + decay)


def beta_evidence(alpha: Array, beta: Array, successes: Values, failures: Values) -> Array:
    """log E θ^successes (1 − θ)^failures, for θ ~ Beta(alpha, beta)."""
    return (
        log_rising(alpha, successes)
        + log_rising(beta, failures)
        - log_rising(alpha + beta, successes + failures)
    )


def beta_step(alpha: Array, beta: Array, successes: Values, failures: Array) -> tuple[Array, Array]:
    """log B(α + s, β + f) / B(α, β) less the peak log likelihood of s and f, and KL(posterior ‖ prior)."""
    size, trials = alpha + beta, successes + failures
    p, q = (alpha + successes) / (size + trials), (beta + failures) / (size + trials)
    shift = successes * (beta / (size + trials)) - failures * (alpha / (size + trials))
    moved = deviance(alpha, size * p, shift) + deviance(beta, size * q, -shift)
    misfit = deviance(successes, trials * p, -shift) + deviance(failures, trials * q, shift)
    steps = shape_step(alpha, successes), shape_step(beta, failures), shape_step(size, trials)
    rise, narrowed = (first + second - both for first, second, both in zip(*steps, strict=True))
    evidence, gain = rise - moved - misfit, narrowed + moved
    # An outcome that was all but certain leaves two of those steps nearly equal.
    for rare, common, count in ((alpha, beta, successes), (beta, alpha, failures)):
        if np.any(lopsided := rare < np.minimum(common, 1) / 10):
            certain = lopsided & (count == 0)
            evidence = patch(evidence, certain, _log_none, rare, common, trials)
            gain = patch(gain, certain, _gain_from_none, rare, common, trials)
    return evidence, gain


def _log_none(rare: Array, common: Array, trials: Array) -> Array:
    return -short_integral(lambda t: digamma_rise(common + t, trials), rare)


def _gain_from_none(rare: Array, common: Array, trials: Array) -> Array:
    return -_log_none(rare, common, trials) - trials * digamma_rise(common + trials, rare)


def others(alpha: Array) -> Array:
    """For each entry on the first axis, the sum of all the others."""
    size = alpha.sum(axis=0)
    major = alpha > 0.75 * size
    return np.where(major, np.where(major, 0, alpha).sum(axis=0), size - alpha)


def dirichlet_terms(alpha: Array) -> tuple[Array, Array, Array]:
    """Total, expected entropy and mutual information of one draw. Classes are on the first axis.

    I = Σ p (g(α) − g(Σα)), with p = α/Σα and g(x) = ψ(x + 1) − log x.
    """
    flat = alpha.reshape(len(alpha), -1)
    blocks = np.array_split(flat, flat.size // BLOCK + 1, axis=1)
    total, within, between = np.hstack([_dirichlet_block(block) for block in blocks]).reshape(
        3, *alpha.shape[1:]
    )
    return total, within, between


def _dirichlet_block(alpha: Array) -> Array:
    size, rest = alpha.sum(axis=0), others(alpha)
    p, surprise = alpha / size, np.log1p(rest / alpha)
    # Where the other classes have next to no weight, α and Σα are too close to subtract their functions.
    close = rest < 0.01
    drop = patch(digamma_gap(alpha) - digamma_gap(size), close, digamma_gap_drop, alpha, rest)
    rise = patch(surprise - drop, close, lambda own, rest: digamma_rise(own + 1, rest), alpha, rest)
    return np.array([(p * term).sum(axis=0) for term in (surprise, rise, drop)])
