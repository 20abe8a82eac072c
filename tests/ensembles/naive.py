"""The definitions, word for word, at 80 digits."""

import mpmath
import numpy as np

mp = mpmath.mp.clone()
mp.dps = 80


def entropy(row):
    return -mp.fsum(p * mp.log(p) for p in row if p)


def divergence(row, other):
    return mp.fsum(p * mp.log(p / q) if q else mp.inf for p, q in zip(row, other, strict=True) if p)


def item(values, kind, measure):
    rows = [[mp.exp(float(v)) if kind == "logits" else mp.mpf(float(v)) for v in row] for row in values]
    rows = [[p / mp.fsum(row) for p in row] for row in rows]
    mean = [mp.fsum(column) / len(rows) for column in zip(*rows, strict=True)]
    spread = (lambda row: mp.fsum(p * (1 - p) for p in row)) if measure == "variance" else entropy
    within = mp.fsum(map(spread, rows)) / len(rows)
    if measure == "pairwise":
        between = mp.fsum(divergence(a, b) for a in rows for b in rows) / len(rows) ** 2
    else:
        between = spread(mean) - within
    return float(within + between), float(within), float(between)


def terms(array, kind="probabilities", measure="entropy"):
    """Total, within and between for each item of a (member, item, class) array."""
    return np.array([item(values, kind, measure) for values in np.swapaxes(array, 0, 1)]).T


def jackknife(between, members):
    """Bias and standard error by really leaving each member out. `between` takes the members to keep."""
    left = np.array([between(np.delete(np.arange(members), member)) for member in range(members)])
    return (members - 1) * (left.mean(axis=0) - between(np.arange(members))), left.std(axis=0) * (
        members - 1
    ) ** 0.5
