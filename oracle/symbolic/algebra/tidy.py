"""One canonical form for results: logarithms, log Γ and ψ with rational coefficients in lowest terms."""

from collections import defaultdict
from collections.abc import Callable

import sympy as sp

from oracle.symbolic.algebra.domain import Domain, log_of_factor
from oracle.symbolic.algebra.polynomials import MAX_POWER, collect, factored, join
from oracle.symbolic.algebra.special import SMALL, Gamma, LogGamma, Psi

_TRANSCENDENTAL = (sp.log, Gamma, LogGamma, Psi, sp.S.EulerGamma, sp.Sum, sp.Piecewise, sp.hyper)
_KNOWN = {
    LogGamma(1): sp.S.Zero,
    LogGamma(sp.S.Half): sp.log(sp.pi) / 2,
    Psi(0, 1): -sp.S.EulerGamma,
    Psi(0, sp.S.Half): -sp.S.EulerGamma - 2 * sp.log(2),
    Psi(1, 1): sp.pi**2 / 6,
    Psi(1, sp.S.Half): sp.pi**2 / 2,
}


def _terms(expression: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    terms = collect(expression, lambda part: part.has(*_TRANSCENDENTAL))
    return {key: factored(coefficient) for key, coefficient in terms.items()}


def _moved(call: sp.Expr, target: sp.Expr, domain: Domain) -> sp.Expr:
    """log Γ or ψ written at an argument a whole number away, by Γ(x + 1) = xΓ(x)."""
    *order, x = call.args
    gap = int(factored(x - target))
    between = [(target if gap > 0 else x) + step for step in range(abs(gap))]
    if order:
        steps = [(-1) ** order[0] * sp.factorial(order[0]) / point ** (order[0] + 1) for point in between]
    else:
        steps = [domain.log(point) for point in between]
    moved = call.func(*order, target)
    return _KNOWN.get(moved, moved) + sp.sign(gap) * sp.Add(*steps)


def _recurrences(expression: sp.Expr, domain: Domain, choose: Callable) -> dict[sp.Expr, sp.Expr]:
    """Replacements that leave one log Γ or ψ of those whose arguments are whole numbers apart."""
    kept = {call for part in expression.atoms(sp.Sum, sp.Piecewise) for call in part.atoms(LogGamma, Psi)}
    replacements = {}
    groups: list[dict[sp.Expr, sp.Expr]] = []
    for call in sorted(expression.atoms(LogGamma, Psi) - kept, key=sp.default_sort_key):
        x = call.args[-1]
        if x.is_Rational and 0 < x <= SMALL and x.q <= 2:
            replacements[call] = _moved(call, x % 1 or sp.S.One, domain)
            continue
        for offsets in groups:
            first = next(iter(offsets))
            if (first.func, first.args[:-1], first.free_symbols) == (
                call.func,
                call.args[:-1],
                x.free_symbols,
            ):
                gap = factored(x - first.args[-1])
                if gap.is_Integer and abs(gap) <= MAX_POWER:
                    offsets[call] = gap
                    break
        else:
            groups.append({call: sp.S.Zero})
    for offsets in groups:
        target = choose(offsets, key=offsets.get)
        replacements |= {call: _moved(call, target.args[-1], domain) for call in offsets if call != target}
    return replacements


def tidy(expression: sp.Expr, domain: Domain) -> sp.Expr:
    """The canonical form. An expression that is zero by the rules of log, Γ and ψ becomes 0."""
    expression = domain.normal(sp.S(expression))
    down, up = (_recurrences(expression, domain, choose) for choose in (min, max))
    forms = [join(_terms(expression.xreplace(rule))) for rule in ([down] if down == up else [down, up])]
    return min(forms, key=lambda form: sum(1 for _ in sp.preorder_traversal(form)))


def cancelled(difference: sp.Expr, domain: Domain) -> sp.Expr:
    """`tidy`, with larger numbers split into primes too: 0 is all that is hoped for, so looks don't count."""
    difference = tidy(difference, domain)
    primes = {call: log_of_factor(call.args[0], below=10**18) for call in difference.atoms(sp.log)}
    return join(_terms(difference.xreplace(primes)))


def product(logarithm: sp.Expr, domain: Domain) -> sp.Expr:
    """exp(logarithm), with ratios of Γ cancelled."""
    return domain.exp(tidy(logarithm, domain))


def gather_logs(expression: sp.Expr) -> sp.Expr:
    """c log a − c log b as c log(a/b), which is shorter and loses fewer digits."""
    groups = defaultdict(list)
    others = []
    for term in sp.Add.make_args(expression):
        logs = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.log)]
        if len(logs) != 1:
            others.append(term)
            continue
        coefficient = term / logs[0]
        sign = -1 if coefficient.could_extract_minus_sign() else 1
        base, size = logs[0].args[0], sign * coefficient
        if base.is_Integer and size.is_Integer and size <= 8:
            base, size = base**size, sp.S.One
        groups[size].append((base, sign))
    for coefficient, parts in groups.items():
        sign = max(sign for _, sign in parts)
        others.append(sign * coefficient * sp.log(sp.Mul(*(base ** (sign * k) for base, k in parts))))
    return sp.Add(*others)
