"""Checks of the models behind a visitor's own settings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy import special, stats

from oracle import experiments, truths
from oracle.checks import inputs, suite
from oracle.checks.families import check_model, refined, sampled, settled
from oracle.checks.measures import check_scoring_rules
from oracle.checks.result import TERMS, Check, Finding, compare, faulty, planted
from oracle.checks.true_terms import (
    REAL_ERROR,
    TRUE_ENTROPY,
    PlainTruth,
    check_real_error,
    check_true_entropies,
)
from oracle.experiments import classification, explorer, likelihood, prior, reducible, regression
from oracle.experiments.measure import require_suitable
from oracle.experiments.prior import several
from oracle.experiments.prior.settings import PRIORS
from oracle.experiments.regression.process import Process
from oracle.measures import ENTROPY, MEASURES, Measure
from oracle.models.families import DirichletCategorical, Family
from oracle.models.regression import GaussianProcess
from oracle.numerics import Array, Values
from oracle.results import Split
from oracle.scenarios import catalogue
from oracle.scenarios.scenario import Scenario

_INPUT = 1.0  # where a regression is checked, in the model's units
_TRUTH = "Against the truth"
_group = cache(suite.run_group)


def _grouped(group: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    try:
        yield from (replace(each, group=group) if isinstance(each, Check) else each for each in findings)
    except ValueError as error:
        yield f"{group} cannot be checked: {error}."


def _of_model(
    model: Family, fault: bool, title: str = "", measures: Sequence[Measure] = ()
) -> Iterator[Finding]:
    def findings() -> Iterator[Finding]:
        yield from check_model(model, fault)
        yield from check_scoring_rules(model, measures, fault)

    arguments = "; ".join(
        f"{name} = {', '.join(f'{each:.10g}' for each in np.ravel(value))}"
        for name, value in model.arguments().items()
    )
    named = f"{model.declaration.title} ({arguments})"
    return _grouped(f"{title}: {named}" if title else named, findings())


def _truth_of(scenario: Scenario) -> Any:
    return catalogue.build(scenario["truth"], scenario.under("truth"))


def _against_truth(model: Family, truth: Any, measure: Measure, fault: bool) -> Iterator[Finding]:
    plain = PlainTruth(truth)
    if plain.discrete != model.declaration.discrete:
        yield "A truth with no noise has an infinite entropy and real error as a density, which leaves nothing to check."
        return
    against = truths.compare(model, truth)
    shown: dict[Measure, float] = {ENTROPY: against.true_entropy}
    if not measure.in_nats:
        shown[measure] = truths.compare(model, truth, measure).true_entropy
    yield from check_true_entropies(plain, shown, model.kind == "classes", fault)
    yield check_real_error(plain, model, against.divergence, fault)


def _explorer(scenario: Scenario, fault: bool) -> Iterator[Finding]:
    model, measure = explorer.posterior(scenario), MEASURES[scenario["measure"]]
    require_suitable(measure.name, model.kind)
    yield from _of_model(model, fault, measures=[measure])
    if scenario["source"] == "process":
        yield from _grouped(_TRUTH, _against_truth(model, _truth_of(scenario), measure, fault))


def _reducible(scenario: Scenario, fault: bool) -> Iterator[Finding]:
    model = reducible.posterior(scenario)
    yield from _of_model(model, fault)
    yield from _grouped(_TRUTH, _against_truth(model, _truth_of(scenario), ENTROPY, fault))


def _in_nats(scenario: Scenario) -> dict[str, float]:
    """The page's own quantities, of which only the entropies are of use."""
    quantities = experiments.find(scenario.experiment).run(scenario).quantities
    return {
        name: value / scenario.unit.convert(1.0)
        for name, value in quantities.items()
        if isinstance(value, float)
    }


def _prior(scenario: Scenario, fault: bool) -> Iterator[Finding]:
    models, measures = (
        prior.posteriors(scenario),
        list(MEASURES.values()) if scenario["view"] == "measures" else [],
    )
    for title, model in models.items():
        yield from _of_model(model, fault, title, measures)
    if "true_entropy" in (page := _in_nats(scenario)):
        truth = PlainTruth(catalogue.build(*several.truth_of(scenario)))
        yield from _grouped(
            _TRUTH, check_true_entropies(truth, {ENTROPY: page["true_entropy"]}, False, fault)
        )
        errors = (
            check_real_error(truth, model, page[f"divergence_{key}"], fault, title)
            for key, (title, model) in zip(PRIORS, models.items(), strict=True)
        )
        yield from _grouped(_TRUTH, errors)


def _likelihood(scenario: Scenario, fault: bool) -> Iterator[Finding]:
    priors, values = likelihood.conjugate(scenario)
    for title, model in priors.items():
        try:
            for check in inputs.against_location_scale(title, model, values, fault):
                yield replace(check, group="Location-scale quadrature on your data")
        except ValueError as error:
            yield f"{title}: the location-scale quadrature is left out. {error}"
        yield from _of_model(model.update(values), fault, title)
    if scenario["source"] == "process":
        shown: dict[Measure, float] = {ENTROPY: truths.prepare(truth := _truth_of(scenario)).entropy}
        yield from _grouped(_TRUTH, check_true_entropies(PlainTruth(truth), shown, False, fault))


def _solved_otherwise(model: inputs.Regression, x: Array, y: Array) -> tuple[Values, Values, Values]:
    """The mean and variance at one input, and the sum of squares, by factorisations that the models do not use."""
    noise, at = inputs.known_noise(model) or 1.0, np.array([_INPUT])
    if isinstance(model, GaussianProcess):
        points = np.append(x, at)[:, None]
        joint = np.asarray(model.kernel(points, points))
        weights = np.linalg.solve(joint[:-1, :-1] + noise * np.eye(len(x)), joint[:-1, -1])
        return weights @ y, joint[-1, -1] - weights @ joint[:-1, -1], 0.0
    features = np.asarray(model.basis(np.append(x, at))) * np.sqrt(model.prior_variance)
    width = features.shape[1]
    design = np.vstack([features[:-1] / np.sqrt(noise), np.eye(width)])
    target = np.append(y / np.sqrt(noise), np.zeros(width))
    left, singular, right = np.linalg.svd(design, full_matrices=False)
    loading, projection = right @ features[-1] / singular, left.T @ target
    return loading @ projection, loading @ loading, np.sum((target - left @ projection) ** 2)


def _regression(scenario: Scenario, fault: bool) -> Iterator[Finding]:
    model, x, y = regression.training(scenario)
    title, solved = f"At x = {_INPUT:g}", _solved_otherwise(model, x, y)
    route = "Cholesky against LU" if isinstance(model, GaussianProcess) else "QR against SVD"
    for check in inputs.against_algebra(title, route, model, x, y, _INPUT, solved, fault):
        yield replace(check, group=f"The fit to {len(x):,} points")
    fitted = model.update(x, y)
    yield from _of_model(fitted.at(_INPUT), fault, title)
    if scenario["source"] == "simulated":
        yield from _grouped(_TRUTH, _regression_truth(scenario, fitted, fault))


def _regression_truth(scenario: Scenario, fitted: inputs.Regression, fault: bool) -> Iterator[Finding]:
    """The page's averages over the inputs, against fresh points and SciPy's densities of the noise."""
    process, page = Process(scenario), _in_nats(scenario)
    x, y = process.sample(5_000 if isinstance(fitted, GaussianProcess) else 100_000, scenario["seed"] + 1)
    truth = process.truth
    noise = stats.norm() if truth.df is None else stats.t(truth.df)
    scale, branches = truth.scale_at(x), truth.branches(x)
    log_p = special.logsumexp(noise.logpdf((y - branches) / scale), axis=0) - np.log(len(branches) * scale)
    log_q = fitted.at(x).predictive.log_prob(y)
    for label, name, sample in (
        (TRUE_ENTROPY, "true_entropy", -log_p),
        (REAL_ERROR, "divergence", log_p - log_q),
    ):
        yield sampled(f"{label}: Monte Carlo against the page", sample, faulty(page[name], fault), 1e-8)


def _classification_truth(scenario: Scenario, predictive: Array, fault: bool) -> Iterator[Finding]:
    """The page's averages over the inputs, against the midpoint rule between each two jumps."""
    labels, page = classification.Labels(scenario), _in_nats(scenario)
    edges = np.union1d(np.linspace(0, 1, len(predictive) + 1), labels.jumps)

    def route(points: int) -> Array:
        pieces = 200 * points // len(edges) + 1
        x = (edges[:-1, None] + np.diff(edges)[:, None] * (np.arange(pieces) + 0.5) / pieces).ravel()
        p, q = (
            labels.truth(x).probabilities(),
            predictive[(x * len(predictive)).astype(int).clip(max=len(predictive) - 1)],
        )
        return (
            np.array([special.entr(p), special.rel_entr(p, q)]).sum(axis=2)
            @ np.diff(edges).repeat(pieces)
            / pieces
        )

    rows = zip((TRUE_ENTROPY, REAL_ERROR), ("true_entropy", "divergence"), *refined(route, 1e-7), strict=True)
    for label, name, value, tolerance in rows:
        yield settled(f"{label}: the page against quadrature", faulty(page[name], fault), value, tolerance)


def _classification(scenario: Scenario, fault: bool) -> Iterator[Finding]:
    x, y = classification.Labels(scenario).sample(scenario["n"], scenario["seed"])
    edges = np.linspace(0, 1, scenario["cells"] + 1), np.arange(scenario["classes"] + 1)
    alpha = np.histogram2d(x, y, edges)[0] + scenario["concentration"]
    size = alpha.sum(axis=1, keepdims=True)
    total = special.entr(alpha / size).sum(axis=1).mean()
    within = (alpha / size * (special.psi(size + 1) - special.psi(alpha + 1))).sum(axis=1).mean()
    page = classification.run(scenario).quantities
    shown = planted(
        Split(total=page["total"], within=page["expected_entropy"], between=page["mutual_information"]), fault
    )
    for (term, label), right in zip(TERMS.items(), (total, within, total - within), strict=True):
        name = f"{label}, in {scenario.unit.name}: the page against counting and the textbook formula"
        check = compare(name, getattr(shown, term), scenario.unit.convert(right), 1e-10 * right + 1e-13)
        yield replace(check, group="Averages over the cells")
    yield from _of_model(DirichletCategorical(alpha=alpha[0]), fault, "First cell")
    yield from _grouped(_TRUTH, _classification_truth(scenario, alpha / size, fault))


CHECKERS: dict[str, Callable[[Scenario, bool], Iterator[Finding]]] = {
    "explorer": _explorer,
    "regression": _regression,
    "classification": _classification,
    "likelihood": _likelihood,
    "prior": _prior,
    "reducible": _reducible,
}


def check_scenario(scenario: Scenario, fault: bool = False) -> list[Finding]:
    try:
        return list(CHECKERS[scenario.experiment](scenario, fault))
    except ValueError as error:
        return [f"These settings give no model to check. {error}"]


def standing_checks(fault: bool) -> list[Finding]:
    """The checks that are the same for everyone. A run that is interrupted keeps the groups it finished."""
    return [each for title in suite.GROUPS for each in _group(title, fault)]
