"""One method's posterior against the exact one and the truth, on one problem."""

import math
import warnings
from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats

from oracle.distributions import Categorical, Distribution
from oracle.ensembles import Ensemble
from oracle.ensembles.draws import Draws
from oracle.measures import ENTROPY, Measure
from oracle.numerics import Array
from oracle.posterior import Posterior
from oracle.testbed.joint import joint_divergence
from oracle.testbed.task import Problem, World, classes_of, outcomes
from oracle.testbed.terms import terms_of

_CONSTANT = 1e-9  # a term that varies by less than this share of itself has only rounding to rank


class Reference:
    """The exact answer to a world's problem, which grades any number of methods."""

    def __init__(self, world: World, measure: Measure) -> None:
        problem = world.problem.copy()
        self.world, self.measure = world, measure
        self.posterior = problem.prior.update(problem.x, problem.y).at(problem.x_test)
        self.predictive = self.posterior.predictive
        self._require_classes(self.predictive)
        self.split = self.posterior.decompose(measure)
        self.columns = _means(
            exact_within=self.split.within,
            exact_between=self.split.between,
            true_entropy=measure.entropy_of(world.truth),
            exact_divergence=measure.divergence(world.truth, self.predictive),
        )
        self._controls: dict[int, dict[str, float]] = {}

    def score(self, returned: Any) -> dict[str, float]:
        """The method's columns of a run. Raises ValueError if it returned nothing that can be graded."""
        posterior, truth = self._accept(returned), self.world.truth
        split = terms_of(posterior, self.measure, [truth, self.predictive])
        divergence, from_exact = split.divergences
        scores = _means(
            within=split.within,
            between=split.between,
            divergence=divergence,
            within_error=_distance(split.within, self.split.within),
            between_error=_distance(split.between, self.split.between),
            posterior_risk=self._least_risk + from_exact,
        )
        scores["within_rank"] = _spearman(split.within, self.split.within)
        scores["between_rank"] = _spearman(split.between, self.split.between)
        if isinstance(posterior, Ensemble | Draws):
            scores |= self._control(posterior.arranged.members)
            scores |= self._joint(posterior, divergence if self.measure.in_nats else None)
        return scores

    def _accept(self, returned: Any) -> Any:
        """What a method returned, if it is a posterior over this problem's outcomes at each test input."""
        problem = self.world.problem
        inputs = len(problem.x_test)
        if not isinstance(returned, Posterior):
            wrapper = (
                'Ensemble(p, "member item class")' if problem.classes else 'Draws(normals, "member item")'
            )
            raise ValueError(
                f"a method must return a posterior, such as oracle.{wrapper}, not {type(returned).__name__}"
            )
        if returned.batch_shape != (inputs,):
            raise ValueError(
                f"the posterior must have shape ({inputs},), an entry for each test input, "
                f"not {returned.batch_shape}"
            )
        posterior = _on_all_classes(returned, problem)
        found, wanted = outcomes(posterior.predictive), outcomes(self.predictive)
        if found != wanted:
            raise ValueError(f"the posterior is over {found}, but the task's outcomes are {wanted}")
        self._require_classes(posterior.predictive)
        return posterior

    def _require_classes(self, q: Distribution) -> None:
        """Some measures differ between a count that is 0 or 1 and two classes, which is what the truth is."""
        if q.kind != self.world.truth.kind:
            own, of_classes = map(self.measure.entropy_of, (q, Categorical(q.probabilities())))
            if not np.allclose(own, of_classes):
                raise ValueError(
                    f"the {self.measure.noun} of a count that is 0 or 1 is not that of two classes: "
                    "use a posterior with a column for each class, such as Ensemble or DirichletCategorical"
                )

    @cached_property
    def _least_risk(self) -> Array:
        """E D(p(·|θ), q) for the exact q. It is `between`, except under a measure whose total is not G(q)."""
        return np.maximum(self.measure.entropy_of(self.predictive) - self.split.within, 0)

    def _control(self, members: int) -> dict[str, float]:
        """How as many exact draws fare. Each input is graded by itself, so they need not be joint."""
        if members not in self._controls:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "These draws are independent")
                theta = self.posterior.sample(members, self.world.stream("control"))
            split = terms_of(_as_posterior(self.posterior.likelihood(theta)), self.measure)
            self._controls[members] = _means(
                members=members,
                control_between=split.between,
                control_error=_distance(split.between, self.split.between),
                control_within_error=_distance(split.within, self.split.within),
            )
        return self._controls[members]

    def _joint(self, posterior: Any, marginal: Array | None) -> dict[str, float]:
        if marginal is None:
            try:
                (marginal,) = terms_of(posterior, ENTROPY, [self.world.truth]).divergences
            except ValueError:  # members without noise have no density, yet other measures can grade them
                return {}
        members, stream = posterior.members, self.world.stream("joint")
        value, error = joint_divergence(self.world.truth, members, posterior.weights, marginal, stream)
        return {"joint_divergence": value, "joint_standard_error": error}


def _as_posterior(members: Distribution) -> Any:
    """From hypotheses of batch shape (member, item)."""
    if classes_of(members):
        return Ensemble(members.probabilities(), "member item class")
    return Draws(members, "member item")


def _on_all_classes(posterior: Any, problem: Problem) -> Any:
    """scikit-learn gives columns only for the classes that it saw, and so probability 0 to the others."""
    if not problem.classes or not isinstance(posterior, Ensemble):
        return posterior
    seen = np.unique(problem.y)
    if not posterior.arranged.classes == len(seen) < problem.classes:
        return posterior
    probabilities = np.zeros((*posterior.members.batch_shape, problem.classes))
    probabilities[..., seen] = posterior.members.probabilities()
    return Ensemble(probabilities, "member item class", weights=posterior.weights)


def _distance(first: Array, second: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.where(first == second, 0.0, np.abs(first - second))


def _means(**values: Any) -> dict[str, float]:
    means = {name: float(np.mean(value)) for name, value in values.items()}
    if undefined := [name for name, mean in means.items() if math.isnan(mean)]:
        raise ValueError(f"{undefined[0]} is NaN")
    return means


def _spearman(first: Array, second: Array) -> float:
    if any(np.allclose(term, term[0], rtol=_CONSTANT, atol=0) for term in (first, second)):
        return math.nan
    return float(np.corrcoef(stats.rankdata(first), stats.rankdata(second))[0, 1])
