"""Randomised quasi-Monte Carlo: independent scramblings of a Sobol sequence, whose spread gives an error."""

from functools import lru_cache

import numpy as np
from scipy import special

from oracle.numerics import Array

_BITS = 30


@lru_cache(maxsize=4)
def normal_points(replicates: int, points: int, dimensions: int, seed: int = 0) -> Array:
    """Standard Normal points of shape (replicates, points, dimensions). `points` is a power of two."""
    from scipy.stats import qmc  # slow to import

    streams = np.random.default_rng(seed).spawn(replicates)
    cubes = [qmc.Sobol(dimensions, bits=_BITS, rng=stream).random(points) for stream in streams]
    normals = special.ndtri(np.array(cubes) + 0.5 ** (_BITS + 1))  # a coordinate can be exactly 0
    normals.flags.writeable = False
    return normals
