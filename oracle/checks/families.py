"""One model's terms by every route there is, against those that SymPy derived."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import mpmath
import numpy as np

from oracle import progress
from oracle.checks import forms
from oracle.checks.result import TERMS, Check, Finding, compare, planted
from oracle.measures import ENTROPY, PAIRWISE, VARIANCE, Measure
from oracle.models.families import FAMILIES, Family
from oracle.numerics import Array, Values
from oracle.results import Split
from oracle.symbolic import prove_identity

Route = Callable[[int], Array]
"""Some terms, from rules of this many points."""

IDENTITY_DIGITS = 40
DRAWS = 200_000
STANDARD_ERRORS = 5
_FLOAT64 = 1e-10  # what `decompose` promises
_QUADRATURE = 1e-9
_ROUNDING = 1e-13  # of a sum of logarithms, in nats
_UNSETTLED = 1e-4  # a relative change between the finest rules that leaves nothing worth comparing
_LEVELS = (64, 96, 128, 192)
_FEWEST = 40  # draws that must carry a Monte Carlo estimate for its standard error to mean anything


def check_model(model: Family, fault: bool = False) -> list[Finding]:
    """Every check of a single model. ValueError if `decompose` or `exact` refuses it."""
    model.decompose()
    progress.report(0.0, f"{model.declaration.title}: deriving the terms")
    exact = planted(model.exact(IDENTITY_DIGITS + 3), fault)
    findings: list[Finding] = [*against_exact(model, exact), _identity(model, exact, fault)]
    progress.report(0.3, f"{model.declaration.title}: integrating the definitions")
    # Far from 0, values of y would be rounded by more than the terms can bear.
    model = centred(model)
    entropies = cache(partial(forms.entropies, model))
    findings += _by_definition(model, exact, entropies)
    progress.report(0.6, f"{model.declaration.title}: Monte Carlo")
    findings += _monte_carlo(model, exact)
    progress.report(0.7, f"{model.declaration.title}: the other measures")
    return [*findings, *_other_measures(model, entropies)]


def centred(model: Any) -> Family:
    return replace(model, **{name: 0.0}) if (name := model.declaration.location) else model


def labels(measure: Measure) -> dict[str, str]:
    """Of the terms that the measure does not share with the entropy, or all of the entropy's."""
    if measure is PAIRWISE:
        return {"between": measure.labels[2]}
    total = "Total" if measure is ENTROPY else f"Total {measure.noun}"
    return dict(zip(TERMS, (total, *measure.labels[1:]), strict=True))


def against_exact(model: Family, exact: Split, when: str = "") -> Iterator[Check]:
    split = model.decompose(exact.measure)
    for term, label in labels(exact.definition).items():
        right = float(getattr(exact, term))
        # A differential entropy passes through 0, where no relative error can be asked for.
        signed = exact.definition.in_nats and term != "between" and not model.declaration.discrete
        tolerance = _FLOAT64 * max(abs(right), signed)
        yield compare(f"{label}{when}: decompose against exact", getattr(split, term), right, tolerance)


def _identity(model: Family, exact: Split, fault: bool) -> Check:
    parts = mpmath.fadd(exact.within, exact.between, exact=True)
    residual = abs(float(mpmath.fsub(exact.total, parts, exact=True)))
    name, values = "Total is the sum of its parts", (float(exact.total), float(parts))
    proved = prove_identity(planted(model.derivation(), fault))
    if proved is None:
        tolerance = 10.0**-IDENTITY_DIGITS * max(map(abs, values))
        return Check(f"{name}: series, to {IDENTITY_DIGITS} digits", *values, residual, tolerance)
    return Check(f"{name}: proof by SymPy", *values, 0.0 if proved else residual or np.inf, 0.0)


def refined(route: Route, rounding: Values = _ROUNDING) -> tuple[Array, Array]:
    """The values of `route` on finer and finer rules, and how far each can be trusted (NaN if not at all).

    The tolerance comes from the route's own convergence, never from what it is compared with.
    """
    try:
        values = route(_LEVELS[0])
        for points in _LEVELS[1:]:
            before, values = values, route(points)
            with np.errstate(invalid="ignore"):
                change, least = 10 * np.abs(values - before), _QUADRATURE * np.abs(values) + rounding
            if not np.any(change > least):
                break
    except ValueError:  # a node lies beyond float64
        return np.array(np.nan), np.array(np.nan)
    is_settled = change <= _UNSETTLED * np.abs(values) + rounding
    return values, np.where(is_settled, np.maximum(change, least), np.nan)


def settled(name: str, value: float, reference: float, tolerance: float) -> Finding:
    if np.isfinite(value + reference + tolerance):
        return compare(name, value, reference, tolerance)
    return f"{name}: left out, as the quadrature does not settle in float64 at these parameters."


def _by_definition(model: Family, exact: Split, entropies: Route) -> Iterator[Finding]:
    def route(points: int) -> Array:
        return np.append(entropies(points), forms.joint_divergence(model, points))

    values, tolerances = (np.broadcast_to(each, 4) for each in refined(route))
    how = "summation" if model.declaration.discrete else "quadrature"
    for (term, label), value, tolerance in zip(TERMS.items(), values, tolerances, strict=False):
        yield settled(f"{label}: {how} against exact", value, float(getattr(exact, term)), tolerance)
    three = {
        "KL(joint ‖ product)": (values[3], tolerances[3]),
        "expected KL": (values[2], tolerances[2]),
        "total − expected": (values[0] - values[1], tolerances[0] + tolerances[1]),
    }
    for first, second in itertools.combinations(three, 2):
        (value, slack), (reference, more) = three[first], three[second]
        yield settled(f"Three forms: {first} against {second}", value, reference, slack + more)


def _monte_carlo(model: Family, exact: Split) -> Iterator[Finding]:
    generator = np.random.default_rng(0)
    draws = min(DRAWS, 10 * DRAWS // model.sample(1, generator).size)  # a θ of many classes takes more memory
    with np.errstate(all="ignore"):
        hypotheses = model.likelihood(model.sample(draws, generator))
        y = hypotheses.rvs(random_state=generator)
        log_p, log_q = hypotheses.log_prob(y), model.predictive.log_prob(y)
        ratio = log_p - log_q
        if np.abs(ratio).max() < 1:
            ratio += np.expm1(-ratio)  # q/p − 1 has mean 0, and takes nearly all the noise away
        is_varied = np.count_nonzero(y != np.median(y)) >= _FEWEST
        for (term, label), sample in zip(TERMS.items(), (-log_q, -log_p, ratio), strict=True):
            name = f"{label}: Monte Carlo against exact"
            yield sampled(name, sample, getattr(exact, term), _ROUNDING) if is_varied else _too_rare(name)


def _too_rare(name: str) -> str:
    return f"{name}: left out, as it rests on draws too rare or too extreme to sample."


def sampled(name: str, sample: Array, reference: float, slack: float) -> Finding:
    """The sample's mean against `reference`, if enough of the draws carry its standard error."""
    with np.errstate(all="ignore"):
        squares = (sample - sample.mean()) ** 2
        error = float(np.sqrt(squares.mean() / len(sample)))
        if not (squares.sum() ** 2 >= _FEWEST * (squares**2).sum() and np.isfinite(error)):
            return _too_rare(name)
    return compare(name, sample.mean(), reference, STANDARD_ERRORS * error + slack, error)


def _other_measures(model: Family, entropies: Route) -> Iterator[Finding]:
    def pairwise(points: int) -> Array:
        return forms.cross_entropy_of_pairs(model, points) - entropies(points)[1]

    routes: dict[Measure, Route] = {VARIANCE: partial(forms.variances, model), PAIRWISE: pairwise}
    for measure, route in routes.items():
        exact, names = model.exact(17, measure), labels(measure)
        yield from against_exact(model, exact)
        if mpmath.isinf(exact.total):
            continue
        rounding = _ROUNDING * (measure.in_nats + abs(float(exact.total)))
        values, tolerances = (np.broadcast_to(each, len(names)) for each in refined(route, rounding))
        for (term, label), value, tolerance in zip(names.items(), values, tolerances, strict=True):
            yield settled(f"{label}: definition against exact", value, float(getattr(exact, term)), tolerance)


def example(family: type[Family], repeats: float = 1) -> Family:
    """The default prior, after seven observations from one of its own hypotheses, each seen `repeats` times."""
    prior = family.typical()
    generator = np.random.default_rng(1)
    values = prior.likelihood(prior.sample(1, generator)[0]).rvs(7, generator)
    return prior.update(values, counts=np.full(7, repeats))


def _check_family(family: type[Family], fault: bool) -> Iterator[Finding]:
    yield from check_model(example(family), fault)
    late = example(family, 1e12)
    yield from against_exact(late, planted(late.exact(17), fault), " at n = 7e12")


GROUPS = {family.declaration.title: partial(_check_family, family) for family in FAMILIES.values()}
