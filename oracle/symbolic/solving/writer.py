"""The derivation for a pair on ordinary supports, step by step."""

import sympy as sp

from oracle.measures import BRIER
from oracle.symbolic.algebra.polynomials import Refusal, factored
from oracle.symbolic.algebra.tidy import gather_logs, product, tidy
from oracle.symbolic.derivation import Step
from oracle.symbolic.integration.counts import Counts
from oracle.symbolic.integration.finiteness import Quantity, added, relation, strongest
from oracle.symbolic.integration.integrals import Conditions
from oracle.symbolic.integration.laws import Joint, Law
from oracle.symbolic.integration.reciprocal import Reciprocal
from oracle.symbolic.printing.printers import inline, plain
from oracle.symbolic.printing.typeset import aligned, complete_squares, density, oriented
from oracle.symbolic.solving.asymptotics import large_data
from oracle.symbolic.solving.expectations import Expectations
from oracle.symbolic.solving.steps import (
    BETWEEN,
    ENTROPY_IDENTITY,
    PAIRWISE,
    PAIRWISE_IDENTITY,
    PAIRWISE_TOTAL,
    REVERSE,
    TOTAL,
    VARIANCE_IDENTITY,
    WITHIN,
    Solution,
    expansion,
    found,
    identity,
)


def _integral(law: Law | Reciprocal | Counts | Joint) -> str:
    if isinstance(law, Joint):
        return ", then ".join(map(_integral, law.laws))
    if isinstance(law, Counts):
        return f"the {law.name}"
    if law.forward == law.x:
        return f"the {law.name} integral over {plain(law.x)}"
    return f"the {law.name} integral in u = {plain(law.forward)}"


class Writer:
    def __init__(self, expectations: Expectations) -> None:
        self.expectations, self.domain = expectations, expectations.domain
        parameters = expectations.problem.parameters
        self.theta = ", ".join(map(inline, parameters))
        self.y = inline(expectations.y)
        self.hypothesis = rf"p({self.y} \mid {self.theta})"
        self.over_theta = rf"\mathbb{{E}}_{{{self.theta}}}"
        self.over_y = rf"\mathbb{{E}}_{{{self.y} \mid {self.theta}}}"
        self.q = self._predictive()

    def _predictive(self) -> sp.Expr:
        parts = sp.Mul.make_args(product(self.expectations.log_predictive, self.domain))
        exponent = sp.Add(*(part.args[0] for part in parts if isinstance(part, sp.exp)))
        others = sp.Mul(*(part for part in parts if not isinstance(part, sp.exp)))
        return complete_squares(others * sp.exp(factored(exponent)), (self.expectations.y,))

    def _shown(self, expression: sp.Expr) -> sp.Expr:
        variables = (self.expectations.y, *self.expectations.problem.parameters)
        return oriented(complete_squares(gather_logs(expression), variables), self.domain)

    def _over_predictive(self, otherwise: str = "an exact series") -> str:
        if self.expectations.predictive:
            return _integral(self.expectations.predictive)
        return "the sum over the two outcomes" if self.expectations.two_outcomes else otherwise

    def predictive(self) -> Step:
        expectations = self.expectations
        rule = f"Likelihood times prior has the form of {_integral(expectations.posterior)}."
        equations: list[tuple] = [(f"q({self.y})", rf"{self.over_theta}\,{self.hypothesis}", density(self.q))]
        for end in self.domain.bounds[expectations.y] if expectations.two_outcomes else ():
            mass = product(expectations.log_predictive.xreplace({expectations.y: end}), self.domain)
            equations.append((f"q({inline(end)})", density(mass)))
        return Step("Predictive", rule, aligned(*equations), self.q)

    def _expected_entropy(self) -> tuple[list[Step], Quantity]:
        expectations, name = self.expectations, rf"H({self.theta})"
        within = expectations.expected_entropy()
        closed, pending = expectations.hypothesis_entropy([])
        shown = expression = self._shown(closed)
        first = f"The mean of each term of −log p comes from {_integral(expectations.likelihood)}."
        second = (
            f"Each term's mean comes from {_integral(expectations.prior)}: a power shifts an exponent, and a "
            "logarithm differentiates by it."
        )
        if pending != 0:
            first += " What has no closed mean waits for the next step."
            second += f" What waited is averaged over q, by {self._over_predictive()}."
            number, rest = pending.as_coeff_Mul()
            shown += number * sp.Function(self.over_y)(rest)
            weighted = product(expectations.problem.log_likelihood, self.domain) * pending
            mean = sp.Sum if isinstance(expectations.likelihood, Counts) else sp.Integral
            expression += mean(weighted, (expectations.y, *self.domain.bounds[expectations.y]))
        latex = aligned((name, rf"-{self.over_y} \log {self.hypothesis}", shown))
        return [
            Step("Entropy of one hypothesis", first, latex, expression),
            found("Expected entropy", second, within, (WITHIN, rf"{self.over_theta}\,{name}")),
        ], within

    def entropy(self) -> Solution:
        expectations = self.expectations
        steps, within = self._expected_entropy()
        total = expectations.total_entropy()
        before, after, between = expectations.information()
        rule = f"The mean of −log q, by {self._over_predictive()}."
        steps.append(found("Total", rule, total, (TOTAL, rf"-\mathbb{{E}}_q \log q({self.y})")))
        rule = (
            f"On the parameter's side, with no use of the other two terms. Both entropies come from "
            f"{_integral(expectations.prior)}, and the mean over {plain(expectations.y)} from {self._over_predictive()}."
        )
        posterior = rf"H(\Theta \mid {self.y})"
        entropies = (r"H(\Theta)", self._shown(before)), (posterior, self._shown(after))
        definition = (BETWEEN, rf"H(\Theta) - \mathbb{{E}}_q\,{posterior}")
        steps.append(found("Mutual information", rule, between, *entropies, definition))
        steps.append(identity(ENTROPY_IDENTITY, (total, within, between), self.domain))
        return Solution(
            total, within, between, [self.predictive(), *steps, *self._expansion(between)], self.q
        )

    def _expansion(self, information: Quantity) -> list[Step]:
        if information.value.has(sp.Sum) or information.value == 0:
            return []
        try:
            return [expansion(*large_data(self.expectations))]
        except Refusal:
            return []

    def variance(self) -> Solution:
        expectations = self.expectations
        total, within, between = expectations.variances()
        given = rf"({self.y} \mid {self.theta})"
        mean, spread = rf"\mathbb{{E}}{given}", rf"\mathrm{{Var}}{given}"
        names = rf"\mathrm{{Var}}({self.y})", rf"\mathbb{{E}}\,{spread}", rf"\mathrm{{Var}}\,{mean}"
        needed: Conditions = []
        moments = [self._shown(moment) for moment in expectations.moments(needed)]
        margins = strongest(condition.margin for condition in needed if not condition.margin.is_number)
        equations = [
            (mean, moments[0]),
            (spread, moments[1], *(rf"\text{{if }} {inline(relation(m))}" for m in margins)),
        ]
        if any(condition.margin.is_number for condition in needed):
            moments[1], equations = sp.oo, [(spread, sp.oo)]
        prior = f"From {_integral(expectations.prior)}, with its exponents shifted."
        route = self._over_predictive("the tower rule")
        rule = f"The first two moments, from {_integral(expectations.likelihood)}."
        steps = [
            self.predictive(),
            Step("Variance of one hypothesis", rule, aligned(*equations), moments[1]),
            found("Variance within hypotheses", prior, within, (names[1],)),
            found("Total", f"The predictive's first two moments, by {route}.", total, (names[0],)),
            found("Variance between hypotheses", prior, between, (names[2],)),
            identity(VARIANCE_IDENTITY, (total, within, between), self.domain),
        ]
        return Solution(total, within, between, steps, self.q)

    def brier(self) -> Solution:
        square, shared, apart = self.expectations.collisions()
        total, within, between = (
            Quantity(tidy(each, self.domain)) for each in (1 - apart, 1 - shared, shared - apart)
        )
        over, squared = rf"\textstyle\sum_{{{self.y}}}", rf"{self.over_theta}\,{self.hypothesis}^2"
        rule = f"The square of the likelihood, times the prior, has the form of {_integral(self.expectations.posterior)}."
        route = f"By {self._over_predictive()}."
        variances = rf"{over} \mathrm{{Var}}_{{{self.theta}}}\,{self.hypothesis}"
        steps = [
            self.predictive(),
            Step("Mean square of a probability", rule, aligned((squared, density(square))), square),
            found(BRIER.labels[1], route, within, (r"\mathbb{E}\,G", f"1 - {over} {squared}")),
            found(BRIER.labels[0], route, total, ("G(q)", f"1 - {over} q({self.y})^2")),
            found(
                BRIER.labels[2], "Each variance is a mean square less a squared mean.", between, (variances,)
            ),
        ]
        return Solution(total, within, between, steps, self.q)

    def pairwise(self) -> Solution:
        expectations = self.expectations
        steps, within = self._expected_entropy()
        divergence, between = expectations.pairwise()
        reverse, information = expectations.reverse_information(), expectations.information()[2]
        total = added(within, between, self.domain)
        rule = (
            f"Between two hypotheses by {_integral(expectations.likelihood)}; its mean over each by "
            f"{_integral(expectations.prior)}."
        )
        steps.append(
            found(
                "Expected pairwise KL", rule, between, (r"\mathrm{KL}", self._shown(divergence)), (PAIRWISE,)
            )
        )
        steps.append(found("Total", PAIRWISE_TOTAL, total, (r"\mathrm{total}", f"{WITHIN} + {PAIRWISE}")))
        rule = f"The mean of log p over the prior, then of its distance below log q by {self._over_predictive()}."
        definition = rf"{self.over_theta}\,\mathrm{{KL}}(q \,\|\, p(\cdot \mid {self.theta}))"
        steps.append(found("Reverse mutual information", rule, reverse, (REVERSE, definition)))
        steps.append(identity(PAIRWISE_IDENTITY, (between, information, reverse), self.domain))
        return Solution(total, within, between, [self.predictive(), *steps], self.q)
