"""AUROC, and the exact order of scores that float64 would tie or untie by rounding."""

from decimal import Context, Decimal, localcontext
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def auroc(scores: ArrayLike, outside: NDArray[np.bool_]) -> float:
    """The chance that a random outsider scores above a random insider, with a tie counting a half."""
    scores = np.asarray(scores)
    if np.isnan(scores).any() or outside.all() or not outside.any():
        raise ValueError("AUROC needs an insider, an outsider, and a score for each.")
    insiders, outsiders = np.sort(scores[~outside]), np.sort(scores[outside])
    halves = sum(np.searchsorted(insiders, outsiders, side).sum() for side in ("left", "right"))
    return float(halves / (2 * len(insiders) * len(outsiders)))


def beta_ranks(counts: NDArray[Any], prior: float) -> dict[str, NDArray[np.intp]]:
    """Ranks of the three terms of Beta(prior + ones, prior + zeros), for rows of the two counts.

    Different counts can tie exactly: (k, k) and (k, k + 1) have the same expected entropy. Rounding would
    order them at random, so the terms are worked out to 50 digits and compared at 40.
    """
    states, which = np.unique(np.sort(counts, axis=1).astype(int), axis=0, return_inverse=True)
    with localcontext(Context(prec=50)):
        start = Decimal(prior)

        def digammas(base: Decimal) -> list[Decimal]:
            """ψ(base + k + 1) − ψ(base + 1) for each k. What is left out is common to all rows."""
            steps = range(1, states.sum(axis=1).max() + 1)
            return list(accumulate((1 / (base + k) for k in steps), initial=Decimal(0)))

        of_one, of_both = digammas(start), digammas(2 * start)
        rows = []
        for state in states.tolist():
            chances = [(start + count) / (2 * start + sum(state)) for count in state]
            total = -sum((p * p.ln() for p in chances), Decimal(0))
            within = of_both[sum(state)] - sum(p * of_one[k] for p, k in zip(chances, state, strict=True))
            rows.append([round(term, 40) for term in (total - within, within, total)])
    return {
        name: np.unique(column, return_inverse=True)[1][which.ravel()]
        for name, column in zip(
            ("mutual_information", "expected_entropy", "total"), np.array(rows).T, strict=True
        )
    }
