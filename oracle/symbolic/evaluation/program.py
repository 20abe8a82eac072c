"""Evaluate expressions in mpmath, in a precision of the caller's own."""

import random
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import mpmath
import sympy as sp

from oracle.symbolic.algebra.domain import Domain
from oracle.symbolic.algebra.special import Gamma, LogGamma, Power, Psi, as_gammas

Number = Any
Context = Any

MPMATH_LOCK = threading.RLock()
"""A private context keeps its own precision, but mpmath's tables of constants are shared and unguarded."""


def _by_recurrence(
    function: Callable[[Number], Number], step: Callable[[Number, Number, int], Number], context: Context
) -> Callable[[Number], Number]:
    """The function, by its recurrence when the argument is one away from the last: a series' usual case."""
    last: list[Number] = []

    def call(x: Number) -> Number:
        gap = x - last[0] if last and last[2] == context.prec else 0
        direction = 1 if gap > 0 else -1
        # Rounding moves the gap off 1 by no more than it moves the argument.
        if gap and x > 2 and last[0] > 2 and context.mag(gap - direction) < context.mag(x) + 3 - context.prec:
            value = step(last[1], min(x, last[0]), direction)
        else:
            value = function(x)
        last[:] = x, value, context.prec
        return value

    return call


def _operation(node: sp.Expr, context: Context) -> Callable[..., Number]:
    if node.is_Add:
        return lambda *terms: context.fsum(terms)
    if node.is_Mul:
        return lambda first, *others: _product(first, others)
    if isinstance(node, (sp.Pow, Power)):
        return lambda base, power: base**power
    if isinstance(node, (sp.gamma, Gamma)):
        return _by_recurrence(context.gamma, lambda value, x, up: value * x if up > 0 else value / x, context)
    if isinstance(node, (sp.loggamma, LogGamma)):
        return _by_recurrence(context.loggamma, lambda value, x, up: value + up * context.ln(x), context)
    if isinstance(node, (sp.polygamma, Psi)):
        digamma = _by_recurrence(context.digamma, lambda value, x, up: value + up / x, context)
        return lambda order, x: context.psi(int(order), x) if order else digamma(x)
    if isinstance(node, sp.hyper):
        upper = len(node.ap)
        return lambda *values: context.re(context.hyper(values[:upper], values[upper:-1], values[-1]))
    for kind, function in ((sp.log, context.ln), (sp.exp, context.exp), (sp.Abs, abs)):
        if isinstance(node, kind):
            return function
    raise ValueError(f"{node.func.__name__} cannot be evaluated here")


def _product(first: Number, others: Sequence[Number]) -> Number:
    for other in others:
        first *= other
    return first


class Program:
    """Expressions as a function of one variable. Shared and constant parts are worked out once."""

    def __init__(
        self,
        expressions: Sequence[sp.Expr],
        known: Mapping[sp.Expr, Number],
        context: Context,
        variable: sp.Symbol | None = None,
    ) -> None:
        self._context = context
        self._values: list[Number] = [None, *known.values()]
        self._slots = {node: slot for slot, node in enumerate([variable, *known])}
        self._varying = {0}
        self._steps: list[tuple[int, Callable[..., Number], list[int]]] = []
        self._outputs = [self._place(expression) for expression in expressions]

    def _place(self, node: sp.Expr) -> int:
        if node in self._slots:
            return self._slots[node]
        context, value = self._context, None
        constants = {sp.pi: context.pi, sp.E: context.e, sp.S.EulerGamma: context.euler}
        if isinstance(node, sp.UnevaluatedExpr):
            return self._place(node.args[0])
        if node.is_Rational:
            value = context.mpf(node.p) / node.q
        elif node.is_Float:
            value = context.mpf(node)
        elif node in constants:
            value = +constants[node]
        elif node.is_infinite and node.is_extended_real:
            value = context.inf if node > 0 else -context.inf
        elif not isinstance(node, (sp.gamma, Gamma)) and (gammas := as_gammas(node)):
            return self._place(sp.Mul(*(Gamma(x) ** power for x, power in gammas)))
        else:
            operation = _operation(node, context)
            arguments = (*node.ap, *node.bq, node.argument) if isinstance(node, sp.hyper) else node.args
            inputs = [self._place(argument) for argument in arguments]
            if self._varying.isdisjoint(inputs):
                value = operation(*(self._values[slot] for slot in inputs))
            else:
                self._varying.add(len(self._values))
                self._steps.append((len(self._values), operation, inputs))
        self._slots[node] = len(self._values)
        self._values.append(value)
        return self._slots[node]

    def __call__(self, x: Number = None) -> list[Number]:
        values = self._values
        values[0] = x
        for slot, operation, inputs in self._steps:
            values[slot] = operation(*[values[index] for index in inputs])
        return [values[slot] for slot in self._outputs]


def vanishes(expression: sp.Expr, domain: Domain, tolerance: float = 1e-30) -> bool:
    """Whether it is 0 at several arbitrary points: constants may be floats, or hide an identity of Γ."""
    context, generator, seen = mpmath.mp.clone(), random.Random(0), 0
    context.dps = 80
    symbols = sorted(sp.Tuple(expression, *domain.positives, *domain.bounds.values()).free_symbols, key=str)
    for _ in range(200):
        point: dict[sp.Symbol, sp.Expr] = {}
        for symbol in sorted(symbols, key=lambda symbol: symbol in domain.bounds):
            size = sp.Rational(generator.randrange(300, 9000), 997)
            low, high = (end.xreplace(point) for end in domain.bounds.get(symbol, (sp.S.Zero, sp.oo)))
            if high != sp.oo:
                size = high - size if low == -sp.oo else (low + high * size) / (1 + size)
            elif low != -sp.oo:
                size = -size if symbol.is_negative else low + size
            point[symbol] = sp.ceiling(size) if symbol.is_integer else size
        with MPMATH_LOCK:
            known = dict(zip(point, Program(list(point.values()), {}, context)(), strict=True))
            if all(margin > 0 for margin in Program(domain.positives, known, context)()):
                if not abs(Program([expression], known, context)()[0]) < tolerance:
                    return False
                seen += 1
        if seen == 4:
            return True
    return False
