"""Each term by quadrature or summation of its definition, with nothing from the derivation.

Every function here takes a single model, and `points`, the fineness of its rules. Where float64 cannot
hold the nodes, the result is NaN.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from oracle.distributions.base import Formula
from oracle.models.families import BetaBernoulli, DirichletCategorical, Family, SufficientStatistics
from oracle.numerics import Array
from oracle.numerics.conjugate import others

Counted = Callable[[Array, Array], Array]
"""(y, an integrand at y) -> the integrand, with 0 at each y that does not count."""

_BATCH = 32  # outer nodes at a time, which bounds the memory


def _mean(weights: Array, values: Array) -> Array:
    """Over the first axis. A node of no weight may have rounded onto the edge of the support."""
    lost = ~np.isfinite(values) & (weights < 1e-15)
    return np.where(lost, 0, weights * values).sum(axis=0) / weights.sum(axis=0)


def _nested(rule: tuple[Array, Array], inner: Callable[[Array], Any]) -> Array:
    """The mean under `rule` of `inner`, which maps a batch of nodes to a list of values at each."""
    nodes, weights = (each[rule[1] != 0] for each in rule)
    values = [np.stack(inner(nodes[start : start + _BATCH]), -1) for start in range(0, len(nodes), _BATCH)]
    return _mean(weights[:, None], np.concatenate(values))


def _outcomes(predictive: Formula, points: int) -> tuple[Array, Array]:
    """A rule over y, void if it has missed some of the mass."""
    y, weights = predictive.quadrature(points)
    return y, weights * (1 if abs(weights.sum() - 1) < 1e-9 else np.nan)


def _parts(model: Family) -> Iterator[tuple[Family, Counted]]:
    """Models whose terms add up to this one's, each with the values of y that count.

    The term of class k depends on p[k] alone, so a Dirichlet comes apart into its Beta marginals.
    """
    if isinstance(model, DirichletCategorical):
        for own, rest in zip(model.alpha, others(model.alpha), strict=True):
            yield BetaBernoulli(alpha=own, beta=rest), lambda y, values: np.where(y == 1, values, 0)
    else:
        yield model, lambda y, values: values


def _by_parts(function: Callable[..., Any]) -> Callable[..., Array]:
    def summed(model: Family, points: int = 128) -> Array:
        with np.errstate(all="ignore"):
            return np.sum([function(part, points, counted) for part, counted in _parts(model)], axis=0)

    return summed


@_by_parts
def entropies(model: Family, points: int, counted: Counted) -> Any:
    """H(q), E H(p(·|θ)) and E KL(p(·|θ) ‖ q), with θ outermost."""
    q = model.predictive

    def given(theta: Array) -> list[Array]:
        hypothesis = model.likelihood(theta)
        y, weights = hypothesis.quadrature(points)
        log_p = hypothesis.log_prob_inside(y)
        return [_mean(weights, counted(y, -log_p)), _mean(weights, counted(y, log_p - q.log_prob_inside(y)))]

    y, weights = _outcomes(q, points)
    return _mean(weights, counted(y, -q.log_prob_inside(y))), *_nested(model.quadrature(points), given)


@_by_parts
def joint_divergence(model: Family, points: int, counted: Counted) -> Any:
    """KL(p(θ, y) ‖ p(θ) q(y)), with y outermost: the joint is q(y) times the posterior after y."""
    q = model.predictive

    def given(y: Array) -> list[Array]:
        theta, weights = model.posterior(SufficientStatistics(1.0, y, 0.0)).quadrature(points)
        return [_mean(weights, counted(y, model.likelihood(theta).log_prob_inside(y) - q.log_prob_inside(y)))]

    return _nested(_outcomes(q, points), given)


@_by_parts
def cross_entropy_of_pairs(model: Family, points: int, counted: Counted) -> Any:
    """−E log p(y|θ′), with y from one hypothesis and θ′ another: the total of the pairwise split."""
    theta, weights = model.quadrature(points)
    rival = model.likelihood(theta[:, None])
    return _nested(
        _outcomes(model.predictive, points),
        lambda y: [_mean(weights[:, None], counted(y, -rival.log_prob_inside(y)))],
    )


@_by_parts
def variances(model: Family, points: int, counted: Counted) -> Any:
    """Var y, E Var(y|θ) and Var E(y|θ)."""
    y, weights = _outcomes(model.predictive, points)
    centre = _mean(weights, y)

    def given(theta: Array) -> list[Array]:
        y, weights = model.likelihood(theta).quadrature(points)
        offset = _mean(weights, y - centre)
        return [_mean(weights, (y - centre - offset) ** 2), offset**2]

    return _mean(weights, (y - centre) ** 2), *_nested(model.quadrature(points), given)


def three_forms(model: Family, points: int = 64) -> tuple[float, float, float]:
    """Mutual information as KL(joint ‖ product of marginals), as E KL(p(·|θ) ‖ q), and as a difference."""
    total, within, between = entropies(model, points)
    return float(joint_divergence(model, points)[0]), float(between), float(total - within)
