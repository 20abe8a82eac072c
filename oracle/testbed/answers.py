"""What a method returned, checked and put in one form."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from oracle.arrays import as_floats, refuse_torch_distribution
from oracle.distributions import Categorical, Distribution
from oracle.ensembles.members import Members
from oracle.learners import Probe, Resampled
from oracle.measures import BRIER, VARIANCE, Measure
from oracle.numerics import Array
from oracle.posterior import Posterior
from oracle.results import Split
from oracle.testbed.task import Problem, World, outcomes
from oracle.truths.convert import as_distribution
from oracle.truths.labelled import class_places, in_class_order


class Answer(NamedTuple):
    """Each part has an entry for each test input."""

    forecast: Distribution
    terms: tuple[Array, Array] | None = None
    """Within and between."""
    members: Members | None = None


def answer_of(returned: Any, world: World, measure: Measure, warn: Callable[[str], object]) -> Answer:
    """From a posterior, a learner's probe or a bare forecast. Raises ValueError if it cannot be graded."""
    if isinstance(returned, Posterior):
        _check_shape("posterior", returned.batch_shape, world.problem)
        for caution in getattr(returned, "cautions", ()):
            warn(caution)
        if isinstance(returned, Resampled):
            warn(
                f"its `between` is only what {returned.horizon:,} imagined outcomes resolve, so a term that is too "
                "low may need a longer horizon"
            )
        if isinstance(returned, Members):
            returned = _with_the_tasks_classes(returned, world.problem)
        forecast = _checked(returned.predictive, world, measure)
        if isinstance(returned, Members):  # `decompose` would repeat its notes as warnings, for every problem
            terms = returned.terms(measure)
            return Answer(forecast, (terms.within, terms.between), returned)
        split = returned.decompose(measure)
        return Answer(forecast, (split.within, split.between))
    if not isinstance(returned, Probe):
        return Answer(_checked(_bare_forecast(returned, world.problem), world, measure))
    forecast = _checked(returned.predictive, world, measure)
    if not np.all(returned.coherent):
        warn(returned.notes[0])
    is_same_on_classes = forecast.kind == "classes" and {returned.definition, measure} == {BRIER, VARIANCE}
    if returned.definition is not measure and not is_same_on_classes:
        warn(
            f"its probe is under measure={returned.measure!r}, not {measure.name!r}, so only its forecast is graded"
        )
        return Answer(forecast)
    return Answer(forecast, (returned.within, returned.between))


def require_same_kind(q: Distribution, truth: Distribution, measure: Measure) -> None:
    """Some measures differ between a count that is 0 or 1 and two classes, which is what the truth is."""
    if q.kind != truth.kind:
        own, of_classes = map(measure.entropy_of, (q, Categorical(q.probabilities())))
        if not np.allclose(own, of_classes):
            raise ValueError(
                f"the {measure.noun} of a count that is 0 or 1 is not that of two classes: "
                "use a posterior with a column for each class, such as Ensemble or DirichletCategorical"
            )


def _bare_forecast(returned: Any, problem: Problem) -> Distribution:
    refuse_torch_distribution(returned, "what the method returned")
    if isinstance(returned, Split):
        raise ValueError("a split holds no forecast: return the posterior itself, without .decompose()")
    inputs = len(problem.x_test)
    if isinstance(returned, list | tuple) or hasattr(returned, "__array__"):
        table = as_floats(returned, "the forecast")
        if problem.classes and table.ndim == 2 and len(table) == inputs:
            ordered = in_class_order(returned)
            try:
                return as_distribution(ordered)
            except ValueError:
                raise ValueError("each row of a forecast must hold probabilities that sum to 1") from None
        found = f"an array of shape {table.shape}"
    elif any(hasattr(returned, name) for name in ("cdf", "components")):
        return as_distribution(returned)
    else:
        found = type(returned).__name__
    posterior, forecast = (
        ('Ensemble(p, "member item class")', f"probabilities of shape ({inputs}, {problem.classes})")
        if problem.classes
        else ('Draws(normals, "member item")', "stats.norm(means, deviations)")
    )
    raise ValueError(
        f"a method must return a posterior, such as oracle.{posterior}, or a forecast, such as {forecast}, not {found}"
    )


def _checked(forecast: Distribution, world: World, measure: Measure) -> Distribution:
    _check_shape("forecast", forecast.batch_shape, world.problem)
    forecast = _on_all_classes(forecast, world.problem) or forecast
    found, wanted = outcomes(forecast), outcomes(world.truth)
    if found != wanted:
        raise ValueError(f"the forecast is over {found}, but the task's outcomes are {wanted}")
    require_same_kind(forecast, world.truth, measure)
    return forecast


def _check_shape(what: str, shape: tuple[int, ...], problem: Problem) -> None:
    if shape != (inputs := len(problem.x_test),):
        raise ValueError(f"the {what} must have shape ({inputs},), an entry for each test input, not {shape}")


def _with_the_tasks_classes(posterior: Members, problem: Problem) -> Members:
    """In the order of their numbers, and with none left out."""
    if places := class_places(posterior.class_names or ()):
        table = posterior.members.probabilities()[..., places]
        posterior = Members(Categorical(table), "member item", posterior.weights)
    whole = _on_all_classes(posterior.members, problem)
    return Members(whole, "member item", posterior.weights) if whole else posterior


def _on_all_classes(distribution: Distribution, problem: Problem) -> Categorical | None:
    """scikit-learn gives columns only for the classes that it saw, and so probability 0 to the others."""
    seen = np.unique(problem.y)
    if len(seen) >= (problem.classes or 0) or distribution.kind != "classes":
        return None
    if (given := distribution.probabilities()).shape[-1] != len(seen):
        return None
    table = np.zeros((*distribution.batch_shape, problem.classes or 0))
    table[..., seen] = given
    return Categorical(table)
