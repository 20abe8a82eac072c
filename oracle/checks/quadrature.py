"""A pair's terms by numerical integration of their definitions. It shares no step with the derivation."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from scipy import special

from oracle.numerics import logspace
from oracle.numerics.logspace import LogSpace
from oracle.symbolic import Pair

_MOST_TERMS = 2_000
_HEAD = 60  # counts summed one by one, before the rest of an endless sum becomes an integral
_REACH = 1e12  # of u; beyond it, rounding swamps a log density

LogDensity = Callable[[LogSpace], Any]


class Estimate(NamedTuple):
    value: float
    error: float
    """The change from a coarser rule, plus the share of probability that the rule missed."""


class _Rule(NamedTuple):
    nodes: int  # on each side of the peak
    depth: float  # how far the log density falls before the tail is cut


def integrate(pair: Pair, values: Mapping[str, Any], measure: str) -> list[Estimate]:
    """Total, within and between, for a pair with one parameter. An estimate may be NaN."""
    with np.errstate(all="ignore"):
        (coarse, _), (fine, missed) = (
            _terms(pair, values, measure, rule) for rule in (_Rule(90, 100), _Rule(130, 150))
        )
        return [
            Estimate(float(b), float(abs(a - b) + missed * max(1, abs(b))))
            for a, b in zip(coarse, fine, strict=True)
        ]


def _terms(pair: Pair, values: Mapping[str, Any], measure: str, rule: _Rule) -> tuple[list[Any], float]:
    parameters: sp.Set
    (y, outcomes), ((t, parameters),) = pair.outcome, pair.parameters.items()
    symbols = set().union(
        *(part.free_symbols for part in (pair.likelihood, pair.prior, outcomes, parameters))
    )
    if t in outcomes.free_symbols:
        raise ValueError("the outcome's support depends on the parameter")
    given = {symbol: sp.Rational(values[symbol.name]) for symbol in symbols - {y, t}}
    known = {symbol: logspace.plain(np.float64(value)) for symbol, value in given.items()}
    outcomes, parameters = outcomes.subs(given), parameters.subs(given)

    def likelihood(outcome: LogSpace, theta: LogSpace) -> Any:
        return logspace.evaluate(pair.likelihood, known | {y: outcome, t: theta}).log

    def prior(theta: LogSpace) -> Any:
        return logspace.evaluate(pair.prior, known | {t: theta}).log

    def posteriors(outcome: LogSpace) -> tuple[LogSpace, Any]:
        return _masses(lambda theta: likelihood(_column(outcome), theta) + prior(theta), parameters, rule)

    def predictive(outcome: LogSpace) -> Any:
        return special.logsumexp(posteriors(outcome)[1], axis=-1)

    # Each pair below is some points and the log of the probability that each stands for.
    theta, of_theta = _masses(prior, parameters, rule)
    drawn, of_drawn = _masses(lambda outcome: likelihood(outcome, _column(theta)), outcomes, rule)
    seen, of_seen = _masses(predictive, outcomes, rule)
    missed = abs(_mean(_mean(1, of_drawn), of_theta) - 1) + abs(_mean(1, of_seen) - 1)

    if measure == "variance":
        means = _mean(drawn.value, of_drawn)
        within = _mean(_variance(drawn.value, of_drawn), of_theta)
        return [_variance(seen.value, of_seen), within, _variance(means, of_theta)], missed
    within = -_mean(_mean(likelihood(drawn, _column(theta)), of_drawn), of_theta)
    if measure == "pairwise":
        total = -_mean(_mean(likelihood(_column(seen), theta), of_theta), of_seen)
        return [total, within, total - within], missed
    later, joint = posteriors(seen)
    log_q = special.logsumexp(joint, axis=-1, keepdims=True)
    information = _mean(_mean(likelihood(_column(seen), later) - log_q, joint - log_q), of_seen)
    return [-_mean(log_q[..., 0], of_seen), within, information], missed


def _column(points: LogSpace) -> LogSpace:
    return LogSpace(points.value[..., None], points.log[..., None])


def _mean(values: Any, log_mass: Any) -> Any:
    return np.where(log_mass > -200, np.exp(log_mass) * values, 0).sum(axis=-1)


def _variance(values: Any, log_mass: Any) -> Any:
    return _mean((values - _mean(values, log_mass)[..., None]) ** 2, log_mass)


def _masses(density: LogDensity, support: sp.Set, rule: _Rule) -> tuple[LogSpace, Any]:
    """Points along the last axis, and log(density × weight) at each. Other axes are `density`'s own."""
    if isinstance(support, sp.Interval):
        return _over_interval(density, float(support.inf), float(support.sup), rule, _REACH)
    low, size = float(support.inf), float(support.sup - support.inf + 1)
    if size <= _MOST_TERMS:
        counts = logspace.plain(low + np.arange(size))
        return counts, _cleaned(density(counts))
    if size < np.inf:
        raise ValueError(f"it sums at most {_MOST_TERMS:,} counts")
    # A smooth summand's sum is its integral (Poisson's formula), so the one fades smoothly into the other.
    nodes, weights = special.roots_legendre(_HEAD)
    summed, faded = np.arange(_HEAD), _HEAD * (nodes + 1) / 2
    shares = special.log_ndtr(np.concatenate([_HEAD / 2 - summed, faded - _HEAD / 2]) / 3.5)
    shares[_HEAD:] += np.log(weights * _HEAD / 2)
    head = logspace.plain(low + np.concatenate([summed, faded]))
    tail, of_tail = _over_interval(density, low + _HEAD, np.inf, rule, np.log(1e13))

    def joined(first: Any, second: Any) -> Any:
        return np.concatenate([np.broadcast_to(first, (*second.shape[:-1], 2 * _HEAD)), second], axis=-1)

    return LogSpace(*map(joined, head, tail)), joined(_cleaned(density(head)) + shares, of_tail)


def _cleaned(log_density: Any) -> Any:
    return np.where(log_density < np.inf, log_density, -np.inf)


def _over_interval(
    density: LogDensity, low: float, high: float, rule: _Rule, reach: float
) -> tuple[LogSpace, Any]:
    def height(u: Any) -> Any:
        point, log_slope = _stretch(u, low, high)
        return _cleaned(np.where(np.abs(u) <= reach, density(point) + log_slope, -np.inf))

    u, log_weight = _around_peak(height, rule)
    return _stretch(u, low, high)[0], height(u) + log_weight


def _stretch(u: Any, low: float, high: float) -> tuple[LogSpace, Any]:
    """The point of the interval that u on the whole line stands for, and the log of its derivative."""
    if np.isinf(low) and np.isinf(high):
        return logspace.plain(u), 0
    if np.isinf(low):
        return logspace.add(logspace.plain(high), logspace.from_log(u, -1)), u
    if np.isinf(high):
        return logspace.add(logspace.plain(low), logspace.from_log(u)), u
    offset = np.log(high - low) + special.log_expit(u)
    return logspace.add(logspace.plain(low), logspace.from_log(offset)), offset + special.log_expit(-u)


def _around_peak(height: Callable[[Any], Any], rule: _Rule) -> tuple[Any, Any]:
    """Nodes and log weights that crowd towards the peak from both sides, so that it may be a kink."""
    grid = np.sinh(np.linspace(-28, 28, 57))
    for _ in range(24):
        heights = height(grid)
        best = np.clip(heights.argmax(axis=-1, keepdims=True), 1, heights.shape[-1] - 2) + np.arange(-1, 2)
        bracket = np.take_along_axis(np.broadcast_to(grid, heights.shape), best, -1)
        levels = np.take_along_axis(heights, best, -1)
        peak, top = bracket[..., 1:2], levels[..., 1:2]
        if not np.any(top - levels > 1e-6 + 1e-13 * np.abs(top)):
            break
        grid = bracket[..., :1] + (bracket[..., 2:] - bracket[..., :1]) * np.linspace(0, 1, 9)

    nodes, log_weights = [], []
    distances = np.arange(-34.0, 29)  # their logarithms
    for side in (-1, 1):
        fall = top - height(peak + side * np.exp(distances))
        width = distances[np.maximum((fall > 1).argmax(axis=-1, keepdims=True) - 1, 0)]
        end = np.where(fall < rule.depth, distances, width).max(axis=-1, keepdims=True) + 1.5
        # distance = exp(width + s − exp(−s)): the double-exponential rule of Takahasi and Mori.
        step = (end - width + 3.5) / rule.nodes
        s = step * np.arange(rule.nodes + 1) - 3.5
        nodes.append(peak + side * np.exp(width + s - np.exp(-s)))
        log_weights.append(width + s - np.exp(-s) + np.log(step * (1 + np.exp(-s))))
    return np.concatenate(nodes, axis=-1), np.concatenate(log_weights, axis=-1)
