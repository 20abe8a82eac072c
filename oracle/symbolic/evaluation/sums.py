"""The series in a derivation, as a `Sum` that can be printed and evaluated.

SymPy evaluates a sum of numbers even to print it, by methods that can run for hours on these summands.
"""

import math
from functools import lru_cache
from typing import Any

import mpmath
import sympy as sp

from oracle.symbolic.algebra.special import LogGamma, Psi, hold
from oracle.symbolic.evaluation.program import MPMATH_LOCK, Program
from oracle.symbolic.evaluation.series import Series


class Sum(sp.Sum):
    """Σ q(y) g(y), where g is the factors that hold a logarithm, log Γ or ψ."""

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        return None if self.free_symbols else _value(self, prec)

    def doit(self, **hints: Any) -> sp.Expr:
        return self if self.limits[0][2] == sp.oo else super().doit(**hints)


@lru_cache(maxsize=64)
def _value(series: Sum, prec: int) -> sp.Float:
    y, low, high = series.limits[0]
    summand = hold(series.function)
    factors = [part for part in sp.Mul.make_args(summand) if not part.has(sp.log, LogGamma, Psi)]
    weight = sp.Abs(sp.Mul(*factors), evaluate=False)
    arguments = [call.args[-1] for call in series.function.atoms(sp.gamma)]
    arguments += [1 / sp.log(power.base) for power in weight.atoms(sp.Pow) if power.exp.has(y)]
    scale = max([1, *(int(abs(argument.subs(y, 0).evalf())) + 1 for argument in arguments)])

    context, guard = mpmath.mp.clone(), 10
    with MPMATH_LOCK:
        while True:
            digits = math.floor(prec * math.log10(2)) + guard
            working = digits + 2 * math.ceil(math.log10(scale)) + 10
            context.dps = 2 * working + 20  # constants carry twice the digits, for the far tail
            q, terms = (Program([each], {}, context, y) for each in (weight, summand))
            context.dps = working
            (total,) = Series(q, terms, context, digits, context.mpf(scale)).total(
                int(low), None if high == sp.oo else int(high)
            )
            # The series is cut off at an absolute size, so a small sum takes more digits.
            if abs(total) > context.mpf(10) ** (5 - guard) or guard > 100:
                return sp.Float(context.nstr(total, working), precision=prec)
            guard *= 3
