"""Checks of the models behind a visitor's own settings."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import special

from oracle.checks import inputs, suite
from oracle.checks.families import check_model
from oracle.checks.result import TERMS, Check, Finding, compare, planted
from oracle.experiments import classification, explorer, likelihood, prior, reducible, regression
from oracle.models.families import DirichletCategorical, Family
from oracle.models.regression import GaussianProcess
from oracle.numerics import Array
from oracle.results import Split
from oracle.scenarios.scenario import Scenario

_INPUT = 1.0  # where a regression is checked, in the model's units
_group = cache(suite.run_group)


def _of_model(model: Family, fault: bool, title: str = "") -> Iterator[Finding]:
    arguments = (
        f"{name} = {', '.join(f'{each:.10g}' for each in np.ravel(value))}"
        for name, value in model.arguments().items()
    )
    group = f"{title}{': ' * bool(title)}{model.declaration.title} ({'; '.join(arguments)})"
    try:
        findings = check_model(model, fault)
    except ValueError as error:
        findings = [f"{group} cannot be checked: {error}."]
    yield from (replace(each, group=group) if isinstance(each, Check) else each for each in findings)


def _explorer(scenario: Scenario, fault: bool) -> Iterator[Finding]:
    return _of_model(explorer.posterior(scenario), fault)


def _prior(scenario: Scenario, fault: bool) -> Iterator[Finding]:
    for title, model in prior.posteriors(scenario).items():
        yield from _of_model(model, fault, title)


def _likelihood(scenario: Scenario, fault: bool) -> Iterator[Finding]:
    priors, values = likelihood.conjugate(scenario)
    for title, model in priors.items():
        try:
            for check in inputs.against_location_scale(title, model, values, fault):
                yield replace(check, group="Location-scale quadrature on your data")
        except ValueError as error:
            yield f"{title}: the location-scale quadrature is left out. {error}"
        yield from _of_model(model.update(values), fault, title)


def _solved_otherwise(model: inputs.Regression, x: Array, y: Array) -> tuple[float, float, float]:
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
    yield from _of_model(model.update(x, y).at(_INPUT), fault, title)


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


CHECKERS: dict[str, Callable[[Scenario, bool], Iterator[Finding]]] = {
    "explorer": _explorer,
    "regression": _regression,
    "classification": _classification,
    "likelihood": _likelihood,
    "prior": _prior,
    "reducible": lambda scenario, fault: _of_model(reducible.posterior(scenario), fault),
}


def check_scenario(scenario: Scenario, fault: bool = False) -> list[Finding]:
    try:
        return list(CHECKERS[scenario.experiment](scenario, fault))
    except ValueError as error:
        return [f"These settings give no model to check. {error}"]


def standing_checks(fault: bool) -> list[Finding]:
    """The checks that are the same for everyone. A run that is interrupted keeps the groups it finished."""
    return [each for title in suite.GROUPS for each in _group(title, fault)]
