"""An ensemble of class predictions, as a posterior with an entry for each item."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from oracle.distributions import Categorical, Kind
from oracle.ensembles import finite, joint, routes, terms
from oracle.ensembles.finite import EnsembleSplit
from oracle.ensembles.labels import ONE_HOT, SCORES, Votes, log_mean_exp
from oracle.ensembles.layout import as_array, in_blocks
from oracle.ensembles.predictions import UNCHECKED, Predictions
from oracle.measures import Average, Measure, Terms, resolve
from oracle.messages import quoted
from oracle.numerics import Array
from oracle.posterior import Posterior, Summand, seeded, whole_number

_BLOCK = 2**16  # values
_FEWEST_OUTCOMES = 100  # a smaller sample could not tell its own error
_UNDERFLOW = 660  # nats; a smaller probability than this surprisal's may have lost digits


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Ensemble(Posterior):
    """Several models, the members, that give class probabilities for the same items.

    With weights w that sum to 1, an item's predictive is q = Σ w p. Its total is G(q), and Σ w G(p) of that is
    within members. θ is one member, the same for all items, and is drawn as its probabilities.

    array: a NumPy array, memory map or CPU tensor, or a list of them. It is read in blocks and never copied
        whole. Rows within 0.02 of summing to 1 are renormalised.
    layout: the axes in order, such as "member item class". With no "class", each value is the probability or
        logit of class 1 of two. "member" and "item" may repeat, and the results keep the item axes. "chain" and
        "draw" are member axes too; along "draw" the members are autocorrelated.
    kind: "probabilities" or "logits". Log-probabilities are logits.
    weights: one for each member, in any scale. They are equal by default.

    >>> ensemble = oracle.Ensemble([[[0.9, 0.1]], [[0.1, 0.9]]], "member item class", weights=[3, 1])
    >>> ensemble.decompose("brier").between.round(9)
    array([0.24])
    """

    arranged: Predictions
    weights: Array | None
    """One for each member, summing to 1; None if they are equal."""

    def __init__(self, array: Any, layout: str, kind: str = "probabilities", weights: Any = None) -> None:
        predictions = Predictions(array, layout, kind)
        vars(self).update(arranged=predictions, weights=finite.weights_of(weights, predictions))
        predictions.rows(slice(0, self._step(_BLOCK)))  # a wrong layout or kind is refused at once

    @classmethod
    def of(cls, predictions: Predictions, weights: Array | None = None) -> Self:
        """From predictions that are arranged already, and weights that sum to 1."""
        ensemble = cls.__new__(cls)
        vars(ensemble).update(arranged=predictions, weights=weights)
        return ensemble

    def __repr__(self) -> str:
        given = self.arranged
        return f"Ensemble(members={given.members}, items={given.item_shape}, classes={given.classes})"

    @property
    def batch_shape(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.arranged.item_shape

    @property
    def kind(self) -> Kind:
        return "classes"

    @property
    def members(self) -> Categorical:
        """Every member's prediction, with batch shape (member, *items): a copy of the whole, in float64."""
        return Categorical(self._collect(lambda rows: rows, self.arranged.members))

    @property
    def predictive(self) -> Categorical:
        return Categorical(self._collect(lambda rows: terms.mean_row(rows, self.weights)))

    def likelihood(self, theta: Array) -> Categorical:
        return Categorical(theta)

    def take(self, index: Array) -> Self:
        return self.of(self.arranged.subset(index), self.weights)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        chosen = generator.choice(self.arranged.members, shape[0], p=self.weights)
        return self._collect(lambda rows: rows[chosen], shape[0])

    def average(self, function: Summand, floor: Array = 0.0) -> Average:
        return Average(terms.average(function(self.members), self.weights), "sums over the members")

    def terms(self, measure: Measure) -> Terms:
        found = self.split(measure)
        return Terms(found.total, found.within, found.between, found.method, notes=found.notes)

    def decompose(
        self, measure: str | Measure = "entropy", *, jackknife: bool = False, **labels: Any
    ) -> EnsembleSplit:
        """Split each item's uncertainty. The keywords are those of `decompose_ensemble`."""
        return self._split_and_warn(measure, jackknife, labels)

    def _split_and_warn(
        self, measure: str | Measure, jackknife: bool, labels: dict[str, Any]
    ) -> EnsembleSplit:
        given = {name: value for name, value in labels.items() if value is not None}
        result = self.split(
            measure, jackknife=jackknife, labels=Votes(self.arranged, **given) if given else None
        )
        for note in result.notes:
            if note != UNCHECKED:  # that holds for all logits, and is no sign of a mistake
                keywords = " Pass label_probabilities= or vote_counts=." * (note == ONE_HOT)
                warnings.warn(note + keywords, stacklevel=3)
        return result

    def split(
        self,
        measure: str | Measure = "entropy",
        *,
        jackknife: bool = False,
        labels: Votes | None = None,
        items: slice | None = None,
    ) -> EnsembleSplit:
        """As `decompose`, but warnings stay in the notes. With `items`, flat arrays for that range alone."""
        measure, given, weights = resolve(measure), self.arranged, self.weights
        measure.require(self.kind)
        correlated = bool(finite.draws_in_chain(given))
        jackknife = (jackknife or correlated) and finite.allows_jackknife(given.members, weights)
        route = routes.choose(given, weights, measure, drifts=jackknife, mean=labels is not None)
        first, stop, _ = (items or slice(None)).indices(given.items)
        names = ["within", "between", *(labels.scores if labels else ())]
        names += ["bias", "standard_error", *["r_hat"] * correlated] if jackknife else []
        columns = {name: np.empty(stop - first) for name in names}

        @np.errstate(under="ignore")
        def work(place: slice) -> None:
            items = slice(first + place.start, first + place.stop)
            block = route.split(items)
            between = terms.average(block.shares, weights if len(block.shares) > 1 else None)
            found = {"within": block.within, "between": between}
            if jackknife:
                trace = _most_varied(given.rows(items), weights) if correlated else None
                found |= finite.errors(given, block.shares, block.drifts, weights, trace)
            if labels:
                found |= labels.score(self._surprisal(block.mean, items), items)
            for name, values in found.items():
                columns[name][place] = values

        large = given.members * (stop - first) * given.width >= routes.COMPILED_FROM and items is None
        in_blocks(work, stop - first, self._step(route.values), "Splitting each item" * large)
        ceiling = finite.ceiling(measure, given.members, weights)
        np.clip(columns["between"], 0, ceiling, out=columns["between"])
        columns["total"] = columns["within"] + columns["between"]
        columns |= {name: labels.masked(columns[name]) for name in SCORES if labels and name in columns}

        notes = [finite.ONE_MEMBER] * (given.members == 1) + [*given.doubts] + [UNCHECKED] * given.unverified
        notes += finite.error_notes(given, columns.pop("r_hat", None)) if jackknife else ()
        shaped: dict[str, Any] = {
            name: each if items else given.shaped(each) for name, each in columns.items()
        }
        return EnsembleSplit(
            **shaped,
            measure=measure,
            unit=measure.unit_for(self.kind),
            method=route.method,
            members=given.members,
            ceiling=ceiling,
            notes=(*notes, *(labels.notes if labels else ())),
        )

    def joint_information(
        self, items: Any, *, outcomes: int | None = None, seed: Any = 0
    ) -> joint.Information:
        """I(these items' outcomes; Θ) = H(their joint predictive) − Σ of their expected entropies, in nats.

        Items are numbered from 0, in C order over several axes. One named twice is observed twice. The sum is
        exact up to `outcomes` possible joint outcomes: by default 100,000, or fewer past 80 members. Beyond
        that, so many are sampled. The result is a float with a `method`, and a `standard_error` if sampled.

        >>> twins = oracle.Ensemble([[1, 1], [0, 0]], "member item")
        >>> round(twins.joint_information([0]), 4), round(twins.joint_information([0, 1]), 4)
        (0.6931, 0.6931)
        """
        numbers, count = as_array(items, "items"), self.arranged.items
        if numbers.ndim > 1 or (
            numbers.size
            and (numbers.dtype.kind not in "iu" or not -count <= numbers.min() <= numbers.max() < count)
        ):
            raise ValueError(
                f"items must be a list of whole numbers from 0 to {count - 1}, not {quoted(items)}"
            )
        most = self._most_outcomes(outcomes, 100_000)
        numbers = numbers.ravel().astype(int) % max(count, 1)
        return joint.information(self.arranged, self.weights, numbers, most, seeded(seed))

    def epig(self, targets: "Ensemble") -> Array:
        """Each item's expected predictive information gain: the mean over targets of I(y; y_target), in nats.

        `targets` holds the same members' predictions for other items. The sums are exact. The rule is from
        Bickford Smith et al. (2023), Prediction-oriented Bayesian active learning.

        >>> pool = oracle.Ensemble([[1, 0.5], [0, 0.5]], "member item")
        >>> pool.epig(oracle.Ensemble([[0.9], [0.1]], "member item")).round(4)
        array([0.3681, 0.    ])
        """
        members = self.arranged.members
        if (
            not isinstance(targets, Ensemble)
            or targets.arranged.members != members
            or not targets.arranged.items
        ):
            raise ValueError(
                f"targets must be an Ensemble of the same {members:,} members on one item or more, not {quoted(targets, 60)}"
            )
        if targets.weights is not None and (
            self.weights is None or not np.allclose(targets.weights, self.weights, atol=0)
        ):
            raise ValueError("targets must have this ensemble's weights, or none")
        return self.arranged.shaped(joint.epig(self.arranged, targets.arranged, self.weights))

    def select(self, count: int, *, outcomes: int | None = None, seed: Any = 0) -> joint.Selection:
        """The numbers of `count` different items to label: each adds the most to the `joint_information`.

        This is BatchBALD (Kirsch, van Amersfoort and Gal 2019). It is exact up to `outcomes` joint outcomes, by
        default 4,096, and then samples that many. The result is a list, whose `information` holds the joint
        information after each pick, with its `standard_error`.

        >>> pool = oracle.Ensemble([[1, 1, 0.9], [1, 1, 0.1], [0, 0, 0.9], [0, 0, 0.1]], "member item")
        >>> pool.select(2)  # item 1 only repeats item 0
        [0, 2]
        """
        if whole_number("count", count, 0) > self.arranged.items:
            raise ValueError(f"count is {count:,}, but there are only {self.arranged.items:,} items")
        most, generator = self._most_outcomes(outcomes, 4096), seeded(seed)
        return joint.select(
            self.arranged, self.weights, np.ravel(self.split().between), count, most, generator
        )

    def _most_outcomes(self, asked: int | None, usual: int) -> int:
        """A table of them has a column for each member, or for each class."""
        fit = 2**23 // max(self.arranged.members, self.arranged.classes)
        default = min(usual, max(fit, _FEWEST_OUTCOMES))
        return whole_number("outcomes", default if asked is None else asked, _FEWEST_OUTCOMES)

    def _surprisal(self, mean: Array, items: slice) -> Array:
        surprisal = terms.surprisal(mean)
        if self.arranged.logits and (lost := surprisal > _UNDERFLOW).any():
            logs = self.arranged.logarithms(self.arranged.block(items))
            surprisal[lost] = -log_mean_exp(logs[:, lost], self.weights)
        return surprisal

    def _step(self, values: int) -> int:
        """Items in a block: a power of two, so that blocks seldom straddle the lines of an image."""
        return 1 << max((values // (self.arranged.members * self.arranged.classes)).bit_length() - 1, 0)

    def _collect(self, function: Callable[[Array], Array], *leading: int) -> Array:
        """What `function` gives for each block of rows, in the shape (*leading, *items, class)."""
        given = self.arranged
        found = np.empty((*leading, given.items, given.classes))

        @np.errstate(under="ignore")
        def work(items: slice) -> None:
            found[..., items, :] = function(given.rows(items))

        in_blocks(work, given.items, self._step(_BLOCK))
        return found.reshape(*leading, *given.item_shape, given.classes)


def _most_varied(rows: Array, weights: Array | None) -> Array:
    """Each member's probability of the class on which they differ most, (member, item)."""
    spread = terms.average(np.square(rows - terms.mean_row(rows, weights)), weights)
    return rows[:, np.arange(len(spread)), spread.argmax(axis=1)]


def decompose_ensemble(
    array: Any,
    layout: str,
    kind: str = "probabilities",
    measure: str | Measure = "entropy",
    *,
    weights: Any = None,
    jackknife: bool = False,
    labels: Any = None,
    classes: Any = None,
    ignore_label: Any = None,
    label_probabilities: Any = None,
    vote_counts: Any = None,
) -> EnsembleSplit:
    """Split each item's uncertainty into parts within and between members: `Ensemble(...).decompose(...)`.

    Under the entropy, total = H(mean p), within = mean H(p), and between is the mutual information, in nats.

    array, layout, kind, weights: as for `Ensemble`.
    jackknife: also estimate the `bias` and `standard_error` of the part between members (three or more). It
        assumes independent members, except along a "draw" axis, where these are always given.
    labels: a class for each item, or several votes on one more axis (-1 pads). Gives `log_loss`, and with
        several votes `vote_entropy` and `vote_bias`.
    classes: what the labels call the classes, in the order of the class axis. By default they count from 0.
    ignore_label: a label, such as 255 or -100, whose items are masked in `log_loss` and left out of its mean.
    label_probabilities: in place of labels, each item's one-hot or soft label.
    vote_counts: in place of labels, each item's number of votes for each class.

    >>> split = oracle.decompose_ensemble([[[0.9, 0.1]], [[0.1, 0.9]]], "member item class", labels=[1])
    >>> split.mutual_information.round(4), split.log_loss.round(4)
    (array([0.3681]), array([0.6931]))
    """
    given = {"labels": labels, "classes": classes, "ignore_label": ignore_label}
    given |= {"label_probabilities": label_probabilities, "vote_counts": vote_counts}
    return Ensemble(array, layout, kind, weights)._split_and_warn(measure, jackknife, given)
