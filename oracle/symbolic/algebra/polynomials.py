"""Bounded polynomial algebra. SymPy's `expand` and `simplify` have no bound on their work."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, reduce
from math import comb

import sympy as sp
from sympy.polys.rings import PolyElement, PolyRing

MAX_SECONDS = 8
"""Of processor time for one derivation."""
MAX_POWER = 12
"""A sum raised to more than this is not multiplied out."""
MAX_TERMS = 300
MAX_GENERATORS = 24
MAX_DEGREE = 60
MAX_FACTORED = 30
"""A polynomial of more terms than this is not factorised."""

Terms = dict[sp.Expr, sp.Expr]
Factors = tuple[tuple[sp.Expr, int], ...]


class Refusal(ValueError):
    """The engine cannot go on. The message gives the cause."""


_deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))


@contextmanager
def time_limit() -> Iterator[None]:
    """Within it, work stops at the first `check_time` past the limit. Each step between two is bounded."""
    token = _deadline.set(time.thread_time() + MAX_SECONDS)
    try:
        yield
    finally:
        _deadline.reset(token)


def check_time() -> None:
    if time.thread_time() > _deadline.get():
        # Not a Refusal, which the engine may work around: the clock must never change a result.
        raise ValueError(f"the engine found no derivation in {MAX_SECONDS} s, and gave up")


def _limit(size: int, most: int = MAX_TERMS) -> None:
    check_time()
    if size > most:
        raise Refusal("the formulas grow too large to work with when they are multiplied out")


def collect(expression: sp.Expr, matters: Callable[[sp.Expr], bool]) -> Terms:
    """The expression as {product of factors that matter: coefficient}; the key 1 holds the rest."""

    def spread(part: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
        if not matters(part):
            return [(sp.S.One, part)]
        if part.is_Add:
            return [term for summand in part.args for term in spread(summand)]
        if part.is_Mul:
            pieces = part.args
        elif part.is_Pow and part.base.is_Add and part.exp.is_Integer and 1 < part.exp <= MAX_POWER:
            _limit(comb(len(part.base.args) + int(part.exp) - 1, int(part.exp)))
            pieces = [part.base] * int(part.exp)
        else:
            return [(part, sp.S.One)]
        terms = [(sp.S.One, sp.S.One)]
        for piece in pieces:
            others = spread(piece)
            _limit(len(terms) * len(others))
            terms = list(gather([(a * b, c * d) for a, c in terms for b, d in others]).items())
            if part.is_Pow:
                # Otherwise each power's coefficients nest the last's, and double in length.
                terms = [(key, factored(coefficient)) for key, coefficient in terms]
        return terms

    def gather(terms: list[tuple[sp.Expr, sp.Expr]]) -> Terms:
        groups = defaultdict(list)
        for key, coefficient in terms:
            # A product such as √(2x)·√(2x) sheds a constant.
            shed = [factor for factor in sp.Mul.make_args(key) if not matters(factor)]
            kept = [factor for factor in sp.Mul.make_args(key) if factor not in shed]
            groups[sp.Mul(*kept)].append(sp.Mul(coefficient, *shed))
        return {key: sp.Add(*group) for key, group in groups.items()}

    return gather(spread(sp.S(expression)))


def terms_in(expression: sp.Expr, *variables: sp.Symbol) -> tuple[Terms, sp.Expr]:
    """The terms that hold a variable, with their coefficients in lowest terms, and the rest."""
    terms = collect(expression, lambda part: part.has(*variables))
    rest = terms.pop(sp.S.One, sp.S.Zero)
    reduced = {key: factored(coefficient) for key, coefficient in terms.items()}
    return {key: coefficient for key, coefficient in reduced.items() if coefficient != 0}, rest


def join(terms: Terms) -> sp.Expr:
    return sp.Add(*(coefficient * key for key, coefficient in terms.items()))


def coefficients(expression: sp.Expr, x: sp.Symbol) -> dict[int, sp.Expr] | None:
    """{degree: coefficient} of a polynomial in x, or None for anything else."""
    terms, rest = terms_in(expression, x)
    found = {0: rest}
    for key, coefficient in terms.items():
        base, power = key.as_base_exp()
        if base != x or not (power.is_Integer and power > 0):
            return None
        found[int(power)] = coefficient
    return found


def line(expression: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """(slope, intercept) of an expression of degree one in x."""
    found = coefficients(expression, x)
    return (found[1], found[0]) if found and max(found) == 1 else None


@lru_cache(maxsize=MAX_GENERATORS + 1)
def _ring(size: int) -> PolyRing:
    return PolyRing([sp.Dummy() for _ in range(size)], sp.ZZ)


def _as_power(part: sp.Expr) -> tuple[sp.Expr, int]:
    """A base and an integer power of it: x^(3a/2) is x^(a/2) cubed."""
    base, exponent = part.as_base_exp()
    number, rest = exponent.as_coeff_Mul(rational=True)
    if number == 1 or (exponent.is_Number and not exponent.is_Rational):
        return part, 1
    base, power = base ** sp.Mul(sp.Rational(1, number.q), rest), number.p
    return (base, power) if abs(power) <= (MAX_POWER if base.is_Add else 2 * MAX_POWER) else (part, 1)


def _fraction(expression: sp.Expr) -> tuple[PolyElement, PolyElement, list[sp.Expr]]:
    """The expression as a ratio of polynomials in whatever is not a sum, product or whole power."""
    leaves: set[sp.Expr] = set()

    def find(part: sp.Expr) -> None:
        if part.is_Add or part.is_Mul:
            for argument in part.args:
                find(argument)
        elif not part.is_Rational:
            base, _ = _as_power(part)
            if base == part:
                leaves.add(part)
            else:
                find(base)

    find(expression)
    _limit(len(leaves), MAX_GENERATORS)
    generators = sorted(leaves, key=sp.default_sort_key)
    ring = _ring(max(len(generators), 1))
    known = dict(zip(generators, ring.gens, strict=False))

    def times(first: PolyElement, second: PolyElement) -> PolyElement:
        _limit(len(first) * len(second), 20 * MAX_TERMS)
        _limit(len(result := first * second))
        _limit(max(result.degrees()), MAX_DEGREE)
        return result

    def convert(part: sp.Expr) -> tuple[PolyElement, PolyElement]:
        if part in known:
            return known[part], ring.one
        if part.is_Rational:
            return ring(part.p), ring(part.q)
        if part.is_Add:
            above, below = ring.zero, ring.one
            for top, bottom in map(convert, part.args):
                _, ours, theirs = (below, ring.one, ring.one) if below == bottom else below.cofactors(bottom)
                above, below = times(above, theirs) + times(top, ours), times(below, theirs)
            return above, below
        if part.is_Mul:
            pieces = [convert(factor) for factor in part.args]
        else:
            base, power = _as_power(part)
            pieces = [convert(base)[:: 1 if power > 0 else -1]] * abs(power)
        above, below = (reduce(times, side) for side in zip(*pieces, strict=True))
        if not below:
            raise Refusal("a formula divides by zero")
        return above, below

    return *convert(expression), generators or [sp.S.One]


def _irreducibles(polynomial: PolyElement) -> tuple[int, list[tuple[PolyElement, int]]]:
    ring = polynomial.ring
    lowest = tuple(map(min, zip(*polynomial.monoms(), strict=True)))
    content, polynomial = polynomial.quo_term((lowest, ring.domain.one)).primitive()
    if polynomial.LC < 0:
        content, polynomial = -content, -polynomial
    found = [(generator, power) for generator, power in zip(ring.gens, lowest, strict=True) if power]
    degrees = polynomial.degrees()
    if polynomial.is_ground:
        return content, found
    # 1 − x³ stays whole: it is the form that a change of variable recognises.
    if len(polynomial) == 2:
        return content, [*found, (polynomial, 1)]
    if 1 in degrees:
        # Ax + B has no factor but the one that A and B share, which is far quicker to find.
        x = degrees.index(1)
        shared = polynomial.coeff_wrt(x, 1).gcd(polynomial.coeff_wrt(x, 0))
        unit, parts = _irreducibles(shared)
        return content * unit, [*found, *parts, (polynomial.exquo(shared), 1)]
    if len(polynomial) <= MAX_FACTORED and max(map(sum, polynomial.monoms())) <= MAX_POWER:
        unit, parts = polynomial.factor_list()
        return content * unit, found + parts
    return content, [*found, (polynomial, 1)]


@lru_cache(maxsize=2048)
def factors(expression: sp.Expr) -> tuple[sp.Rational, Factors]:
    """A number and (factor, whole power) pairs whose product is the expression."""
    above, below, generators = _fraction(expression)
    if not above:
        return sp.S.Zero, ()
    (top, numerator), (bottom, denominator) = map(_irreducibles, above.cofactors(below)[1:])
    found = [(part.as_expr(*generators), power) for part, power in numerator]
    found += [(part.as_expr(*generators), -power) for part, power in denominator]
    return sp.Rational(int(top), int(bottom)), tuple(found)


def factored(expression: sp.Expr) -> sp.Expr:
    """The expression in lowest terms."""
    if not expression.has(sp.Add):
        return expression
    number, found = factors(expression)
    return sp.Mul(number, *(base**power for base, power in found))
