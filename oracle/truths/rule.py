"""The old names of numerics.panels."""

from oracle.numerics.panels import PanelRule as Rule
from oracle.numerics.panels import Sampler

__all__ = ["Rule", "Sampler"]
