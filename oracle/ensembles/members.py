"""A posterior that is a finite set of weighted members, and the driver that splits it a block of items at a time."""

import copy
import math
import warnings
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from oracle.distributions import Distribution, Kind
from oracle.ensembles import convergence, finite, importance, likelihoods, mixtures, named, routes, terms
from oracle.ensembles.finite import EnsembleSplit
from oracle.ensembles.jackknife import Errors
from oracle.ensembles.labels import Labels
from oracle.ensembles.layout import in_blocks, positions
from oracle.ensembles.likelihoods import Likelihoods
from oracle.ensembles.predictions import Predictions
from oracle.measures import Average, Measure, Terms, resolve
from oracle.numerics import Array
from oracle.outcomes import Outcomes
from oracle.posterior import Posterior, Summand

Source = Predictions | Likelihoods
_LARGE = 2**24  # values; fewer class predictions are split in a moment
_HYPOTHESES = 16_384  # in one call of a summand


class Members(Posterior):
    """A finite set of weighted hypotheses, the members, each of which predicts every item. Immutable.

    With weights w that sum to 1, an item's predictive is the mixture q = Σ w p. Its total is G(q), and Σ w G(p)
    of that is within members. θ is a member's number, the same for all items. `Ensemble` and `Draws` are the
    public ways to make one.

    distribution: of classes, counts or real numbers, with an entry for each member and item.
    layout: its batch axes in order, from "member", "chain", "draw" and "item".
    weights: one for each member, in any scale. They are equal by default.
    origin: where the members come from, in words. A result's `method` starts with it.
    """

    source: Source
    """The members' values under their layout."""
    weights: Array | None
    """One for each member, summing to 1; None if they are equal."""
    origin: str = ""
    cautions: tuple[str, ...] = ()
    """What a subclass's user must know. A result's notes start with these, and `decompose` warns of them."""
    pareto_k: float = math.nan
    """Of the importance ratios, after `reweight`. NaN if they have no tail to fit."""
    _reweighted: tuple[Array | None, Array] | None = None
    """The weights before any `reweight`, and the sum of the log-ratios since."""

    def __init__(
        self, distribution: Any, layout: str, weights: ArrayLike | None = None, *, origin: str = ""
    ) -> None:
        source: Source
        if isinstance(distribution, Distribution) and distribution.kind == "classes":
            source = Predictions(
                distribution.probabilities(), f"{layout} class", "probabilities", checked=True
            )
        else:
            source = likelihoods.from_distribution(distribution, layout)
        vars(self).update(source=source, weights=finite.weights_of(weights, source), origin=origin)

    @classmethod
    def of(cls, source: Source, weights: ArrayLike | None = None) -> Self:
        """From values that are under a layout already."""
        members = cls.__new__(cls)
        vars(members).update(source=source, weights=finite.weights_of(weights, source))
        return members

    def _with(self, **changes: object) -> Self:
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} cannot be changed; make a new one")

    def __repr__(self) -> str:
        outcomes = (
            f"classes={self.source.classes}" if isinstance(self.source, Predictions) else f"of {self.kind}"
        )
        return f"{type(self).__name__}(members={self.count}, items={self.batch_shape}, {outcomes})"

    @property
    def count(self) -> int:
        """The number of members."""
        return self.source.members

    @property
    def index(self) -> Any:
        """The items' names as a pandas index, if the input had any."""
        return self.source.index

    @property
    def class_names(self) -> tuple[Any, ...] | None:
        """In the order of the class axis, if the input named them."""
        return self.source.class_names

    @property
    def batch_shape(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.source.item_shape

    @property
    def kind(self) -> Kind:
        return self.source.outcome_kind

    @property
    def members(self) -> Distribution:
        """Every member's prediction, with batch shape (member, *items). It may be a copy of the whole."""
        return self.source.distribution()

    @property
    def predictive(self) -> Distribution:
        if isinstance(source := self.source, Predictions):
            return source.mixture(self.weights, None, source.collect(routes.mean_rows(source, self.weights)))
        return source.mixture(self.weights)

    def likelihood(self, theta: Array) -> Distribution:
        items = np.arange(self.source.items).reshape(self.batch_shape)
        return self.members.take(np.asarray(theta) * self.source.items + items)

    def take(self, index: Array) -> Self:
        return self._with(source=self.source.subset(index), _stuck_chains=self._stuck_chains)

    def reweight(self, log_weights: ArrayLike) -> Self:
        """The same members with each weight multiplied by exp(log_weights): importance sampling.

        `log_weights` has the shape of the member axes, and any offset. The largest ratios are Pareto-smoothed, and
        the result has their `pareto_k`. It is refused if k is above 0.7. Where no tail can be fitted (equal weights,
        two values, under 100 members) the plain weights are used, unless they leave too few members in effect.

        >>> draws = oracle.Draws(stats.poisson([2, 3, 4]), "member")
        >>> draws.reweight(np.log([2, 1, 1])).weights.round(2)
        array([0.5 , 0.25, 0.25])
        """
        logs = named.per_member(log_weights, "log_weights", self.source)
        if not (logs < np.inf).all():
            raise ValueError("log_weights must not be NaN or +inf")
        before, earlier = self._reweighted or (self.weights, 0.0)
        weights, k = importance.weigh(logs + earlier, before)
        return self._with(
            weights=finite.weights_of(weights, self.source), pareto_k=k, _reweighted=(before, logs + earlier)
        )

    @cached_property
    def _stuck_chains(self) -> str:
        return convergence.stuck_chains(self.source)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        chosen = generator.choice(self.count, shape[0], p=self.weights)
        return np.add.outer(chosen, np.zeros(self.batch_shape, dtype=int))

    def average(self, function: Summand, floor: Array | float = 0.0) -> Average:
        members = self.members
        weights = np.full(self.count, 1 / self.count) if self.weights is None else self.weights
        places, kept = positions(members.batch_shape), np.flatnonzero(weights)
        groups = np.array_split(kept, min(len(kept), places.size // _HYPOTHESES + 1))
        total = sum(terms.average(function(members.take(places[each])), weights[each]) for each in groups)
        return Average(np.asarray(total), "sums over the members")

    def terms(self, measure: Measure) -> Terms:
        found = self._split(measure, errors=False)
        return Terms(found.total, found.within, found.between, found.method, notes=found.notes)

    def decompose(
        self,
        measure: str | Measure = "entropy",
        *,
        jackknife: bool = False,
        labels: Outcomes | ArrayLike | None = None,
        classes: Iterable[object] | None = None,
        ignore_label: object = None,
        label_probabilities: ArrayLike | None = None,
        vote_counts: ArrayLike | None = None,
    ) -> EnsembleSplit:
        """Split each item's uncertainty into parts within and between members.

        From 100 effective members on, `between` has a `standard_error`. Chains that have not converged are refused.

        jackknife: also estimate the `bias` of `between`, from three members on.
        labels: the observed outcome of each item, which gives `log_loss` and the measure's own `score`. The
            other keywords are for classes, as in `decompose_ensemble`.
        """
        scored = None
        if any(
            each is not None for each in (labels, classes, ignore_label, label_probabilities, vote_counts)
        ):
            scored = Labels(
                self,
                labels,
                classes=classes,
                ignore_label=ignore_label,
                label_probabilities=label_probabilities,
                vote_counts=vote_counts,
            )
        result = self.split(measure, jackknife=jackknife, labels=scored)
        for note in (*self._cautions(), *(scored.notes if scored else ())):
            warnings.warn(note, stacklevel=2)
        return result

    def _cautions(self) -> tuple[str, ...]:
        return (*self.cautions, finite.ONE_MEMBER) if self.count == 1 else self.cautions

    def split(
        self,
        measure: str | Measure = "entropy",
        *,
        jackknife: bool = False,
        labels: Labels | ArrayLike | None = None,
        items: slice | None = None,
    ) -> EnsembleSplit:
        """As `decompose`, but with no warning. With `items`, flat arrays for that range alone."""
        labels = labels if labels is None or isinstance(labels, Labels) else Labels(self, labels)
        # For a sampler's draws of classes the bias costs little, and so comes unasked.
        bias = jackknife or (self.kind == "classes" and bool(self.source.chain_length))
        return self._split(resolve(measure), errors=True, bias=bias, labels=labels, items=items)

    def _split(
        self,
        measure: Measure,
        *,
        errors: bool,
        bias: bool = False,
        labels: Labels | None = None,
        items: slice | None = None,
    ) -> EnsembleSplit:
        source, weights = self.source, self.weights
        measure.require(self.kind)
        if self._stuck_chains:
            raise convergence.refusal(source, self._stuck_chains)
        first, stop, _ = (items or slice(None)).indices(source.items)
        is_large = self.kind == "classes" and source.array.size >= _LARGE
        estimates = None
        if errors and Errors.are_possible(self.count, weights):
            estimates = Errors(source, weights, measure, stop - first, bias, is_large)
        leave_one_out = estimates is not None and estimates.needs_leave_one_out
        if isinstance(source, Predictions):
            route = routes.choose(
                source,
                weights,
                measure,
                leave_one_out=leave_one_out,
                shares=estimates is not None and estimates.needs_shares,
                mean=labels is not None,
            )
        else:
            route = mixtures.choose(source, weights, measure, leave_one_out=leave_one_out)
        scores = labels.columns(measure) if labels else ()
        columns = {name: np.empty(stop - first) for name in ("within", "between", *scores)}

        @np.errstate(under="ignore")
        def work(place: slice) -> None:
            some = slice(first + place.start, first + place.stop)
            traces = source.traces(some) if source.chain_length else []
            convergence.require_agreement(source, traces, some.start)
            block = route.split(some)
            between = terms.average(block.shares, weights if len(block.shares) > 1 else None)
            found = {"within": block.within, "between": between}
            if estimates:
                estimates.add(place, block.shares, block.leave_one_out, traces)
            if labels:
                predictive = source.mixture(weights, some, block.mean)
                found |= labels.score(predictive, some, measure, block.within + between)
            for name, column in columns.items():
                column[place] = found[name]

        # A caller that asks for a range reports its own progress.
        doing = "Splitting each item" if (is_large or self.kind != "classes") and items is None else ""
        in_blocks(work, stop - first, source.step(route.values), doing)

        ceiling = finite.ceiling(measure, self.count, weights, self.kind)
        np.clip(columns["between"], 0, ceiling, out=columns["between"])
        columns["total"] = columns["within"] + columns["between"]
        notes = list(self._cautions())
        if estimates:
            columns |= estimates.columns
            notes += estimates.notes
        if infinite := np.count_nonzero(np.isinf(columns["total"])):
            notes.append(
                f"The total is infinite at {infinite:,} of {stop - first:,} items: a member's tail is too heavy "
                "for this measure, or one member rules out what another allows."
            )
        if labels:
            columns |= {name: labels.masked(columns[name]) for name in scores}
            notes += labels.notes
        shaped: dict[str, Any] = {
            name: each if items else source.shaped(each) for name, each in columns.items()
        }
        return EnsembleSplit(
            **shaped,
            measure=measure,
            unit=measure.unit_for(self.kind),
            method="; ".join(filter(None, [self.origin, route.method])),
            members=self.count,
            ceiling=ceiling,
            notes=tuple(notes),
            index=None if items else self.index,
        )
