"""Means over a Dirichlet, with classes on the last axis.

Write p = g / Σg with independent g[k] ~ Gamma(α[k]). Σg is independent of p, so a function of p that is
homogeneous of degree 1 has the mean E f(g) / Σα.
"""

import numpy as np
from scipy import special

from oracle.numerics import Array
from oracle.numerics.adaptive import integrate
from oracle.numerics.quadrature import Rule, beta_rule, gamma_rule


def maximum_gap(alpha: Array, floor: Array) -> Array:
    """E max p − max E p, for rows of α: the integral of P(the favourite's g ≤ t < another's) over Σα."""
    ordered, size = np.sort(alpha, axis=-1), alpha.sum(axis=-1)

    def overtaken(t: Array, rows: Array) -> Array:
        beyond = special.gammaincc(ordered[rows, None, :-1], t[..., None])
        return special.gammainc(ordered[rows, -1:], t) * -np.expm1(np.log1p(-beyond).sum(axis=-1))

    leaders = ordered[:, -2:, None] + 1
    knots = np.maximum(leaders + np.sqrt(leaders) * [-9, -3, 0, 3, 9], 0.25).reshape(len(alpha), -1)
    found = integrate(overtaken, knots, (0, np.inf), floor=floor * size)
    if not found.settled(1e-8, floor * size).all():
        raise ValueError("the chance that each class is the likeliest does not settle")
    return found.value / size


def norm_gap(alpha: Array, points: int) -> Array:
    """E‖p‖ − ‖E p‖, for rows of α, from ‖g‖ = ∫ (1 − exp(−s‖g‖²)) s^(−3/2) ds / 2√π, which factorises."""
    g, weights = gamma_rule(alpha, points)
    norm = np.linalg.norm(alpha, axis=-1)
    # Where α is large the gap is a small part of E‖g‖, so the same integral for ‖α‖ is taken out first.
    large = alpha.max(axis=-1, keepdims=True) > 20
    centre = alpha * large
    reach = np.square(centre).sum(axis=-1)
    excess, mean_excess = (g - centre) * (g + centre), large * alpha
    total, nodes = 0.0, np.linspace(-4.6, 4.6, 2 * points)
    for t in nodes:
        s = np.exp(2 * np.sinh(t)) / (1 + np.square(norm))
        bounded = np.where(large[:, 0], np.minimum(s, 600 / np.maximum(reach, 1)), s)[:, None]
        u = bounded * excess
        less_one = (weights * (np.expm1(-u) + large * u)).sum(axis=0) - bounded * mean_excess
        shortfall = -np.expm1(np.log1p(np.maximum(less_one, -1)).sum(axis=-1))
        total = total + np.exp(-s * reach) * shortfall * np.cosh(t) / np.sqrt(s)
    gap = total * (nodes[1] - nodes[0]) / np.sqrt(np.pi) - norm * ~large[:, 0]
    return np.maximum(gap, 0) / alpha.sum(axis=-1)


def simplex_rule(alpha: Array, points: int) -> Rule:
    """A product rule of points^(K − 1) nodes: each class in turn breaks a Beta share off what is left."""
    p, weights = np.ones((1, *alpha.shape[:-1], 1)), np.ones((1, *alpha.shape[:-1]))
    for k in range(alpha.shape[-1] - 1):
        share, own = beta_rule(alpha[..., k], alpha[..., k + 1 :].sum(axis=-1), points)
        broken = p[..., -1:] * np.stack([share, 1 - share], axis=-1)[:, None]
        p = np.concatenate([np.broadcast_to(p[..., :-1], (*broken.shape[:-1], k)), broken], axis=-1)
        p, weights = p.reshape(-1, *p.shape[2:]), (own[:, None] * weights).reshape(-1, *weights.shape[1:])
    return p, weights
