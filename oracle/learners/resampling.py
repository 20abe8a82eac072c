"""Predictive resampling: a posterior whose members are the learner's forecasts after imagined data.

After Fong, Holmes and Walker (2023), Martingale posterior distributions.
"""

import math
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from oracle.distributions import Distribution
from oracle.ensembles.members import Members
from oracle.learners.asking import Asker
from oracle.learners.history import Queries
from oracle.learners.probing import Probe, calls_in_words, forecast_now, probe
from oracle.learners.rules import Untestable
from oracle.measures import BRIER, CRPS, Measure, resolve
from oracle.numerics import Array

if TYPE_CHECKING:
    import altair
    import pandas

MOST_IMAGINED = 50_000_000
"""Outcomes in all the rollouts."""
_TESTED_INPUTS = 4
_TEST_CALLS = 2500  # enough for the tests, whose cost only the first answer shows


def roll_out(asker: Asker, horizon: int, rollouts: int, seed: int) -> dict[int, Distribution]:
    """Every rollout's forecasts, (rollout, *inputs), after 1, 2, 4, … and `horizon` imagined outcomes."""
    setting, generator = asker.setting, np.random.default_rng(seed)
    forecasts = forecast_now(asker)
    items = generator.choice(setting.places.ravel(), size=(rollouts, horizon + 1))
    outcomes = np.zeros((rollouts, horizon), dtype=float if forecasts.kind == "reals" else int)
    # Rollouts that have imagined the same so far form a group, for which the learner is asked once.
    group, positions, found = np.zeros(rollouts, dtype=int), items[:, 0], {}
    for step in range(1, horizon + 1):
        outcomes[:, step - 1] = forecasts.take(positions).rvs(random_state=generator)
        if group.max() + 1 < rollouts:
            paths = np.column_stack([group, items[:, step - 1], outcomes[:, step - 1]])
            _, leaders, group = np.unique(paths, axis=0, return_index=True, return_inverse=True)
        is_kept = step == horizon or step.bit_count() == 1
        if is_kept or len(leaders) < rollouts:
            asked = np.broadcast_to(np.arange(setting.items), (len(leaders), setting.items))
            positions = group * setting.items + items[:, step]
        else:  # only the input of the next imagined outcome is needed
            asked, positions = items[leaders, step, None], group
        build = partial(_queries, asker, items[:, :step], outcomes[:, :step], leaders, asked)
        forecasts = (asker.recall if step == 1 else asker.ask)(len(leaders), step, build)
        if is_kept:
            found[step] = forecasts.take(np.add.outer(group * setting.items, setting.places))
    return found


def _queries(asker: Asker, items: Array, outcomes: Array, leaders: Array, asked: Array, rows: Any) -> Queries:
    return asker.setting.imagined(items[leaders[rows]], outcomes[leaders[rows]], asked[rows])


def resample(asker: Asker, horizon: int, rollouts: int, shuffles: int, seed: int) -> "Resampled":
    if horizon * rollouts > MOST_IMAGINED:
        raise ValueError(f"horizon × rollouts may be up to {MOST_IMAGINED:,}, not {horizon * rollouts:,}")
    planned = sum(asker.calls_for(rollouts, step) for step in range(1, horizon + 1))
    asker.plan(planned + 1, "Resampling", spare=_TEST_CALLS)
    asker.reserved = planned
    tests = _tests(asker, shuffles, seed)
    asker.reserved = 0
    asker.plan(planned, "Resampling")
    return Resampled(roll_out(asker, horizon, rollouts, seed), tests, asker.calls)


def _tests(asker: Asker, shuffles: int, seed: int) -> Probe | str:
    """A probe at a few of the inputs, or why there is none."""
    measure = CRPS if forecast_now(asker).kind == "reals" else BRIER
    count = asker.setting.items
    some = np.linspace(0, count - 1, _TESTED_INPUTS).round().astype(int) if count > _TESTED_INPUTS else None
    try:
        return probe(asker, measure, shuffles, seed, some)
    except Untestable as cause:
        return f"The learner's coherence was not tested: {cause}."


class Resampled(Members):
    """A posterior whose members are a learner's forecasts after `horizon` imagined outcomes.

    Its `between` is what that many observations would resolve. For a Bayesian learner that rises to the
    posterior's own term as the horizon grows.
    """

    horizon: int
    calls: int
    tests: Probe | None
    """The three tests of coherence, at up to four of the inputs. None if they could not be made."""
    _stages: dict[int, Distribution]

    def __init__(self, stages: dict[int, Distribution], tests: Probe | str, calls: int) -> None:
        horizon = max(stages)
        origin = f"predictive resampling to a horizon of {horizon:,}, {calls_in_words(calls)}"
        super().__init__(stages[horizon], _layout(stages[horizon]), origin=origin)
        vars(self).update(horizon=horizon, calls=calls, _stages=stages)
        if isinstance(tests, str):
            vars(self).update(tests=None, cautions=(tests,))
        else:
            vars(self).update(tests=tests, cautions=() if np.all(tests.coherent) else tests.notes[:1])

    def take(self, index: Array) -> Self:
        taken = super().take(index)
        entries = np.add.outer(np.arange(self.count) * math.prod(self.batch_shape), index)
        vars(taken).update(_stages={step: each.take(entries) for step, each in self._stages.items()})
        return taken

    def to_frame(self, measure: str | Measure = "entropy") -> "pandas.DataFrame":
        """The terms after 1, 2, 4, … and `horizon` imagined outcomes: a row for each horizon and input."""
        import pandas as pd

        frames = {
            step: Members(each, _layout(each), self.weights).split(measure).to_frame()
            for step, each in self._stages.items()
        }
        frame = pd.concat(frames, names=["horizon"]).reindex(
            columns=["total", "within", "between", "standard_error"]
        )
        frame.attrs = frames[self.horizon].attrs | {"method": self.origin}
        return frame

    def plot(self, measure: str | Measure = "entropy") -> "altair.LayerChart":
        """An Altair chart of `between` against the horizon, which shows whether it has settled."""
        from oracle.learners.charts import against_horizon

        return against_horizon(self.to_frame(measure), resolve(measure), self.cautions)

    def __str__(self) -> str:
        return str(self.split())


def _layout(members: Distribution) -> str:
    return " ".join(["member", *["item"] * (len(members.batch_shape) - 1)])
