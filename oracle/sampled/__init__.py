"""Models with inputs whose posterior is sampled by NumPyro. Only `nuts.py` imports JAX, and it is loaded late."""

from oracle.sampled.model import Sampled
from oracle.sampled.network import BayesianNetwork

__all__ = ["BayesianNetwork", "Sampled"]
