"""A pair made ready for the engine: symbols given signs, both densities recognised and checked."""

from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp

from oracle.symbolic.algebra import inputs
from oracle.symbolic.algebra.domain import Bounds, Domain
from oracle.symbolic.algebra.polynomials import Refusal, line
from oracle.symbolic.algebra.special import LogGamma, release
from oracle.symbolic.algebra.tidy import product, tidy
from oracle.symbolic.evaluation.program import vanishes
from oracle.symbolic.integration.counts import Counts, recognise_counts
from oracle.symbolic.integration.finiteness import over_parameters
from oracle.symbolic.integration.integrals import NotClosed
from oracle.symbolic.integration.laws import Joint, Law, recognise_joint
from oracle.symbolic.integration.reciprocal import Reciprocal, recognise_outcome
from oracle.symbolic.pair import Pair


@dataclass(frozen=True)
class Problem:
    y: sp.Symbol
    parameters: tuple[sp.Symbol, ...]
    domain: Domain
    log_likelihood: sp.Expr
    log_prior: sp.Expr
    likelihood: Law | Reciprocal | Counts
    prior: Joint
    symbols: dict[sp.Symbol, sp.Symbol]
    """The engine's symbol for each of the caller's."""


def read(pair: Pair) -> Problem:
    """Hyperparameters of unstated sign are positive where the densities need that, and otherwise real."""
    problem = _read(pair, real=set())
    needed = sp.Tuple(*problem.prior.margins, *problem.likelihood.margins)
    calls = sp.Tuple(problem.log_likelihood, problem.log_prior).atoms(sp.log, LogGamma, sp.Pow)
    signed = needed.free_symbols.union(
        *(call.free_symbols for call in calls if not (call.is_Pow and call.exp.is_Integer and call.exp > 0))
    )
    variables = {problem.y, *problem.parameters}
    # A location may stand beside the variable under a logarithm or a power, as in (y − m)^k.
    real = {
        given
        for given, signed_symbol in problem.symbols.items()
        if signed_symbol not in variables and not given.is_nonnegative and not given.is_nonpositive
        if not signed_symbol.is_integer
        and (signed_symbol not in signed or _is_location(signed_symbol, problem))
    }
    if real:
        with suppress(Refusal):
            problem = _read(pair, real)
    return _normalised(problem, rounded=sp.Tuple(pair.likelihood, pair.prior).has(sp.Float))


def _is_location(symbol: sp.Symbol, problem: Problem) -> bool:
    """Whether moving the symbol only moves a distribution."""
    laws = [law for law in (problem.likelihood, *problem.prior.laws) if isinstance(law, Law)]
    shapes = sp.Tuple(
        *problem.likelihood.margins,
        *problem.prior.margins,
        *(change.jacobian for law in laws for change in law.route),
    )
    return not shapes.has(symbol) and any(
        line(change.inverses[0], symbol) for law in laws for change in law.route
    )


def _symbols(pair: Pair, counts: bool, bounds: dict, real: set[sp.Symbol]) -> dict[sp.Symbol, sp.Symbol]:
    y = pair.outcome[0]
    ends = sp.Tuple(*(end for both in bounds.values() for end in both))
    found = sp.Tuple(pair.likelihood, pair.prior, ends, *bounds).free_symbols
    names = [symbol.name for symbol in found]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise Refusal(f"two different symbols are named {twice[0]}: give them the same assumptions")
    if len(found) > inputs.MAX_SYMBOLS:
        raise Refusal(f"the densities hold over {inputs.MAX_SYMBOLS} symbols")
    if ends.has(*bounds):
        raise Refusal(
            "a support depends on the outcome or a parameter, and the engine takes fixed supports only"
        )
    integers = {y, *sp.Tuple(*bounds[y]).free_symbols} if counts else set()
    symbols = {}
    for symbol in found - set(bounds):
        sign = "real" if symbol in real else "negative" if symbol.is_nonpositive else "positive"
        kind = {"integer": True} if symbol in integers or symbol.is_integer else {}
        symbols[symbol] = sp.Symbol(symbol.name, **kind, **{sign: True})
    for symbol, (low, _) in bounds.items():
        sign = "nonnegative" if symbol in integers else "positive"
        kind = {sign if low.xreplace(symbols).is_nonnegative else "real": True}
        symbols[symbol] = sp.Symbol(symbol.name, **kind, **({"integer": True} if symbol in integers else {}))
    return symbols


def _read(pair: Pair, real: set[sp.Symbol]) -> Problem:
    given: dict[sp.Symbol, Bounds] = {}
    for parameter, where in pair.parameters.items():
        given[parameter], counts = inputs.support(parameter, where)
        if counts:
            raise Refusal(f"the parameter {parameter} must range over an Interval")
    given[pair.outcome[0]], counts = inputs.support(*pair.outcome)
    symbols = _symbols(pair, counts, given, real)
    y, parameters = symbols[pair.outcome[0]], tuple(symbols[t] for t in pair.parameters)
    bounds = {symbols[x]: (low.xreplace(symbols), high.xreplace(symbols)) for x, (low, high) in given.items()}
    widths = [high - low for low, high in bounds.values() if (high - low).is_extended_positive is None]
    domain = Domain(bounds).given(*widths)
    likelihood, prior = (inputs.exact(density).xreplace(symbols) for density in (pair.likelihood, pair.prior))
    if prior.has(y):
        raise Refusal(f"the prior must not depend on the outcome {y}")

    def logarithm(name: str, density: sp.Expr) -> sp.Expr:
        try:
            return domain.log(inputs.smooth(density, domain))
        except Refusal as cause:
            raise Refusal(f"the {name} is not a density that the engine can use: {cause}") from None

    low, high = bounds[y]
    if counts and high - low == 1:
        first, second = (logarithm("likelihood", likelihood.subs(y, end)) for end in (low, high))
        log_likelihood = tidy((high - y) * first + (y - low) * second, domain)
    else:
        log_likelihood = logarithm("likelihood", likelihood)
    log_prior = logarithm("prior", prior)
    domain = _with_signs("prior", log_prior, _with_signs("likelihood", log_likelihood, domain))
    name = "prior"
    try:
        prior_law = recognise_joint(log_prior, parameters, domain)
        name = "likelihood"
        law = (
            recognise_counts(log_likelihood, y, domain)
            if counts
            else recognise_outcome(log_likelihood, y, domain)
        )
    except NotClosed as cause:
        raise Refusal(f"the engine cannot integrate the {name}: {cause}") from None
    if isinstance(law, Counts):
        domain = domain.where(y, (law.low, law.high))
    return Problem(y, parameters, domain, log_likelihood, log_prior, law, prior_law, symbols)


def _with_signs(name: str, log_density: sp.Expr, domain: Domain) -> Domain:
    """The domain in which every factor of a density is positive, as taking its logarithm assumed."""
    for call in sorted(log_density.atoms(sp.log), key=sp.default_sort_key):
        # A factor such as a quadratic is left to the checks on the integral that it is part of.
        with suppress(NotClosed):
            needs = over_parameters(call.args[0], domain)
            if any(domain.sign(need) in (0, -1) for need in needs):
                raise Refusal(
                    f"the {name} is not a density: {call.args[0]} is negative on part of the supports"
                )
            domain = domain.given(*(need for need in needs if domain.sign(need) is None))
    return domain


def _normalised(problem: Problem, rounded: bool) -> Problem:
    """The problem with its densities' constants made exact, once both are seen to integrate to 1."""
    domain = problem.domain
    for name, law in (("prior", problem.prior), ("likelihood", problem.likelihood)):
        for margin in law.margins:
            needs = over_parameters(margin, domain)
            if any(domain.sign(need) in (0, -1) for need in needs):
                some = " for some values of the parameter" if margin.has(*problem.parameters) else ""
                raise Refusal(f"the {name} does not integrate to 1: its integral is infinite{some}")
            domain = domain.given(*(need for need in needs if domain.sign(need) is None))
        excess = tidy(law.log_mass, domain)
        if excess != 0 and not vanishes(excess, domain, 1e-9 if rounded else 1e-30):
            mass = release(product(excess, domain))
            shown = mass.evalf(12) if mass.is_number and (rounded or not mass.is_Atom) else mass
            verb = "sums" if isinstance(law, Counts) else "integrates"
            raise Refusal(f"the {name} does not integrate to 1: over its support it {verb} to {shown}")
    return replace(
        problem,
        domain=domain,
        log_likelihood=tidy(problem.log_likelihood - problem.likelihood.log_mass, domain),
        log_prior=tidy(problem.log_prior - problem.prior.log_mass, domain),
    )
