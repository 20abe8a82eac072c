"""A posterior given by draws of a likelihood's parameters."""

import copy
import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from oracle.distributions import Distribution, Kind, Normal
from oracle.distributions.mixture import MemberMixture
from oracle.distributions.scipy import FrozenPoisson, adapt, from_family, invalid, is_frozen, parameters_of
from oracle.ensembles import finite
from oracle.ensembles.draws import general, normal, parameters, poisson
from oracle.ensembles.draws.splitting import positions, split
from oracle.ensembles.finite import EnsembleSplit
from oracle.ensembles.layout import Arranged, parse
from oracle.measures import Average, Measure, Terms, resolve
from oracle.numerics import Array
from oracle.posterior import Posterior, Summand


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Draws(Posterior):
    """Draws from a posterior, such as a sampler's: each is a member, with a likelihood for every item.

    With weights w that sum to 1, an item's predictive is the mixture q(y) = Σ w p(y|θ), and the terms are that
    mixture's, to 1e-7. θ is a member's number, the same for all items.

    distribution: a SciPy distribution, frozen or of the newer kind, whose parameters are arrays. A frozen one's
        may be xarray's, and are then matched by the names of their dimensions.
    layout: the parameters' axes in order, from "member", "chain", "draw" and "item". Along "draw" the members are
        autocorrelated, and the standard error allows for that.
    weights: one for each member, in any scale. They are equal by default.

    >>> round(oracle.Draws(stats.poisson([90, 110]), "member").decompose().mutual_information, 7)
    0.3373806
    """

    members: Distribution
    """Of batch shape (member, *items)."""
    weights: Array | None
    """One for each member, summing to 1; None if they are equal."""
    arranged: Arranged
    """The layout, without values."""
    index: Any
    """The items' coordinates as a pandas index, if the parameters had any."""

    def __init__(self, distribution: Any, layout: str, weights: Any = None) -> None:
        names, index = parse(layout, parameters.WORDS), None
        if is_frozen(distribution):
            if distribution.dist.name == "vonmises":
                raise ValueError("stats.vonmises is for angles; outcomes here are counts or lie on a line")
            arrays, index = parameters.aligned(parameters_of(distribution), names)
            distribution = from_family(distribution.dist, arrays)
        given = adapt(distribution)
        if given.kind == "classes":
            raise ValueError("Draws are of counts or real numbers; for class probabilities, use Ensemble")
        arranged = _outline(given.batch_shape, names)
        order = np.argsort([name == "item" for name in names], kind="stable")
        members = given.take(
            positions(given).transpose(order).reshape(arranged.members, *arranged.item_shape)
        )
        if (bad := invalid(members)).any():
            place = arranged.place(*divmod(int(bad.argmax()), arranged.items))
            raise ValueError(f"a parameter at {place} is NaN or outside the distribution's range")
        vars(self).update(
            members=members, weights=finite.weights_of(weights, arranged), arranged=arranged, index=index
        )

    @classmethod
    def gaussian(cls, means: Any, variances: Any, layout: str, weights: Any = None) -> Self:
        """Normal members. The variances are one number, one for each member, or shaped as the means."""
        centres, spreads = parameters.means_and_variances(means, variances, layout)
        if centres.items:
            parameters.read_means(centres, slice(0, centres.items))
            parameters.read_variances(spreads, slice(0, centres.items), density=False)
        return cls(Normal(centres.array.astype(float), np.sqrt(spreads.array, dtype=float)), layout, weights)

    def __repr__(self) -> str:
        return f"Draws(members={self.arranged.members}, items={self.batch_shape}, of {self.kind})"

    @property
    def batch_shape(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.arranged.item_shape

    @property
    def kind(self) -> Kind:
        return self.members.kind

    @property
    def predictive(self) -> MemberMixture:
        return MemberMixture(self.members, self.weights)

    def likelihood(self, theta: Array) -> Distribution:
        items = np.arange(self.arranged.items).reshape(self.batch_shape)
        return self.members.take(np.asarray(theta) * self.arranged.items + items)

    def take(self, index: Array) -> Self:
        given, shape, taken = self.arranged, np.shape(index), copy.copy(self)
        vars(taken).update(
            members=self._members_at(index),
            arranged=_outline(given.member_shape + shape, given.member_names + ("item",) * len(shape)),
            index=None if self.index is None else self.index[np.ravel(index)],
        )
        return taken

    def _members_at(self, items: Array) -> Distribution:
        return self.members.take(np.add.outer(np.arange(self.arranged.members) * self.arranged.items, items))

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        members = generator.choice(self.arranged.members, shape[0], p=self.weights)
        return np.add.outer(members, np.zeros(self.batch_shape, dtype=int))

    def average(self, function: Summand, floor: Array = 0.0) -> Average:
        count = self.arranged.members
        weights = np.full(count, 1 / count) if self.weights is None else self.weights
        members = np.flatnonzero(weights).reshape(-1, *[1] * len(self.batch_shape))
        return Average(self.weighted(function, members, weights[members]), "sums over the members")

    def terms(self, measure: Measure) -> Terms:
        found = self.split(measure)
        return Terms(found.total, found.within, found.between, found.method, notes=found.notes)

    def log_loss(self, labels: Any) -> Array:
        """−log q(y) at each item's observed y."""
        return 0.0 - self.predictive.log_prob(parameters.observed(labels, self.batch_shape))

    def decompose(
        self, measure: str | Measure = "entropy", *, jackknife: bool = False, labels: Any = None
    ) -> EnsembleSplit:
        """Split each item's uncertainty. From three members on, `between` has a `standard_error`.

        jackknife: also estimate its `bias`, under the entropy, variance, pairwise KL, Brier score or CRPS.
        labels: the observed value for each item. Gives `log_loss`.
        """
        result = self.split(measure, jackknife=jackknife, labels=labels)
        for note in result.notes:
            warnings.warn(note, stacklevel=2)
        return result

    def split(
        self, measure: str | Measure = "entropy", *, jackknife: bool = False, labels: Any = None
    ) -> EnsembleSplit:
        """As `decompose`, but warnings stay in the notes."""
        measure, given = resolve(measure), self.arranged
        measure.require(self.kind)
        route = general.route(measure, self.members)
        if isinstance(self.members, FrozenPoisson):
            route = poisson.ROUTES.get(measure, route)
        if isinstance(self.members, Normal):
            route = normal.ROUTES.get(measure, route)
            if measure in normal.NEED_DENSITY and (flat := self.members.scale == 0).any():
                raise ValueError(
                    f"the member at {given.place(*divmod(int(flat.argmax()), given.items))} has a variance of 0, "
                    "and so no density; the variance and the CRPS need none"
                )
        losses = None if labels is None else self.log_loss(labels)
        try:
            found = split(
                measure,
                route,
                lambda items: self._members_at(np.r_[items]),
                given,
                self.weights,
                bias=jackknife,
            )
        except ValueError as error:
            raise ValueError(f"These draws cannot be decomposed accurately: {error}.") from None
        return replace(found, log_loss=losses, index=self.index)


def _outline(shape: tuple[int, ...], names: tuple[str, ...]) -> Arranged:
    return Arranged(np.broadcast_to(False, shape), names)
