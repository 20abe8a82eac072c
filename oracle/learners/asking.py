"""Calls to a user's `predict`: counted, checked, and never repeated."""

import hashlib
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

from oracle import progress
from oracle.arrays import as_array, refuse_torch_distribution
from oracle.distributions import Categorical, Distribution
from oracle.distributions.mixture import Blend
from oracle.distributions.scipy import adapt, invalid, is_frozen, parameters_of
from oracle.distributions.stack import concatenate
from oracle.learners.history import Queries, Setting
from oracle.messages import Refusal
from oracle.numerics import Array
from oracle.posterior import Posterior
from oracle.truths.convert import as_truth
from oracle.truths.kinds import PointMass
from oracle.truths.labelled import in_class_order

_BATCH_VALUES = 2**24  # in the arguments of one batched call
_EPSILON = {"bfloat16": 2.0**-7, "float16": 2.0**-10, "float32": 2.0**-23}
_DECIMALS = range(4, 9)  # places that a service may round to; with fewer, no test would have power

Build = Callable[[Any], Queries]
"""Makes the queries with these numbers, so that few need exist at once."""


class BadAnswer(ValueError):
    """What is wrong with an answer, and with which of its entries."""

    def __init__(self, message: str, entry: int = 0) -> None:
        super().__init__(message)
        self.entry = entry


class Asker:
    """The learner, for the length of one job."""

    def __init__(self, predict: Callable[..., Any], batched: bool, setting: Setting, max_calls: int) -> None:
        self.predict, self.batched, self.setting, self.max_calls = predict, batched, setting, max_calls
        self.calls = 0
        self.reserved = 0
        """Calls that a later part of the job will need."""
        self.epsilon = float(np.finfo(float).eps)
        """Of the coarsest precision that the answers have shown."""
        self.last_decimal = 10.0 ** -_DECIMALS[0]
        """The step to which all the class probabilities may have been rounded; 0 once one has more digits."""
        self._outcomes = ""
        self._expected, self._doing = 1, "Asking the learner"
        self._remembered: list[Distribution] = []
        self._positions: dict[bytes, int] = {}

    def calls_for(self, histories: int, imagined: int = 1) -> int:
        """How many calls this many histories take, each with so many imagined outcomes."""
        return math.ceil(histories / self._per_call(imagined))

    def allows(self, calls: int) -> bool:
        return self.calls + calls + self.reserved <= self.max_calls

    def plan(self, calls: int, doing: str, spare: int = 0) -> None:
        """Announce at most so many further calls, or refuse them. The limit that is then advised has some `spare`."""
        self._expected, self._doing = self.calls + calls + self.reserved, doing
        if not self.allows(calls):
            raise Refusal(
                f"This may take {self._expected:,} calls to the learner, and the limit is {self.max_calls:,}.",
                max_calls=self._expected + spare,
            )

    def _per_call(self, imagined: int) -> int:
        if not self.batched:
            return 1
        history, at = self.setting.history, self.setting.at
        inputs = 0 if at is None else at[0].size
        return max(_BATCH_VALUES // ((len(history.y) + imagined + self.setting.items) * (1 + inputs)), 1)

    def ask(self, count: int, imagined: int, build: Build) -> Distribution:
        """The forecasts for `count` histories, each with so many imagined outcomes, on one batch axis."""
        step, answers = self._per_call(imagined) if self.batched else 64, []
        for start in range(0, count, step):
            queries = build(slice(start, start + step))
            rows: Any = [slice(None)] if self.batched else range(len(queries))
            answers += [self._call(queries, row) for row in rows]
        return concatenate(answers)

    def recall(self, count: int, imagined: int, build: Build) -> Distribution:
        """As `ask`, but each answer is kept, and a query that was answered before is not put again."""
        new: dict[bytes, int] = {}
        keys, step = [], max(self._per_call(imagined), 64)
        for start in range(0, count, step):
            queries = build(slice(start, start + step))
            for row in range(len(queries)):
                values = b"".join(each.astype(float).tobytes() for each in queries.arguments(row))
                keys.append(hashlib.blake2b(values, salt=bytes([imagined])).digest())
                if keys[-1] not in self._positions:
                    new.setdefault(keys[-1], start + row)
        if new:
            rows, first = np.array(list(new.values())), sum(each.batch_shape[0] for each in self._remembered)
            self._remembered.append(self.ask(len(rows), imagined, lambda part: build(rows[part])))
            self._positions |= {key: first + number * queries.width for number, key in enumerate(new)}
        positions = np.array([self._positions[key] for key in keys])
        return concatenate(self._remembered).take(np.add.outer(positions, np.arange(queries.width)).ravel())

    def _call(self, queries: Queries, row: int | slice) -> Distribution:
        first = 0 if isinstance(row, slice) else row
        shape = (len(queries),) * self.batched + (() if queries.x_new is None else (queries.width,))
        progress.report(self.calls / max(self._expected, 1), self._doing)
        self.calls += 1
        try:
            answer = self.predict(*queries.arguments(row))
        except Exception as error:
            error.add_note(f"The learner was asked after {queries.describe(first)}" + self._others(queries))
            raise
        try:
            return self._checked(answer, shape)
        except ValueError as error:
            at = first + getattr(error, "entry", 0) // queries.width
            raise ValueError(
                f"The learner's answer {error}. It was asked after {queries.describe(at)}"
            ) from None

    def _others(self, queries: Queries) -> str:
        return f", in a batch of {len(queries):,} histories" if self.batched else ""

    def _checked(self, answer: Any, shape: tuple[int, ...]) -> Distribution:
        try:
            refuse_torch_distribution(answer, "it")
            if isinstance(answer, Posterior):
                raise ValueError("it is a posterior, so return its .predictive")
            is_distribution = isinstance(answer, PointMass) or any(
                map(partial(hasattr, answer), ("cdf", "components"))
            )
            given = _distribution(answer) if is_distribution else as_array(in_class_order(answer), "it")
        except ValueError as error:
            raise BadAnswer(f"is neither class probabilities nor a SciPy distribution: {error}") from None
        if isinstance(given, Distribution):
            if given.batch_shape != shape and not math.prod(given.batch_shape) == math.prod(shape) == 1:
                raise BadAnswer(f"has parameters of shape {given.batch_shape}, where {shape} is needed")
            if (bad := invalid(given)).any():
                raise BadAnswer("has a parameter that is NaN or outside its range", int(bad.argmax()))
            for parameter in parameters_of(answer).values() if is_frozen(answer) else ():
                self._note_precision(parameter, as_array(parameter, "it"))
            forecast = given
        else:
            self._note_precision(answer, given)
            self._note_decimals(given)
            slack = max(1e-5, 2 * self.epsilon, 5 * self.last_decimal)
            forecast = _probabilities(given, shape, slack)
        outcomes = f"{forecast.support()[1] + 1} classes" if forecast.kind == "classes" else forecast.kind
        if outcomes != (self._outcomes or outcomes):
            raise BadAnswer(f"is over {outcomes}, and its first was over {self._outcomes}")
        self._outcomes = outcomes
        return forecast

    def _note_precision(self, given: Any, values: Array) -> None:
        """By the type, and by the digits: a float32 that was widened to float64 still ends in 29 zero bits."""
        name = str(getattr(given, "dtype", values.dtype)).removeprefix("torch.")
        if values.dtype == float and self.epsilon < _EPSILON["float32"]:
            bits = np.ascontiguousarray(values).view(np.uint64)
            if np.any((bits % 2**29 == 0) & (bits % 2**36 != 0) & (values % 0.5 != 0)):
                name = "float32"
        self.epsilon = max(self.epsilon, _EPSILON.get(name, 0))

    def _note_decimals(self, probabilities: Array) -> None:
        steps = (step for places in _DECIMALS if (step := 10.0**-places) <= self.last_decimal)
        gaps = ((step, np.abs(probabilities - step * np.rint(probabilities / step))) for step in steps)
        self.last_decimal = next((step for step, gap in gaps if np.all(gap <= 2 * self.epsilon)), 0.0)


def _distribution(answer: Any) -> Distribution:
    """As a truth may be given, but by its own formulas, since a truth's checked integrals cost too much at each call."""
    if hasattr(answer, "components") and not isinstance(answer, Distribution):  # our Mixture, or SciPy's
        parts = tuple(map(_distribution, answer.components))
        if len({part.kind for part in parts}) > 1:
            raise ValueError("it mixes single values with a density")
        return Blend(parts, np.asarray(answer.weights, dtype=float))
    if isinstance(answer, PointMass) or hasattr(getattr(answer, "dist", answer), "xk"):
        if not (table := as_truth(answer)).is_whole:
            raise ValueError("its single values must be whole numbers")
        return table
    needs_no_parameters = isinstance(answer, stats.rv_continuous | stats.rv_discrete) and not answer.shapes
    return adapt(answer() if needs_no_parameters else answer)


def _probabilities(given: Array, shape: tuple[int, ...], slack: float) -> Categorical:
    is_lone_row = math.prod(shape) == 1 and given.ndim and given.size == given.shape[-1]
    if not given.ndim or given.shape[-1] < 2 or (given.shape[:-1] != shape and not is_lone_row):
        wanted = ", ".join([*map(str, shape), "classes"])
        raise BadAnswer(f"has shape {given.shape}, where ({wanted}) is needed, with two classes or more")
    rows = given.reshape(-1, given.shape[-1]).astype(float)
    sums = rows.sum(axis=1)
    for bad, problem in (
        (np.isnan(sums), "holds NaN"),
        ((rows < 0).any(axis=1), "holds a negative probability"),
        (np.abs(sums - 1) > slack, "sums to {:.7g}, not 1"),
    ):
        if bad.any():
            raise BadAnswer(problem.format(sums[bad][0]), int(bad.argmax()))
    return Categorical(rows)
