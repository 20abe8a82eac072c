import numpy as np
from scipy import signal


def chains(correlation, shape, seed):
    """Stationary AR(1) draws of a standard Normal, of shape (chain, draw, ...)."""
    noise = np.random.default_rng(seed).standard_normal(shape)
    noise[:, 1:] *= np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], noise, axis=1)
