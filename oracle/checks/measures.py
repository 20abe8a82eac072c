"""The scoring rules' terms, against their definitions and against the derivation."""

from collections.abc import Callable, Iterator

import numpy as np
import sympy as sp
from scipy import integrate

from oracle.checks.families import STANDARD_ERRORS, against_exact, example
from oracle.checks.result import Check, compare, planted
from oracle.measures import BRIER, CRPS, SPHERICAL, ZERO_ONE, Measure
from oracle.models.families import FAMILIES, Family
from oracle.numerics import Array

_TOLERANCE = 1e-8
_COUNTS = 600  # the examples' tails are far below the tolerance by then
_DRAWS = 200_000
# Written out again as the textbooks give them, so that the two routes share no formula.
_DEFINITIONS: dict[Measure, Callable[[Array], Array]] = {
    BRIER: lambda p: 1 - (p**2).sum(axis=-1),
    ZERO_ONE: lambda p: 1 - p.max(axis=-1),
    SPHERICAL: lambda p: 1 - np.sqrt((p**2).sum(axis=-1)),
    CRPS: lambda p: (p.cumsum(axis=-1) * (1 - p.cumsum(axis=-1))).sum(axis=-1),
}


def _integrated(model: Family, fault: bool) -> Iterator[Check]:
    """For counts: SciPy's quadrature over θ, of the two densities that the symbolic engine is given."""
    pair = model.pair()
    support: sp.Interval
    ((theta, support),) = pair.parameters.items()
    symbols = pair.likelihood.free_symbols | pair.prior.free_symbols
    values = {each: model.arguments()[each.name] for each in symbols if each.name in model.arguments()}
    # In logarithms, as y! overflows.
    joint = [sp.log(each.subs(values).rewrite(sp.gamma)) for each in (pair.likelihood, pair.prior)]
    logs = [sp.expand_log(each, force=True).replace(sp.log, _log_or_loggamma) for each in joint]
    densities = sp.lambdify((theta, pair.outcome[0]), logs, "scipy")
    y = np.arange(min(model.support()[1] + 1, _COUNTS), dtype=float)

    def integrand(theta: float) -> Array:
        p, weight = map(np.exp, densities(theta, y))
        return weight * np.append([entropy(p) for entropy in _DEFINITIONS.values()], p)

    means = integrate.quad_vec(integrand, float(support.inf), float(support.sup), epsabs=1e-10, norm="max")[0]
    for (measure, entropy), within in zip(_DEFINITIONS.items(), means, strict=False):
        split, total = planted(model.decompose(measure), fault), entropy(means[len(_DEFINITIONS) :])
        name = f"{model.title}, {measure.noun}"
        yield compare(f"{name}: total against its definition", split.total, total, _TOLERANCE)
        yield compare(f"{name}: between against quadrature", split.between, total - within, _TOLERANCE)


def _log_or_loggamma(argument: sp.Expr) -> sp.Expr:
    return sp.loggamma(*argument.args) if isinstance(argument, sp.gamma) else sp.log(argument)


def _ranked(model: Family, fault: bool) -> Iterator[Check]:
    """For densities: the CRPS between hypotheses is ∫ Var F(y|θ) dy."""
    theta, weights = model.quadrature(96)
    hypotheses = model.likelihood(theta)

    def variance(y: float) -> float:
        below = hypotheses.cdf(y)
        return float(weights @ (below - weights @ below) ** 2)

    right = integrate.quad(variance, *model.support(), epsabs=1e-11, epsrel=0)[0]
    between = planted(model.decompose(CRPS), fault).between
    yield compare(f"{model.title}, CRPS: between against quadrature", between, right, _TOLERANCE)


def _sampled(model: Family, fault: bool) -> Iterator[Check]:
    """For classes: draws of their probabilities."""
    theta, q = model.sample(_DRAWS, seed=0), model.predictive.probabilities()
    for measure, entropy in _DEFINITIONS.items():
        gaps = entropy(q) - entropy(theta)
        error, between = float(gaps.std() / np.sqrt(_DRAWS)), planted(model.decompose(measure), fault).between
        name = f"{model.title}, {measure.noun}: between against Monte Carlo"
        yield compare(name, between, gaps.mean(), STANDARD_ERRORS * error, error)


def check_measures(fault: bool) -> Iterator[Check]:
    routes = {"classes": _sampled, "counts": _integrated, "reals": _ranked}
    for model in map(example, FAMILIES.values()):
        yield from routes[model.kind](model, fault)


def check_derived(fault: bool) -> Iterator[Check]:
    for name in ("beta-bernoulli", "dirichlet-categorical"):
        model = example(FAMILIES[name])
        yield from against_exact(model, planted(model.exact(17, BRIER), fault), f", {model.title}")


GROUPS = {"Scoring rules": check_measures, "Derived Brier score": check_derived}
