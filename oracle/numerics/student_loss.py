"""E log(1 + z²), which is all that takes quadrature in the expected log loss of a Student forecast."""

import numpy as np
from scipy import special

from oracle.numerics import Array


def under_normal(offset: Array, scale: Array) -> Array:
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


def under_student(offset: Array, scale: Array, df: float) -> Array:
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
