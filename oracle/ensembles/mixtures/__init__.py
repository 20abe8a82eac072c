"""The ways to split a block of members that predict counts or real numbers, and the choice among them."""

import numpy as np

from oracle.distributions import Distribution, Normal
from oracle.distributions.scipy import FrozenPoisson
from oracle.ensembles import terms
from oracle.ensembles.layout import positions
from oracle.ensembles.likelihoods import Likelihoods
from oracle.ensembles.mixtures import general, normal, poisson
from oracle.ensembles.mixtures.shares import Formula, Shares
from oracle.ensembles.routes import Block, Route
from oracle.measures import Measure
from oracle.numerics import Array

_QUICKER = {Normal: normal.FORMULAS, FrozenPoisson: poisson.FORMULAS}


def choose(source: Likelihoods, weights: Array | None, measure: Measure, *, leave_one_out: bool) -> Route:
    """As `routes.choose` does for classes. `leave_one_out` is NaN where the formula cannot give it."""
    sample = source.distribution(slice(0, 1))
    formula = _QUICKER.get(type(sample), {}).get(measure) or general.formula(measure, sample)
    if measure in normal.NEED_DENSITY and source.point_forecast:
        raise ValueError(
            f"the member at {source.point_forecast} has a variance of 0, and so no density; the variance and "
            "the CRPS need none"
        )

    @np.errstate(all="ignore")
    def split(items: slice) -> Block:
        members = source.distribution(items)
        try:
            within, shares, moved = _shares(formula, members, weights, leave_one_out)
            if np.isnan(within).any() or np.isnan(shares).any():
                raise ValueError("an intermediate value is beyond float64")
        except ValueError as error:
            raise ValueError(f"These draws cannot be decomposed accurately: {error}.") from None
        if leave_one_out and not formula.knows_bias:
            moved = np.full(shares.shape, np.nan)
        return Block(terms.average(within, weights), shares, moved)

    return Route(split, formula.block, formula.method)


def _shares(formula: Formula, members: Distribution, weights: Array | None, leave_one_out: bool) -> Shares:
    """A member of no weight takes no part: it could make a term infinite, or a sum endless."""
    if weights is None or weights.all():
        return formula.shares(members, weights, leave_one_out)
    kept = weights > 0
    found = formula.shares(members.take(positions(members.batch_shape)[kept]), weights[kept], leave_one_out)
    known = [each for each in found if each is not None]
    full = np.zeros((len(known), *members.batch_shape))
    full[:, kept] = known
    return Shares(*full)
