"""The three base integrals, and every expectation that follows from them by differentiation.

Each is Z(a, b) = ∫ exp(a·S(u) + b·T(u)) du over a standard range, up to a fixed factor. Multiplying the
integrand by a power shifts a and b; multiplying it by S or T differentiates Z.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import sympy as sp

from oracle.symbolic.algebra.domain import Bounds, Domain
from oracle.symbolic.algebra.polynomials import Refusal, collect, factored, factors, line, terms_in
from oracle.symbolic.algebra.special import Psi, hold
from oracle.symbolic.algebra.tidy import product

_A, _B = sp.Dummy("a", positive=True), sp.Dummy("b", positive=True)


class NotClosed(Refusal):
    """An integral is none of those the engine knows."""


@dataclass(frozen=True)
class ConvergenceCondition:
    """An expectation is finite only if `margin` is positive; otherwise it is infinite with this sign."""

    margin: sp.Expr
    sign: int | None


Conditions = list[ConvergenceCondition]
"""Each expectation appends those that it needs."""


@dataclass(frozen=True)
class Integral:
    name: str
    bounds: Bounds
    statistics: Callable[[sp.Symbol], tuple[sp.Expr, sp.Expr]]
    offsets: tuple[int, int]
    """The integrand's exponents are a and b less these."""
    log_value: sp.Expr

    def at(self, formula: sp.Expr, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        return formula.xreplace({_A: a, _B: b})

    def log(self, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        return self.at(hold(self.log_value), a, b)

    def moment(self, a: sp.Expr, b: sp.Expr, orders: tuple[int, int]) -> sp.Expr:
        """E[S^i T^j]."""
        return self.at(_derivative(self.log_value, orders), a, b)

    def entropy(self, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        first, second = (_derivative(self.log_value, orders) for orders in ((1, 0), (0, 1)))
        exponent = (_A - self.offsets[0]) * first + (_B - self.offsets[1]) * second
        return self.at(sp.expand_mul(hold(self.log_value) - exponent), a, b)


@cache
def _derivative(log_value: sp.Expr, orders: tuple[int, int]) -> sp.Expr:
    """A derivative of Z, over Z."""
    result = sp.S.One
    for symbol in [_A] * orders[0] + [_B] * orders[1]:
        result = result.diff(symbol) + result * log_value.diff(symbol)
    return hold(result)


GAMMA = Integral(
    "gamma", (sp.S.Zero, sp.oo), lambda u: (sp.log(u), -u), (1, 0), sp.loggamma(_A) - _A * sp.log(_B)
)
BETA = Integral(
    "beta",
    (sp.S.Zero, sp.S.One),
    lambda u: (sp.log(u), sp.log(1 - u)),
    (1, 1),
    sp.loggamma(_A) + sp.loggamma(_B) - sp.loggamma(_A + _B),
)
GAUSSIAN = Integral(
    "Gaussian",
    (-sp.oo, sp.oo),
    lambda u: (u, -(u**2) / 2),
    (0, 0),
    _A**2 / (2 * _B) + (sp.log(2) + sp.log(sp.pi) - sp.log(_B)) / 2,
)


def exponents(integral: Integral, terms: dict[sp.Expr, sp.Expr], u: sp.Symbol) -> list[sp.Expr] | None:
    """The coefficients of S and T in a log-integrand, if it holds nothing else."""
    statistics = [statistic.as_coeff_Mul() for statistic in integral.statistics(u)]
    if not set(terms) <= {key for _, key in statistics}:
        return None
    return [terms.get(key, sp.S.Zero) / scale for scale, key in statistics]


@dataclass(frozen=True)
class Standard:
    """The distribution of u whose density is a base integral's integrand, normalised."""

    integral: Integral
    u: sp.Symbol
    a: sp.Expr
    b: sp.Expr

    @property
    def margins(self) -> tuple[sp.Expr, ...]:
        """What must be positive for the integral to converge."""
        return (self.b,) if self.integral is GAUSSIAN else (self.a, self.b)

    def expect(self, function: sp.Expr, domain: Domain, conditions: Conditions) -> sp.Expr:
        u = self.u
        domain = domain.where(u, self.integral.bounds)
        groups = defaultdict(list)
        for key, coefficient in collect(domain.normal(function), lambda part: part.has(u)).items():
            logs = [factor for factor in sp.Mul.make_args(key) if self._differentiates(factor)]
            others = [factor for factor in sp.Mul.make_args(key) if factor not in logs]
            ratios = [factor for factor in others if factor.is_rational_function(u)]
            roots = [factor for factor in others if factor not in ratios]
            groups[sp.Mul(*logs), sp.Mul(*roots)].append(sp.Mul(coefficient, *ratios))
        return sp.Add(
            *(
                coefficient * self._monomial(power * roots, logs, ends, domain, conditions)
                for (logs, roots), group in groups.items()
                for coefficient, power, ends in self._monomials(group)
            )
        )

    def _differentiates(self, factor: sp.Expr) -> bool:
        base, power = factor.as_base_exp()
        kind = base == self.u if self.integral is GAUSSIAN else isinstance(base, sp.log)
        return bool(kind and power.is_Integer and power > 0)

    def _monomials(self, group: list[sp.Expr]) -> Iterator[tuple[sp.Expr, sp.Expr, list]]:
        """Coefficient, product of powers, and the sign of the whole group at each end of the range."""
        u, shared, rest = self.u, sp.S.One, sp.Add(*group)
        # Powers of u and of 1 − u are not independent: only in lowest terms are the poles the true ones.
        if self.integral is BETA and rest.has(u):
            rest, found = factors(rest)
            for base, power in found:
                if base in (u, 1 - u, u - 1):
                    shared *= (u if base == u else 1 - u) ** power
                    rest *= -1 if base == u - 1 and power % 2 else 1
                else:
                    rest *= base**power
        is_polynomial = self.integral is BETA and rest.is_polynomial(u)
        for key, coefficient in collect(rest, lambda part: part.has(u)).items():
            if (coefficient := factored(coefficient)) != 0:
                ends = [
                    rest.xreplace({u: end}) if is_polynomial else coefficient for end in self.integral.bounds
                ]
                yield coefficient, shared * key, ends

    def _monomial(
        self,
        power: sp.Expr,
        logs: sp.Expr,
        ends: list[sp.Expr],
        domain: Domain,
        conditions: Conditions,
    ) -> sp.Expr:
        integral, u = self.integral, self.u
        tilt, constant = terms_in(domain.log(power), u)
        shifts = exponents(integral, tilt, u)
        if shifts is None and self._explodes(tilt, domain):
            conditions.append(ConvergenceCondition(sp.S.Zero, None))
            return sp.S.Zero
        if shifts is None or domain.sign(power) != 1:
            raise NotClosed(f"it is no {integral.name} integral")
        a, b = factored(self.a + shifts[0]), factored(self.b + shifts[1])
        powers = dict(logs.as_powers_dict()) if logs != 1 else {}
        i, j = (int(powers.pop(statistic, 0)) for statistic in integral.statistics(u))
        # log(1 − u) vanishes like u at 0, and log u like 1 − u at 1, which the margins allow for.
        margins = [a + j, b + i] if integral is BETA else [a if integral is GAMMA else sp.S.One, b]
        diverges = False
        for margin, shift, end in zip(margins, shifts, ends, strict=True):
            if not shift.is_nonnegative and domain.sign(margin) != 1:
                sign = domain.sign(factored(end))
                flips = i + j if integral is BETA or margin is a else 0
                conditions.append(
                    ConvergenceCondition(margin, None if powers or sign is None else sign * (-1) ** flips)
                )
                diverges |= domain.sign(margin) is not None
        if diverges:
            return sp.S.Zero
        mean = self._other_log(powers, a, b, i + j) if powers else integral.moment(a, b, (i, j))
        if not any(shifts):
            return domain.exp(constant) * mean
        scale = constant - integral.log(self.a, self.b)
        lowered = not shifts[0 if j else 1].is_nonnegative and domain.sign(a if j else b) != 1
        if integral is BETA and i + j == 1 and lowered:
            return self._near_pole(a, b, bool(j), scale, domain)
        return product(integral.log(a, b) + scale, domain) * mean

    def _near_pole(self, a: sp.Expr, b: sp.Expr, second: bool, scale: sp.Expr, domain: Domain) -> sp.Expr:
        """∫ u^(a−1) (1−u)^(b−1) log(1−u) du is B(a, b)(ψ(b) − ψ(a + b)), which tends to −ψ′(b) at a = 0."""
        a, b = (a, b) if second else (b, a)
        limit = -Psi(1, b) * product(scale, domain)
        if a == 0:
            return limit
        # Γ(a) = Γ(a + 1)/a keeps every logarithm's argument positive.
        weight = product(BETA.log(a + 1, b) + scale, domain) * (a + b) / a
        general = factored(weight) * (Psi(0, b) - Psi(0, a + b))
        if a.is_number:
            return general
        unknown = min(a.free_symbols, key=str)
        if straight := line(a, unknown):
            point = {unknown: -straight[1] / straight[0]}
            limit = -Psi(1, b.xreplace(point)) * product(scale.xreplace(point), domain)
            return sp.Piecewise((limit, sp.Eq(unknown, point[unknown])), (general, True))
        return sp.Piecewise((limit, sp.Eq(a, 0)), (general, True))

    def _other_log(self, powers: dict[sp.Expr, sp.Expr], a: sp.Expr, b: sp.Expr, others: int) -> sp.Expr:
        """E log(c + d·u) under a beta, by the logarithm's series and the beta integral term by term."""
        (call, power), *more = powers.items()
        straight = line(call.args[0], self.u) if isinstance(call, sp.log) else None
        if self.integral is not BETA or more or others or power != 1 or not straight:
            raise NotClosed(f"it is no {self.integral.name} integral")
        slope, intercept = straight
        z = factored(-slope / intercept)
        return sp.log(intercept) - z * a / (a + b) * sp.hyper((1, 1, a + 1), (2, a + b + 1), z)

    def _explodes(self, tilt: dict[sp.Expr, sp.Expr], domain: Domain) -> bool:
        """Whether exp(tilt) outgrows the density at an end of the range."""
        extra = [coefficient * key for key, coefficient in tilt.items() if not isinstance(key, sp.log)]
        if self.integral is GAUSSIAN or len(extra) != 1 or domain.sign(extra[0]) != 1:
            return False
        orders = exponents(BETA, terms_in(domain.log(extra[0]), self.u)[0], self.u)
        if orders is None:
            return False
        margins = orders if self.integral is BETA else [orders[0], 1 - orders[0]]
        return any(domain.sign(margin) == -1 for margin in margins)
