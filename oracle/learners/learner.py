"""A function that predicts, with the history that it has seen."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from numpy.typing import ArrayLike

from oracle import progress
from oracle.learners.asking import Asker
from oracle.learners.history import EMPTY, History, Setting
from oracle.learners.probing import Probe, probe
from oracle.learners.resampling import Resampled, resample
from oracle.measures import ENTROPY, Measure, resolve
from oracle.measures.base import PairScore
from oracle.messages import quoted
from oracle.posterior import whole_number

MAX_CALLS = 200_000


@dataclass(frozen=True, eq=False)
class Learner:
    """A model known only by its forecasts, such as a language model or a prior-fitted network. Immutable.

    predict: `predict(y)` gives the distribution of the next outcome after the outcomes y. With inputs,
        `predict(x, y, x_new)` gives one for each new input. A distribution is an array of class probabilities,
        or a SciPy distribution. The arguments are NumPy arrays, and equal arguments must give equal answers.
    batched: whether every argument and the answer have one more leading axis, of histories of one length.

    >>> laplace = oracle.Learner(lambda y: (np.bincount(y, minlength=2) + 1) / (len(y) + 2))
    >>> found = laplace.update([0, 1, 1]).probe("brier")
    >>> round(found.within, 9), round(found.between, 9), found.coherent
    (0.4, 0.08, True)
    """

    predict: Callable[..., Any]
    batched: bool = False
    history: History = field(default=EMPTY, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        if not callable(self.predict):
            raise ValueError(f"predict must be a function, not {quoted(self.predict)}")

    def update(self, x: ArrayLike | None = None, y: ArrayLike | None = None) -> Self:
        """The learner after more data: `update(y)`, or with inputs `update(x, y)`. It calls nothing."""
        if y is None:
            x, y = None, x
        if y is None:
            raise ValueError("update takes outcomes, as update(y), or inputs and outcomes, as update(x, y)")
        return replace(self, history=self.history.extended(x, y))

    def probe(
        self,
        measure: str | Measure = "brier",
        *,
        at: ArrayLike | None = None,
        shuffles: int = 8,
        seed: int = 0,
        max_calls: int = MAX_CALLS,
    ) -> Probe:
        """Imagine one outcome and ask again. That splits a Bayesian learner exactly, and tests whether it is one.

        measure: "brier", "variance" or "crps".
        at: the new inputs, for a learner with inputs.
        shuffles: how many random orders of the history, from `seed`, give `order_effect`.
        max_calls: a job that may take more calls is refused.
        """
        measure = resolve(measure)
        if not isinstance(measure, PairScore):
            name = "The entropy" if measure is ENTROPY else f"The measure {quoted(measure.name)}"
            raise ValueError(
                f"{name} cannot be split by one imagined outcome. Use resample(...).decompose({measure.name!r}), "
                "or probe under 'brier', 'variance' or 'crps'."
            )
        options = whole_number("shuffles", shuffles, 0), whole_number("seed", seed, 0)
        with progress.bar():
            return probe(self._asker(at, max_calls), measure, *options)

    def resample(
        self,
        horizon: int = 100,
        rollouts: int = 1000,
        seed: int = 0,
        *,
        at: ArrayLike | None = None,
        shuffles: int = 8,
        max_calls: int = MAX_CALLS,
    ) -> Resampled:
        """A posterior of members, each the forecast after `horizon` outcomes that the learner itself imagined.

        With inputs, the outcomes are imagined at rows drawn from `at`, so many distant rows need a longer horizon.
        The other arguments are as for `probe`, whose tests are made too.
        """
        sizes = whole_number("horizon", horizon, 1), whole_number("rollouts", rollouts, 2)
        options = whole_number("shuffles", shuffles, 0), whole_number("seed", seed, 0)
        with progress.bar():
            return resample(self._asker(at, max_calls), *sizes, *options)

    def _asker(self, at: ArrayLike | None, max_calls: int) -> Asker:
        setting = Setting.of(self.history, at)
        return Asker(self.predict, bool(self.batched), setting, whole_number("max_calls", max_calls, 1))
