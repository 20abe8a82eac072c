"""One colour for each quantity, in formulas, charts and sentences alike."""

import re
from collections.abc import Callable
from functools import cache

# After Okabe and Ito's colour-blind-safe set, moved to a lightness that reads on white and on near-black.
COLOURS = {
    "expected_entropy": "#d96408",
    "mutual_information": "#2681cc",
    "total": "#009670",
    "error": "#c7569b",
    "truth": "#80848f",
    "data": "#97917f",
    # For alternatives that are no quantity: priors, rules, classes.
    "a": "#8468e0",
    "b": "#b38b00",
    "c": "#1a9fb0",
    "d": "#d9485f",
    "e": "#6f9426",
}
SERIES = ("a", "b", "c", "d", "e")

_TERMS = {
    "expected entropy": "expected_entropy",
    "mutual information": "mutual_information",
    "variance within hypotheses": "expected_entropy",
    "variance between hypotheses": "mutual_information",
    "variance within members": "expected_entropy",
    "variance between members": "mutual_information",
    "total entropy": "total",
    "true entropy": "truth",
    "true variance": "truth",
    "real error": "error",
}
_TERM = re.compile("|".join(_TERMS), re.IGNORECASE)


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
