"""Evaluates a density in float64 without overflow, by keeping the logarithm of every part.

A Pareto predictive still has mass at y = exp(10⁶), and a Beta prior at 1 − exp(−500).
"""

from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from scipy import special


class LogSpace(NamedTuple):
    value: Any
    """May have overflowed or underflowed, but keeps its sign."""
    log: Any
    """Of the absolute value."""


def plain(value: Any) -> LogSpace:
    return LogSpace(value, np.log(np.abs(value)))


def from_log(log: Any, sign: Any = 1.0) -> LogSpace:
    return LogSpace(np.copysign(np.exp(log), sign), log)


def add(a: LogSpace, b: LogSpace) -> LogSpace:
    value = a.value + b.value
    gap = -np.abs(a.log - b.log)
    alike = np.signbit(a.value) == np.signbit(b.value)
    log = np.maximum(a.log, b.log) + np.where(alike, np.log1p(np.exp(gap)), np.log(-np.expm1(gap)))
    # A difference is best taken between values, except from 1, beside which a logarithm holds more digits.
    by_logs = ~alike & ((a.log == 0) | (b.log == 0) | (value == 0) | ~np.isfinite(value)) & ~np.isnan(log)
    value = np.where(by_logs, from_log(log, np.where(a.log > b.log, a.value, b.value)).value, value)
    return LogSpace(value, np.where(by_logs | (alike & ~np.isnan(log)), log, np.log(np.abs(value))))


def multiply(a: LogSpace, b: LogSpace) -> LogSpace:
    return from_log(a.log + b.log, np.copysign(1, a.value) * np.copysign(1, b.value))


def _power(base: LogSpace, exponent: LogSpace) -> LogSpace:
    log = np.where(exponent.value == 0, 0, exponent.value * base.log)
    return from_log(log, np.where(np.signbit(base.value), np.cos(np.pi * exponent.value), 1))


def _log_gamma(x: LogSpace) -> Any:
    return np.where(x.log < -40, -x.log, special.gammaln(x.value))


_OPERATIONS: dict[type, Any] = {
    sp.Add: lambda *terms: reduce(add, terms),
    sp.Mul: lambda *factors: reduce(multiply, factors),
    sp.Pow: _power,
    sp.exp: lambda x: from_log(x.value),
    sp.log: lambda x: plain(x.log),
    sp.Abs: lambda x: LogSpace(np.abs(x.value), x.log),
    sp.gamma: lambda x: from_log(_log_gamma(x)),
    sp.factorial: lambda n: from_log(special.gammaln(n.value + 1)),
    sp.beta: lambda a, b: from_log(special.betaln(a.value, b.value)),
    sp.binomial: lambda n, k: from_log(
        -np.log1p(n.value) - special.betaln(k.value + 1, n.value - k.value + 1)
    ),
}


def evaluate(expression: sp.Expr, known: Mapping[sp.Symbol, LogSpace]) -> LogSpace:
    if expression.is_Symbol:
        return known[expression]
    if not expression.args:
        return plain(np.float64(expression))
    return _OPERATIONS[expression.func](*(evaluate(part, known) for part in expression.args))
