"""Tasks, the worlds that their seeds make, and the problems that methods see."""

import copy
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from oracle.distributions import Categorical, Distribution
from oracle.messages import quoted
from oracle.models import arguments
from oracle.models.inputs import InputModel
from oracle.numerics import Array
from oracle.posterior import Posterior
from oracle.sampled import BayesianNetwork
from oracle.testbed.references import posterior_of
from oracle.truths.conditional import ConditionalTruth

Kind = Literal["regression", "classification"]
Sampler = Callable[[int, np.random.Generator], ArrayLike]
Shift = Callable[[Array, np.random.Generator], ArrayLike]

TEST_INPUTS = 100
LARGEST_SIZE = 5000  # what a Gaussian process holds
_BLOCK = 100  # inputs are drawn in whole blocks, so that a size changes nothing but how many are used
# A drawn function's rounding depends on the number of inputs. So that sizes are nested to the last digit, each
# outcome comes from the truth at the first of these numbers of inputs that includes its own.
_STAGES = (100, 300, 1000, 2000, LARGEST_SIZE)
# A stream's number is its place here, so the list may only grow at its end.
_STREAMS = ("test inputs", "inputs", "truth", "outcomes", "control", "joint", "shift")


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    """All that a method is told. It holds no reference to the truth."""

    x: Array
    """The training inputs, (n, d)."""
    y: Array
    """The training outcomes, (n,): real numbers, or classes counted from 0."""
    x_test: Array
    """The inputs at which the method's posterior is graded, (m, d)."""
    kind: Kind
    classes: int | None
    """The number of classes, whether or not all of them occur in y. None for regression."""
    seed: int
    """For the method's own random numbers. They are independent of those that made the data."""
    prior: Any
    """A copy of the task's model, before any data."""

    def copy(self) -> "Problem":
        """The same problem with arrays and a prior of its own, which a method may overwrite."""
        return copy.deepcopy(self)

    def fingerprint(self) -> list[float]:
        """A few numbers by which to know these data again."""
        return [float(f(part)) for part in (self.x, self.y, self.x_test) for f in (np.mean, np.std)]


@dataclass(frozen=True, eq=False)
class World:
    """A problem, and what is kept from the method."""

    task: "Task"
    problem: Problem
    truth: Distribution
    """p*(y | x) at each test input."""

    @property
    def key(self) -> dict[str, Any]:
        return {"task": self.task.name, "size": len(self.problem.y), "seed": self.problem.seed}

    @property
    def shifted(self) -> Array | None:
        """Whether each test input is a shifted one, or None if the task has no shift."""
        count = len(self.problem.x_test)
        return None if self.task.shift is None else np.arange(count) >= count - self.task._shifted(count)

    def reference(self, prior: InputModel | None = None) -> Posterior:
        """The posterior at the test inputs, under the task's model or under `prior`.

        A sampled one comes from the cache if it is there. It raises ValueError if it is not admitted.
        """
        problem = self.problem
        return posterior_of(self.task.model if prior is None else prior, problem.x, problem.y, problem.x_test)

    def stream(self, purpose: str) -> np.random.Generator:
        return _stream(self.task.name, self.problem.seed, purpose)

    def truth_at(self, x: Array) -> Distribution:
        """p*(y | x) at further inputs. A drawn function continues from its values at the problem's own."""
        known = np.vstack([self.problem.x_test, self.problem.x])
        truth = self.task._truth(np.vstack([known, x]), self.stream("truth"))
        return truth.take(len(known) + np.arange(len(x)))


@dataclass(frozen=True, kw_only=True, eq=False)
class Task:
    """A model, its inputs and a truth. Each seed makes a world: a true p*(y | x), and data drawn from it.

    name: names the task in results, and seeds its worlds.
    model: a prior with `update(x, y)` and `at(x)`, whose posterior is the reference.
    inputs: the rows of an array or tensor, such as embeddings, or a function `(n, rng)` that draws n independent
        inputs. An array is split afresh for each seed: a quarter of its rows, and at most 100, are test inputs.
    truth: `truth(x)` gives the true distribution at each row of x, as a SciPy distribution or as class
        probabilities. Without it, each world's truth is drawn from the model's prior, so the model is right.
    test_inputs: a function like `inputs`, if the test inputs are to come from elsewhere.
    shift: replaces the second half of the test inputs, so that runs have an `auroc`. It is a function `(x, rng)`
        that shifts those inputs, or an array of shifted inputs from which each seed picks.
    description: the model and its prior in words, for methods that are run outside Python. A `BayesianNetwork`
        describes itself.

    >>> from sklearn.gaussian_process.kernels import RBF
    >>> gp = oracle.GaussianProcess(kernel=RBF(), noise_variance=0.1)
    >>> task = oracle.Task(name="mine", model=gp, inputs=lambda n, rng: rng.normal(size=(n, 2)))
    >>> task.problem(size=30, seed=0).x.shape
    (30, 2)
    """

    name: str
    model: InputModel
    inputs: ArrayLike | Sampler
    truth: Callable[[Array], Any] | None = None
    test_inputs: Sampler | None = None
    shift: ArrayLike | Shift | None = None
    description: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise ValueError(f"a task's name must be text, not {quoted(self.name)}")
        if not all(callable(getattr(self.model, method, None)) for method in ("update", "at")):
            raise ValueError("model must have update(x, y) and at(x), as GaussianProcess has")
        if self.truth is None and not hasattr(self.model, "hypotheses"):
            raise ValueError("this model has no hypotheses(x, size, seed) to draw a truth from: give truth")
        for name in ("truth", "test_inputs"):
            if getattr(self, name) is not None and not callable(getattr(self, name)):
                raise ValueError(f"{name} must be a function, not {quoted(getattr(self, name))}")
        if not callable(self.inputs):
            vars(self)["inputs"] = rows = _read_only_rows("inputs", self.inputs)
            if len(rows) < 8:
                raise ValueError(f"inputs must have at least 8 rows to split, not {len(rows)}")
        if self.shift is not None and not callable(self.shift):
            vars(self)["shift"] = _read_only_rows("shift", self.shift)
        if isinstance(self.model, BayesianNetwork) and not self.description:
            vars(self)["description"] = self.model.description

    def __repr__(self) -> str:
        return f"Task(name={self.name!r}, model={type(self.model).__name__})"

    @property
    def kind(self) -> Kind:
        """Classification if the model's outcomes are classes, and otherwise regression."""
        return "classification" if classes_of(self.predictive) else "regression"

    @property
    def prior_attributes(self) -> dict[str, Any]:
        """A network's architecture and prior as plain values, for exports. Empty for other models."""
        return self.model.attributes if isinstance(self.model, BayesianNetwork) else {}

    @cached_property
    def predictive(self) -> Distribution:
        """The prior's, at two inputs. It shows what the outcomes are."""
        with _given("model", x := self._inputs(0, 0)[0][:2]):
            return self.model.at(x).predictive

    def problem(self, size: int, seed: int) -> Problem:
        """What a method is given for this size and seed. Smaller sizes hold the first rows of larger ones."""
        return self.world(size, seed).problem

    def world(self, size: int, seed: int) -> World:
        """The problem with its truth."""
        size, seed = check_integer("size", size, 1), check_integer("seed", seed, 0)
        if size > LARGEST_SIZE:
            raise ValueError(f"a size is at most {LARGEST_SIZE:,}, not {size:,}")
        x_test, x = self._inputs(size, seed)
        predictive = self.predictive
        classes, levels = classes_of(predictive), _stream(self.name, seed, "outcomes").random(size)
        truths, y = [], np.empty(size, dtype=int if classes else float)
        for start, stop in itertools.pairwise([0, *(s for s in _STAGES if s < size), len(x)]):
            truth = self._truth(np.vstack([x_test, x[:stop]]), _stream(self.name, seed, "truth"))
            if (found := outcomes(truth)) != outcomes(predictive):
                raise ValueError(f"the truth gives {found}, but the model is of {outcomes(predictive)}")
            truths.append(Categorical(truth.probabilities(classes)) if classes else truth)
            rows = np.arange(start, min(stop, size))
            # By the inverse distribution function, which no change to a sampler can alter.
            y[rows] = truths[-1].take(len(x_test) + rows).ppf(levels[rows])
        kind: Kind = "classification" if classes else "regression"
        prior = copy.deepcopy(self.model)
        problem = Problem(x=x[:size], y=y, x_test=x_test, kind=kind, classes=classes, seed=seed, prior=prior)
        return World(self, problem, truths[0].take(np.arange(len(x_test))))

    def _truth(self, x: Array, stream: np.random.Generator) -> Distribution:
        if self.truth is None:
            return self.model.hypotheses(x, size=1, seed=stream)
        with _given("truth", x):
            return ConditionalTruth(self.truth)(x.copy())

    def _inputs(self, size: int, seed: int) -> tuple[Array, Array]:
        """The test inputs, and the training inputs up to the stage that holds `size`."""
        blocks = next(stage for stage in _STAGES if stage >= size) // _BLOCK
        if callable(self.inputs):
            x_test = _draw(self.test_inputs or self.inputs, _stream(self.name, seed, "test inputs"))
            x = np.vstack([_draw(self.inputs, _stream(self.name, seed, "inputs", i)) for i in range(blocks)])
        else:
            rows = _shuffled(np.asarray(self.inputs), _stream(self.name, seed, "inputs"))
            if self.test_inputs:
                x_test, x = _draw(self.test_inputs, _stream(self.name, seed, "test inputs")), rows
            else:
                x_test, x = np.split(rows, [min(TEST_INPUTS, len(rows) // 4)])
            if size > len(x):
                raise ValueError(f"there are {len(x):,} rows to train on, fewer than the size {size:,}")
        if x.shape[1] != x_test.shape[1]:
            raise ValueError(f"inputs have {x.shape[1]} columns, and test_inputs {x_test.shape[1]}")
        if self.shift is not None:
            x_test = self._with_shift(x_test, _stream(self.name, seed, "shift"))
        return x_test, x[: blocks * _BLOCK]

    def _shifted(self, count: int) -> int:
        """How many of `count` test inputs are shifted: half, unless there are fewer to pick from."""
        return count // 2 if callable(self.shift) else min(count // 2, len(np.asarray(self.shift)))

    def _with_shift(self, x_test: Array, stream: np.random.Generator) -> Array:
        kept, replaced = np.split(x_test, [len(x_test) - self._shifted(len(x_test))])
        if callable(self.shift):
            try:
                shifted = _rows("shift(x, rng)", self.shift(replaced.copy(), stream))
            except TypeError as error:
                raise ValueError(
                    f"shift must be a function (x, rng) of inputs and a generator: {error}"
                ) from error
        else:
            shifted = _shuffled(np.asarray(self.shift), stream)[: len(replaced)]
        if shifted.shape != replaced.shape:
            raise ValueError(f"shift must give inputs of shape {replaced.shape}, not {shifted.shape}")
        return np.vstack([kept, shifted])


def classes_of(distribution: Distribution) -> int | None:
    """The number of classes, if the outcomes are classes. A count that is 0 or 1 is two classes."""
    low, high = np.min(distribution.support()[0]), np.max(distribution.support()[1])
    binary = distribution.kind == "counts" and (low, high) == (0, 1)
    return int(high) + 1 if binary or distribution.kind == "classes" else None


def outcomes(distribution: Distribution) -> str:
    if count := classes_of(distribution):
        return f"{count} classes" if count > 1 else "1 class"
    return "counts" if distribution.kind == "counts" else "real numbers"


def check_integer(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) < 2**32:
        raise ValueError(f"{name} must be a whole number from {least} to 2³² − 1, not {quoted(value)}")
    return int(value)


@contextmanager
def _given(what: str, x: Array) -> Iterator[None]:
    """The usual mistakes are to expect one input as a flat array, and to give the truth as its mean."""
    try:
        yield
    except (IndexError, ValueError) as error:
        wanted = (
            " A truth returns a distribution, such as stats.norm(x[:, 0], 0.5)." if what == "truth" else ""
        )
        raise ValueError(
            f"the {what} failed on x of shape {x.shape}, a row for each input: {str(error).rstrip('.')}.{wanted}"
        ) from error


def _stream(name: str, seed: int, purpose: str, block: int = 0) -> np.random.Generator:
    # NumPy promises that PCG64 gives the same bits in every release; default_rng may change.
    return np.random.Generator(np.random.PCG64([seed, _STREAMS.index(purpose), block, *name.encode()]))


def _rows(name: str, values: ArrayLike) -> Array:
    rows = arguments.finite(name, values)
    if rows.ndim not in (1, 2) or not rows.size:
        raise ValueError(f"{name} must have shape (n, d), not {rows.shape}")
    return rows.reshape(len(rows), -1)


def _read_only_rows(name: str, values: ArrayLike) -> Array:
    rows = _rows(name, values).copy()
    rows.flags.writeable = False
    return rows


def _shuffled(rows: Array, stream: np.random.Generator) -> Array:
    return rows[np.argsort(stream.random(len(rows)), kind="stable")]


def _draw(sampler: Sampler, stream: np.random.Generator) -> Array:
    """One block. It is shuffled, so that its first rows are a fair sample even if it comes sorted."""
    rows = _rows("inputs(n, rng)", sampler(_BLOCK, stream))
    if len(rows) != _BLOCK:
        raise ValueError(f"inputs(n, rng) must return n rows, but gave {len(rows)} for n = {_BLOCK}")
    return _shuffled(rows, stream)
