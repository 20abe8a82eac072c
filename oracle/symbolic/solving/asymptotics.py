"""How mutual information falls as data grow."""

from dataclasses import replace

import sympy as sp

from oracle.symbolic.algebra.domain import Domain
from oracle.symbolic.algebra.polynomials import (
    Refusal,
    coefficients,
    collect,
    factored,
    factors,
    join,
    line,
    terms_in,
)
from oracle.symbolic.algebra.special import LogGamma, Psi
from oracle.symbolic.algebra.tidy import tidy
from oracle.symbolic.integration.laws import recognise_joint
from oracle.symbolic.printing.printers import HAT
from oracle.symbolic.solving.expectations import Expectations

_DEPTH = 4
"""Powers of 1/n kept in each function's series: two for the answer, and two that coefficients may use up."""


def _amount(taken: set[str]) -> sp.Symbol:
    """The symbol for the number of observations."""
    return sp.Symbol(next(name for name in ("n", "N", "n_obs", "n_data") if name not in taken), positive=True)


def large_data(expectations: Expectations) -> tuple[list[tuple[int, sp.Expr]], sp.Symbol]:
    """(k, coefficient of n^−k) pairs of mutual information after n observations, and n.

    With θ̂ their maximum-likelihood estimate, in an exponential family their
    log-likelihood is n E_θ̂ log p(y|θ), up to a constant.
    """
    problem = expectations.problem
    n = _amount({symbol.name for symbol in problem.symbols})
    estimates = {t: sp.Symbol(t.name + HAT, **t.assumptions0) for t in problem.parameters}
    domain = problem.domain
    for t, estimate in estimates.items():
        domain = domain.where(estimate, domain.bounds[t])
    mean = sp.S.Zero
    for key, coefficient in terms_in(problem.log_likelihood, *problem.parameters)[0].items():
        if key.has(problem.y):
            raise Refusal("the likelihood is no exponential family")
        mean += key * problem.likelihood.expect(coefficient, []).xreplace(estimates)
    log_posterior = problem.log_prior + n * mean
    posterior = recognise_joint(log_posterior, problem.parameters, domain)
    later = replace(problem, domain=domain, prior=posterior, log_prior=log_posterior - posterior.log_mass)
    terms = []
    for k, coefficient in leading_terms(Expectations(later).information()[2].value, n, Domain()).items():
        # The prior's part and the data's read better apart.
        parts = [coefficient]
        if coefficient.has(*estimates.values()):
            weights, rest = terms_in(coefficient, *(coefficient.free_symbols - set(estimates.values())))
            parts = [join(weights), rest]
        terms += [(k, factored(part)) for part in parts]
    return terms, n


def _series(call: sp.Expr, n: sp.Symbol, domain: Domain) -> sp.Expr:
    """log, log Γ or ψ of x = cn + d for large n, the last two by Stirling's series."""
    x = call.args[-1]
    straight = line(x, n)
    if not straight:
        raise Refusal(f"{call} has no series that the engine knows")
    slope, intercept = straight
    z = slope * n
    # The series in Bernoulli polynomials is about cn itself (DLMF 5.11.8), so nothing is expanded twice.
    orders = range(1, _DEPTH + 1)
    log_z = domain.log(slope) + sp.log(n)
    if isinstance(call, sp.log):
        return log_z - sp.Add(*((-intercept / z) ** k / k for k in orders))
    h = sp.Dummy()
    bernoulli = {k: sp.bernoulli(k, h).xreplace({h: intercept}) for k in range(1, _DEPTH + 2)}
    if isinstance(call, LogGamma):
        tail = sp.Add(*((-1) ** (k + 1) * bernoulli[k + 1] / (k * (k + 1) * z**k) for k in orders))
        return (x - sp.S.Half) * log_z - z + (sp.log(2) + sp.log(sp.pi)) / 2 + tail
    if call.args[0] != 0:
        raise Refusal(f"{call} has no series that the engine knows")
    return log_z - sp.Add(*((-1) ** k * bernoulli[k] / (k * z**k) for k in orders))


def _laurent(ratio: sp.Expr, n: sp.Symbol) -> dict[int, sp.Expr]:
    """{k: coefficient of n^−k} of a rational function, up to k = 2, by long division."""
    number, found = factors(ratio)
    above, below = (
        coefficients(sp.Mul(*(base ** abs(k) for base, k in found if k * side > 0)), n) for side in (1, -1)
    )
    if above is None or below is None or max(above) - max(below) > _DEPTH - 2:
        raise Refusal(f"{ratio} has no series that the engine knows")
    top, series = max(below), {}
    for power in range(max(above) - top, -3, -1):
        series[-power] = quotient = factored(above.get(power + top, sp.S.Zero) / below[top])
        for degree, coefficient in below.items():
            above[power + degree] = above.get(power + degree, 0) - quotient * coefficient
    return {k: number * coefficient for k, coefficient in series.items()}


def leading_terms(expression: sp.Expr, n: sp.Symbol, domain: Domain) -> dict[int, sp.Expr]:
    """{k: coefficient of n^−k} for k up to 2, of a closed form in log, log Γ and ψ."""
    if expression.has(sp.Sum, sp.hyper, sp.Piecewise):
        raise Refusal("the term is not closed")
    found: dict[int, sp.Expr] = {}
    terms = collect(expression, lambda part: any(call.has(n) for call in part.atoms(sp.log, LogGamma, Psi)))
    for call, ratio in terms.items():
        series = _series(call, n, domain) if call != 1 else call
        weights = _laurent(ratio, n)
        for key, coefficient in collect(series, lambda part: part.has(n)).items():
            logarithm = sp.log(n) if key.has(sp.log) else 1
            order = 0 if key == logarithm else -int((key / logarithm).as_base_exp()[1])
            for k, weight in weights.items():
                if order + k <= 2:
                    found[order + k] = found.get(order + k, 0) + weight * coefficient * logarithm
    reduced = {k: tidy(coefficient, domain) for k, coefficient in sorted(found.items())}
    return {k: coefficient for k, coefficient in reduced.items() if coefficient != 0}
