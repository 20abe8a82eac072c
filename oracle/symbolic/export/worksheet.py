"""A derivation as text alone, which can cross from one process to another."""

from collections.abc import Mapping
from typing import Any

import mpmath
import sympy as sp

from oracle.symbolic import Derivation, Simplex, evaluate
from oracle.symbolic.export import code
from oracle.symbolic.program import MPMATH_LOCK
from oracle.symbolic.spelling import inline, plain
from oracle.symbolic.typeset import board


def written(derivation: Derivation) -> dict[str, Any]:
    """The steps, led by the model; the conditions; and the exports, by name."""
    steps = [_model(derivation)]
    steps += [{"title": step.title, "rule": step.rule, "latex": step.latex} for step in derivation.steps]
    exports = {"latex": _document(steps)}
    for library in ("numpy", "mpmath"):
        try:
            exports[library] = code.function(derivation, library)
        except ValueError as error:
            exports[library] = f"# {error}\n"
    return {
        "steps": steps,
        "conditions": [plain(condition) for condition in derivation.conditions],
        "method": derivation.method,
        "exports": exports,
    }


def _model(derivation: Derivation) -> dict[str, str]:
    pair = derivation.pair
    y, theta = inline(pair.outcome[0]), ", ".join(map(inline, pair.parameters))
    supports = [_support(*each) for each in (pair.outcome, *pair.parameters.items())]
    notes = [r"\text{for } " + r",\ ".join(supports)]
    if derivation.conditions:
        notes.append(r"\text{all terms finite if } " + r",\ ".join(map(inline, derivation.conditions)))
    latex = board(
        (rf"p({y} \mid {theta})", [inline(pair.likelihood)]), (f"p({theta})", [inline(pair.prior)], *notes)
    )
    rule = "The likelihood, the prior and their supports are all that the engine is given."
    return {"title": "Model", "rule": rule, "latex": latex}


def _support(variable: sp.Expr, where: sp.Set | Simplex) -> str:
    if isinstance(where, Simplex):
        return rf"{inline(variable)} \text{{ in the simplex}}"
    if isinstance(where, sp.Interval):
        return rf"{inline(variable)} \in {inline(where)}"
    first, last = (where.start, where.stop - 1) if isinstance(where, sp.Range) else (where.inf, sp.oo)
    rest = (
        rf"{inline(first + 1)}, \dots" if last == sp.oo else r"\dots, " * (last - first != 1) + inline(last)
    )
    return rf"{inline(variable)} \in \{{{inline(first)}, {rest}\}}"


def _document(steps: list[dict[str, str]]) -> str:
    """The rules are comments, as they hold signs that pdfLaTeX does not know."""
    blocks = [f"% {step['title']}. {step['rule']}\n\\[\n{step['latex']}\n\\]\n" for step in steps]
    return "\n".join(["% Needs amsmath and amssymb.\n", *blocks])


def evaluated(derivation: Derivation, values: Mapping[str, Any], digits: int, bits: bool) -> dict[str, Any]:
    """Total, within and between: rounded to `digits` significant digits, and as floats."""
    split = evaluate(derivation, values, max(digits + 5, 17))
    with MPMATH_LOCK:
        context = mpmath.mp.clone()
        context.dps = digits + 20
        unit = context.ln2 if bits else 1
        terms = [context.mpf(term) / unit for term in (split.total, split.within, split.between)]
        texts = [context.nstr(term, digits, strip_zeros=False) if term else "0" for term in terms]
    exact = [text.lstrip("+").removesuffix(".").replace(".e", "e") for text in texts]
    return {"exact": exact, "floats": [float(term) for term in terms]}
