"""True processes, and the comparison of a model with one."""

from oracle.truths.comparison import Comparison, compare
from oracle.truths.kinds import Mixture, PointMass
from oracle.truths.prepared import Prepared, prepare

__all__ = ["Comparison", "Mixture", "PointMass", "Prepared", "compare", "prepare"]
