"""Each quantity's name in its colour, in sentences and formulas."""

import re
from collections.abc import Callable
from functools import cache

from oracle.colours import COLOURS
from oracle.measures import MEASURES

_TERMS = {"total entropy": "total", "real error": "error"} | {
    term.lower(): colour
    for measure in MEASURES.values()
    for label, colour in zip(
        (*measure.labels[1:], f"true {measure.noun}"),
        ("expected_entropy", "mutual_information", "truth"),
        strict=True,
    )
    for term in (label, label.replace("hypotheses", "members"))
}
_TERM = re.compile("|".join(map(re.escape, sorted(_TERMS, key=len, reverse=True))), re.IGNORECASE)


def paint_terms(text: str, paint: Callable[[str, str], str]) -> str:
    """`text` with each quantity's name replaced by paint(name, colour)."""
    return _TERM.sub(lambda term: paint(term[0], COLOURS[_TERMS[term[0].lower()]]), text)


def tex(colour: str, formula: str) -> str:
    return rf"\textcolor{{{COLOURS[colour]}}}{{{formula}}}"


@cache
def readable() -> str:
    """CSS that moves coloured words towards the colour of the text around them, for contrast in any theme."""
    return "".join(
        f':is(b, span):is([style*="{colour}"], [style*="rgb{tuple(bytes.fromhex(colour[1:]))}"])'
        f"{{ color: color-mix(in srgb, {colour} 70%, currentColor) !important; }}"
        for colour in COLOURS.values()
    )
