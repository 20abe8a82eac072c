"""What is left of log Γ and ψ once their large parts have been cancelled on paper.

Every function broadcasts, and forms its differences algebraically.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from oracle.numerics import Array, Values

BLOCK = 12_000  # numbers in one pass, so that the temporaries stay in cache
LOG_2PI = float(np.log(2 * np.pi))

# From here on, eight terms of Stirling's series (DLMF 5.11.1, 5.11.2) are exact in float64.
_LARGE = 10
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)
_DIGAMMA = [b / (2 * k) for k, b in enumerate(_BERNOULLI, 1)]
_LOG_GAMMA = [b / (2 * k * (2 * k - 1)) for k, b in enumerate(_BERNOULLI, 1)]
_ATANH = [1 / (2 * k + 1) for k in range(1, 9)]


def is_count(values: Array) -> Array:
    return np.isfinite(values) & (values >= 0) & (values == np.floor(values))


def patch(values: Array, where: Array, function: Callable[..., Array], *arguments: Values) -> Array:
    """`values`, overwritten by `function(*arguments)` at `where`. It is evaluated there alone."""
    values = np.asarray(values)
    if np.any(where):
        where = np.broadcast_to(where, values.shape)
        values[where] = function(*(np.broadcast_to(each, values.shape)[where] for each in arguments))
    return values


def _polynomial(coefficients: Sequence[float], x: Array) -> Array:
    result = coefficients[-1] * x
    for coefficient in coefficients[-2:0:-1]:
        result += coefficient
        result *= x
    return result + coefficients[0]


def stirling(x: Array) -> Array:
    """Stirling's remainder, δ(x) = log Γ(x) − (x − ½) log x + x − ½ log 2π."""
    u = 1 / np.maximum(x, _LARGE)
    return patch(
        u * _polynomial(_LOG_GAMMA, u * u),
        x < _LARGE,
        lambda x: special.gammaln(x + 1) - (x + 0.5) * np.log(x) + x - LOG_2PI / 2,
        x,
    )


def stirling_slope(x: Array) -> Array:
    """δ′(x) = ψ(x) − log x + 1/2x."""
    square = (1 / np.maximum(x, _LARGE)) ** 2
    return patch(
        -square * _polynomial(_DIGAMMA, square), x < _LARGE, lambda x: special.psi(x) - np.log(x) + 0.5 / x, x
    )


def digamma_gap(x: Array) -> Array:
    """g(x) = ψ(x + 1) − log x, which is positive and falls like 1/2x."""
    u = 1 / np.maximum(x, _LARGE)
    return patch(
        u * (0.5 - u * _polynomial(_DIGAMMA, u * u)), x < _LARGE, lambda x: special.psi(x + 1) - np.log(x), x
    )


def _remainder_slope(u: Array, v: Array) -> Array:
    """(δ′(1/v) − δ′(1/u)) / (u − v) for small u and v, by Horner's rule for divided differences."""
    value = slope = np.zeros(())
    for coefficient in [*_DIGAMMA[::-1], 0.0]:
        slope = slope * v * v + value
        value = value * u * u + coefficient
    return slope * (u + v)


def digamma_slope(x: Array, step: Values) -> Array:
    """(ψ(x + step) − ψ(x)) / step for step ≥ 0, which is ψ′(x) at step 0."""
    head = sum(1 / (x + k) / (x + k + step) for k in range(_LARGE))
    u, v = 1 / (x + _LARGE), 1 / (x + _LARGE + step)
    return head + u / special.exprel(np.log1p(step * u)) + u * v * (0.5 + _remainder_slope(u, v))


def digamma_rise(x: Array, step: Values) -> Array:
    """ψ(x + step) − ψ(x) for step ≥ 0."""
    return step * digamma_slope(x, step)


def digamma_gap_drop(x: Array, step: Values) -> Array:
    """g(x) − g(x + step) for step ≥ 0."""
    large = np.maximum(x, _LARGE)
    u, v = 1 / large, 1 / (large + step)
    return patch(
        step * v * u * (0.5 - _remainder_slope(u, v)),
        x < _LARGE,
        lambda x, step: np.log1p(step / x) - digamma_rise(x + 1, step),
        x,
        step,
    )


def deviance(x: Values, mean: Values, excess: Values) -> Array:
    """x log(x/mean) + mean − x ≥ 0, given excess = mean − x formed without cancellation.

    The series is from Loader (2000), Fast and accurate computation of binomial probabilities.
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        v = np.divide(excess, mean + x)
        square = v * v
        near = v * (excess - 2 * x * square * _polynomial(_ATANH, square))
        far = excess - x * np.log(mean / x)
    return np.where(x == 0, mean, np.where(square < 0.01, near, far))


def poisson_peak(y: Array) -> Array:
    """y log y − y − log y!, the log probability of y under a Poisson whose mean is y."""
    positive = np.where(y > 0, y, 1.0)
    return np.where(y > 0, -(LOG_2PI + np.log(positive)) / 2 - stirling(positive), 0.0)


def binomial_peak(successes: Array, failures: Array) -> Array:
    """The log probability of these counts under the binomial that fits them exactly."""
    return poisson_peak(successes) + poisson_peak(failures) - poisson_peak(successes + failures)


def log_ratio(top: Array, bottom: Array) -> Array:
    """log(top / bottom), even where the ratio is beyond float64."""
    with np.errstate(over="ignore", divide="ignore"):
        direct = np.log(np.divide(top, bottom))
        return np.where(np.abs(direct) < 700, direct, np.log(top) - np.log(bottom))


def log1p_ratio(top: Values, bottom: Array) -> Array:
    """log(1 + top / bottom), even where the ratio is beyond float64."""
    with np.errstate(over="ignore"):
        direct = np.log1p(np.divide(top, bottom))
    return patch(direct, np.isinf(direct), log_ratio, top, bottom)
