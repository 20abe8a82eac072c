"""Recognise a distribution on the counts as the terms of a power series with a known sum."""

from dataclasses import dataclass

import sympy as sp

from oracle.symbolic.algebra.domain import Domain
from oracle.symbolic.algebra.polynomials import coefficients, factored, line, terms_in
from oracle.symbolic.algebra.special import LogGamma
from oracle.symbolic.algebra.tidy import product
from oracle.symbolic.integration.integrals import Conditions, NotClosed

_Z = sp.Dummy("z", positive=True)


@dataclass(frozen=True)
class Counts:
    """x = low + j, where j has weights c(j)·z^j whose sum is exp(log_sum)."""

    x: sp.Symbol
    name: str
    low: sp.Expr
    high: sp.Expr
    z: sp.Expr
    log_sum: sp.Expr
    """In the symbol for z, less a constant."""
    log_mass: sp.Expr
    margins: tuple[sp.Expr, ...]

    def expect(self, function: sp.Expr, conditions: Conditions) -> sp.Expr:
        """The mean of a polynomial: each power of j is one more z d/dz on the sum."""
        polynomial = coefficients(function, self.x)
        if polynomial is None:
            raise NotClosed("it is no power series with a known sum")
        mean, moment = _Z * self.log_sum.diff(_Z) + self.low, sp.S.One
        total = polynomial[0]
        for degree in range(1, max(polynomial) + 1):
            moment = _Z * moment.diff(_Z) + mean * moment
            total += polynomial.get(degree, 0) * factored(moment.xreplace({_Z: self.z}))
        return total


def recognise_counts(log_mass: sp.Expr, x: sp.Symbol, domain: Domain) -> Counts:
    low, high = domain.bounds[x]
    j = sp.Dummy("j", integer=True, nonnegative=True)
    terms, constant = terms_in(log_mass.xreplace({x: low + j}), j)
    for key in [key for key in terms if isinstance(key, sp.log)]:
        if (straight := line(key.args[0], j)) and straight[0].is_positive:
            # j + c = Γ(j + c + 1)/Γ(j + c), so that any product of such factors telescopes.
            power, point = terms.pop(key), j + straight[1] / straight[0]
            constant += power * domain.log(straight[0])
            for call, sign in ((LogGamma(point + 1), 1), (LogGamma(point), -1)):
                terms[call] = terms.get(call, sp.S.Zero) + sign * power
    z = factored(product(terms.pop(j, sp.S.Zero), domain))
    # What is left beside z^j / j! tells the series apart.
    terms[LogGamma(j + 1)] = terms.get(LogGamma(j + 1), sp.S.Zero) + 1
    left = [(key, power) for key, power in terms.items() if power != 0]
    shape = line(left[0][0].args[0], j) if len(left) == 1 and isinstance(left[0][0], LogGamma) else None

    def series(
        name: str, log_sum: sp.Expr, scale: sp.Expr, *margins: sp.Expr, last: sp.Expr = high
    ) -> Counts:
        converges = all(domain.sign(margin) not in (0, -1) for margin in margins)
        total = constant + scale + log_sum.xreplace({_Z: z}) if converges else sp.oo
        return Counts(x, name, low, last, z, log_sum, total, margins)

    if high - low == 1:
        return series("sum over the two outcomes", sp.log(1 + _Z), sp.S.Zero)
    if not left and high == sp.oo:
        return series("exponential series", _Z, sp.S.Zero)
    if shape and (shape[0], left[0][1]) == (1, 1) and high == sp.oo:
        name = "geometric series" if shape[1] == 1 else "negative binomial series"
        return series(name, -shape[1] * sp.log(1 - _Z), LogGamma(shape[1]), shape[1], factored(1 - z))
    if shape and (shape[0], left[0][1]) == (-1, -1):
        trials = shape[1] - 1
        # Past the number of trials the binomial coefficient is zero, so a longer range adds nothing.
        if high - low == trials or (trials.is_integer and (high - low - trials).is_extended_positive):
            scale = -LogGamma(trials + 1)
            return series("binomial theorem", trials * sp.log(1 + _Z), scale, last=low + trials)
    raise NotClosed(
        f"its sum over {x} from {low} to {high} is not the whole of an exponential, geometric, binomial or "
        "negative binomial series"
    )
