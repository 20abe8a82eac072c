"""Derivation time beside plain `sympy.integrate`, each in a fresh process so that no cache helps."""

import multiprocessing
import time
from collections.abc import Callable

import sympy as sp

from benchmarks.timing import verdict
from oracle.models.families import FAMILIES
from oracle.symbolic import Pair, Simplex, derive_pair

PEER_SECONDS = 10


def textbook() -> dict[str, Pair]:
    y, t, a, b, k = sp.symbols("y t a b k", positive=True)
    half = sp.Interval(0, sp.oo)
    prior = b**a * t ** (a - 1) * sp.exp(-b * t) / sp.gamma(a)
    likelihoods = {
        "gamma, known shape": (t**k * y ** (k - 1) * sp.exp(-t * y) / sp.gamma(k), half),
        "rayleigh": (t * y * sp.exp(-t * y**2 / 2), half),
        "pareto": (t * y ** (-t - 1), sp.Interval(1, sp.oo)),
    }
    return {name: Pair(p, prior, (y, where), {t: half}) for name, (p, where) in likelihoods.items()}


def engine(pair: Pair) -> str:
    return derive_pair(pair).method


def plain_sympy(pair: Pair) -> str:
    """Total less expected entropy, from their definitions, with the variables' signs declared."""
    y, outcomes = pair.outcome
    supports = {y: outcomes, **pair.parameters}
    signed = {x: sp.Dummy(positive=where.inf == 0 or None, real=True) for x, where in supports.items()}
    if not isinstance(outcomes, sp.Interval):
        signed[y] = sp.Dummy(integer=True, nonnegative=True)
    likelihood, prior = pair.likelihood.xreplace(signed), pair.prior.xreplace(signed)

    def over(function: sp.Expr, *variables: sp.Symbol) -> sp.Expr:
        for x in variables:
            where = supports[x]
            if isinstance(where, sp.Interval):
                function = sp.integrate(function, (signed[x], where.inf, where.sup), conds="none")
            else:
                last = where.stop - 1 if isinstance(where, sp.Range) else sp.oo
                function = sp.summation(function, (signed[x], 0, last))
        return function

    q = sp.simplify(over(likelihood * prior, *pair.parameters))
    total = over(-q * sp.expand_log(sp.log(q)), y)
    within = over(over(-likelihood * sp.expand_log(sp.log(likelihood)), y) * prior, *pair.parameters)
    return "an unevaluated integral" if (total - within).has(sp.Integral) else "an answer"


def _run(route: Callable[[Pair], str], name: str) -> tuple[float, str]:
    pair = FAMILIES[name].pair() if name in FAMILIES else textbook()[name]
    start = time.process_time()
    try:
        outcome = route(pair)
    except Exception as error:
        outcome = type(error).__name__
    return time.process_time() - start, outcome


def timed(route: Callable[[Pair], str], name: str) -> tuple[float, str]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(textbook)
        try:
            return pool.apply_async(_run, (route, name)).get(PEER_SECONDS)
        except multiprocessing.TimeoutError:
            return PEER_SECONDS, "nothing: stopped at the limit"


def main() -> None:
    for name in [*FAMILIES, *textbook()]:
        seconds, outcome = timed(engine, name)
        if outcome not in ("closed form", "series"):
            raise SystemExit(f"{name}: the engine gave {outcome}")
        verdict(f"{name}, {outcome}, seconds", seconds, at_most=2 if name in FAMILIES else 5)
        supports = FAMILIES[name].pair().parameters.values() if name in FAMILIES else ()
        if any(isinstance(where, Simplex) for where in supports):
            print("  sympy.integrate has no simplex of symbolic size")
            continue
        peer, outcome = timed(plain_sympy, name)
        print(f"  sympy.integrate took {peer / seconds:.1f} times as long and gave {outcome}", flush=True)


if __name__ == "__main__":
    main()
