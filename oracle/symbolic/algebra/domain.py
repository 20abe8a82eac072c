"""Signs, logarithms and powers, taken with what is known of each variable's range."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import sympy as sp

from oracle.symbolic.algebra.polynomials import Refusal, check_time, collect, factored, factors, join
from oracle.symbolic.algebra.special import Gamma, LogGamma, Power, Psi, as_gammas

Bounds = tuple[sp.Expr, sp.Expr]
_LARGEST_POWER = 200
"""A number raised to more than this is not worked out."""


@dataclass(frozen=True)
class Domain:
    bounds: Mapping[sp.Symbol, Bounds] = field(default_factory=dict)
    positives: tuple[sp.Expr, ...] = ()
    """Expressions taken to be positive."""

    def where(self, variable: sp.Symbol, bounds: Bounds) -> "Domain":
        return Domain({**self.bounds, variable: bounds}, self.positives)

    def given(self, *positives: sp.Expr) -> "Domain":
        return Domain(self.bounds, self.positives + positives)

    def sign(self, expression: sp.Expr, effort: int = 3) -> int | None:
        """1, −1 or 0 where that is the sign almost everywhere; None if it varies or is not known."""
        check_time()
        if expression.is_zero:
            return 0
        if expression.is_extended_nonnegative or expression.is_extended_nonpositive:
            return 1 if expression.is_extended_nonnegative else -1
        if expression.is_Mul:
            signs = [self.sign(factor, effort) for factor in expression.args]
            return None if None in signs else int(sp.Mul(*signs))
        if expression.is_Pow:
            return self.sign(expression.base, effort) if expression.exp.is_odd else 1
        if isinstance(expression, sp.log):
            return self.sign(expression.args[0] - 1, effort)
        for known in self.positives:
            for sign in (1, -1):
                if (sign * expression - known).is_nonnegative:
                    return sign
        return self._sign_of_sum(expression, effort) if expression.is_Add and effort else None

    def _sign_of_sum(self, total: sp.Expr, effort: int) -> int | None:
        signs = [self.sign(term, effort - 1) for term in total.args]
        if len(set(signs)) == 1 and signs[0]:
            return signs[0]
        # Each bounded variable is written in one that is merely positive, which SymPy can reason about.
        free = {}
        for variable, (low, high) in self.bounds.items():
            if total.has(variable) and (low, high) not in ((0, sp.oo), (-sp.oo, sp.oo)):
                w = sp.Dummy(positive=True)
                if high == sp.oo:
                    free[variable] = low * (1 + w) if low.is_positive else low + w
                else:
                    free[variable] = high - w if low == -sp.oo else (high + low * w) / (1 + w)
        rewritten = factored(self.normal(total.xreplace(free)) if free else total)
        if rewritten != total and (sign := self.sign(rewritten, effort - 1)) is not None:
            return sign
        if signs in ([1, -1], [-1, 1]):
            first, second = total.args
            ratio = self.sign(self.log(signs[0] * first) - self.log(signs[1] * second), effort - 1)
            return ratio and ratio * (1 if signs[0] == 1 else -1)
        return None

    def normal(self, expression: sp.Expr) -> sp.Expr:
        """The same value, with every logarithm, power and absolute value taken factor by factor."""
        if expression.is_Atom or isinstance(expression, (sp.Sum, sp.Piecewise, sp.hyper, sp.Indexed)):
            return expression
        if isinstance(expression, sp.log):
            return self.log(expression.args[0])
        if isinstance(expression, (sp.loggamma, LogGamma, Psi)):
            *order, x = expression.args
            return (Psi if order else LogGamma)(*order, self._argument(x))
        if isinstance(expression, (sp.Abs, sp.exp)) or as_gammas(expression):
            return self.exp(self.log(expression))
        if expression.is_Pow and not expression.exp.is_Integer:
            return self.exp(self.log(expression))
        return expression.func(*map(self.normal, expression.args))

    def _argument(self, x: sp.Expr) -> sp.Expr:
        """One spelling for an argument of Γ: multiplied out, unless it has a sum for a denominator."""
        x = factored(self.normal(x))
        if any(part.is_Pow and part.base.is_Add for part in sp.Mul.make_args(x)):
            return x
        return join(collect(x, lambda part: not part.is_Rational))

    def log(self, expression: sp.Expr, positive: bool = True) -> sp.Expr:
        """log|expression| as a sum. That the expression is positive settles one factor of unknown sign."""
        logs: list[sp.Expr] = []
        bases: list[tuple[sp.Expr, sp.Expr]] = []

        def take(part: sp.Expr, power: sp.Expr, reduced: bool = False) -> None:
            if part.is_Mul:
                for factor in part.args:
                    take(factor, power, reduced)
            elif isinstance(part, sp.exp) or part is sp.E:
                logs.append(power * self.normal(part.as_base_exp()[1]))
            elif part.is_Pow and part.exp.is_Integer:
                take(part.base, power * part.exp, reduced)
            elif part.is_Pow or isinstance(part, Power):
                logs.append(power * self.normal(part.args[1]) * self.log(part.args[0]))
            elif isinstance(part, sp.Abs):
                logs.append(power * self.log(part.args[0], positive=False))
            elif gammas := as_gammas(part):
                logs.extend(power * k * LogGamma(self._argument(x)) for x, k in gammas)
            elif reduced or part.is_Atom:
                bases.append((part, power))
            else:
                number, found = factors(self.normal(part))
                bases.append((number, power))
                for base, k in found:
                    take(base, power * k, reduced=True)

        take(sp.S(expression), sp.S.One)
        signs = [self.sign(base) for base, _ in bases]
        if 0 in signs:
            raise Refusal("a density is zero, or holds the logarithm of zero")
        odd = [index for index, (_, power) in enumerate(bases) if power.is_odd]
        unknown = [index for index in odd if signs[index] is None]
        known = int(sp.Mul(*(signs[index] or 1 for index in odd)))
        if positive and not unknown and known < 0:
            raise Refusal(f"{expression} is negative where it has to be positive")
        if positive and len(unknown) == 1:
            signs[unknown[0]] = known
        for (base, power), sign in zip(bases, signs, strict=True):
            logs.append(power * log_of_factor(sign * base if sign else sp.Abs(base)))
        return sp.Add(*logs)

    def exp(self, exponent: sp.Expr) -> sp.Expr:
        """exp(exponent) as a product of powers: the inverse of `log`."""
        product = []
        for key, power in collect(exponent, lambda part: part.has(sp.log, LogGamma)).items():
            if isinstance(key, LogGamma):
                product.append(Gamma(*key.args) ** power)
            elif isinstance(key, sp.log):
                product.append(_power(key.args[0], factored(power)))
            else:
                terms = collect(key * power, lambda part: part.has(*self.bounds))
                terms |= collect(terms.pop(sp.S.One, sp.S.Zero), lambda part: not part.is_Rational)
                product.extend(sp.exp(factor * term) for term, factor in terms.items())
        return sp.Mul(*product)


def log_of_factor(base: sp.Expr, below: int = 100) -> sp.Expr:
    """Its logarithm, with whole numbers below a limit split into primes."""
    if not base.is_Rational:
        return sp.log(base)
    logs = []
    for integer, sign in ((base.p, 1), (base.q, -1)):
        primes = sp.factorint(integer) if integer < below else {integer: 1}
        logs += [sign * power * sp.log(prime) for prime, power in primes.items()]
    return sp.Add(*logs)


def _power(base: sp.Expr, power: sp.Expr) -> sp.Expr:
    if base.is_Rational and power.is_Rational and max(abs(power.p), power.q) > _LARGEST_POWER:
        return Power(base, power)
    return base**power
