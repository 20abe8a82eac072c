"""Densities x^(−3/2) F(u), with u = (x − m)²/x, which x → m²/x leaves unchanged.

By the Cauchy–Schlömilch transformation their integral is that of F(u)/(m√u) over u > 0.
"""

from dataclasses import dataclass

import sympy as sp

from oracle.symbolic.algebra.domain import Domain
from oracle.symbolic.algebra.polynomials import coefficients, factored, terms_in
from oracle.symbolic.integration.changes import HALF_LINE, variable
from oracle.symbolic.integration.integrals import BETA, Conditions, NotClosed
from oracle.symbolic.integration.laws import Law, recognise

_POWER = -sp.Rational(3, 2)


@dataclass(frozen=True)
class Reciprocal:
    x: sp.Symbol
    centre: sp.Expr
    log_density: sp.Expr
    inner: Law
    """Of u."""

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def forward(self) -> sp.Expr:
        return (self.x - self.centre) ** 2 / self.x

    @property
    def margins(self) -> tuple[sp.Expr, ...]:
        return (*self.inner.margins, self.centre)

    @property
    def log_mass(self) -> sp.Expr:
        return self.inner.log_mass

    def expect(self, function: sp.Expr, conditions: Conditions) -> sp.Expr:
        given, weight = _given(function, self.x, self.centre, self.inner.x)
        return self.inner.expect(given, conditions) + (weight * self._mean_log() if weight != 0 else 0)

    def entropy(self, conditions: Conditions) -> sp.Expr:
        return self.expect(self.log_mass - self.log_density, conditions)

    def _mean_log(self) -> sp.Expr:
        """E log x = log m − ∫ M(s)/(1 + s) ds over s > 0, where M(s) = E[F(u + 4ms)/F(u)].

        For F = (u + c)^(−b − 1/2), M is (1 + 4ms/c)^−b, and the integral is Euler's for ₂F₁.
        """
        standard = self.inner.standard
        if standard.integral is not BETA or standard.a != sp.S.Half or len(self.inner.route) != 1:
            raise NotClosed(f"the mean of log {self.x} is an exponential integral")
        scale = self.inner.route[0].inverses[0].xreplace({standard.u: sp.S.Half})
        b, z = standard.b, factored(1 - 4 * self.centre / scale)
        return sp.log(self.centre) - sp.hyper((1, b), (b + 1,), z) / b


def _given(function: sp.Expr, x: sp.Symbol, m: sp.Expr, u: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """E[function | u], apart from a multiple of log x, and that multiple."""
    terms, mean = terms_in(function, x)
    weight = terms.pop(sp.log(x), sp.S.Zero)
    for key, coefficient in terms.items():
        base, power = key.as_base_exp()
        found = coefficients(key.args[0], x) if isinstance(key, sp.log) else None
        if base == x and power.is_Integer and abs(power) <= 4:
            # Both roots obey x² = (u + 2m)x − m², and their weighted mean is m.
            pair = (sp.S.One, m)
            for _ in range(abs(power)):
                low, high = pair
                up, down = (u + 2 * m) * high - m**2 * low, ((u + 2 * m) * low - high) / m**2
                pair = (high, up) if power > 0 else (down, low)
            mean += coefficient * pair[0]
        elif found and max(found) == 2 and factored(found[0] - found[2] * m**2) == 0:
            mean += coefficient * sp.log(found[2] * (u + 2 * m) + found.get(1, 0))
            weight += coefficient
        else:
            raise NotClosed(f"the mean of {key} is not closed")
    return mean, factored(weight)


def recognise_reciprocal(log_density: sp.Expr, x: sp.Symbol, domain: Domain) -> Reciprocal | None:
    terms, _ = terms_in(log_density, x)
    others = [key for key in terms if key != sp.log(x)]
    found = None
    if set(others) == {x, 1 / x}:
        found = {0: terms[1 / x], 2: terms[x]}
    elif len(others) == 1 and isinstance(others[0], sp.log):
        found = coefficients(others[0].args[0], x)
    if not found or max(found) != 2 or found[0] == 0 or domain.bounds[x] != HALF_LINE:
        return None
    square = factored(found[0] / found[2])
    if domain.sign(square) != 1:
        return None
    centre, u = domain.normal(sp.sqrt(square)), variable(HALF_LINE)
    # F is a function of u alone, so it is its own mean given u.
    log_f, weight = _given(log_density, x, centre, u)
    if weight != _POWER:
        return None
    domain = domain.where(u, HALF_LINE)
    return Reciprocal(
        x, centre, log_density, recognise(domain.normal(log_f - sp.log(centre) - sp.log(u) / 2), u, domain)
    )


def recognise_outcome(log_density: sp.Expr, x: sp.Symbol, domain: Domain) -> Law | Reciprocal:
    return recognise_reciprocal(log_density, x, domain) or recognise(log_density, x, domain)
