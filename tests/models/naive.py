"""The three terms by textbook formulas, with digits to spare in place of care."""

import itertools

import mpmath
import numpy as np

mp = mpmath.mp.clone()
mp.dps = 70
log, psi, loggamma = mp.log, mp.digamma, mp.loggamma
HEAD = 150
NODES, WEIGHTS = np.polynomial.legendre.leggauss(14)


def log_beta(a, b):
    return loggamma(a) + loggamma(b) - loggamma(a + b)


def _summands(log_q, log_likelihood):
    """`log_likelihood` is the posterior mean of log p(y|θ)."""
    return mp.exp(log_q) * mp.matrix([-log_q, -log_likelihood, log_likelihood - log_q])


def _series(term, breaks):
    """A head, then Euler–Maclaurin's midpoint form: the integral by Gauss–Legendre in log y, and Gregory's
    central differences for the derivatives."""
    terms = [term(mp.mpf(y)) for y in range(HEAD + 6)]
    total = sum(terms[:HEAD], mp.zeros(3, 1))
    corrections = (1 / 24, -17 / 5760, 367 / 967680, -27859 / 464486400, 1295803 / 122624409600)
    for k, coefficient in enumerate(corrections):
        order = 2 * k + 1
        for j in range(order + 1):
            total += coefficient * (-1) ** j * mp.binomial(order, j) * terms[HEAD + k - j]
    edges = [log(HEAD - 0.5), *sorted(log(y) for y in breaks if y > HEAD)]
    for low, high in itertools.pairwise(edges):
        for node, weight in zip(NODES, WEIGHTS, strict=True):
            y = mp.exp(low + (high - low) * (mp.mpf(node) + 1) / 2)
            total += term(y) * y * weight * (high - low) / 2
    return total


def dirichlet_categorical(alpha):
    size = sum(alpha)
    total = -sum(a / size * log(a / size) for a in alpha)
    within = sum(a / size * (psi(size + 1) - psi(a + 1)) for a in alpha)
    return total, within, total - within


def beta_bernoulli(alpha, beta):
    return dirichlet_categorical([alpha, beta])


def beta_binomial(trials, alpha, beta):
    n, total = int(trials), mp.zeros(3, 1)
    log_q = log_beta(alpha, beta + n) - log_beta(alpha, beta)
    log_choose, up, down, both = 0, psi(alpha), psi(beta + n), psi(alpha + beta + n)
    for y in range(n + 1):
        if log_q > -400:
            total += _summands(log_q, log_choose + y * up + (n - y) * down - n * both)
        if y < n:
            ways = log(mp.mpf(n - y) / (y + 1))
            log_choose, log_q = log_choose + ways, log_q + ways + log((alpha + y) / (beta + n - y - 1))
            up, down = up + 1 / (alpha + y), down - 1 / (beta + n - y - 1)
    return total


def beta_geometric(alpha, beta):
    size, start = alpha + beta, loggamma(alpha + 1) - log_beta(alpha, beta)

    def term(y):
        if y > 1e30 * (size + 1) * (alpha + 1):  # where the leading terms in 1/y are exact
            return _summands(start - (alpha + 1) * log(y), psi(alpha + 1) - log(y) - alpha - 1)
        log_q = start + loggamma(beta + y) - loggamma(size + 1 + y)
        return _summands(log_q, psi(alpha + 1) + y * psi(beta + y) - (y + 1) * psi(size + 1 + y))

    knee = max(log((size + 1) / (alpha + 1)), log(HEAD))
    near = (mp.exp(u) for u in np.arange(6, float(knee) + 5))
    far = (mp.exp(knee + 5 * 1.5**k) for k in range(int(np.log(1 + 30 / float(alpha)) / np.log(1.5)) + 2))
    return _series(term, [*near, *far])


def gamma_poisson(shape, rate):
    start, slope = shape * log(rate / (rate + 1)) - loggamma(shape), log(rate + 1)

    def term(y):
        log_q = start + loggamma(shape + y) - loggamma(y + 1) - y * slope
        return _summands(log_q, y * (psi(shape + y) - slope) - (shape + y) / (rate + 1) - loggamma(y + 1))

    mean, sd = shape / rate, mp.sqrt(shape * (rate + 1)) / rate
    end = mean + 12 * sd + 60 / slope
    doubling = (mp.mpf(2) ** k for k in range(int(log(end, 2)) + 2))
    return _series(term, [*doubling, *(mean + k * sd for k in range(-12, 20, 2))])


def gamma_exponential(shape, rate):
    total, within = log(rate / shape) + 1 / shape + 1, 1 - psi(shape) + log(rate)
    return total, within, total - within


def normal_normal(mean, variance, noise_variance):
    with mp.workdps(700):
        total, within = (log(2 * mp.pi * mp.e * v) / 2 for v in (variance + noise_variance, noise_variance))
        return total, within, total - within


def normal_inverse_gamma(mean, kappa, shape, scale):
    half = mp.mpf(0.5)
    standard = (shape + half) * (psi(shape + half) - psi(shape)) + log(2 * shape) / 2 + log_beta(shape, half)
    total = standard + log(scale * (1 + 1 / kappa) / shape) / 2
    within = (log(2 * mp.pi * mp.e * scale) - psi(shape)) / 2
    return total, within, total - within


def error(model):
    """The worst relative error of `decompose`; a differential entropy's is relative to max(1, |value|)."""
    arguments = {name: np.vectorize(mp.mpf, "O")(value)[()] for name, value in model.arguments().items()}
    right = globals()[model.declaration.name.replace("-", "_")](**arguments)
    split, floor = model.decompose(), 0 if model.declaration.discrete else 1
    found = zip((split.total, split.within, split.between), right, (floor, floor, 1e-300), strict=True)
    return float(max(abs(value - truth) / max(abs(truth), least) for value, truth, least in found))
