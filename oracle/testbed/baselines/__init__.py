"""Methods to compare with. Each takes a problem and returns a posterior.

A baseline that does not apply to a task raises NotImplementedError. For other settings, such as the number of
members, use `functools.partial`; the result declares no prior.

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
from oracle.testbed.baselines.reference import claims_nothing, exact, exact_draws
from oracle.testbed.baselines.resampling import bootstrap, random_forest
from oracle.testbed.baselines.task_network import last_layer_laplace, mc_dropout

ALL: dict[str, Callable[..., Any]] = {
    "exact": exact,
    "exact-draws": exact_draws,
    "bootstrap": bootstrap,
    "random-forest": random_forest,
    "deep-ensemble": deep_ensemble,
    "randomised-priors": randomised_priors,
    "laplace": laplace,
    "mean-field": mean_field,
    "mc-dropout": mc_dropout,
    "last-layer-laplace": last_layer_laplace,
    "claims-nothing": claims_nothing,
}
GIVEN_THE_ANSWER = ("exact", "exact-draws", "claims-nothing")
"""They are made from the reference, so they mark the ends of a ranking and do not compete in it."""
