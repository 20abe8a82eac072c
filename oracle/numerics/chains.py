"""Means of autocorrelated draws. Each function takes values of shape (chain, draw, ...).

The estimators are those of Gelman et al., Bayesian Data Analysis, third edition, sections 11.4 and 11.5, with
the sum of autocorrelations cut by the initial monotone sequence of Geyer (1992).
"""

import numpy as np
from scipy import fft

from oracle.numerics import Array

FEWEST_DRAWS = 4
"""In a chain, so that each half has a variance."""


def effective_sample_size(values: Array) -> Array:
    """How many independent draws would give as precise a mean: at most as many as there are."""
    halves = _halves(values)
    length, count = halves.shape[-1], values.shape[0] * values.shape[1]
    within, pooled = _variances(halves)
    size = fft.next_fast_len(2 * length, real=True)
    spectrum = fft.rfft(halves - halves.mean(axis=-1, keepdims=True), size)
    covariance = fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=-2), size)[..., :length] / length
    with np.errstate(invalid="ignore"):
        correlation = 1 - (within[..., None] - covariance) / pooled[..., None]
    correlation[..., 0] = 1
    pairs = correlation[..., :-1:2] + correlation[..., 1::2]
    time = 2 * np.minimum.accumulate(np.maximum(pairs, 0), axis=-1).sum(axis=-1) - 1
    return np.where(pooled > 0, count / np.maximum(time, 1), count)


def split_r_hat(values: Array) -> Array:
    """The spread of all the draws over that within half a chain. It is near 1 if the halves agree."""
    within, pooled = _variances(_halves(values))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(pooled > 0, np.sqrt(pooled / within), 1.0)


def disagreement(r_hat: Array, draws: int) -> tuple[str, ...]:
    """A note if any item's `split_r_hat`, from chains of `draws` draws each, shows that they disagree."""
    # R̂ above 1.05, and a margin for what chance alone gives short chains at one item of many.
    if not (count := np.count_nonzero(r_hat**2 > 1.1 + 10 / draws)):
        return ()
    where = f" at {count:,} of {np.size(r_hat):,} items" if np.size(r_hat) > 1 else ""
    return (
        f"The chains, or the halves of a chain, disagree{where}: split R-hat reaches {np.max(r_hat):.2f}. "
        "The sampler has not converged, so the terms and their standard errors may be far off.",
    )


def _halves(values: Array) -> Array:
    """(..., half chain, draw), in units of the range, so that no square overflows."""
    values = np.moveaxis(values - values[:1, :1], (0, 1), (-2, -1))
    length = values.shape[-1] // 2
    halves = np.concatenate([values[..., :length], values[..., -length:]], axis=-2)
    return halves / np.maximum(np.abs(halves).max(axis=(-2, -1), keepdims=True), np.finfo(float).tiny)


def _variances(halves: Array) -> tuple[Array, Array]:
    """Within a half chain, and over all of them."""
    length = halves.shape[-1]
    within = np.asarray(halves.var(axis=-1, ddof=1).mean(axis=-1))
    return within, np.asarray(within * (length - 1) / length + halves.mean(axis=-1).var(axis=-1, ddof=1))
