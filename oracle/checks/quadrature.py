"""A pair's terms by numerical integration of their definitions. It shares no step with the derivation."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from scipy import special

from oracle.numerics import logspace
from oracle.numerics.logspace import LogSpace
from oracle.numerics.peaked import Resolution, masses
from oracle.symbolic import Pair


class Estimate(NamedTuple):
    value: float
    error: float
    """The change from a coarser rule, plus the share of probability that the rule missed."""


def integrate(pair: Pair, values: Mapping[str, Any], measure: str) -> list[Estimate]:
    """Total, within and between, for a pair with one parameter. An estimate may be NaN."""
    with np.errstate(all="ignore"):
        (coarse, _), (fine, missed) = (
            _terms(pair, values, measure, rule) for rule in (Resolution(90, 100), Resolution(130, 150))
        )
        return [
            Estimate(float(b), float(abs(a - b) + missed * max(1, abs(b))))
            for a, b in zip(coarse, fine, strict=True)
        ]


def _terms(pair: Pair, values: Mapping[str, Any], measure: str, rule: Resolution) -> tuple[list[Any], float]:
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
        return masses(lambda theta: likelihood(_column(outcome), theta) + prior(theta), parameters, rule)

    def predictive(outcome: LogSpace) -> Any:
        return special.logsumexp(posteriors(outcome)[1], axis=-1)

    # Each pair below is some points and the log of the probability that each stands for.
    theta, of_theta = masses(prior, parameters, rule)
    drawn, of_drawn = masses(lambda outcome: likelihood(outcome, _column(theta)), outcomes, rule)
    seen, of_seen = masses(predictive, outcomes, rule)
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
