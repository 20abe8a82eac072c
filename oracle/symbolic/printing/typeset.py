"""Equations laid out for reading: squares completed, and lines that fit a page."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import TypeAlias

import sympy as sp

from oracle.symbolic.algebra.domain import Domain
from oracle.symbolic.algebra.polynomials import coefficients, factored
from oracle.symbolic.algebra.special import Gamma, LogGamma
from oracle.symbolic.printing.printers import Beta, LogBeta, bracketed, inline, signed, width

WIDTH = 58
"""Of a line's right-hand side, in characters of about half an em."""


def _with_betas(powers: dict[sp.Expr, sp.Expr], kind: type, beta: type) -> dict[sp.Expr, sp.Expr]:
    """Γ(a)Γ(b)/Γ(a + b) as B(a, b), among {call: power}; likewise for their logarithms."""
    calls: list[sp.Expr] = sorted((call for call in powers if call.func is kind), key=sp.default_sort_key)
    for first, second in combinations_with_replacement(calls, 2):
        both = kind(first.args[0] + second.args[0])
        if first != second and {first, second, both} <= set(powers):
            power = powers[first]
            if powers[second] == power == -powers[both]:
                powers = {call: k for call, k in powers.items() if call not in (first, second, both)}
                powers[beta(*first.args, *second.args)] = power
    return powers


def complete_squares(expression: sp.Expr, variables: tuple[sp.Symbol, ...]) -> sp.Expr:
    """Each quadratic in a variable, or in its logarithm, as A(x − m)² + B."""

    def complete(total: sp.Expr) -> sp.Expr:
        for x in variables:
            for inner in (x, sp.log(x)):
                z = sp.Dummy()
                found = coefficients(total.xreplace({inner: z}), z) if total.has(inner**2) else None
                if found and set(found) == {0, 1, 2} and not sp.Tuple(*found.values()).has(x):
                    centre = factored(-found[1] / (2 * found[2]))
                    least = factored(found[0] - found[2] * centre**2)
                    if (least * found[2]).is_nonnegative:
                        return found[2] * (inner - centre) ** 2 + least
        return total

    return expression.replace(lambda part: part.is_Add, complete)


def oriented(expression: sp.Expr, domain: Domain) -> sp.Expr:
    """Each term with the sign taken out of its negative factors: −(1 − p) log p for (p − 1) log p."""
    terms = []
    for term in sp.Add.make_args(expression):
        parts, sign = [], 1
        for part in sp.Mul.make_args(term):
            base, power = part.as_base_exp()
            if base.is_Add and power.is_Integer and domain.sign(base, effort=1) == -1:
                part, sign = (-base) ** power, -sign if power % 2 else sign
            parts.append(part)
        terms.append(sp.Mul(sign, *parts))
    return sp.Add(*terms)


def _term(term: sp.Expr) -> list[str]:
    """One term of a sum, without a sign, as pieces between which a line may break."""
    parts = sp.Mul.make_args(term)
    calls = [part for part in parts if part.has(sp.log, sp.Sum, sp.Piecewise, sp.hyper) or part.is_Function]
    calls.sort(key=lambda call: call.func.__name__ != "q")
    coefficient = sp.Mul(*(part for part in parts if part not in calls), evaluate=False)
    text = inline(coefficient)
    pieces = [] if coefficient == 1 and calls else [bracketed(text) if coefficient.is_Add and calls else text]
    if width(text) > WIDTH:
        pieces = _factors(coefficient)
    for call in calls:
        if isinstance(call, sp.Sum):
            index, low, high = call.limits[0]
            head = rf"\sum_{{{inline(index)}={inline(low)}}}^{{{inline(high)}}}"
            weight, summand = call.function.as_independent(sp.Add, as_Add=False)
            if summand.is_Add and width(inline(call.function)) > WIDTH / 2:
                pieces += _enclosed(f"{head} {inline(weight) if weight != 1 else ''}", summand)
            else:
                inside = " ".join(summands(call.function))
                pieces.append(f"{head} {bracketed(inside) if call.function.is_Add else inside}")
        elif isinstance(call, sp.Piecewise):
            pieces += _enclosed("", call.args[-1][0])
        elif isinstance(call, sp.log) and width(inline(call)) > WIDTH and call.args[0].is_Add:
            pieces += _enclosed(r"\log", call.args[0])
        else:
            pieces.append(bracketed(inline(call)) if call.is_Add else inline(call))
    if len(pieces) > 1 and width(pieces[0] + " " + pieces[1]) < WIDTH:
        pieces[:2] = [rf"{pieces[0]}\,{pieces[1]}"]
    return pieces


def _enclosed(head: str, total: sp.Expr) -> list[str]:
    pieces = summands(total)
    pieces[0] = rf"{head}\Big[{pieces[0]}"
    pieces[-1] += r"\Big]"
    return pieces


def _factors(product: sp.Expr) -> list[str]:
    """A long product as several shorter ones."""
    pieces: list[str] = []
    held: list[sp.Expr] = []
    for factor in sorted(sp.Mul.make_args(product), key=lambda part: width(inline(part))):
        if held and width(inline(sp.Mul(*held, factor))) > WIDTH:
            pieces.append((r"\times " if pieces else "") + inline(sp.Mul(*held)))
            held = []
        base, power = factor.as_base_exp()
        if width(inline(factor)) > WIDTH and base.is_Add:
            pieces += _enclosed(r"\times" if pieces else "", base)
            pieces[-1] += "" if power == 1 else f"^{{{inline(power)}}}"
        else:
            held.append(factor)
    if held:
        pieces.append((r"\times " if pieces else "") + inline(sp.Mul(*held)))
    return pieces


def summands(expression: sp.Expr) -> list[str]:
    """A sum, as pieces between which a line may break."""
    expression = oriented(expression, Domain())
    logs = {term.as_coeff_Mul()[1]: term.as_coeff_Mul()[0] for term in sp.Add.make_args(expression)}
    total = sp.Add(*(k * call for call, k in _with_betas(logs, LogGamma, LogBeta).items()))
    return signed(total, _term)


def density(expression: sp.Expr) -> list[str]:
    """A product, as pieces for `aligned`."""
    parts = sp.Mul.make_args(expression)
    gammas = [part for part in parts if isinstance(part.as_base_exp()[0], Gamma)]
    powers = _with_betas(dict(part.as_base_exp() for part in gammas), Gamma, Beta)
    return _factors(
        sp.Mul(*(part for part in parts if part not in gammas), *(b**k for b, k in powers.items()))
    )


Side: TypeAlias = sp.Expr | str | list[str]


def aligned(*equations: Sequence[Side]) -> str:
    """An aligned block. Each equation is a name and its equal forms: expressions, LaTeX or pieces."""
    lines = []
    for name, *sides in equations:
        for side in sides:
            pieces = [side] if isinstance(side, str) else side if isinstance(side, list) else summands(side)
            joint = r"\quad" if pieces[0].startswith(r"\text{") else "="
            line = f"{name} &{joint} {pieces[0]}"
            name = ""
            for piece in pieces[1:]:
                if width(f"{line.partition('&')[2]} {piece}") > WIDTH:
                    lines.append(line)
                    line = r"&\qquad {}"
                line += f" {piece}"
            lines.append(line)
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"
