"""The working, written out: each step says what was found and by which integral or rule."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from oracle.symbolic.algebra import Refusal
from oracle.symbolic.counts import Counts
from oracle.symbolic.derivation import Step
from oracle.symbolic.domain import Domain
from oracle.symbolic.asymptotics import after_data, leading_terms
from oracle.symbolic.finiteness import Quantity, relation
from oracle.symbolic.laws import Joint, Law
from oracle.symbolic.program import vanishes
from oracle.symbolic.reciprocal import Reciprocal
from oracle.symbolic.special import release
from oracle.symbolic.tidy import gather_logs, product, tidy
from oracle.symbolic.typeset import Side, board, complete_squares, density, inline
from oracle.symbolic.working import Working

TOTAL, WITHIN, BETWEEN = r"H(q)", r"\mathbb{E}\,H", r"I"
ENTROPY_IDENTITY = rf"{TOTAL} - {WITHIN} - {BETWEEN}"
PAIRWISE, REVERSE = r"\mathbb{E}\,\mathrm{KL}", r"I_{\mathrm{rev}}"
PAIRWISE_IDENTITY = rf"{PAIRWISE} - {BETWEEN} - {REVERSE}"
PAIRWISE_TOTAL = "Under this measure the total is defined as the sum of the other two terms."


@dataclass(frozen=True)
class Account:
    """Three terms and how they were found, still in the engine's own symbols."""

    total: Quantity
    within: Quantity
    between: Quantity
    steps: list[Step]
    predictive: sp.Expr


def sides(result: Quantity) -> list[Side]:
    """A result, and beneath it what it is where that formula does not hold."""
    found: list[Side] = [r"\text{undefined}" if result.finite is sp.nan else result.finite]
    if result.margins:
        conditions = r" \text{ and } ".join(inline(relation(margin)) for margin in result.margins)
        otherwise = r"\text{undefined}" if result.otherwise is sp.nan else inline(result.otherwise)
        found.append(rf"\text{{if }} {conditions}\text{{, and otherwise }} {otherwise}")
    for cases in result.value.atoms(sp.Piecewise):
        limit, point = cases.args[0]
        found.append(rf"\text{{at }} {inline(point)} \text{{ the bracket is its limit, }} {inline(limit)}")
    return found


def identity(
    difference: str, terms: tuple[Quantity, ...], reduce: Callable[[sp.Expr], sp.Expr], domain: Domain
) -> Step:
    """The first term less the others. They were derived apart, so that 0 is a finding."""
    if any(term.diverges for term in terms):
        rule = "A term is not finite, so the identity cannot be put as a difference."
        return Step("Identity", rule, board((difference, r"\text{is undefined}")), sp.nan)
    residual = reduce(terms[0].value - sp.Add(*(term.value for term in terms[1:])))
    if residual == 0:
        rule = "The terms were derived apart. By Γ(x + 1) = xΓ(x) and the rules of logarithms they cancel exactly."
        return Step("Identity", rule, board((difference, residual)), residual)
    if residual.has(sp.Sum):
        rule = (
            "The terms were derived apart, and their series do not cancel term by term. "
            "With numbers put in, the difference is 0 to every digit."
        )
    elif vanishes(residual, domain.given(*(margin for term in terms for margin in term.margins))):
        rule = (
            "The terms were derived apart. What is left of their difference is 0 to 30 digits at four points."
        )
    else:
        raise Refusal(f"the engine's terms do not add up, so it withholds them: {release(residual)} is left")
    return Step("Identity", rule, board((difference, residual)), residual)


def expansion(terms: dict[int, sp.Expr], n: sp.Symbol) -> Step:
    pieces = []
    for k, coefficient in terms.items():
        negative = coefficient.could_extract_minus_sign()
        first, *rest = density((-coefficient if negative else coefficient) / n**k)
        pieces += [("- " if negative else "+ " if pieces else "") + first, *rest]
    rule = (
        f"The same derivation for the posterior after {n} observations (a hat marks their maximum-likelihood "
        f"estimate), then Stirling's series for log Γ and ψ. The first term is d/2{n} for d free parameters, "
        "whether or not the model is right."
    )
    latex = board((rf"I_{{{inline(n)}}}", [*pieces, rf"+ O({inline(n)}^{{-3}})"]))
    return Step("Large-data expansion", rule, latex, sp.Add(*(c / n**k for k, c in terms.items())))


def _integral(law: Law | Reciprocal | Counts | Joint) -> str:
    if isinstance(law, Joint):
        return ", then ".join(map(_integral, law.laws))
    if isinstance(law, Counts):
        return f"the {law.name}"
    if law.forward == law.x:
        return f"the {law.name} integral over {law.x}"
    forward = law.forward.replace(lambda part: part.is_Pow and part.exp.is_even, _square)
    return f"the {law.name} integral in u = {str(release(forward)).replace('**', '^')}"


def _square(power: sp.Expr) -> sp.Expr:
    return power.base.args[0] ** power.exp if isinstance(power.base, sp.Abs) else power


class Writer:
    def __init__(self, working: Working) -> None:
        self.working, self.domain = working, working.domain
        parameters = working.setting.parameters
        self.theta = ", ".join(map(inline, parameters))
        self.y = inline(working.y)
        self.hypothesis = rf"p({self.y} \mid {self.theta})"
        self.over_theta = rf"\mathbb{{E}}_{{{self.theta}}}"
        self.over_y = rf"\mathbb{{E}}_{{{self.y} \mid {self.theta}}}"
        self.q = self._shown(product(working.log_predictive, self.domain))

    def _shown(self, expression: sp.Expr) -> sp.Expr:
        return complete_squares(expression, (self.working.y,))

    def _reduce(self, expression: sp.Expr) -> sp.Expr:
        return tidy(expression, self.domain)

    def _over_predictive(self) -> str:
        if self.working.predictive:
            return _integral(self.working.predictive)
        return "the sum over the two outcomes" if self.working.two_outcomes else "an exact series"

    def predictive(self) -> Step:
        rule = f"Likelihood times prior has the form of {_integral(self.working.posterior)}."
        latex = board((f"q({self.y})", rf"{self.over_theta}\,{self.hypothesis}", density(self.q)))
        return Step("Predictive", rule, latex, self.q)

    def _expected_entropy(self) -> tuple[list[Step], Quantity]:
        working, name = self.working, rf"H({self.theta})"
        within = working.expected_entropy()
        closed, pending = working.hypothesis_entropy([])
        closed = gather_logs(closed)
        rule = (
            f"The mean of each term of −log p comes from {_integral(working.likelihood)} and its derivatives."
        )
        second = f"Each term's mean comes from {_integral(working.prior)}: a power shifts an exponent, and a logarithm differentiates by it."
        shown, expression = closed, closed
        if pending != 0:
            rule += " One term has no closed mean, and waits for the next step."
            second += (
                f" The term in {working.y} alone has the same mean as under q: {self._over_predictive()}."
            )
            mean = sp.Function(self.over_y)
            shown = closed + mean(pending)
            low, high = self.domain.bounds[working.y]
            weighted = product(working.setting.log_likelihood, self.domain) * pending
            total = sp.Sum if isinstance(working.likelihood, Counts) else sp.Integral
            expression = closed + total(weighted, (working.y, low, high))
        first = board((name, rf"-{self.over_y} \log {self.hypothesis}", shown))
        latex = board((WITHIN, rf"{self.over_theta}\,{name}", *sides(within)))
        return [
            Step("Entropy of one hypothesis", rule, first, expression),
            Step("Expected entropy", second, latex, within.expression),
        ], within

    def entropy(self) -> Account:
        working = self.working
        steps, within = self._expected_entropy()
        total = working.total_entropy()
        before, after, between = working.information()
        rule = f"The mean of −log q, by {self._over_predictive()}."
        latex = board((TOTAL, rf"-\mathbb{{E}}_q \log q({self.y})", *sides(total)))
        steps.append(Step("Total", rule, latex, total.expression))
        rule = (
            f"On the parameter's side, with no use of the other two terms. Both entropies come from "
            f"{_integral(working.prior)}, and the mean over {working.y} from {self._over_predictive()}."
        )
        posterior = rf"H(\Theta \mid {self.y})"
        latex = board(
            (r"H(\Theta)", gather_logs(before)),
            (posterior, self._shown(after)),
            (BETWEEN, rf"H(\Theta) - \mathbb{{E}}_q\,{posterior}", *sides(between)),
        )
        steps.append(Step("Mutual information", rule, latex, between.expression))
        steps.append(identity(ENTROPY_IDENTITY, (total, within, between), self._reduce, self.domain))
        return Account(total, within, between, [self.predictive(), *steps, *self._expansion(between)], self.q)

    def _expansion(self, information: Quantity) -> list[Step]:
        if information.value.has(sp.Sum) or information.value == 0:
            return []
        try:
            n, later = after_data(self.working)
            terms = leading_terms(later, n, Domain())
        except Refusal:
            return []
        return [expansion(terms, n)]

    def variance(self) -> Account:
        working = self.working
        total, within, between = working.variances()
        mean, spread = rf"m({self.theta})", rf"v({self.theta})"
        names = rf"\mathrm{{Var}}_q\,{self.y}", r"\mathbb{E}\,v", r"\mathrm{Var}\,m"
        risks: list = []
        moments = working.moments(risks)
        note = "".join(
            rf"\text{{where }} {inline(relation(margin))}" if not margin.is_number else r"\text{(infinite)}"
            for margin in [risk.margin for risk in risks][-1:]
        )
        if any(risk.margin.is_number for risk in risks):
            moments, note = (sp.oo if between.diverges else moments[0], sp.oo), ""
        first = board((mean, moments[0]), (spread, moments[1], *([note] if note else [])))
        prior = f"From {_integral(working.prior)}, with its exponents shifted."
        route = self._over_predictive().replace("an exact series", "the tower rule")
        steps = [
            self.predictive(),
            Step(
                "Mean and variance of one hypothesis",
                f"From {_integral(working.likelihood)}.",
                first,
                moments[1],
            ),
            Step("Expected variance", prior, board((names[1], *sides(within))), within.expression),
            Step(
                "Total",
                f"The predictive's first two moments, by {route}.",
                board((names[0], *sides(total))),
                total.expression,
            ),
            Step("Variance of the mean", prior, board((names[2], *sides(between))), between.expression),
            identity(" - ".join(names), (total, within, between), self._reduce, self.domain),
        ]
        return Account(total, within, between, steps, self.q)

    def pairwise(self) -> Account:
        working = self.working
        steps, within = self._expected_entropy()
        divergence, between = working.pairwise()
        reverse, information = working.reverse_information(), working.information()[2]
        total = Quantity(self._reduce(within.value + between.value), within.risks + between.risks)
        rule = f"Between two hypotheses by {_integral(working.likelihood)}; then over each by {_integral(working.prior)}."
        latex = board((r"\mathrm{KL}", divergence), (PAIRWISE, *sides(between)))
        steps.append(Step("Expected pairwise KL", rule, latex, between.expression))
        latex = board((r"\mathrm{total}", f"{WITHIN} + {PAIRWISE}", *sides(total)))
        steps.append(Step("Total", PAIRWISE_TOTAL, latex, total.expression))
        rule = f"The mean of log p over the prior, then of the difference from log q by {self._over_predictive()}."
        definition = rf"{self.over_theta}\,\mathrm{{KL}}(q \,\|\, p(\cdot \mid {self.theta}))"
        latex = board((REVERSE, definition, *sides(reverse)))
        steps.append(Step("Reverse mutual information", rule, latex, reverse.expression))
        steps.append(identity(PAIRWISE_IDENTITY, (between, information, reverse), self._reduce, self.domain))
        return Account(total, within, between, [self.predictive(), *steps], self.q)
