"""One method's answer against the exact one and the truth, on one problem."""

import copy
import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats

from oracle.distributions import Distribution
from oracle.ensembles.members import Members
from oracle.measures import ENTROPY, VARIANCE, Measure
from oracle.numerics import Array
from oracle.posterior import Posterior
from oracle.testbed.answers import Answer, answer_of, require_same_kind
from oracle.testbed.columns import Row
from oracle.testbed.fingerprint import Opaque, fingerprint
from oracle.testbed.joint import joint_divergence
from oracle.testbed.paired import mean_and_error
from oracle.testbed.task import World, outcomes

_CONSTANT = 1e-9  # a term that varies by less than this share of itself has only rounding to rank


class Target:
    """The posterior of one model on a world's problem: what a method with that prior should give."""

    def __init__(self, posterior: Posterior, world: World, measure: Measure) -> None:
        self.posterior, self.world, self.measure = posterior, world, measure
        self.predictive = posterior.predictive
        if (found := outcomes(self.predictive)) != (wanted := outcomes(world.truth)):
            raise ValueError(f"the model is of {found}, but the task's outcomes are {wanted}")
        require_same_kind(self.predictive, world.truth, measure)
        split = posterior.split(measure) if isinstance(posterior, Members) else posterior.decompose(measure)
        self.within, self.between = split.within, split.between
        errors = np.ravel(0.0 if split.standard_error is None else split.standard_error)
        self.error = mean_and_error(errors)[0]  # missing where the sample is too small to give one
        self._controls: dict[int, dict[str, float]] = {}

    @cached_property
    def total(self) -> Array:
        """G(q). Under the pairwise measure it is not the sum of the terms."""
        return self.measure.entropy_of(self.predictive)

    def mean_offset(self, forecast: Distribution) -> float:
        """The squared distance between the forecast's mean and this one's, over the hypotheses' variance of it."""
        if not self._variance_of_mean > 0:
            return math.nan
        if self.predictive.kind == "classes":
            gaps = forecast.probabilities() - self.predictive.probabilities()
        else:
            gaps = forecast.mean() - self.predictive.mean()
        return float(np.square(gaps).sum() / len(gaps) / self._variance_of_mean)

    def control(self, members: int) -> dict[str, float]:
        """How as many exact draws fare."""
        if members not in self._controls:
            theta = self.posterior.sample(members, self.world.stream("control"))
            terms = Members(self.posterior.likelihood(theta), "member item").terms(self.measure)
            self._controls[members] = _means(
                members=members,
                control_between=terms.between,
                control_error=_distance(terms.between, self.between),
                control_within_error=_distance(terms.within, self.within),
            ) | {"control_placement_error": _placement_error(terms.between, self.between)}
        return self._controls[members]

    @cached_property
    def _variance_of_mean(self) -> float:
        with suppress(ValueError), np.errstate(all="ignore"):  # heavy tails may have no variance
            return float(np.mean(self.posterior.terms(VARIANCE).between))
        return math.nan


class Reference:
    """The exact answer to a world's problem, which grades any number of methods."""

    def __init__(self, world: World, measure: Measure) -> None:
        self.world, self.measure = world, measure
        self.exact = exact = Target(world.reference(), world, measure)
        self.items = {
            "exact_within": exact.within,
            "exact_between": exact.between,
            "true_entropy": measure.entropy_of(world.truth),
            "exact_divergence": measure.divergence(world.truth, exact.predictive),
        }
        self.columns = _means(**self.items) | {"reference_error": exact.error}
        self._targets: dict[str, Target] = {}

    def score(self, returned: Any, prior: Any = None, warn: Callable[[str], object] = lambda _: None) -> Row:
        """The method's columns of a run, and its "items". `prior` is its own model, if it declares one.

        Raises ValueError if it returned nothing that can be graded.
        """
        measure, exact = self.measure, self.exact
        answer = answer_of(returned, self.world, measure, warn)
        target = exact if prior is None else self._target(prior)
        items = {"divergence": measure.divergence(self.world.truth, answer.forecast)}
        from_exact = measure.divergence(exact.predictive, answer.forecast)
        scores = _means(
            # The first term is E D(p(·|θ), q) for the exact q.
            posterior_risk=np.maximum(exact.total - exact.within, 0) + from_exact,
            forecast_error=from_exact
            if target is exact
            else measure.divergence(target.predictive, answer.forecast),
        )
        scores["mean_offset"] = target.mean_offset(answer.forecast)
        if prior is not None:
            items |= {"own_within": target.within, "own_between": target.between}
            scores |= _means(prior_gap=_distance(target.between, exact.between))
            scores["own_reference_error"] = target.error
        if answer.terms:
            items["within"], items["between"] = answer.terms
            scores |= self._of_terms(*answer.terms, None if prior is None else target)
        else:
            scores |= _means(total_shift=measure.entropy_of(answer.forecast) - target.total)
        if answer.members:
            scores |= target.control(answer.members.count)
            scores |= self._joint(answer, items["divergence"] if measure.in_nats else None)
        shifted = {} if self.world.shifted is None else {"shifted": self.world.shifted}
        return scores | _means(**items) | {"items": self.items | items | shifted}

    def _target(self, prior: Any) -> Target:
        """Methods that declare one prior share its posterior."""
        key = ""
        with suppress(Opaque):
            if (key := fingerprint(prior)) == fingerprint(self.world.problem.prior):
                return self.exact
        if not key or key not in self._targets:
            try:
                self._targets[key] = Target(
                    self.world.reference(copy.deepcopy(prior)), self.world, self.measure
                )
            except ValueError as error:
                raise ValueError(f"its own prior gives no posterior to grade by: {error}") from error
        return self._targets[key]

    def _of_terms(self, within: Array, between: Array, own: Target | None) -> dict[str, float]:
        exact = self.exact
        scores = _means(
            within_error=_distance(within, exact.within), between_error=_distance(between, exact.between)
        )
        scores["within_rank"] = _spearman(within, exact.within)
        scores["between_rank"] = _spearman(between, exact.between)
        scores["placement_error"] = _placement_error(between, (own or exact).between)
        if own:
            scores |= _means(
                own_within_error=_distance(within, own.within),
                inference_error=_distance(between, own.between),
            )
        if (shifted := self.world.shifted) is not None:
            scores["auroc"] = auroc(between, shifted)
        return scores

    def _joint(self, answer: Answer, marginal: Array | None) -> dict[str, float]:
        assert answer.members
        if marginal is None:
            try:
                marginal = ENTROPY.divergence(self.world.truth, answer.forecast)
            except ValueError:  # members without noise have no density, yet other measures can grade them
                return {}
        members, weights, stream = answer.members.members, answer.members.weights, self.world.stream("joint")
        value, error = joint_divergence(self.world.truth, members, weights, marginal, stream)
        return {"joint_divergence": value, "joint_standard_error": error}


def auroc(between: Array, shifted: Array) -> float:
    """The chance that a shifted input has the larger value, with a tie counting a half."""
    # Rounded, so that equal values are not ranked by their last bits.
    ranks = stats.rankdata(np.round(between, 12))
    return float(0.5 + (ranks[shifted].mean() - ranks[~shifted].mean()) / len(ranks))


def _placement_error(between: Array, right: Array) -> float:
    """The error of the right values, dealt to the inputs in the order of `between`. No rising map changes it."""
    if _is_constant(between):
        return math.nan
    return float(np.mean(_distance(np.sort(right), right[np.argsort(between, kind="stable")])))


def _is_constant(term: Array) -> bool:
    return np.allclose(term, term[0], rtol=_CONSTANT, atol=1e-14)


def _distance(first: Array, second: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.where(first == second, 0.0, np.abs(first - second))


def _means(**values: Any) -> dict[str, float]:
    means = {name: float(np.mean(value)) for name, value in values.items()}
    if undefined := [name for name, mean in means.items() if math.isnan(mean)]:
        raise ValueError(f"{undefined[0]} is NaN")
    return means


def _spearman(first: Array, second: Array) -> float:
    if _is_constant(first) or _is_constant(second):
        return math.nan
    return float(np.corrcoef(stats.rankdata(first), stats.rankdata(second))[0, 1])
