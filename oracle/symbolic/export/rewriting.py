"""Equal forms of a derived expression that neither overflow nor cancel in floating point."""

from itertools import product

import sympy as sp

from oracle.symbolic.algebra.special import Gamma, LogGamma
from oracle.symbolic.algebra.tidy import gather_logs

log1p = sp.Function("log1p")
LogGammaRatio = sp.Function("LogGammaRatio")
"""LogGammaRatio(x, d) is log Γ(x + d) − log Γ(x)."""


def logarithm(factors: sp.Expr) -> sp.Expr:
    """Of a product of positive factors, as a sum that does not overflow."""
    terms = []
    for base, power in factors.as_powers_dict().items():
        single = LogGamma(*base.args) if isinstance(base, Gamma) else sp.log(base)
        terms += [part * single for part in sp.Add.make_args(sp.S(power))]
    return gather_logs(sp.Add(*terms))


def without_overflow(expression: sp.Expr) -> sp.Expr:
    def has_gamma(factor: sp.Expr) -> bool:
        return isinstance(factor.as_base_exp()[0], Gamma)

    def is_large(factor: sp.Expr) -> bool:
        return has_gamma(factor) or not factor.as_base_exp()[1].is_number

    def by_logarithms(factors: sp.Expr) -> sp.Expr:
        large, others = sp.sift(factors.args, is_large, binary=True)
        return sp.Mul(*others, sp.exp(logarithm(sp.Mul(*large)), evaluate=False))

    expression = expression.replace(
        lambda part: isinstance(part, sp.log) and has_gamma(part.args[0]),
        lambda part: logarithm(part.args[0]),
    )
    return expression.replace(lambda part: part.is_Mul and sum(map(is_large, part.args)) > 1, by_logarithms)


def quotient(above: sp.Expr, below: sp.Expr) -> sp.Expr:
    """Factor by factor, since SymPy does not cancel x^(a + b) against itself."""
    powers = above.as_powers_dict()
    for base, power in below.as_powers_dict().items():
        powers[base] -= power
    return sp.Mul(*(base**power for base, power in powers.items()))


def without_cancellation(expression: sp.Expr, y: sp.Symbol, heavy_tail: bool) -> sp.Expr:
    """Logarithms of ratios near 1 by log1p, and each two log Γ of opposite signs as one ratio.

    The arguments of a ratio differ by a count. In a heavy tail, where y grows without bound and the rest does
    not, they differ by something free of y instead.
    """

    def cost(gap: sp.Expr) -> tuple[int, int, str]:
        large = gap.has(y) if heavy_tail else sum(not (s == y or s.is_integer) for s in gap.free_symbols)
        return int(large), sp.count_ops(gap), str(gap)

    def paired(total: sp.Expr) -> sp.Expr:
        while True:
            logs = {
                call.args[0]: k for call, k in total.as_coefficients_dict().items() if call.func is LogGamma
            }
            above, below = ([x for x, k in logs.items() if sign * k >= 1] for sign in (1, -1))
            if not (above and below):
                return total
            high, low = min(product(above, below), key=lambda pair: cost(pair[0] - pair[1]))
            falls = all(term.could_extract_minus_sign() for term in sp.Add.make_args(high - low))
            ratio = -LogGammaRatio(high, low - high) if falls else LogGammaRatio(low, high - low)
            total += ratio - LogGamma(high) + LogGamma(low)

    def near_one(call: sp.Expr) -> sp.Expr:
        above, below = sp.fraction(call.args[0])
        for sign, larger, smaller in ((1, above, below), (-1, below, above)):
            if larger.is_Add and smaller in larger.args:
                return sign * log1p((larger - smaller) / smaller)
        return call

    expression = expression.replace(lambda part: isinstance(part, sp.log), near_one)
    return expression.replace(lambda part: part.is_Add, paired)
