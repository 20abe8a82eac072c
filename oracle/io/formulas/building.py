"""SymPy objects from parsed formulas. SymPy computes as it builds, so do this in the limited process."""

import operator
from collections.abc import Callable, Mapping
from fractions import Fraction

import sympy as sp

from oracle.io.formulas.syntax import OPERATORS, Node
from oracle.io.formulas.typed import Parsed, Variable
from oracle.symbolic import Pair

_OPERATIONS: dict[str, Callable[..., sp.Expr]] = {
    **OPERATORS,
    "^": operator.pow,
    "exp": sp.exp,
    "log": sp.log,
    "sqrt": sp.sqrt,
    "abs": sp.Abs,
    "gamma": sp.gamma,
    "factorial": sp.factorial,
    "beta": sp.beta,
    "binomial": sp.binomial,
}


def expression(node: Node, symbols: Mapping[str, sp.Symbol]) -> sp.Expr:
    if node.kind == "number":
        return sp.Rational(*Fraction(node.text).as_integer_ratio())
    if node.kind == "constant":
        return {"pi": sp.pi, "e": sp.E}[node.text]
    if node.kind == "symbol":
        return symbols[node.text]
    return _OPERATIONS[node.kind](*(expression(part, symbols) for part in node.parts))


def pair(parsed: Parsed) -> Pair:
    outcome, parameter = parsed.outcome, parsed.parameter
    symbols = {name: sp.Symbol(name) for name in (outcome.name, parameter.name, *parsed.hyperparameters)}
    for end in (outcome.low, outcome.high):
        if outcome.counts and end:
            symbols |= {n.text: sp.Symbol(n.text, integer=True, positive=True) for n in end.symbols()}
    return Pair(
        expression(parsed.likelihood, symbols),
        expression(parsed.prior, symbols),
        (symbols[outcome.name], _support(outcome, symbols)),
        {symbols[parameter.name]: _support(parameter, symbols)},
    )


def _support(variable: Variable, symbols: Mapping[str, sp.Symbol]) -> sp.Set:
    low = expression(variable.low, symbols) if variable.low else -sp.oo
    high = expression(variable.high, symbols) if variable.high else sp.oo
    if not variable.counts:
        return sp.Interval(low, high)
    return sp.S.Naturals0 if (low, high) == (0, sp.oo) else sp.Range(low, high + 1)


def fractions(values: Mapping[str, Node]) -> dict[str, Fraction]:
    numbers = {name: expression(node, {}) for name, node in values.items()}
    for name, number in numbers.items():
        if not number.is_Rational:
            raise ValueError(f"Give {name} as a decimal or a fraction, or write its value into the formulas.")
    return {name: Fraction(number.p, number.q) for name, number in numbers.items()}
