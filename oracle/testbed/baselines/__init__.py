"""Methods to compare with. Each takes a problem and returns a posterior, by the public API alone.

A baseline that does not apply to a task raises NotImplementedError. For other settings, such as the number of
members, use `functools.partial`.

>>> from functools import partial
>>> from oracle.testbed import baselines
>>> five = partial(baselines.exact_draws, members=5)
>>> five(oracle.tasks("gap")[0].problem(size=10, seed=0)).batch_shape
(100,)
"""

from collections.abc import Callable
from typing import Any

from oracle.testbed.baselines.gaussian import laplace, mean_field
from oracle.testbed.baselines.networks import deep_ensemble, randomised_priors
from oracle.testbed.baselines.reference import exact, exact_draws
from oracle.testbed.baselines.resampling import bootstrap, random_forest

ALL: dict[str, Callable[..., Any]] = {
    "exact": exact,
    "exact-draws": exact_draws,
    "bootstrap": bootstrap,
    "random-forest": random_forest,
    "deep-ensemble": deep_ensemble,
    "randomised-priors": randomised_priors,
    "laplace": laplace,
    "mean-field": mean_field,
}
