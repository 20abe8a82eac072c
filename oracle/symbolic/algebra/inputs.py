"""Check a caller's densities and supports, and put them in the one spelling that the engine reads."""

from fractions import Fraction
from typing import Any

import sympy as sp

from oracle.symbolic.algebra.domain import Bounds, Domain
from oracle.symbolic.algebra.polynomials import Refusal
from oracle.symbolic.algebra.special import as_gammas

MAX_PARTS = 400
MAX_SYMBOLS = 12
MAX_PARAMETERS = 3

_HYPERBOLIC = (sp.cosh, sp.sinh, sp.tanh, sp.sech)
_READABLE = (sp.exp, sp.log, sp.Abs, sp.loggamma, sp.Piecewise, sp.Heaviside, sp.KroneckerDelta, *_HYPERBOLIC)


def density(name: str, given: Any) -> sp.Expr:
    """The expression, if the engine can read it. Text is refused: it would have to be run as code."""
    if isinstance(given, (int, float, Fraction)):
        given = sp.Rational(given) if isinstance(given, Fraction) else sp.Number(given)
    if not isinstance(given, sp.Expr):
        raise Refusal(f"the {name} must be a SymPy expression, not {type(given).__name__}")
    for count, part in enumerate(sp.preorder_traversal(given)):
        if count > MAX_PARTS:
            raise Refusal(f"the {name} is too long: it has over {MAX_PARTS} parts")
        if part in (sp.nan, sp.zoo, sp.I):
            raise Refusal(f"the {name} holds {part}, so it is not a real number")
        plain = not isinstance(part, sp.Expr) or part.is_Atom or part.is_Add or part.is_Mul or part.is_Pow
        if not (plain or isinstance(part, _READABLE) or as_gammas(part)):
            raise Refusal(
                f"the {name} holds {part.func.__name__}, which the engine cannot read: it takes powers, "
                "exp, log, Abs, gamma, beta, factorial and binomial"
            )
    return given


def exact(expression: sp.Expr) -> sp.Expr:
    """Each float as the fraction that was meant: 0.1 as 1/10 and 0.3333333333333333 as 1/3."""

    def fraction(number: sp.Float) -> sp.Rational:
        if not sp.Float(10) ** -5000 < abs(number) < sp.Float(10) ** 5000 and not number.is_zero:
            raise Refusal(
                f"the number {number:.3e} is too large or small to work with; write it with symbols"
            )
        held = sp.Rational(number)
        simple = held.limit_denominator(10**4)
        return simple if abs(simple - held) <= abs(held) / 10**15 else sp.Rational(str(number))

    return expression.xreplace({number: fraction(number) for number in expression.atoms(sp.Float)})


def support(variable: Any, given: Any) -> tuple[Bounds, bool]:
    """The least and greatest values, and whether they bound a range of whole numbers."""
    if not isinstance(variable, sp.Symbol):
        raise Refusal(f"the outcome and the parameters must be SymPy symbols, not {variable!r}")
    if isinstance(given, sp.Interval):
        return (exact(given.start), exact(given.end)), False
    if given in (sp.S.Naturals0, sp.S.Naturals):
        return (given.inf, sp.oo), True
    if isinstance(given, sp.Range) and given.step == 1 and given.start != -sp.oo:
        low, high = given.start, given.stop - 1
        if (high - low).is_extended_positive is not False:
            return (low, high), True
    if isinstance(given, sp.FiniteSet) and all(point.is_Integer for point in given):
        low, high = min(given), max(given)
        if len(given) == high - low + 1 > 1:
            return (low, high), True
    raise Refusal(
        f"the support of {variable} must be an Interval, S.Naturals0 or a Range of two or more consecutive "
        f"whole numbers, not {given!r}"
    )


def smooth(expression: sp.Expr, domain: Domain) -> sp.Expr:
    """The one formula that holds across the support, without cases or hyperbolic functions."""

    def holds(condition: sp.Basic) -> bool:
        if isinstance(condition, (sp.And, sp.Or)):
            return (all if isinstance(condition, sp.And) else any)(map(holds, condition.args))
        if condition in (sp.true, sp.false):
            return bool(condition)
        inequality = isinstance(condition, (sp.Ge, sp.Gt, sp.Le, sp.Lt))
        if inequality and (sign := domain.sign(condition.gts - condition.lts)):
            return sign > 0
        raise Refusal(f"a density changes formula within its support, at {condition}")

    def rewrite(part: sp.Expr) -> sp.Expr:
        if isinstance(part, sp.Heaviside):
            return sp.Integer(holds(part.args[0] > 0))
        if isinstance(part, sp.Piecewise):
            return next((value for value, condition in part.args if holds(condition)), sp.S.Zero)
        return part.rewrite(sp.exp, deep=False)

    return expression.replace(
        lambda part: isinstance(part, (sp.Piecewise, sp.Heaviside, *_HYPERBOLIC)), rewrite
    )
