"""The definitions, word for word, at 80 digits."""

import mpmath
import numpy as np

mp = mpmath.mp.clone()
mp.dps = 80


def entropy(row):
    return -mp.fsum(p * mp.log(p) for p in row if p)


def divergence(row, other):
    return mp.fsum(p * mp.log(p / q) if q else mp.inf for p, q in zip(row, other, strict=True) if p)


def normalised(row, kind="probabilities"):
    row = [mp.exp(float(v)) if kind == "logits" else mp.mpf(float(v)) for v in row]
    return [p / mp.fsum(row) for p in row]


ENTROPIES = {
    "entropy": entropy,
    "pairwise": entropy,
    "variance": lambda row: mp.fsum(p * (1 - p) for p in row),
    "brier": lambda row: 1 - mp.fsum(p**2 for p in row),
    "zero-one": lambda row: 1 - max(row),
    "spherical": lambda row: 1 - mp.sqrt(mp.fsum(p**2 for p in row)),
    "crps": lambda row: mp.fsum(p * q * abs(i - j) for i, p in enumerate(row) for j, q in enumerate(row)) / 2,
    "cubic": lambda row: 1 - mp.fsum(p**3 for p in row),
}


def item(values, kind, measure, weights):
    weights = normalised([1] * len(values) if weights is None else weights)
    members = [(w, normalised(row, kind)) for w, row in zip(weights, values, strict=True) if w]
    mean = [mp.fsum(w * row[k] for w, row in members) for k in range(len(values[0]))]
    within = mp.fsum(w * ENTROPIES[measure](row) for w, row in members)
    if measure == "pairwise":
        between = mp.fsum(v * w * divergence(a, b) for v, a in members for w, b in members)
    else:
        between = ENTROPIES[measure](mean) - within
    return float(within + between), float(within), float(between)


def terms(array, kind="probabilities", measure="entropy", weights=None):
    """Total, within and between for each item of a (member, item, class) array."""
    return np.array([item(values, kind, measure, weights) for values in np.swapaxes(array, 0, 1)]).T


def jackknife(between, members):
    """Bias and standard error by really leaving each member out. `between` takes the members to keep."""
    left = np.array([between(np.delete(np.arange(members), member)) for member in range(members)])
    return (members - 1) * (left.mean(axis=0) - between(np.arange(members))), left.std(axis=0) * (
        members - 1
    ) ** 0.5
