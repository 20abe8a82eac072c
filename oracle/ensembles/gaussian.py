"""The split of an ensemble of Gaussians, with the entropy of their actual mixture."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from oracle.distributions import Normal
from oracle.ensembles import finite
from oracle.ensembles.draws import normal, parameters
from oracle.ensembles.draws.splitting import split
from oracle.ensembles.finite import EnsembleSplit
from oracle.ensembles.labels import log_mean_exp
from oracle.measures import Measure, resolve


def decompose_gaussian_ensemble(
    means: Any,
    variances: Any,
    layout: str,
    measure: str | Measure = "entropy",
    *,
    jackknife: bool = False,
    labels: Any = None,
) -> EnsembleSplit:
    """Split each item's uncertainty under an equal mixture of Gaussians, as `Draws` does, with no copy of them.

    variances: one number, one for each member, or shaped as the means. 0 will do for "variance" and "crps".
    layout: the axes in order, such as "member item". Either word may repeat; the results keep the item axes.
    measure: "entropy" (in nats), "variance", "pairwise" or "crps".
    jackknife: as for `decompose_ensemble`.
    labels: the observed value for each item. Gives `log_loss`.

    >>> round(oracle.decompose_gaussian_ensemble([1, 1.5, 2.5], 0, "member", "variance").between, 4)
    0.3889
    """
    measure = resolve(measure)
    measure.require("reals")
    centres, spreads = parameters.means_and_variances(means, variances, layout)
    observed = None if labels is None else parameters.observed(labels, centres.item_shape).ravel()
    density, losses = measure in normal.NEED_DENSITY or labels is not None, np.empty(centres.items)

    def read(items: slice) -> Normal:
        mean = parameters.read_means(centres, items)
        members = Normal(mean, np.sqrt(parameters.read_variances(spreads, items, density=density)))
        if observed is not None:
            losses[items] = -log_mean_exp(members.log_prob_inside(observed[items]))
        return members

    found = split(measure, normal.ROUTES[measure], read, centres, None, errors=jackknife, bias=jackknife)
    if centres.members == 1:
        warnings.warn(finite.ONE_MEMBER, stacklevel=2)
    return found if labels is None else replace(found, log_loss=centres.shaped(losses))
