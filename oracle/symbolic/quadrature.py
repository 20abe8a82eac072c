"""A pair's terms by numerical integration of their definitions. It shares no step with the derivation."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from scipy import special

from oracle.measures import BRIER, ENTROPY, PAIRWISE, VARIANCE, Measure, resolve
from oracle.numerics import logspace
from oracle.numerics.logspace import LogSpace
from oracle.numerics.peaked import Resolution, masses
from oracle.symbolic.pair import Pair


class Estimate(NamedTuple):
    value: float
    error: float
    """The change from a coarser rule, plus the share of probability that the rule missed."""


def integrate(pair: Pair, values: Mapping[str, Any], measure: str | Measure) -> list[Estimate]:
    """Total, within and between, for a pair with one parameter. An estimate may be NaN."""
    with np.errstate(all="ignore"):
        grids = [
            _Grid(pair, values, resolution) for resolution in (Resolution(90, 100), Resolution(130, 150))
        ]
        coarse, fine = map(_DEFINITIONS[resolve(measure)], grids)
        return [
            Estimate(float(b), float(abs(a - b) + grids[1].missed * max(1, abs(b))))
            for a, b in zip(coarse, fine, strict=True)
        ]


class _Grid:
    """Points for θ, for y given each θ, and for y alone, with the log of the probability that each stands for."""

    def __init__(self, pair: Pair, values: Mapping[str, Any], resolution: Resolution) -> None:
        parameters: sp.Set
        (self.y, outcomes), ((self.t, parameters),) = pair.outcome, pair.parameters.items()
        if self.t in outcomes.free_symbols:
            raise ValueError("the outcome's support depends on the parameter")
        given = {
            symbol: sp.Rational(values[symbol.name])
            for symbol in pair.hyperparameters | parameters.free_symbols
        }
        self.known = {symbol: logspace.plain(np.float64(value)) for symbol, value in given.items()}
        self.pair, self.resolution, self.parameters = pair, resolution, parameters.subs(given)
        outcomes = outcomes.subs(given)
        self.theta, self.of_theta = masses(self.prior, self.parameters, resolution)
        self.drawn, self.of_drawn = masses(
            lambda y: self.likelihood(y, _column(self.theta)), outcomes, resolution
        )
        self.seen, self.of_seen = masses(self.predictive, outcomes, resolution)
        self.missed = abs(self.over_both(1) - 1) + abs(_mean(1, self.of_seen) - 1)

    def likelihood(self, y: LogSpace, theta: LogSpace) -> Any:
        return logspace.evaluate(self.pair.likelihood, self.known | {self.y: y, self.t: theta}).log

    def prior(self, theta: LogSpace) -> Any:
        return logspace.evaluate(self.pair.prior, self.known | {self.t: theta}).log

    def posteriors(self, y: LogSpace) -> tuple[LogSpace, Any]:
        return masses(
            lambda t: self.likelihood(_column(y), t) + self.prior(t), self.parameters, self.resolution
        )

    def predictive(self, y: LogSpace) -> Any:
        return special.logsumexp(self.posteriors(y)[1], axis=-1)

    def over_both(self, values: Any) -> Any:
        return _mean(_mean(values, self.of_drawn), self.of_theta)

    def log_p(self) -> Any:
        return self.likelihood(self.drawn, _column(self.theta))

    def entropy(self) -> list[Any]:
        later, joint = self.posteriors(self.seen)
        log_q = special.logsumexp(joint, axis=-1, keepdims=True)
        information = _mean(
            _mean(self.likelihood(_column(self.seen), later) - log_q, joint - log_q), self.of_seen
        )
        return [-_mean(log_q[..., 0], self.of_seen), -self.over_both(self.log_p()), information]

    def variance(self) -> list[Any]:
        means, spreads = _mean(self.drawn.value, self.of_drawn), _variance(self.drawn.value, self.of_drawn)
        return [
            _variance(self.seen.value, self.of_seen),
            _mean(spreads, self.of_theta),
            _variance(means, self.of_theta),
        ]

    def pairwise(self) -> list[Any]:
        total = -_mean(_mean(self.likelihood(_column(self.seen), self.theta), self.of_theta), self.of_seen)
        return [total, within := -self.over_both(self.log_p()), total - within]

    def brier(self) -> list[Any]:
        total = -_mean(np.expm1(self.predictive(self.seen)), self.of_seen)
        return [total, within := -self.over_both(np.expm1(self.log_p())), total - within]


_DEFINITIONS: dict[Measure, Any] = {
    ENTROPY: _Grid.entropy,
    VARIANCE: _Grid.variance,
    PAIRWISE: _Grid.pairwise,
    BRIER: _Grid.brier,
}


def _column(points: LogSpace) -> LogSpace:
    return LogSpace(points.value[..., None], points.log[..., None])


def _mean(values: Any, log_mass: Any) -> Any:
    return np.where(log_mass > -200, np.exp(log_mass) * values, 0).sum(axis=-1)


def _variance(values: Any, log_mass: Any) -> Any:
    return _mean((values - _mean(values, log_mass)[..., None]) ** 2, log_mass)
