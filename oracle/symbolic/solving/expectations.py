"""The integrals and sums of a derivation, without its wording."""

from collections.abc import Iterator
from contextlib import contextmanager

import sympy as sp

from oracle.symbolic.algebra.polynomials import Refusal, coefficients, factored, join, terms_in
from oracle.symbolic.algebra.tidy import product, tidy
from oracle.symbolic.integration.counts import Counts
from oracle.symbolic.integration.finiteness import Quantity, quantity
from oracle.symbolic.integration.integrals import Conditions, ConvergenceCondition, NotClosed
from oracle.symbolic.integration.laws import Joint, Law, recognise_joint
from oracle.symbolic.integration.reciprocal import Reciprocal, recognise_outcome
from oracle.symbolic.solving.problem import Problem

Q = sp.Function("q", positive=True)
"""Stands for the predictive inside a series until the derivation is finished."""


@contextmanager
def refusing_with(what: str) -> Iterator[None]:
    try:
        yield
    except NotClosed as cause:
        raise Refusal(f"{what}: {cause}") from None


class Expectations:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.y, self.domain = problem.y, problem.domain
        self.likelihood, self.prior = problem.likelihood, problem.prior
        with refusing_with("the prior is not conjugate to the likelihood, as far as the engine can tell"):
            self.posterior: Joint = recognise_joint(
                problem.log_likelihood + problem.log_prior, problem.parameters, self.domain
            )
        self.log_predictive = self.posterior.log_mass
        self.predictive: Law | Reciprocal | None = None
        if not isinstance(self.likelihood, Counts):
            with refusing_with("the engine cannot integrate over the predictive"):
                self.predictive = recognise_outcome(self.log_predictive, self.y, self.domain)

    @property
    def two_outcomes(self) -> bool:
        return isinstance(self.likelihood, Counts) and self.likelihood.high - self.likelihood.low == 1

    def over_predictive(self, function: sp.Expr, conditions: Conditions, as_series: bool = False) -> sp.Expr:
        """E_q of a function of y. For counts, what is not polynomial stays a series; with `as_series`, all of it."""
        y = self.y
        if self.predictive:
            return self.predictive.expect(function, conditions)
        low, high = self.domain.bounds[y]
        if self.two_outcomes:
            return sp.Add(
                *(
                    product(self.log_predictive.xreplace({y: end}), self.domain) * function.xreplace({y: end})
                    for end in (low, high)
                )
            )
        terms, constant = terms_in(function, y)
        powers = {} if as_series else {key: terms.pop(key) for key in list(terms) if coefficients(key, y)}
        closed = self.prior.expect(self.likelihood.expect(join(powers), conditions), conditions)
        summand = tidy(function if as_series else join(terms), self.domain)
        if not terms:
            return constant + closed
        series = sp.Sum(Q(y) * summand, (y, low, high))
        return series if as_series else constant + closed + series

    def hypothesis_entropy(self, conditions: Conditions) -> tuple[sp.Expr, sp.Expr]:
        """H(p(·|θ)) as a closed part, and a function of y alone whose mean is still to be added."""
        terms, closed = terms_in(-self.problem.log_likelihood, self.y)
        pending = sp.S.Zero
        for key, coefficient in terms.items():
            term = coefficient * key
            free = not term.has(*self.problem.parameters)
            try:
                mean = self.likelihood.expect(term, conditions)
            except NotClosed:
                if not free:
                    raise
                mean = None
            if mean is None or (free and mean.has(sp.hyper)):
                pending += term
            else:
                closed += mean
        return tidy(closed, self.domain), pending

    def expected_entropy(self) -> Quantity:
        def compute(conditions: Conditions) -> sp.Expr:
            closed, pending = self.hypothesis_entropy(conditions)
            return self.prior.expect(closed, conditions) + self.over_predictive(pending, conditions)

        with refusing_with("the expected entropy has no closed form that the engine can find"):
            return quantity(compute, self.domain)

    def total_entropy(self) -> Quantity:
        def compute(conditions: Conditions) -> sp.Expr:
            if self.predictive:
                return self.predictive.entropy(conditions)
            return -self.over_predictive(self.log_predictive, conditions, as_series=True)

        with refusing_with("the predictive's entropy has no closed form that the engine can find"):
            return quantity(compute, self.domain)

    def information(self) -> tuple[sp.Expr, sp.Expr, Quantity]:
        """H(Θ), H(Θ|y) and I = H(Θ) − E_q H(Θ|y)."""
        conditions: Conditions = []

        def compute(more: Conditions) -> sp.Expr:
            # Mutual information may well be finite where the parameter's entropy is not.
            more.extend(ConvergenceCondition(condition.margin, None) for condition in conditions)
            return before - self.over_predictive(after, more)

        with refusing_with("the mutual information has no closed form that the engine can find"):
            before, after = (
                tidy(law.entropy(conditions), self.domain) for law in (self.prior, self.posterior)
            )
            return before, after, quantity(compute, self.domain)

    def moments(self, conditions: Conditions) -> tuple[sp.Expr, sp.Expr]:
        """One hypothesis's mean and variance."""
        mean, square = (
            tidy(self.likelihood.expect(self.y**power, conditions), self.domain) for power in (1, 2)
        )
        return mean, tidy(square - mean**2, self.domain)

    def variances(self) -> tuple[Quantity, Quantity, Quantity]:
        """Var y under the predictive, E Var(y|θ) and Var E(y|θ)."""

        def total(conditions: Conditions) -> sp.Expr:
            return self.over_predictive(self.y**2, conditions) - self.over_predictive(self.y, conditions) ** 2

        def within(conditions: Conditions) -> sp.Expr:
            return self.prior.expect(self.moments(conditions)[1], conditions)

        def between(conditions: Conditions) -> sp.Expr:
            mean = factored(self.likelihood.expect(self.y, conditions))
            return self.prior.expect(mean**2, conditions) - self.prior.expect(mean, conditions) ** 2

        with refusing_with("a variance has no closed form that the engine can find"):
            first, second, third = (
                quantity(f, self.domain, nonnegative=True) for f in (total, within, between)
            )
        return first, second, third

    def pairwise(self) -> tuple[sp.Expr, Quantity]:
        """KL(p(·|θ) ‖ p(·|θ′)), and its mean over two independent hypotheses."""
        primes = {t: sp.Symbol(t.name + "'", **t.assumptions0) for t in self.problem.parameters}
        log_likelihood = self.problem.log_likelihood
        terms, constant = terms_in(log_likelihood - log_likelihood.xreplace(primes), self.y)
        conditions: Conditions = []

        def compute(more: Conditions) -> sp.Expr:
            more.extend(conditions)
            once = self.prior.expect(divergence, more)
            return self.prior.expect(once.xreplace({prime: t for t, prime in primes.items()}), more)

        with refusing_with("the pairwise KL has no closed form that the engine can find"):
            divergence = tidy(self.likelihood.expect(join(terms), conditions) + constant, self.domain)
            return divergence, quantity(compute, self.domain, nonnegative=True)

    def collisions(self) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
        """E p(y|θ)², its sum over y, and Σ q(y)²: the chances that two outcomes agree, if they share θ or not."""
        problem, y = self.problem, self.y
        with refusing_with("the mean of a squared probability has no closed form that the engine can find"):
            twice = recognise_joint(
                2 * problem.log_likelihood + problem.log_prior, problem.parameters, self.domain
            )
        square, ends = product(twice.log_mass, self.domain), self.domain.bounds[y]
        if not self.two_outcomes:
            return square, sp.Sum(square, (y, *ends)), sp.Sum(Q(y) ** 2, (y, *ends))
        shared, apart = (
            sp.Add(*(product(logarithm.xreplace({y: end}), self.domain) for end in ends))
            for logarithm in (twice.log_mass, 2 * self.log_predictive)
        )
        return square, shared, apart

    def reverse_information(self) -> Quantity:
        """E_θ KL(q ‖ p(·|θ)) = E_q[log q(y) − E_θ log p(y|θ)]."""

        def compute(conditions: Conditions) -> sp.Expr:
            typical = self.prior.expect(self.problem.log_likelihood, conditions)
            return self.over_predictive(tidy(self.log_predictive - typical, self.domain), conditions)

        with refusing_with("the reverse mutual information has no closed form that the engine can find"):
            return quantity(compute, self.domain, nonnegative=True)
