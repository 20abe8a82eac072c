"""Derived terms whose `subs` is safe at large numbers.

SymPy works out ψ(600001) as an exact fraction, which takes hours, and works out each function of a float at
once, in the float's own precision, so that their difference loses its digits.
"""

import math
from decimal import Decimal
from functools import cache
from numbers import Real
from typing import Any

import sympy as sp

from oracle.symbolic.algebra.inputs import exact
from oracle.symbolic.algebra.special import Gamma, LogGamma, Power, Psi, hold, release

_FUNCTIONS = {Gamma: sp.gamma, LogGamma: sp.loggamma, Psi: sp.polygamma, Power: sp.Pow}


class _Term(sp.Expr):
    """Mixed into the class of an expression's outermost node. Apart from `subs`, it is that expression."""

    __slots__ = ()

    @property
    def func(self) -> type:
        return type(self).__bases__[1]

    def _plain(self) -> sp.Expr:
        return self.func(*self.args, evaluate=False)

    def __eq__(self, other: object) -> bool:
        return bool(self._plain() == (other._plain() if isinstance(other, _Term) else other))

    def __hash__(self) -> int:
        return hash(self._plain())

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return substitutable, (self._plain(),)

    def _eval_evalf(self, prec: int) -> sp.Expr:
        return self._plain().evalf(math.ceil(prec * math.log10(2)))

    def doit(self, **hints: Any) -> sp.Expr:
        return substitutable(self._plain().doit(**hints))

    def subs(self, *given: Any, **options: Any) -> sp.Expr:
        """Floats go in as fractions, and functions of large numbers wait for `evalf`, which adds digits."""
        pairs = list(dict(given[0] if len(given) == 1 else [given]).items())
        if not all(isinstance(new, Real | sp.Number) and sp.S(new).is_finite for _, new in pairs):
            return substitutable(self._plain().subs(pairs, **options))
        pairs = [(old, sp.S(new)) for old, new in pairs]
        floats = [new for _, new in pairs if new.is_Float]
        held = hold(self._plain()).replace(
            lambda part: part.is_Pow and not part.exp.is_number, lambda part: Power(*part.args)
        )
        held = held.subs([(old, exact(new)) for old, new in pairs], **options)
        result = release(held.replace(_is_small, lambda call: _FUNCTIONS[call.func](*call.args)))
        if floats and not result.free_symbols:
            return result.evalf(max((_digits(number) for number in floats if not number.is_zero), default=15))
        return substitutable(result)


def _digits(number: sp.Float) -> int:
    """Its precision. SymPy prints every digit of a float other than 0."""
    return len(Decimal(str(number)).as_tuple().digits)


def _is_small(call: sp.Basic) -> bool:
    """Whether it is an inert call that SymPy can work out quickly."""
    return call.func in _FUNCTIONS and all(
        max(abs(n.p), n.q) <= 100 for n in call.args[-1].atoms(sp.Rational)
    )


@cache
def _mixed(kind: type) -> type:
    return type(kind.__name__, (_Term, kind), {"__slots__": ()})


def substitutable(expression: sp.Expr) -> sp.Expr:
    """An equal expression whose `subs` neither hangs nor loses digits."""
    if not (expression.free_symbols and isinstance(expression, sp.Add | sp.Mul | sp.Piecewise | sp.log)):
        return expression
    return _mixed(expression.func)(*expression.args, evaluate=False)
