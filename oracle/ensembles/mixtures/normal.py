"""The members' shares when they are Normal: quicker than `general`, and right at any width, 0 included."""

import math
from typing import Any

import numpy as np
from scipy import special

from oracle.ensembles import terms
from oracle.ensembles.mixtures import general
from oracle.ensembles.mixtures.shares import Formula, Shares
from oracle.measures import CRPS, ENTROPY, PAIRWISE, VARIANCE, Measure
from oracle.numerics import Array
from oracle.numerics.normal_panels import node_masses

_MOST_PAIRED = 300  # members; past that, quadrature is quicker than a formula for each pair
_BLOCK = 2**12


def _entropy(members: Any, weights: Array | None, leave_one_out: bool) -> Shares:
    """KL(member ‖ mixture). Treats each quadrature node as a class."""
    shares, moved = np.zeros((2, *members.batch_shape))
    for item, masses in node_masses(members.location, members.scale):
        mixture = terms.mean_row(masses, weights)
        np.add.at(shares.T, item, terms.divergences(masses, mixture).T)
        if leave_one_out:
            np.add.at(moved.T, item, terms.leave_one_out(masses, mixture, weights).T)
    return Shares(members.entropy(), shares, moved if leave_one_out else None)


def _pairwise(members: Any, weights: Array | None, leave_one_out: bool) -> Shares:
    """(η − mean η)·(T − mean T), in natural parameters η and moments T. Its mean is the mean KL over all pairs."""

    def centred(values: Array) -> Array:
        return values - terms.mean_row(values, weights)

    gap, variance = centred(members.location), members.variance()
    scale = terms.mean_row(variance, weights)
    shares = (
        centred(gap / variance) * gap - centred(scale / variance) * centred((gap**2 + variance) / scale) / 2
    )
    return Shares(members.entropy(), np.where(np.isfinite(shares), shares, np.inf))


def _crps(members: Any, weights: Array | None, leave_one_out: bool) -> Shares:
    """D(p, q) = E|Y_p − Y_q| − G(p) − G(q), and the difference of two Normals is Normal."""
    mean, deviation = members.location, members.scale
    if len(mean) > _MOST_PAIRED and deviation.all():
        return general.crps(members, weights, leave_one_out)
    own, energies = deviation / math.sqrt(math.pi), np.empty(mean.shape)
    for member in range(len(mean)):
        gap, spread = np.abs(mean - mean[member]), np.hypot(deviation, deviation[member])
        z = np.where(spread > 0, gap / spread, np.inf) / math.sqrt(2)
        distance = gap * special.erf(z) + spread * math.sqrt(2 / math.pi) * np.exp(-z * z)
        energies[member] = terms.average(np.maximum(distance - own - own[member], 0), weights)
    return Shares(own, energies - terms.average(energies, weights) / 2)


FORMULAS: dict[Measure, Formula] = {
    ENTROPY: Formula(_entropy, "Gauss–Legendre quadrature of the mixture", _BLOCK),
    PAIRWISE: Formula(_pairwise, "closed form"),
    VARIANCE: Formula(general.variance, "closed form"),
    CRPS: Formula(_crps, "closed form, or quadrature for many members", _BLOCK),
}
NEED_DENSITY = (ENTROPY, PAIRWISE)
