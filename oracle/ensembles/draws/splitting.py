"""From each member's share of the terms to the terms of all the items, a block at a time."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oracle.distributions import Distribution, Normal
from oracle.distributions.scipy import Frozen
from oracle.ensembles import finite, terms
from oracle.ensembles.finite import EnsembleSplit
from oracle.ensembles.layout import Arranged, in_blocks
from oracle.measures import Measure
from oracle.numerics import Array, chains


class Shares(NamedTuple):
    """Of members of shape (member, item)."""

    within: Array
    """G of each member."""
    between: Array
    """Each member's part in `between`, which is their mean: usually its divergence from the mixture."""
    drifts: Array = None
    """How far the mixture moves without each member, as `finite.errors` takes it."""


class Route(NamedTuple):
    shares: Callable[[Distribution, Array | None, bool], Shares]
    """From members (member, item), their weights (positive, or None if equal), and whether drifts are wanted."""
    method: str
    block: int = 2**15
    """Members times items, at a time."""
    knows_bias: bool = True
    """Whether it gives drifts, or needs none as its divergence is quadratic."""


def split(
    measure: Measure,
    route: Route,
    read: Callable[[slice], Distribution],
    arranged: Arranged,
    weights: Array | None,
    *,
    errors: bool = True,
    bias: bool,
) -> EnsembleSplit:
    """`read` gives the members of a range of items. Without `bias`, the errors are right to first order."""
    errors = errors and finite.allows_jackknife(arranged.members, weights)
    bias = bias and errors and route.knows_bias
    names = ["within", "between"] + ["standard_error", "r_hat"] * errors + ["bias"] * bias
    columns = {name: np.ones(arranged.items) for name in names}

    @np.errstate(all="ignore")
    def work(items: slice) -> None:
        members = read(items)
        within, between, drifts = _shares(route, members, weights, bias)
        found = {"within": terms.average(within, weights), "between": terms.average(between, weights)}
        if np.isnan(list(found.values())).any():
            raise ValueError("an intermediate value is beyond float64")
        if errors:
            traces = _traces(members) if finite.draws_in_chain(arranged) else []
            found |= finite.errors(arranged, between, drifts, weights, *traces[:bias])
            for trace in traces:
                found["r_hat"] = np.fmax(found["r_hat"], chains.split_r_hat(arranged.by_chain(trace)))
        for name in found.keys() & columns:
            columns[name][items] = found[name]

    in_blocks(work, arranged.items, max(1, route.block // arranged.members), "Splitting each item")
    ceiling = finite.ceiling(measure, arranged.members, weights, "reals")
    np.clip(columns["between"], 0, ceiling, out=columns["between"])
    columns["total"] = columns["within"] + columns["between"]
    notes = [finite.ONE_MEMBER] * (arranged.members == 1)
    notes += finite.error_notes(arranged, columns.pop("r_hat")) if errors else ()
    if infinite := np.count_nonzero(np.isinf(columns["total"])):
        notes.append(
            f"The total is infinite at {infinite:,} of {arranged.items:,} items: a member's tail is too heavy for "
            "this measure, or one member rules out what another allows."
        )
    return EnsembleSplit(
        **{name: arranged.shaped(values) for name, values in columns.items()},
        measure=measure,
        method=route.method,
        members=arranged.members,
        ceiling=ceiling,
        notes=tuple(notes),
    )


def _shares(route: Route, members: Distribution, weights: Array | None, drifts: bool) -> Shares:
    """A member of no weight takes no part: it could make a term infinite, or a sum endless."""
    if weights is None or weights.all():
        return route.shares(members, weights, drifts)
    kept = weights > 0
    found = route.shares(members.take(positions(members)[kept]), weights[kept], drifts)
    known = [each for each in found if each is not None]
    full = np.zeros((len(known), *members.batch_shape))
    full[:, kept] = known
    return Shares(*full)


def positions(distribution: Distribution) -> Array:
    """Each entry's place in the flattened batch, for `take`."""
    return np.arange(math.prod(distribution.batch_shape)).reshape(distribution.batch_shape)


def _traces(members: Distribution) -> list[Array]:
    """What the chains should agree on: the parameters or, where SciPy hides them, the mass below some point."""
    if isinstance(members, Frozen | Normal):
        return [
            np.broadcast_to(each, members.batch_shape)
            for each in members._parameters().values()
            if np.ndim(each)
        ]
    return [members.cdf(np.median(members.take(positions(members)[0]).knots(), axis=-1))]
