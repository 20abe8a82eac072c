"""An ensemble of class predictions, as a posterior with an entry for each item."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from oracle.arrays import as_array
from oracle.distributions import Categorical
from oracle.ensembles import finite, joint
from oracle.ensembles.finite import EnsembleSplit
from oracle.ensembles.members import Members
from oracle.ensembles.predictions import Predictions
from oracle.measures import ENTROPY, Measure
from oracle.messages import quoted
from oracle.numerics import Array
from oracle.outcomes import Outcomes
from oracle.posterior import seeded, whole_number

_BLOCK = 2**16  # values
_FEWEST_OUTCOMES = 100  # a smaller sample could not tell its own error


class Ensemble(Members):
    """Several models, the members, that give class probabilities for the same items.

    With weights w that sum to 1, an item's predictive is q = Σ w p. Its total is G(q), and Σ w G(p) of that is
    within members. θ is one member, the same for all items, and is drawn as its probabilities.

    array: a NumPy array, memory map or CPU tensor, or a list of them. It is read in blocks and never copied
        whole. Rows within 0.02 of summing to 1 are renormalised. DataFrames and xarray's arrays are matched by name.
    layout: the axes in order, such as "member item class". With no "class", each value is the probability or
        logit of class 1 of two. "member" and "item" may repeat, and the results keep the item axes. "chain" and
        "draw" are member axes too; along "draw" the members are autocorrelated.
    kind: "probabilities" or "logits". Log-probabilities are logits.
    weights: one for each member, in any scale. They are equal by default.

    >>> ensemble = oracle.Ensemble([[[0.9, 0.1]], [[0.1, 0.9]]], "member item class", weights=[3, 1])
    >>> ensemble.decompose("brier").between.round(9)
    array([0.24])
    """

    source: Predictions

    def __init__(
        self, array: ArrayLike, layout: str, kind: str = "probabilities", weights: ArrayLike | None = None
    ) -> None:
        source = Predictions(array, layout, kind)
        vars(self).update(source=source, weights=finite.weights_of(weights, source))
        source.rows(slice(0, source.step(_BLOCK)))  # a wrong layout or kind is refused at once

    def likelihood(self, theta: Array) -> Categorical:
        return Categorical(theta)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        chosen = generator.choice(self.count, shape[0], p=self.weights)
        return self.source.collect(lambda items: self.source.rows(items)[chosen], shape[0])

    def joint_information(
        self, items: ArrayLike, *, outcomes: int | None = None, seed: int | np.random.Generator | None = 0
    ) -> joint.Information:
        """I(these items' outcomes; Θ) = H(their joint predictive) − Σ of their expected entropies, in nats.

        Items are numbered from 0, in C order over several axes. One named twice is observed twice. The sum is
        exact up to `outcomes` possible joint outcomes: by default 100,000, or fewer past 80 members. Beyond
        that, so many are sampled. The result is a float with a `method`, and a `standard_error` if sampled.

        >>> twins = oracle.Ensemble([[1, 1], [0, 0]], "member item")
        >>> round(twins.joint_information([0]), 4), round(twins.joint_information([0, 1]), 4)
        (0.6931, 0.6931)
        """
        numbers, count = as_array(items, "items"), self.source.items
        if numbers.ndim > 1 or (
            numbers.size
            and (numbers.dtype.kind not in "iu" or not -count <= numbers.min() <= numbers.max() < count)
        ):
            raise ValueError(
                f"items must be a list of whole numbers from 0 to {count - 1}, not {quoted(items)}"
            )
        most = self._most_outcomes(outcomes, 100_000)
        numbers = numbers.ravel().astype(int) % max(count, 1)
        return joint.information(self.source, self.weights, numbers, most, seeded(seed))

    def epig(self, targets: "Ensemble") -> Array:
        """Each item's expected predictive information gain: the mean over targets of I(y; y_target), in nats.

        `targets` holds the same members' predictions for other items. The sums are exact. The rule is from
        Bickford Smith et al. (2023), Prediction-oriented Bayesian active learning.

        >>> pool = oracle.Ensemble([[1, 0.5], [0, 0.5]], "member item")
        >>> pool.epig(oracle.Ensemble([[0.9], [0.1]], "member item")).round(4)
        array([0.3681, 0.    ])
        """
        members = self.count
        if not isinstance(targets, Ensemble) or targets.count != members or not targets.source.items:
            raise ValueError(
                f"targets must be an Ensemble of the same {members:,} members on one item or more, not {quoted(targets, 60)}"
            )
        if targets.weights is not None and (
            self.weights is None or not np.allclose(targets.weights, self.weights, atol=0)
        ):
            raise ValueError("targets must have this ensemble's weights, or none")
        return self.source.shaped(joint.epig(self.source, targets.source, self.weights))

    def select(
        self, count: int, *, outcomes: int | None = None, seed: int | np.random.Generator | None = 0
    ) -> joint.Selection:
        """The numbers of `count` different items to label: each adds the most to the `joint_information`.

        This is BatchBALD (Kirsch, van Amersfoort and Gal 2019). It is exact up to `outcomes` joint outcomes, by
        default 4,096, and then samples that many. The result is a list, whose `information` holds the joint
        information after each pick, with its `standard_error`.

        >>> pool = oracle.Ensemble([[1, 1, 0.9], [1, 1, 0.1], [0, 0, 0.9], [0, 0, 0.1]], "member item")
        >>> pool.select(2)  # item 1 only repeats item 0
        [0, 2]
        """
        if whole_number("count", count, 0) > self.source.items:
            raise ValueError(f"count is {count:,}, but there are only {self.source.items:,} items")
        most, generator = self._most_outcomes(outcomes, 4096), seeded(seed)
        return joint.select(
            self.source, self.weights, np.ravel(self.terms(ENTROPY).between), count, most, generator
        )

    def _most_outcomes(self, asked: int | None, usual: int) -> int:
        """A table of them has a column for each member, or for each class."""
        fit = 2**23 // max(self.count, self.source.classes)
        default = min(usual, max(fit, _FEWEST_OUTCOMES))
        return whole_number("outcomes", default if asked is None else asked, _FEWEST_OUTCOMES)


def decompose_ensemble(
    array: ArrayLike,
    layout: str,
    kind: str = "probabilities",
    measure: str | Measure = "entropy",
    *,
    weights: ArrayLike | None = None,
    jackknife: bool = False,
    labels: Outcomes | ArrayLike | None = None,
    classes: Iterable[object] | None = None,
    ignore_label: object = None,
    label_probabilities: ArrayLike | None = None,
    vote_counts: ArrayLike | None = None,
) -> EnsembleSplit:
    """Split each item's uncertainty into parts within and between members: `Ensemble(...).decompose(...)`.

    Under the entropy, total = H(mean p), within = mean H(p), and between is the mutual information, in nats.

    array, layout, kind, weights: as for `Ensemble`.
    jackknife: also estimate the `bias` of the part between members, from three members on. Its
        `standard_error` comes unasked, from 100 effective members on.
    labels: a class for each item, or several votes on one more axis (-1 pads). Gives `log_loss`, and with
        several votes `vote_entropy` and `vote_bias`.
    classes: what the labels call the classes, in the order of the class axis. Numbers count from 0 by default;
        words need this, unless the predictions name their classes.
    ignore_label: a label, such as 255 or -100, whose items are masked in `log_loss` and left out of its mean.
    label_probabilities: in place of labels, each item's one-hot or soft label.
    vote_counts: in place of labels, each item's number of votes for each class.

    >>> split = oracle.decompose_ensemble([[[0.9, 0.1]], [[0.1, 0.9]]], "member item class", labels=[1])
    >>> split.mutual_information.round(4), split.log_loss.round(4)
    (array([0.3681]), array([0.6931]))
    """
    return Ensemble(array, layout, kind, weights).decompose(
        measure,
        jackknife=jackknife,
        labels=labels,
        classes=classes,
        ignore_label=ignore_label,
        label_probabilities=label_probabilities,
        vote_counts=vote_counts,
    )
