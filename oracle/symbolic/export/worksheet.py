"""A derivation as text alone, which can cross from one process to another."""

from collections.abc import Mapping
from typing import Any

import mpmath

from oracle.symbolic.derivation import Derivation
from oracle.symbolic.evaluation.program import MPMATH_LOCK
from oracle.symbolic.exact import evaluate
from oracle.symbolic.export import code, latex
from oracle.symbolic.printing.printers import plain


def written(derivation: Derivation) -> dict[str, Any]:
    """The steps, led by the model, and the conditions."""
    return {
        "steps": derivation.displayed_steps(),
        "conditions": [plain(condition) for condition in derivation.conditions],
        "method": derivation.method,
        "unit": derivation.unit,
    }


def exports(
    derivation: Derivation, example: Mapping[str, Any] | None = None, bits: bool = False
) -> dict[str, str]:
    """The files to take away, by name. The functions show a call at the `example` values, and may return `bits`."""
    files = {"latex": latex.document(derivation)}
    for library in code.LIBRARIES:
        try:
            files[library] = code.function(derivation, library, example, bits)
        except ValueError as error:
            files[library] = f"# {error}\n"
    return files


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
