"""A model against the true process: its log loss now, and its limits as data grow."""

from typing import NamedTuple

import numpy as np
from scipy import special

from oracle.experiments.regression.process import Process, normal_entropy
from oracle.models.families import NormalInverseGamma, NormalNormal
from oracle.models.regression import GaussianProcess, LinearRegression
from oracle.numerics import Array, averages
from oracle.numerics.special import LOG_2PI

_DISTINCT = 1e-10  # below this ratio of singular values, least squares cannot tell basis functions apart


def log_loss(model: NormalNormal | NormalInverseGamma, process: Process, x: Array) -> Array:
    """−E* log q at each x, where `model` has one entry for each on its last axis."""
    at_peak = -model.predictive.logpdf(model.mean)
    if isinstance(model, NormalNormal):
        squares = process.variance(x) + (process.mean(x) - model.mean) ** 2
        return at_peak + squares / (2 * (model.variance + model.noise_variance))
    width = model.predictive.scale * np.sqrt(model.predictive.df)
    offset = np.array([(branch - model.mean) / width for branch in process.branches(x)])
    scale = process.scale(x) / width
    fall = _normal_fall(offset, scale) if process.df is None else _student_fall(offset, scale, process.df)
    return at_peak + (model.shape + 0.5) * fall.mean(axis=0)


def _normal_fall(offset: Array, scale: Array) -> Array:
    """E log(1 + z²) for z ~ N(offset, scale²).

    By Frullani's integral, log(1 + z²) = ∫ e^−t (1 − e^−tz²) dt/t, and E e^−tz² has a closed form. In log t
    the trapezoid rule converges geometrically, however the two widths compare. Strides lengthen towards t = 0.
    """
    step, smooth_below = 0.4, -3 - np.log1p(np.max(offset**2 + scale**2))
    u = np.arange(3.6, smooth_below - 3.2, -step)
    fall = np.zeros(offset.shape)
    for t, stride in zip(
        np.exp(u - np.exp(smooth_below - u)), step * (1 + np.exp(smooth_below - u)), strict=True
    ):
        widening = 2 * t * scale**2
        fall -= stride * np.exp(-t) * np.expm1(np.log1p(widening) / -2 - t * offset**2 / (1 + widening))
    return fall


def _student_fall(offset: Array, scale: Array, df: float) -> Array:
    """E log(1 + z²) for z = offset + scale · t(df).

    log(1 + z²) = 2 Re log(z + i), which is analytic above the real line. Each half of the path is turned π/8
    upwards, away from the singularity, and summed by the trapezoid rule in log |t|, with strides that
    lengthen towards t = 0.
    """
    step, ratio = 0.09, (scale / (offset + 1j))[..., None]
    smooth_below = -2 - np.log1p(np.abs(ratio).max())
    u = np.arange(smooth_below - 2.5, 2 + 32 / df, step)
    t = np.exp(u - np.exp(smooth_below - u) + 1j * np.pi / 8)
    density = np.exp(-(df + 1) / 2 * np.log(1 + t**2 / df) - special.betaln(df / 2, 0.5)) / np.sqrt(df)
    weights = step * (1 + np.exp(smooth_below - u)) * t * density
    fall = np.log1p(offset**2)
    for path, weight in ((t, weights), (-t.conj(), weights.conj())):
        move = ratio * path
        # The real part of weight · log(1 + move), in real arithmetic, which is several times faster.
        fall += np.log1p(move.real * (2 + move.real) + move.imag**2) @ weight.real
        fall -= 2 * np.arctan2(move.imag, 1 + move.real) @ weight.imag
    return fall


class Limit(NamedTuple):
    """Of θ°, the one member that is nearest the truth on average over the inputs."""

    entropy: float
    log_loss: float
    bias: float
    """The mean squared distance from its curve to the true mean."""
    squares: float
    """The mean squared distance from its curve to y."""


def limit(prior: LinearRegression | GaussianProcess, process: Process) -> Limit | str:
    """The limit, or a sentence that says why there is none."""
    x, weights = averages.rule(process.panels(0.05))
    variance = float(weights @ process.variance(x))
    if np.isinf(variance):
        return (
            "The true noise has infinite variance, so every member of the class is infinitely far from the "
            "truth, and there are no limits to give."
        )
    bias = 0.0  # The RBF kernel's functions come as near as one likes to any mean.
    if isinstance(prior, LinearRegression):
        design, target = np.sqrt(weights)[:, None] * prior.basis(x), np.sqrt(weights) * process.mean(x)
        design /= np.maximum(np.abs(design).max(axis=0), 1e-12)
        solution, _, rank, _ = np.linalg.lstsq(design, target, rcond=_DISTINCT)
        bias = float(np.sum((target - design @ solution) ** 2))
        if rank < design.shape[1] and bias > 1e-10 * variance:
            return (
                "On these inputs the basis functions are too small or too nearly alike for the best curve to "
                "be found in double precision, so no limits are given."
            )
    squares = variance + bias
    noise = prior.noise_variance or squares
    return Limit(float(normal_entropy(noise)), (LOG_2PI + np.log(noise) + squares / noise) / 2, bias, squares)
