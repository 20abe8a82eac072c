"""A true process named on the command line, such as 'nbinom(n=2, p=0.25)'."""

import difflib
import math
import warnings
from typing import Any

from scipy import stats

from oracle.io.formulas.syntax import Parser
from oracle.messages import quoted

_DISTRIBUTIONS = {
    name: member
    for name, member in vars(stats).items()
    if isinstance(member, stats.rv_continuous | stats.rv_discrete)
}


def parse_truth(text: str) -> Any:
    """The frozen scipy.stats distribution that `text` names. Its arguments are numbers, as in SciPy."""
    parser = Parser(text, f"The truth {quoted(text, 60)}")
    name = parser.name()
    if name.text not in _DISTRIBUTIONS:
        close = difflib.get_close_matches(name.text.lower(), _DISTRIBUTIONS, 3)
        hint = f"try {' or '.join(close)}" if close else "write one such as nbinom(n=2, p=0.25)"
        parser.fail(f"scipy.stats has no distribution {quoted(name.text)}; {hint}", name.position)
    family = _DISTRIBUTIONS[name.text]
    shapes = family.shapes.replace(",", " ").split() if family.shapes else []
    accepted = [*shapes, "loc", *(["scale"] if isinstance(family, stats.rv_continuous) else [])]
    signature = f"{name.text} takes {', '.join(accepted)}"

    given: dict[str, float] = {}
    if parser.take("("):
        named = False
        while not parser.take(")"):
            position = parser.next.position
            keyword = parser.keyword()
            if named and not keyword and parser.next.kind != "end":
                parser.fail("an argument after a named one needs its name too")
            named = bool(keyword)
            key = keyword.text if keyword else next((key for key in accepted if key not in given), None)
            if key not in accepted or key in given:
                parser.fail(f"{signature}, each once", position)
            given[key] = float(parser.number().value or 0)
            if parser.expect(",", ")").text == ")":
                break
    parser.finish()
    if missing := [shape for shape in shapes if shape not in given]:
        raise ValueError(f"{parser.label} lacks {' and '.join(missing)}: {signature}.")

    arguments = {key: int(v) if v.is_integer() and abs(v) < 2**53 else v for key, v in given.items()}
    with warnings.catch_warnings(action="ignore"):
        try:
            truth = family(**arguments)
            valid = not math.isnan(truth.support()[0])
        except (TypeError, ValueError, IndexError):  # a few want arrays
            valid = False
    if not valid:
        raise ValueError(f"{parser.label} has an argument outside the range of scipy.stats.{name.text}.")
    return truth
