from oracle.symbolic.evaluation.program import MPMATH_LOCK as MPMATH_LOCK
