"""A derivation at given values, to as many digits as are asked for."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import mpmath
import sympy as sp

from oracle.results import Split
from oracle.symbolic.algebra.domain import Domain
from oracle.symbolic.algebra.special import hold
from oracle.symbolic.algebra.tidy import gather_logs, tidy
from oracle.symbolic.derivation import Derivation
from oracle.symbolic.evaluation.program import MPMATH_LOCK, Context, Number, Program
from oracle.symbolic.evaluation.series import Series
from oracle.symbolic.integration.finiteness import relation

MAX_DIGITS = 1000
MAX_SERIES_DIGITS = 400
"""The most working digits for a series, counting those that cancel."""
_MAX_EXPONENT = 400

Values = dict[sp.Expr, Any]


class _Digits(mpmath.mpf):
    """An mpmath number that prints all its digits, whatever mpmath's global precision is."""

    digits = 15

    def __str__(self) -> str:
        return mpmath.nstr(self, self.digits)

    def __format__(self, specification: str) -> str:
        """mpmath 1.3 takes no specification, and 1.4 formats at its global precision."""
        if not specification:
            return str(self)
        return format(Decimal(str(self)) if mpmath.isfinite(self) else float(self), specification)

    def __repr__(self) -> str:
        return f"mpf('{self}')"

    __hash__ = mpmath.mpf.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return _number, (mpmath.nstr(self, self.digits + 10), self.digits)


def _number(value: Number | str, digits: int) -> _Digits:
    number = _Digits(value, dps=digits + 2)
    number.digits = digits
    return number


def _rational(name: str, given: Any) -> sp.Expr:
    """The number exactly as it was given."""
    try:
        if isinstance(given, sp.Rational):
            return given
        if isinstance(given, sp.Float) or hasattr(given, "man_exp"):  # an mpmath float, of any context
            size = mpmath.mpmathify(given)
            if mpmath.isfinite(size) and (not size or abs(mpmath.mag(size)) < 4 * _MAX_EXPONENT):
                mantissa, exponent = map(int, size.man_exp)
                return int(mpmath.sign(size)) * abs(mantissa) * sp.Integer(2) ** exponent
            given = str(given)
        if isinstance(given, (Integral, Fraction)):
            return sp.Rational(int(given.numerator), int(given.denominator))
        if isinstance(given, str) and "/" in given:
            above, below = (_rational(name, part) for part in given.split("/", 1))
            if (above / below).is_Rational:
                return above / below
        decimal = Decimal(float(given) if isinstance(given, Real) else given)
        if decimal.is_infinite() and decimal > 0:
            return sp.oo
        if decimal.is_finite() and abs(decimal.adjusted()) <= _MAX_EXPONENT:
            return sp.Rational(*decimal.as_integer_ratio())
    except (InvalidOperation, TypeError, ValueError):
        pass
    raise ValueError(
        f"{name} must be a number from 1e-{_MAX_EXPONENT} to 1e{_MAX_EXPONENT} in size, not {given!r}"
    )


def _read(derivation: Derivation, values: Mapping[str, Any]) -> Values:
    """The values by the engine's symbols, once they are seen to make both densities proper."""
    found: Values = {}
    values = dict(values)
    for name, symbol in derivation.symbols.items():
        if isinstance(symbol, sp.IndexedBase) and name in values:
            found[symbol] = [_rational(name, entry) for entry in values[name]]
            if not found[symbol] or not all(entry.is_positive for entry in found[symbol]):
                raise ValueError(f"{name} must be a sequence of positive numbers")
            (simplex,) = derivation.pair.parameters.values()
            values[simplex.size.name] = len(found[symbol])
    if missing := sorted(set(derivation.symbols) - set(values)):
        raise ValueError(f"no value was given for {', '.join(missing)}")
    if unknown := sorted(set(values) - set(derivation.symbols)):
        raise ValueError(f"the derivation has no symbol named {', '.join(unknown)}")
    for name, unsigned in derivation.symbols.items():
        if (symbol := derivation.signed_symbols[unsigned]) in found:
            continue
        found[symbol] = value = _rational(name, values[name])
        if symbol.is_integer and not value.is_Integer:
            raise ValueError(f"{name} must be a whole number, not {values[name]}")
        if (symbol.is_positive and value < 0) or (symbol.is_negative and value >= 0):
            raise ValueError(
                f"{name} must be {'positive' if symbol.is_positive else 'negative'}, not {values[name]}"
            )
    for margin in derivation.positives:
        if not _holds(sp.Gt(margin, 0), found):
            raise ValueError(f"the densities are proper only if {relation(margin)}")
    return found


def _holds(condition: sp.Basic, values: Values) -> bool:
    return bool(condition.xreplace({key: value for key, value in values.items() if condition.has(key)}))


def _limit(expression: sp.Expr, values: Values) -> sp.Expr:
    """The limit in each symbol whose value is an end of its range, 0 or ∞."""
    for symbol, value in values.items():
        if (value == sp.oo or (value == 0 and symbol.is_positive)) and expression.has(symbol):
            small = sp.Dummy(positive=True)
            near = tidy(expression.xreplace({symbol: 1 / small if value else small}), Domain())
            expression = gather_logs(near).xreplace({small: sp.S.Zero})
            if near.has(sp.Sum) or expression.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
                raise ValueError(f"{symbol} must be positive and finite here, not {value}")
    return expression


def _case(name: str, term: sp.Expr, values: Values) -> sp.Expr:
    """The formula that applies at these values."""
    if isinstance(term, sp.Piecewise) and term.args[-1][0] in (sp.oo, -sp.oo, sp.nan):
        (finite, condition), (otherwise, _) = term.args
        if not _holds(condition, values):
            # A term that vanishes identically in a limit is 0 there, whatever the other values are.
            if _limit(finite, values) == 0:
                return sp.S.Zero
            if otherwise is sp.nan:
                raise ValueError(f"the {name} term is defined only if {condition}")
            return otherwise
    while cases := term.atoms(sp.Piecewise):
        term = term.xreplace(
            {c: next(value for value, when in c.args if _holds(when, values)) for c in cases}
        )
    return _limit(term, values)


def _at(terms: list[sp.Expr], weight: sp.Expr, values: Values, context: Context, digits: int) -> list[Number]:
    """The terms in the context's precision, with series cut off at 10^−digits."""
    working = context.prec
    # Constants carry twice the digits, for the far tail of a series.
    context.prec = (
        2 * working + 64 if any(term.has(sp.oo) and term.has(sp.Sum) for term in terms) else working
    )
    scalars = {key: value for key, value in values.items() if isinstance(value, sp.Rational)}
    known = dict(zip(scalars, Program(list(scalars.values()), {}, context)(), strict=True))
    sums = defaultdict(list)
    for series in sorted(sp.Tuple(*terms).atoms(sp.Sum), key=lambda series: series.count(sp.Sum)):
        if entries := series.function.xreplace(
            dict.fromkeys(series.function.atoms(sp.Sum), sp.Dummy())
        ).atoms(sp.Indexed):
            (entry,) = entries
            term = Program([series.function], known, context, entry)
            tally: Counter[sp.Rational] = Counter(values[entry.base])
            known[series] = context.fsum(
                count * term(context.mpf(a.p) / a.q)[0] for a, count in tally.items()
            )
        else:
            sums[series.limits[0]].append(series)
    for (y, low, high), group in sums.items():
        if context.dps > 2 * MAX_SERIES_DIGITS + 20 or digits > MAX_SERIES_DIGITS:
            raise ValueError(f"the exact series would need over {MAX_SERIES_DIGITS} working digits")
        q, summands = (
            Program([weight], known, context, y),
            Program([s.function for s in group], known, context, y),
        )
        scale = max([*map(abs, known.values()), *(abs(n) for n in map(context.mpf, _sizes(weight))), 1])
        with context.workprec(working):
            totals = Series(q, summands, context, digits, scale).total(
                int(low.xreplace(scalars)), None if high == sp.oo else int(high.xreplace(scalars))
            )
        known.update(zip(group, totals, strict=True))
    return Program(terms, known, context)()


def _sizes(expression: sp.Basic) -> list[int]:
    return [max(abs(n.p) // n.q, n.q // abs(n.p)) for n in expression.atoms(sp.Rational) if n != 0]


def evaluate(derivation: Derivation, values: Mapping[str, Any], digits: int = 50) -> Split:
    """The three terms as mpmath numbers. Precision rises until two runs agree to every digit asked for."""
    if isinstance(digits, bool) or not isinstance(digits, Integral) or not 1 <= digits <= MAX_DIGITS:
        raise ValueError(f"digits must be a whole number from 1 to {MAX_DIGITS}, not {digits!r}")
    digits, given = int(digits), _read(derivation, values)
    named = {"total": derivation.total, "within": derivation.within, "between": derivation.between}
    terms = [
        _case(name, hold(sp.S(term).xreplace(derivation.signed_symbols)), given)
        for name, term in named.items()
    ]
    weight = hold(derivation.predictive.xreplace(derivation.signed_symbols))
    numbers = [n for value in given.values() for n in (value if isinstance(value, list) else [value])]
    # Terms of size x log x leave a difference of size 1/x.
    lost = math.ceil(math.log10(max([1, *_sizes(sp.Tuple(*numbers, *terms))])))
    context, guard, previous = mpmath.mp.clone(), 10, None
    with MPMATH_LOCK:
        for attempt in range(6):
            context.dps = digits + 2 * lost + guard + 5
            try:
                current = _at(terms, weight, given, context, digits + lost + guard)
            except ZeroDivisionError:
                raise ValueError("the terms have no value there: a formula divides by zero") from None
            if not all(isinstance(value, context.mpf) and not context.isnan(value) for value in current):
                raise ValueError("the terms have no real value there")
            tolerance = context.mpf(10) ** -(digits + 2)
            settled = [
                a == b or abs(a - b) <= tolerance * abs(a)
                for a, b in zip(current, previous or current, strict=True)
            ]
            if previous and all(settled):
                break
            if attempt >= 4:
                # What still shrinks with every digit added is rounding error about an exact 0.
                floor = context.mpf(10) ** -(digits + guard - 10)
                if all(done or abs(value) < floor for value, done in zip(current, settled, strict=True)):
                    current = [
                        value if done else context.zero for value, done in zip(current, settled, strict=True)
                    ]
                    break
            previous, guard = current, 2 * guard
        else:
            raise ValueError(f"the terms did not settle to {digits} digits")
        total, within, between = (_number(value, digits) for value in current)
    method = f"{derivation.method}, to {digits} digits"
    return Split(
        total=total,
        within=within,
        between=between,
        measure=derivation.definition,
        unit=derivation.unit,
        method=method,
    )
