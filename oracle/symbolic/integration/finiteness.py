"""Values that are finite only under conditions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import sympy as sp

from oracle.symbolic.algebra.domain import Domain
from oracle.symbolic.algebra.polynomials import Refusal, factors, line, terms_in
from oracle.symbolic.algebra.tidy import gather_logs, tidy
from oracle.symbolic.integration.integrals import Conditions, ConvergenceCondition, NotClosed


def over_parameters(margin: sp.Expr, domain: Domain) -> list[sp.Expr]:
    """What of the hyperparameters must be positive for the margin to be so across the supports."""
    if domain.sign(margin) is not None:
        return [sp.Integer(domain.sign(margin) or 0)]
    number, found = factors(margin)
    odd = [(base, domain.sign(base)) for base, power in found if power % 2]
    margin = sp.Mul(sp.sign(number), *(sign or base for base, sign in odd))
    variables = [x for x in domain.bounds if margin.has(x)]
    if not variables:
        return [margin]
    x = variables[0]
    terms, rest = terms_in(margin, x)
    if len(terms) == 1:
        # One monotone term takes its extremes at the ends of the range.
        ((key, coefficient),) = terms.items()
        monotone = key == x or isinstance(key, (sp.log, sp.exp)) or (key.is_Pow and x.is_positive)
        if monotone and (key == x or line(key.args[0], x)):
            needs = []
            for end in domain.bounds[x]:
                value = key.xreplace({x: end})
                if value == sp.zoo:
                    value = -sp.oo if isinstance(key, sp.log) else sp.oo
                extreme = sp.sign(value) * coefficient if value.is_infinite else coefficient * value + rest
                needs += [] if domain.sign(extreme) == 0 else over_parameters(extreme, domain)
            return needs
    raise NotClosed(
        f"an integral converges only where {margin} > 0, and the engine cannot tell where that is"
    )


def relation(margin: sp.Expr) -> sp.Basic:
    """margin > 0 as a person would write it: a > 1 for a − 1."""
    if len(margin.free_symbols) == 1:
        (symbol,) = margin.free_symbols
        if (straight := line(margin, symbol)) and straight[0].is_number:
            return (sp.Gt if straight[0] > 0 else sp.Lt)(symbol, -straight[1] / straight[0])
    negative = [term for term in sp.Add.make_args(margin) if term.could_extract_minus_sign()]
    return sp.Gt(margin - sp.Add(*negative), -sp.Add(*negative))


def strongest(margins: Iterable[sp.Expr]) -> list[sp.Expr]:
    """Without those that follow from another."""
    scaled = sorted(
        {margin / abs(margin.as_ordered_terms()[0].as_coeff_Mul()[0]) for margin in margins}, key=str
    )
    return [margin for margin in scaled if not any((margin - other).is_positive for other in scaled)]


@dataclass(frozen=True)
class Quantity:
    """`value` where every condition's margin is positive. Margins are in the hyperparameters alone."""

    value: sp.Expr
    conditions: tuple[ConvergenceCondition, ...] = ()

    @property
    def diverges(self) -> bool:
        return any(condition.margin.is_number for condition in self.conditions)

    @property
    def margins(self) -> list[sp.Expr]:
        return [] if self.diverges else strongest(condition.margin for condition in self.conditions)

    @property
    def otherwise(self) -> sp.Expr:
        """±∞, or NaN where parts of both signs diverge."""
        signs = {
            condition.sign for condition in self.conditions if condition.margin.is_number or not self.diverges
        }
        return sp.oo if signs == {1} else -sp.oo if signs == {-1} else sp.nan

    @property
    def finite(self) -> sp.Expr:
        return self.otherwise if self.diverges else gather_logs(self.value)

    @property
    def expression(self) -> sp.Expr:
        if not self.margins:
            return self.finite
        condition = sp.And(*map(relation, self.margins))
        return sp.Piecewise((self.finite, condition), (self.otherwise, True), evaluate=False)


def quantity(compute: Callable[[Conditions], sp.Expr], domain: Domain, nonnegative: bool = False) -> Quantity:
    """What `compute` returns, with the conditions that it notes on the way."""
    noted: Conditions = []
    failure = None
    try:
        value = compute(noted)
    except Refusal as refusal:
        failure = refusal
    conditions = tuple(
        ConvergenceCondition(need, 1 if nonnegative else condition.sign)
        for condition in noted
        for need in over_parameters(condition.margin, domain)
        if domain.sign(need) != 1
    )
    # Once a part is infinite the rest needs no closed form.
    if any(condition.margin.is_number for condition in conditions) and (nonnegative or not failure):
        return Quantity(sp.S.Zero, conditions)
    if failure:
        raise failure
    domain = domain.given(*(condition.margin for condition in conditions))
    for cases in value.atoms(sp.Piecewise):
        (_, point), (general, _) = cases.args
        if domain.sign(point.lhs - point.rhs):
            value = value.xreplace({cases: general})
    return Quantity(tidy(value, domain), conditions)


def added(first: Quantity, second: Quantity, domain: Domain) -> Quantity:
    def compute(conditions: Conditions) -> sp.Expr:
        conditions += first.conditions + second.conditions
        return first.value + second.value

    return quantity(compute, domain)
