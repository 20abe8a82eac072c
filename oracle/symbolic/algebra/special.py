"""Gamma-family functions that SymPy leaves unevaluated.

SymPy turns ψ(10⁶) into a fraction of a million terms, so the engine works with inert functions and
releases them at the end.
"""

import math
from typing import Any

import sympy as sp

SMALL = 20
"""Up to here a whole number's Γ and ψ are written out."""


class Gamma(sp.Function):
    is_positive = True


class LogGamma(sp.Function):
    is_real = True


class Psi(sp.Function):
    """Psi(order, x): the derivative of that order of ψ."""

    is_real = True


class Power(sp.Function):
    """Power(base, exponent), of two numbers that would make one of very many digits."""

    is_positive = True


class _Base(sp.UnevaluatedExpr):
    is_positive = True

    def _eval_evalf(self, prec: int) -> sp.Expr:
        return self.args[0].evalf(math.ceil(prec * math.log10(2)) + 1)


class _Unevaluated:
    @classmethod
    def eval(cls, *args: Any) -> None:
        return None

    def _eval_expand_func(self, **hints: Any) -> Any:
        return self


# SymPy's printers and evalf go by the class's name, so these behave as the originals do.
class gamma(_Unevaluated, sp.gamma):
    pass


class loggamma(_Unevaluated, sp.loggamma):
    pass


class polygamma(_Unevaluated, sp.polygamma):
    pass


def release(expression: sp.Expr) -> sp.Expr:
    """The same expression in SymPy's own functions."""
    for inert, plain, held in (
        (Gamma, sp.gamma, gamma),
        (LogGamma, sp.loggamma, loggamma),
        (Psi, sp.polygamma, polygamma),
    ):
        still = {
            call: call.args[-1].is_number or call.args[-1].is_integer for call in expression.atoms(inert)
        }
        expression = expression.xreplace(
            {call: (held if still[call] else plain)(*call.args) for call in still}
        )
    return expression.xreplace(
        {call: _Base(call.args[0]) ** call.args[1] for call in expression.atoms(Power)}
    )


def hold(expression: sp.Expr) -> sp.Expr:
    """The inverse of `release`."""
    for plain, inert in ((sp.gamma, Gamma), (sp.loggamma, LogGamma), (sp.polygamma, Psi)):
        expression = expression.xreplace({call: inert(*call.args) for call in expression.atoms(plain)})
    return expression


def as_gammas(call: sp.Expr) -> list[tuple[sp.Expr, int]] | None:
    """A factorial, binomial coefficient or the like as (argument, power) pairs of Γ."""
    match call:
        case sp.gamma(args=(x,)) | Gamma(args=(x,)):
            return [(x, 1)]
        case sp.factorial(args=(x,)):
            return [(x + 1, 1)]
        case sp.beta(args=(a, b)):
            return [(a, 1), (b, 1), (a + b, -1)]
        case sp.binomial(args=(n, k)):
            return [(n + 1, 1), (k + 1, -1), (n - k + 1, -1)]
        case sp.RisingFactorial(args=(x, k)):
            return [(x + k, 1), (x, -1)]
        case sp.FallingFactorial(args=(x, k)):
            return [(x + 1, 1), (x - k + 1, -1)]
    return None
