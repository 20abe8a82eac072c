"""Each term by quadrature or summation of its definition, with nothing from the derivation.

Every function here takes a single model, and `points`, the fineness of its rules. Where float64 cannot
hold the nodes, the result is NaN.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from oracle.models import BetaBernoulli, DirichletCategorical, Model, Summary
from oracle.models.distributions import Distribution
from oracle.numerics.conjugate import others
from oracle.numerics.special import Array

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


def _outcomes(predictive: Distribution, points: int) -> tuple[Array, Array]:
    """A rule over y, void if it has missed some of the mass."""
    y, weights = predictive._rule(points)
    return y, weights * (1 if abs(weights.sum() - 1) < 1e-9 else np.nan)


def _parts(model: Model) -> Iterator[tuple[Model, Counted]]:
    """Models whose terms add up to this one's, each with the values of y that count.

    The term of class k depends on p[k] alone, so a Dirichlet comes apart into its Beta marginals.
    """
    if isinstance(model, DirichletCategorical):
        for own, rest in zip(model.alpha, others(model.alpha), strict=True):
            yield BetaBernoulli(alpha=own, beta=rest), lambda y, values: np.where(y == 1, values, 0)
    else:
        yield model, lambda y, values: values


def _by_parts(function: Callable[..., Any]) -> Callable[..., Array]:
    def summed(model: Model, points: int = 128) -> Array:
        with np.errstate(all="ignore"):
            return sum(np.asarray(function(part, points, counted)) for part, counted in _parts(model))

    return summed


@_by_parts
def entropies(model: Model, points: int, counted: Counted) -> Any:
    """H(q), E H(p(·|θ)) and E KL(p(·|θ) ‖ q), with θ outermost."""
    q = model.predictive

    def given(theta: Array) -> list[Array]:
        hypothesis = model._hypothesis(theta)
        y, weights = hypothesis._rule(points)
        log_p = hypothesis._log_inside(y)
        return [_mean(weights, counted(y, -log_p)), _mean(weights, counted(y, log_p - q._log_inside(y)))]

    y, weights = _outcomes(q, points)
    return _mean(weights, counted(y, -q._log_inside(y))), *_nested(model._rule(points), given)


@_by_parts
def joint_divergence(model: Model, points: int, counted: Counted) -> Any:
    """KL(p(θ, y) ‖ p(θ) q(y)), with y outermost: the joint is q(y) times the posterior after y."""
    q = model.predictive

    def given(y: Array) -> list[Array]:
        theta, weights = model._after(Summary(1.0, y, 0.0))._rule(points)
        return [_mean(weights, counted(y, model._hypothesis(theta)._log_inside(y) - q._log_inside(y)))]

    return _nested(_outcomes(q, points), given)


@_by_parts
def cross_entropy_of_pairs(model: Model, points: int, counted: Counted) -> Any:
    """−E log p(y|θ′), with y from one hypothesis and θ′ another: the total of the pairwise split."""
    theta, weights = model._rule(points)
    rival = model._hypothesis(theta[:, None])
    return _nested(
        _outcomes(model.predictive, points),
        lambda y: [_mean(weights[:, None], counted(y, -rival._log_inside(y)))],
    )


@_by_parts
def variances(model: Model, points: int, counted: Counted) -> Any:
    """Var y, E Var(y|θ) and Var E(y|θ)."""
    y, weights = _outcomes(model.predictive, points)
    centre = _mean(weights, y)

    def given(theta: Array) -> list[Array]:
        y, weights = model._hypothesis(theta)._rule(points)
        offset = _mean(weights, y - centre)
        return [_mean(weights, (y - centre - offset) ** 2), offset**2]

    return _mean(weights, (y - centre) ** 2), *_nested(model._rule(points), given)


def three_forms(model: Model, points: int = 64) -> tuple[float, float, float]:
    """Mutual information as KL(joint ‖ product of marginals), as E KL(p(·|θ) ‖ q), and as a difference."""
    total, within, between = entropies(model, points)
    return float(joint_divergence(model, points)[0]), float(between), float(total - within)
