"""The changes of variable worth trying, read off the log-integrand's own parts."""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp

from oracle.symbolic.algebra.domain import Bounds, Domain
from oracle.symbolic.algebra.polynomials import Terms, coefficients, factored, join, line

LINE, HALF_LINE, UNIT = (-sp.oo, sp.oo), (sp.S.Zero, sp.oo), (sp.S.Zero, sp.S.One)


@dataclass(frozen=True)
class Change:
    """u = forward(x) on `bounds`. x is any of `inverses` at u: two for a fold, otherwise one."""

    u: sp.Symbol
    bounds: Bounds
    forward: sp.Expr
    inverses: tuple[sp.Expr, ...]
    jacobian: sp.Expr
    """|dx/du|, in u."""

    def stretch(self, domain: Domain) -> sp.Expr:
        """What the change adds to a log-integrand."""
        return domain.log(len(self.inverses) * self.jacobian)


def variable(bounds: Bounds) -> sp.Symbol:
    return sp.Dummy("u", positive=True) if bounds[0].is_nonnegative else sp.Dummy("u", real=True)


def changes(terms: Terms, x: sp.Symbol, domain: Domain) -> Iterator[Change]:
    bounds = domain.bounds[x]
    keys = sorted(terms, key=sp.default_sort_key)
    parts = list(dict.fromkeys(part for key in keys for part in sp.preorder_traversal(key) if part.has(x)))
    inner = {part for key in keys for argument in key.args for part in argument.atoms(sp.log)}
    if bounds not in (HALF_LINE, UNIT) and keys == [sp.log(x)]:
        inner.add(sp.log(x))
    yield from _folds(terms, parts, x, domain)
    for part in parts:
        if part in inner or isinstance(part, sp.exp) or (part.is_Pow and not part.exp.has(x)):
            change = _through(part, x, domain)
        elif part.is_Pow and not part.base.has(x):
            change = _through(sp.exp(part.exp * sp.log(part.base), evaluate=False), x, domain)
        else:
            continue
        if change:
            yield change
    if bounds not in (LINE, HALF_LINE, UNIT):
        yield _standardise(x, bounds)


def _standardise(x: sp.Symbol, bounds: Bounds) -> Change:
    low, high = bounds
    u = variable(HALF_LINE)
    if high == sp.oo:
        return Change(u, HALF_LINE, x - low, (low + u,), sp.S.One)
    if low == -sp.oo:
        return Change(u, HALF_LINE, high - x, (high - u,), sp.S.One)
    return Change(u, UNIT, (x - low) / (high - low), (low + (high - low) * u,), high - low)


def _folds(terms: Terms, parts: list[sp.Expr], x: sp.Symbol, domain: Domain) -> Iterator[Change]:
    """u = |x − centre|, about each point where the integrand may be symmetric."""
    low, high = domain.bounds[x]
    centres = []
    if (low, high) == LINE:
        polynomial = join({key: value for key, value in terms.items() if key.is_polynomial(x)})
        for part in [*parts, polynomial]:
            found = coefficients(part.args[0] if isinstance(part, sp.Abs) else part, x)
            degree = max(found) if found else 0
            if found and degree and (degree % 2 == 0 or isinstance(part, sp.Abs)):
                centres.append(factored(-found.get(degree - 1, sp.S.Zero) / (degree * found[degree])))
    elif low.is_finite and high.is_finite and (low + high == 0 or any(p.has(sp.Abs) for p in parts)):
        centres.append((low + high) / 2)
    for centre in dict.fromkeys(centres):
        u = variable(HALF_LINE)
        reach = high if high == sp.oo else high - centre
        yield Change(u, (sp.S.Zero, reach), sp.Abs(x - centre), (centre + u, centre - u), sp.S.One)


def _through(part: sp.Expr, x: sp.Symbol, domain: Domain) -> Change | None:
    """u = the part itself: a power, exponential or logarithm of something linear in x."""
    argument = part.args[0]
    straight = line(argument, x)
    direction = straight and domain.sign(straight[0])
    if not straight or not direction:
        return None
    slope, intercept = straight
    ends = [
        direction * end if end.is_infinite else factored(slope * end + intercept) for end in domain.bounds[x]
    ][::direction]
    if isinstance(part, sp.exp):
        ends = [sp.exp(end) if end.is_infinite else domain.exp(end) for end in ends]
        u = variable(HALF_LINE)
        inverse, jacobian = sp.log(u), 1 / u
    elif domain.sign(ends[0]) not in (0, 1):
        return None
    elif isinstance(part, sp.log):
        ends = [-sp.oo if end == 0 else end if end == sp.oo else domain.log(end) for end in ends]
        u = variable((ends[0], ends[1]))
        inverse = jacobian = sp.exp(u)
    elif rising := domain.sign(part.exp):
        limits = dict(zip(HALF_LINE, HALF_LINE[::rising], strict=True))
        ends = [limits[e] if e in limits else domain.exp(part.exp * domain.log(e)) for e in ends][::rising]
        u = variable(HALF_LINE)
        inverse = u ** (1 / part.exp)
        jacobian = inverse / (u * rising * part.exp)
    else:
        return None
    return Change(
        u, (ends[0], ends[1]), part, ((inverse - intercept) / slope,), jacobian / (direction * slope)
    )
