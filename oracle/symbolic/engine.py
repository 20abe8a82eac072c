"""From two densities to a derivation."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import sympy as sp

from oracle.measures import BRIER, ENTROPY, PAIRWISE, VARIANCE, Measure, resolve
from oracle.messages import quoted
from oracle.symbolic.algebra import inputs
from oracle.symbolic.algebra.domain import Domain
from oracle.symbolic.algebra.polynomials import Refusal, time_limit
from oracle.symbolic.algebra.special import hold, release
from oracle.symbolic.algebra.tidy import cancelled
from oracle.symbolic.derivation import Derivation, Step
from oracle.symbolic.evaluation.program import MPMATH_LOCK, vanishes
from oracle.symbolic.evaluation.substitution import substitutable
from oracle.symbolic.evaluation.sums import Sum
from oracle.symbolic.integration.finiteness import relation, strongest
from oracle.symbolic.pair import Pair, Simplex
from oracle.symbolic.printing.printers import short_names
from oracle.symbolic.solving.expectations import Expectations, Q
from oracle.symbolic.solving.problem import read
from oracle.symbolic.solving.simplex import SimplexWriter
from oracle.symbolic.solving.steps import Solution
from oracle.symbolic.solving.writer import Writer

DERIVATIONS: dict[Measure, tuple[Callable[[Writer], Solution], Callable[[SimplexWriter], Solution]]] = {
    ENTROPY: (Writer.entropy, SimplexWriter.entropy),
    VARIANCE: (Writer.variance, SimplexWriter.variance),
    PAIRWISE: (Writer.pairwise, SimplexWriter.pairwise),
    BRIER: (Writer.brier, SimplexWriter.brier),
}
"""How each measure is derived: on ordinary supports, and on the simplex."""


def derive(
    likelihood: sp.Expr,
    prior: sp.Expr,
    outcome: tuple[sp.Symbol, sp.Set],
    parameters: Mapping[sp.Symbol, sp.Set],
    *,
    measure: str | Measure = "entropy",
) -> Derivation:
    """Total, within and between for a conjugate pair, as SymPy expressions in the caller's symbols.

    With q(y) = ∫ p(y|θ) p(θ) dθ and G the measure's entropy, the total is G(q), within is E G(p(·|θ)), and
    between is the rest. `measure` is "entropy", "variance", "pairwise" or, for counts, "brier".

    `likelihood` is p(y|θ) and `prior` is p(θ), both normalised. `outcome` is y and its support, and
    `parameters` maps each part of θ to its own. A support is an `Interval`, or `S.Naturals0` or a `Range`
    for counts. A pair that the engine cannot do raises a ValueError with the cause.

    >>> from sympy import Interval, exp, gamma, oo, symbols
    >>> y, t, a = symbols("y t a")
    >>> prior = t ** (a - 1) * exp(-t) / gamma(a)
    >>> waiting = oracle.derive(t * exp(-t * y), prior, (y, Interval(0, oo)), {t: Interval(0, oo)})
    >>> waiting.mutual_information
    -log(a) + polygamma(0, a + 1)
    >>> waiting.mutual_information.subs(a, 3).evalf(6)
    0.157505
    """
    if not (isinstance(outcome, (tuple, list)) and len(outcome) == 2):
        raise ValueError("outcome must be a symbol and its support, such as (y, Interval(0, oo))")
    if not (isinstance(parameters, Mapping) and 1 <= len(parameters) <= inputs.MAX_PARAMETERS):
        raise ValueError(
            f"parameters must map 1 to {inputs.MAX_PARAMETERS} symbols to their supports, "
            "such as {t: Interval(0, oo)}"
        )
    for variable, where in (outcome, *parameters.items()):
        inputs.support(variable, where)
    if outcome[0] in parameters:
        raise ValueError(f"{outcome[0]} cannot be both the outcome and a parameter")
    densities = inputs.density("likelihood", likelihood), inputs.density("prior", prior)
    return derive_pair(Pair(*densities, (outcome[0], outcome[1]), dict(parameters)), measure)


def _on_simplex(pair: Pair) -> bool:
    return any(isinstance(where, Simplex) for where in pair.parameters.values())


def derive_pair(pair: Pair, measure: str | Measure = "entropy") -> Derivation:
    measure = resolve(measure)
    measure.require("reals" if isinstance(pair.outcome[1], sp.Interval) else "counts")
    if measure not in DERIVATIONS:
        raise Refusal(
            f"the engine cannot derive the measure {quoted(measure.name)}: it integrates powers and logarithms of "
            f"the densities, which gives {', '.join(each.name for each in DERIVATIONS)}. The others are "
            "computed numerically, by decompose"
        )
    return _cached_derivation(pair, measure)


@lru_cache(maxsize=64)
def _cached_derivation(pair: Pair, measure: Measure) -> Derivation:
    try:
        # SymPy calls on mpmath to find the sign of a number.
        with MPMATH_LOCK, time_limit(), short_names(pair.hyperparameters, pair.variables):
            return _derive(pair, measure)
    except RecursionError:
        raise Refusal("the densities are nested too deeply to work with") from None


def _derive(pair: Pair, measure: Measure) -> Derivation:
    on_supports, on_simplex = DERIVATIONS[measure]
    if _on_simplex(pair):
        classes = SimplexWriter(pair)
        given = {classes.alpha: classes.alpha, classes.size: classes.size}
        return _in_callers_symbols(pair, measure, on_simplex(classes), given, (), classes.written_out)
    problem = read(pair)
    solution = on_supports(Writer(Expectations(problem)))
    callers = {signed: symbol for symbol, signed in problem.symbols.items()}

    def finish(expression: sp.Expr) -> sp.Expr:
        expression = expression.xreplace({Q(problem.y): solution.predictive}).xreplace(callers)
        return expression.xreplace({series: Sum(*series.args) for series in expression.atoms(sp.Sum)})

    return _in_callers_symbols(pair, measure, solution, problem.symbols, problem.domain.positives, finish)


def _in_callers_symbols(
    pair: Pair,
    measure: Measure,
    solution: Solution,
    signed: dict[sp.Expr, sp.Expr],
    positives: tuple[sp.Expr, ...],
    finish: Callable[[sp.Expr], sp.Expr],
) -> Derivation:
    """The solution in the caller's symbols and SymPy's functions."""
    terms = {"total": solution.total, "within": solution.within, "between": solution.between}
    for name, term in terms.items():
        if term.expression is sp.nan:
            raise Refusal(f"the {name} term is undefined: its integral has infinite parts of both signs")
    hyperparameters = sorted(set(signed) - pair.variables, key=str)
    margins = strongest([*positives, *(margin for term in terms.values() for margin in term.margins)])
    conditions = [finish(relation(margin)) for margin in margins]
    for symbol in hyperparameters:
        implied = any((signed[symbol] - margin).is_positive for margin in margins if margin.is_Add)
        if signed[symbol].is_positive and not symbol.is_positive and not implied:
            conditions.append(sp.Gt(symbol, 0))
    expressions: dict[str, Any] = {
        name: substitutable(release(finish(term.expression))) for name, term in terms.items()
    }
    series = not _on_simplex(pair) and any(term.has(sp.Sum) for term in expressions.values())
    return Derivation(
        **expressions,
        measure=measure,
        unit=measure.unit_for("classes" if _on_simplex(pair) else "reals"),
        method="series" if series else "closed form",
        steps=tuple(replace(step, expression=release(finish(step.expression))) for step in solution.steps),
        conditions=tuple(sorted(conditions, key=str)),
        symbols={symbol.name: symbol for symbol in hyperparameters},
        pair=pair,
        predictive=release(finish(solution.predictive)),
        signed_symbols=signed,
        positives=positives,
    )


def prove_identity(derivation: Derivation) -> bool | None:
    """Whether total − within − between reduces to 0 where all are finite; None if that needs numbers."""
    terms = [
        term.args[0][0] if isinstance(term, sp.Piecewise) else term
        for term in (derivation.total, derivation.within, derivation.between)
    ]
    if any(term.is_infinite for term in terms):
        return None
    difference = hold((terms[0] - terms[1] - terms[2]).xreplace(derivation.signed_symbols))
    if _on_simplex(derivation.pair):
        return bool(SimplexWriter(derivation.pair).reduce(difference) == 0)
    domain = Domain().given(*derivation.positives)
    residual = cancelled(difference, domain)
    if residual == 0:
        return True
    finite = [(when.gts - when.lts).xreplace(derivation.signed_symbols) for when in derivation.conditions]
    return None if residual.has(sp.Sum) or vanishes(residual, domain.given(*finite)) else False


def _step(derivation: Derivation, title: str) -> Step | None:
    return next((step for step in derivation.steps if step.title == title), None)


def expansion(pair: Pair) -> Step | None:
    """Mutual information after n observations, to order 1/n²; None where it is not closed."""
    return _step(derive_pair(pair), "Large-data expansion")


def reverse_information(pair: Pair) -> sp.Expr:
    """E KL(q ‖ p(·|θ)), derived apart from the pairwise KL and from mutual information."""
    step = _step(derive_pair(pair, PAIRWISE), "Reverse mutual information")
    assert step is not None
    return step.expression
