"""Conjugate pairs as a user would write them, and their terms by brute force."""

import numpy as np
import scipy.special
import sympy as sp
from sympy import Abs, Interval, Range, S, beta, binomial, exp, factorial, gamma, log, oo, pi, sqrt

import oracle

y, t, a, b, k, m, c = sp.symbols("y t a b k m c")
HALF, UNIT, LINE, COUNTS = Interval(0, oo), Interval(0, 1), S.Reals, S.Naturals0

# A tight prior keeps the predictive's tails within the reach of the brute-force grid.
VALUES = {"a": 24.5, "b": 9.25, "k": 1.75, "m": 0.625, "c": 0.75}


def gamma_pdf(x, shape=a, rate=b):
    return rate**shape * x ** (shape - 1) * exp(-rate * x) / gamma(shape)


def inverse_gamma_pdf(x, shape=a, scale=b):
    return scale**shape * x ** (-shape - 1) * exp(-scale / x) / gamma(shape)


def beta_pdf(x, first=a, second=b):
    return x ** (first - 1) * (1 - x) ** (second - 1) / beta(first, second)


def normal_pdf(x, mean, variance):
    return exp(-((x - mean) ** 2) / (2 * variance)) / sqrt(2 * pi * variance)


EXPONENTIAL = (t * exp(-t * y), gamma_pdf(t), HALF, HALF)
PARETO = (t * y ** (-t - 1), gamma_pdf(t), Interval(1, oo), HALF)
PAIRS = {
    "weibull by scale": (
        k / t * (y / t) ** (k - 1) * exp(-((y / t) ** k)),
        inverse_gamma_pdf(t**k) * k * t ** (k - 1),
        HALF,
        HALF,
    ),
    "laplace": (exp(-Abs(y - m) / t) / (2 * t), inverse_gamma_pdf(t), LINE, HALF),
    "lognormal by mean": (normal_pdf(log(y), t, c**2) / y, normal_pdf(t, m, k), HALF, LINE),
    "lognormal by precision": (normal_pdf(log(y), m, 1 / t) / y, gamma_pdf(t), HALF, HALF),
    "inverse gamma": (inverse_gamma_pdf(y, k, t), gamma_pdf(t), HALF, HALF),
    "half-normal by deviation": (2 * normal_pdf(y, 0, t**2), 2 * t * inverse_gamma_pdf(t**2), HALF, HALF),
    "generalised normal": (
        k * t ** (1 / k) * exp(-t * Abs(y - m) ** k) / (2 * gamma(1 / k)),
        gamma_pdf(t),
        LINE,
        HALF,
    ),
    "beta(t, 1)": (t * y ** (t - 1), gamma_pdf(t), UNIT, HALF),
    "pareto from m": (t * m**t / y ** (t + 1), gamma_pdf(t), Interval(m, oo), HALF),
    "gompertz": (t * exp(y) * exp(-t * (exp(y) - 1)), gamma_pdf(t), HALF, HALF),
    "gumbel": (exp(t - y - exp(t - y)), gamma_pdf(exp(t)) * exp(t), LINE, LINE),
    "inverse gaussian": (
        sqrt(t / (2 * pi * y**3)) * exp(-t * (y - m) ** 2 / (2 * m**2 * y)),
        gamma_pdf(t),
        HALF,
        HALF,
    ),
    "normal multiplied out": (
        exp(t * y - y**2 / 2 - t**2 / 2) / sqrt(2 * pi),
        normal_pdf(t, m, c),
        LINE,
        LINE,
    ),
    "weibull in floats": (1.7 * t * y**0.7 * exp(-t * y**1.7), gamma_pdf(t, 12.2, 3.1), HALF, HALF),
    "negative binomial": (binomial(y + k - 1, y) * t**k * (1 - t) ** y, beta_pdf(t), COUNTS, UNIT),
    "negative binomial of 2": ((y + 1) * t**2 * (1 - t) ** y, beta_pdf(t), COUNTS, UNIT),
    "shifted geometric": (t * (1 - t) ** (y - 1), beta_pdf(t), S.Naturals, UNIT),
    "poisson by log rate": (
        exp(y * (t + log(c)) - c * exp(t)) / factorial(y),
        gamma_pdf(exp(t)) * exp(t),
        COUNTS,
        LINE,
    ),
    "bernoulli by odds": (t**y / (1 + t), t ** (a - 1) * (1 + t) ** (-a - b) / beta(a, b), Range(2), HALF),
    "bernoulli as a mixture": (t * y + (1 - t) * (1 - y), 6 * t * (1 - t), sp.FiniteSet(0, 1), UNIT),
    "binomial of 10": (binomial(10, y) * t**y * (1 - t) ** (10 - y), beta_pdf(t), Range(11), UNIT),
}


def derive(pair, measure="entropy"):
    likelihood, prior, outcomes, parameters = pair
    return oracle.derive(likelihood, prior, (y, outcomes), {t: parameters}, measure=measure)


def _grid(support, centre=0.0):
    """Points and weights: every count, or the trapezoid rule after a double-exponential map."""
    low, high = float(support.inf), float(support.sup)
    if not isinstance(support, Interval):
        points = np.arange(low, min(high, 400) + 1)
        return points, np.ones_like(points)
    z = np.arange(-3.4, 3.4, 0.008)
    x, dx = np.exp(2 * np.sinh(z)), 0.016 * np.cosh(z) * np.exp(2 * np.sinh(z))
    if low == -np.inf:
        return np.r_[centre - x, centre + x], np.r_[dx, dx]
    return (low + x, dx) if high == np.inf else (x / (1 + x), dx / (1 + x) ** 2)


def _logarithm(density):
    if density.is_Mul:
        return sp.Add(*map(_logarithm, density.args))
    if density.is_Pow or isinstance(density, exp):
        base, power = density.as_base_exp()
        return power if base is sp.E else power * _logarithm(base)
    return sp.loggamma(*density.args) if isinstance(density, gamma) else log(Abs(density))


def brute_force(pair):
    """Total, expected entropy, expected variance and pairwise KL from their definitions, in float64."""
    values = {sp.Symbol(name): sp.Rational(value) for name, value in VALUES.items()}
    likelihood, prior, outcomes, parameters = (sp.S(part).subs(values) for part in pair)
    (ys, dy), (ts, dt) = _grid(outcomes, VALUES["m"]), _grid(parameters)
    modules = [{"loggamma": scipy.special.gammaln}, "scipy"]
    with np.errstate(all="ignore"):
        log_p, log_prior = (
            sp.lambdify((y, t), _logarithm(density.rewrite(gamma)), modules)(ys[:, None], ts)
            for density in (likelihood, prior)
        )
        p, weights = np.nan_to_num(np.exp(log_p)), np.nan_to_num(np.exp(log_prior)) * dt
        kept = weights > 1e-30
        p, log_p, weights = p[:, kept], np.nan_to_num(log_p[:, kept]), weights[kept]
        q = p @ weights
        within = -dy @ (p * log_p) @ weights
        return {
            "total": dy @ scipy.special.entr(q),
            "entropy": within,
            "variance": ((dy * ys**2) @ p - ((dy * ys) @ p) ** 2) @ weights,
            "pairwise": -np.nansum(dy * q * (log_p @ weights)) - within,
        }
