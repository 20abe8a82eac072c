"""Whether a sampler's chains agree, and how much their draws are worth. Values have shape (chain, draw, ...).

R-hat and the effective sample size are arviz-stats', after Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
It is imported late, as it loads xarray where that is installed.
"""

import numpy as np
from scipy import special

from oracle.numerics import Array

FEWEST_DRAWS = 4
"""In a chain, so that each half has a variance."""
_PLAIN_R_HAT = 1.1  # below it, chains are never said to disagree
_FALSE_ALARMS = 1e-3  # the chance that sound chains seem to disagree somewhere


def effective_sample_size(values: Array, method: str = "bulk") -> Array:
    """How many independent draws would be as precise: for the rank-normalised values, or for their "mean"."""
    from arviz_stats.base import array_stats

    return np.asarray(array_stats.ess(_standardised(values), chain_axis=0, draw_axis=1, method=method))


def r_hat(values: Array, method: str = "rank") -> Array:
    """The spread of all the draws over that within half a chain: rank-normalised, or plain with "split".

    It is near 1 if the halves agree, and 1 for a constant. A single chain is taken as two.
    """
    from arviz_stats.base import array_stats

    with np.errstate(divide="ignore", invalid="ignore"):
        found = array_stats.rhat(_standardised(_several(values)), chain_axis=0, draw_axis=1, method=method)
    return np.where(np.isnan(found) & np.isfinite(values).all(axis=(0, 1)), 1.0, found)


def disagreement(values: Array, tests: int) -> Array:
    """For values (chain, draw, item): each item's R-hat if the chains plainly disagree about it, and else 0.

    R-hat compares the half chains' means as an analysis of variance does. So it must pass 1.1, and also what
    chance gives sound chains of this length and autocorrelation at the worst of `tests` items.
    """
    values, found = _standardised(_several(values)), np.zeros(values.shape[2])
    halves = _halves(values)
    if values.shape[1] < FEWEST_DRAWS or not (suspect := _may_differ(halves)).any():
        return found
    values, halves = values[..., suspect], halves[..., suspect]
    groups, length = halves.shape[:2]
    ranked, plain = r_hat(values), r_hat(values, "split")  # ranks cannot show how far off a stray chain is
    centred = (halves - halves.mean(axis=1, keepdims=True)).reshape(1, groups * length, -1)
    # Centring hides some of the autocorrelation. The cap keeps a slow drift from excusing itself.
    time = np.clip(2.5 * groups * length / effective_sample_size(centred), 1.5, max(25, length / 12))
    freedom = groups * np.maximum(length / time - 1, 1)
    chance = time * special.fdtri(groups - 1, freedom, 1 - _FALSE_ALARMS / tests)
    limit = np.maximum(np.sqrt(1 + (chance - 1) / length), _PLAIN_R_HAT)
    worst = np.maximum(ranked, plain)
    found[suspect] = np.where(worst > limit, np.where(ranked > _PLAIN_R_HAT, ranked, worst), 0)
    return found


def _may_differ(halves: Array) -> Array:
    """A quick screen, since R-hat takes longer than most splits: whether the halves differ in centre or spread."""
    gaps = halves - np.median(halves, axis=(0, 1))
    sizes = np.abs(gaps)
    sides = gaps > 0, sizes > np.median(sizes, axis=(0, 1))
    return np.any([side.mean(axis=1).var(axis=0) > 0.02 * side.var(axis=(0, 1)) for side in sides], axis=0)


def _halves(values: Array) -> Array:
    length = values.shape[1] // 2
    return np.concatenate([values[:, :length], values[:, values.shape[1] - length :]])


def _several(values: Array) -> Array:
    return values if len(values) > 1 else _halves(values)


def _standardised(values: Array) -> Array:
    """In units of the largest value: squares then stay finite, and arviz-stats takes no small range for none."""
    values = np.asarray(values, dtype=float)
    return values / np.maximum(np.abs(values).max(axis=(0, 1), initial=0), np.finfo(float).tiny)
