"""What several items' outcomes tell together. Given the member, the outcomes are independent."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oracle import progress
from oracle.ensembles import terms
from oracle.ensembles.layout import in_blocks
from oracle.ensembles.predictions import Predictions
from oracle.numerics import Array

_BLOCK = 2**17  # values
_TINY = np.finfo(float).tiny
_TIE = 1e-13  # nats; gains are differences of entropies, and closer ones differ only by rounding


class Information(float):
    """A number of nats, with how it was obtained. Its `standard_error` is None where it is exact."""

    standard_error: float | None = None
    method: str = ""

    def __repr__(self) -> str:
        return float.__repr__(self) + ("" if self.standard_error is None else f" ± {self.standard_error:.2g}")


class Selection(list[int]):
    """Item numbers in the order chosen. `information` holds the joint information after each."""

    information: tuple[Information, ...] = ()


@dataclass(frozen=True)
class JointOutcomes:
    """The joint outcomes of some items: all that are possible, or else a weighted sample."""

    prior: Array
    """The members' weights."""
    masses: Array
    """Each outcome's probability, or its weight in the sample. They sum to 1."""
    posteriors: Array
    """The members' weights after each outcome, (outcome, member)."""
    sampled: bool = False

    @classmethod
    def none(cls, members: int, weights: Array | None) -> Self:
        prior = np.full(members, 1 / members) if weights is None else weights
        return cls(prior, np.ones(1), prior[None])

    def joined(self, rows: Array, most: int, items: int, generator: np.random.Generator) -> "JointOutcomes":
        """With one more of `items` items, whose members predict `rows`. Past `most` outcomes, that many are drawn.

        Confident members differ only about rare outcomes, which plain sampling would miss, error and all. So
        about one item in each draw takes a class at random, and the draw is weighted for that.
        """
        chances = self.posteriors @ rows
        possible = chances > _TINY
        # One item's classes are always listed, however many.
        if not self.sampled and (np.count_nonzero(possible) <= most or len(possible) == 1):
            parent, label = np.nonzero(possible)
            masses, sampled = self.masses[parent], False
        else:
            parent, masses, sampled = np.arange(most), self.masses, True
            if not self.sampled:
                # Half the draws go where the information lies.
                informative = masses * self._divergences()
                proposal = masses + informative / max(informative.sum(), _TINY)
                proposal /= proposal.sum()
                parent = generator.choice(len(masses), most, p=proposal)
                masses = masses[parent] / proposal[parent]
            uniform_share = 1 / (items + 1)
            proposal = (
                (1 - uniform_share) * chances * possible
                + uniform_share * possible / possible.sum(axis=1, keepdims=True)
            )[parent]
            below = np.cumsum(proposal, axis=1)
            label = (below <= generator.random((most, 1)) * below[:, -1:]).sum(axis=1)
            masses = masses / proposal[np.arange(most), label]
        chance = chances[parent, label]
        posteriors = self.posteriors[parent] * rows.T[label] / chance[:, None]
        return JointOutcomes(self.prior, masses * chance / (masses @ chance), posteriors, sampled)

    def _divergences(self) -> Array:
        """For each outcome, KL(the members' weights after it ‖ before)."""
        return np.maximum(terms.excess(self.posteriors, self.prior) @ self.prior, 0)

    def information(self) -> Information:
        """I(outcomes; Θ), which is the mean of those divergences."""
        each = self._divergences()
        found = Information(min(self.masses @ each, terms.entropy(self.prior)))
        found.method = f"{'Monte Carlo, on' if self.sampled else 'sum over all'} {len(each):,} joint outcomes"
        if self.sampled:
            # The second part is what one draw could change: all of them may happen to settle the member.
            found.standard_error = float(
                np.hypot(np.linalg.norm(self.masses * (each - found)), found / len(each))
            )
        return found

    def gains(self, predictions: Predictions) -> Array:
        """I(y; Θ | these outcomes) for every item: the mean of its mutual information under each posterior."""
        gains, weights = np.empty(predictions.items), self.masses @ self.posteriors

        @np.errstate(under="ignore")
        def work(items: slice) -> None:
            rows = predictions.rows(items)
            chances = self.posteriors @ rows.reshape(len(rows), -1)
            chances *= np.log(chances + _TINY)
            total = -(self.masses @ chances).reshape(rows.shape[1:]).sum(axis=1)
            gains[items] = total - weights @ terms.entropy(rows)

        in_blocks(
            work, predictions.items, max(1, _BLOCK // (max(self.posteriors.shape) * predictions.classes))
        )
        return gains


@np.errstate(under="ignore")
def information(
    predictions: Predictions, weights: Array | None, items: Array, most: int, generator: np.random.Generator
) -> Information:
    outcomes = JointOutcomes.none(predictions.members, weights)
    for item in items:
        outcomes = outcomes.joined(predictions.rows(slice(item, item + 1))[:, 0], most, len(items), generator)
    return outcomes.information()


@np.errstate(under="ignore")
def select(
    predictions: Predictions,
    weights: Array | None,
    alone: Array,
    count: int,
    most: int,
    generator: np.random.Generator,
) -> Selection:
    """`alone` is each item's own mutual information, which also breaks ties."""
    outcomes, chosen = JointOutcomes.none(predictions.members, weights), Selection()
    while len(chosen) < count:
        progress.report(len(chosen) / count, f"Choosing item {len(chosen) + 1} of {count}")
        gains = outcomes.gains(predictions) if chosen else alone.copy()
        gains[chosen] = -np.inf
        item = int(np.argmax(np.where(gains >= gains.max() - _TIE, alone, -np.inf)))
        outcomes = outcomes.joined(predictions.rows(slice(item, item + 1))[:, 0], most, count, generator)
        chosen.append(item)
        chosen.information += (outcomes.information(),)
    return chosen


def epig(candidates: Predictions, targets: Predictions, weights: Array | None) -> Array:
    """For each candidate, the mean over the targets of KL(their joint ‖ the product of their predictives).

    The joint is the product × (1 + d), where d is the covariance of the members' relative gaps from the two
    predictives. Working from d keeps the digits of members that nearly agree.
    """
    roots = np.sqrt(JointOutcomes.none(candidates.members, weights).prior)[:, None, None]

    def gaps(rows: Array) -> tuple[Array, Array]:
        mean = terms.mean_row(rows, weights)
        return mean.ravel(), (roots * (rows - mean) / np.maximum(mean, _TINY)).reshape(len(rows), -1)

    gains, side = np.zeros(candidates.items), 512
    end_mean, end_gaps = gaps(targets.rows(slice(0, targets.items)))

    @np.errstate(under="ignore")
    def work(items: slice) -> None:
        mean, own = gaps(candidates.rows(items))
        for start in range(0, len(end_mean), side):
            d = np.maximum(own.T @ end_gaps[:, start : start + side], np.finfo(float).epsneg - 1)
            parts = mean * (((1 + d) * np.log1p(d) - d) @ end_mean[start : start + side])
            gains[items] += parts.reshape(-1, candidates.classes).sum(axis=1)

    in_blocks(work, candidates.items, max(1, _BLOCK // (side * candidates.classes)), "Scoring each candidate")
    return np.maximum(gains, 0) / targets.items
