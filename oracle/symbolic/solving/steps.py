"""The steps that every derivation shares. Each says what was found, and by which integral or rule."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from oracle.symbolic.algebra.domain import Domain
from oracle.symbolic.algebra.polynomials import Refusal, factored
from oracle.symbolic.algebra.special import LogGamma, Psi
from oracle.symbolic.algebra.tidy import cancelled
from oracle.symbolic.derivation import Step
from oracle.symbolic.evaluation.program import vanishes
from oracle.symbolic.integration.finiteness import Quantity, relation
from oracle.symbolic.printing.printers import HAT, inline, plain
from oracle.symbolic.printing.typeset import Side, aligned, summands

TOTAL, WITHIN, BETWEEN = r"H(q)", r"\mathbb{E}\,H", r"I"
ENTROPY_IDENTITY = rf"{TOTAL} - {WITHIN} - {BETWEEN}"
PAIRWISE, REVERSE = r"\mathbb{E}\,\mathrm{KL}", r"I_{\mathrm{rev}}"
VARIANCE_IDENTITY = r"\mathrm{Var} - \mathbb{E}\,\mathrm{Var} - \mathrm{Var}\,\mathbb{E}"
PAIRWISE_IDENTITY = rf"{PAIRWISE} - {BETWEEN} - {REVERSE}"
PAIRWISE_TOTAL = "Under this measure the total is defined as the sum of the other two terms."


@dataclass(frozen=True)
class Solution:
    """Three terms and how they were found, still in the engine's own symbols."""

    total: Quantity
    within: Quantity
    between: Quantity
    steps: list[Step]
    predictive: sp.Expr


def _sides(result: Quantity) -> list[Side]:
    """A result, and beneath it what it is where that formula does not hold."""
    lines: list[Side] = [r"\text{undefined}" if result.finite is sp.nan else result.finite]
    if result.margins:
        conditions = r" \text{ and } ".join(inline(relation(margin)) for margin in result.margins)
        otherwise = r"\text{undefined}" if result.otherwise is sp.nan else inline(result.otherwise)
        lines.append(rf"\text{{if }} {conditions}\text{{, and otherwise }} {otherwise}")
    for cases in result.value.atoms(sp.Piecewise):
        limit, point = cases.args[0]
        lines.append(rf"\text{{at }} {inline(point)} \text{{ the bracket is its limit, }} {inline(limit)}")
    return lines


def identity(
    difference: str,
    terms: tuple[Quantity, ...],
    domain: Domain,
    reduce: Callable[[sp.Expr], sp.Expr] | None = None,
) -> Step:
    """The first term less the others. They were derived apart, so that 0 is a finding."""
    if any(term.diverges for term in terms):
        rule = "A term is not finite, so the identity cannot be put as a difference."
        return Step("Identity", rule, aligned((difference, r"\text{is undefined}")), sp.nan)
    residual = terms[0].value - sp.Add(*(term.value for term in terms[1:]))
    residual = reduce(residual) if reduce else cancelled(residual, domain)
    remarks = []
    if residual == 0:
        special = any(term.value.has(sp.log, LogGamma, Psi) for term in terms)
        how = "By Γ(x + 1) = xΓ(x) and the rules of logarithms" if special else "Over a common denominator"
        rule = f"{how} they cancel exactly."
    elif residual.has(sp.Sum):
        rule = "Their series do not cancel term by term, so here the identity takes numbers to confirm."
        remarks = [r"\text{to be confirmed with numbers}"]
    elif vanishes(residual, domain.given(*(margin for term in terms for margin in term.margins))):
        rule = "What is left of their difference is 0 to 30 decimal places at four arbitrary points."
    else:
        raise Refusal(f"the engine's terms do not add up, so it withholds them: {plain(residual)} is left")
    return Step(
        "Identity", f"The terms were derived apart. {rule}", aligned((difference, "0", *remarks)), residual
    )


def expansion(terms: list[tuple[int, sp.Expr]], n: sp.Symbol) -> Step:
    """From (k, coefficient of n^−k) pairs."""
    parts = [factored(coefficient / n**k) for k, coefficient in terms if coefficient != 0]
    pieces: list[str] = []
    for part in parts:
        first, *rest = summands(part)
        pieces += [first if first.startswith("-") or not pieces else f"+ {first}", *rest]
    rule = (
        f"The same derivation for the posterior after {n} observations, then Stirling's series for log Γ and "
        f"ψ. The first term is d/2{n} for d free parameters, whether or not the model is right."
    )
    if HAT in str(parts):
        rule += " A hat marks the maximum-likelihood estimate from those observations."
    latex = aligned((rf"I_{{{inline(n)}}}", [*pieces, rf"+ O({inline(n)}^{{-3}})"]))
    return Step("Large-data expansion", rule, latex, sp.Add(*parts))


def found(title: str, rule: str, result: Quantity, *equations: tuple) -> Step:
    """A step whose last equation ends in the result."""
    *before, last = equations
    if result.diverges:
        rule = "The integral that defines it diverges."
    return Step(title, rule, aligned(*before, (*last, *_sides(result))), result.expression)
