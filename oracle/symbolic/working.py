"""The mathematics of a derivation. Each property is one result, worked out when first asked for."""

from collections.abc import Iterator
from contextlib import contextmanager

import sympy as sp

from oracle.symbolic.algebra import Refusal, coefficients, factored, join, terms_in
from oracle.symbolic.counts import Counts
from oracle.symbolic.finiteness import Quantity, quantity
from oracle.symbolic.integrals import NotClosed, Risk
from oracle.symbolic.laws import Joint, Law, recognise_joint
from oracle.symbolic.reciprocal import Reciprocal, recognise_outcome
from oracle.symbolic.setting import Setting
from oracle.symbolic.tidy import product, tidy

Q = sp.Function("q", positive=True)
"""Stands for the predictive inside a series until the derivation is handed over."""


@contextmanager
def explained(what: str) -> Iterator[None]:
    try:
        yield
    except NotClosed as cause:
        raise Refusal(f"{what}: {cause}") from None


class Working:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.y, self.domain = setting.y, setting.domain
        self.likelihood, self.prior = setting.likelihood, setting.prior
        with explained("the prior is not conjugate to the likelihood, as far as the engine can tell"):
            self.posterior: Joint = recognise_joint(
                setting.log_likelihood + setting.log_prior, setting.parameters, self.domain
            )
        self.log_predictive = self.posterior.log_mass
        self.predictive: Law | Reciprocal | None = None
        if not isinstance(self.likelihood, Counts):
            with explained("the engine cannot integrate over the predictive"):
                self.predictive = recognise_outcome(self.log_predictive, self.y, self.domain)

    @property
    def two_outcomes(self) -> bool:
        return isinstance(self.likelihood, Counts) and self.likelihood.high - self.likelihood.low == 1

    def over_predictive(self, function: sp.Expr, risks: list[Risk], whole: bool = False) -> sp.Expr:
        """E_q of a function of y. For counts, what is not polynomial (or the `whole`) stays a series."""
        y = self.y
        if self.predictive:
            return self.predictive.expect(function, risks)
        low, high = self.domain.bounds[y]
        if self.two_outcomes:
            return sp.Add(
                *(
                    product(self.log_predictive.xreplace({y: end}), self.domain) * function.xreplace({y: end})
                    for end in (low, high)
                )
            )
        terms, constant = terms_in(function, y)
        powers = {} if whole else {key: terms.pop(key) for key in list(terms) if coefficients(key, y)}
        closed = self.prior.expect(self.likelihood.expect(join(powers), risks), risks)
        summand = tidy(function if whole else join(terms), self.domain)
        if not terms:
            return constant + closed
        series = sp.Sum(Q(y) * summand, (y, low, high))
        return series if whole else constant + closed + series

    def hypothesis_entropy(self, risks: list[Risk]) -> tuple[sp.Expr, sp.Expr]:
        """H(p(·|θ)) as a closed part, and a function of y alone whose mean is still to be added."""
        terms, closed = terms_in(-self.setting.log_likelihood, self.y)
        pending = sp.S.Zero
        for key, coefficient in terms.items():
            term = coefficient * key
            free = not term.has(*self.setting.parameters)
            try:
                mean = self.likelihood.expect(term, risks)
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
        def compute(risks: list[Risk]) -> sp.Expr:
            closed, pending = self.hypothesis_entropy(risks)
            return self.prior.expect(closed, risks) + self.over_predictive(pending, risks)

        with explained("the expected entropy has no closed form that the engine can find"):
            return quantity(compute, self.domain)

    def total_entropy(self) -> Quantity:
        def compute(risks: list[Risk]) -> sp.Expr:
            if self.predictive:
                return self.predictive.entropy(risks)
            return -self.over_predictive(self.log_predictive, risks, whole=True)

        with explained("the predictive's entropy has no closed form that the engine can find"):
            return quantity(compute, self.domain)

    def information(self) -> tuple[sp.Expr, sp.Expr, Quantity]:
        """H(Θ), H(Θ|y) and I = H(Θ) − E_q H(Θ|y)."""
        risks: list[Risk] = []

        def compute(more: list[Risk]) -> sp.Expr:
            # Mutual information may well be finite where the parameter's entropy is not.
            more.extend(Risk(risk.margin, None) for risk in risks)
            return before - self.over_predictive(after, more)

        with explained("the mutual information has no closed form that the engine can find"):
            before, after = (tidy(law.entropy(risks), self.domain) for law in (self.prior, self.posterior))
            return before, after, quantity(compute, self.domain)

    def moments(self, risks: list[Risk]) -> tuple[sp.Expr, sp.Expr]:
        """One hypothesis's mean and variance."""
        mean, square = (tidy(self.likelihood.expect(self.y**power, risks), self.domain) for power in (1, 2))
        return mean, tidy(square - mean**2, self.domain)

    def variances(self) -> tuple[Quantity, Quantity, Quantity]:
        """Var y under the predictive, E Var(y|θ) and Var E(y|θ)."""

        def total(risks: list[Risk]) -> sp.Expr:
            return self.over_predictive(self.y**2, risks) - self.over_predictive(self.y, risks) ** 2

        def within(risks: list[Risk]) -> sp.Expr:
            return self.prior.expect(self.moments(risks)[1], risks)

        def between(risks: list[Risk]) -> sp.Expr:
            mean = factored(self.likelihood.expect(self.y, risks))
            return self.prior.expect(mean**2, risks) - self.prior.expect(mean, risks) ** 2

        with explained("a variance has no closed form that the engine can find"):
            first, second, third = (
                quantity(f, self.domain, nonnegative=True) for f in (total, within, between)
            )
        return first, second, third

    def pairwise(self) -> tuple[sp.Expr, Quantity]:
        """KL(p(·|θ) ‖ p(·|θ′)), and its mean over two independent hypotheses."""
        primes = {t: sp.Symbol(t.name + "'", **t.assumptions0) for t in self.setting.parameters}
        log_likelihood = self.setting.log_likelihood
        terms, constant = terms_in(log_likelihood - log_likelihood.xreplace(primes), self.y)
        risks: list[Risk] = []

        def compute(more: list[Risk]) -> sp.Expr:
            more.extend(risks)
            once = self.prior.expect(divergence, more)
            return self.prior.expect(once.xreplace({prime: t for t, prime in primes.items()}), more)

        with explained("the pairwise KL has no closed form that the engine can find"):
            divergence = tidy(self.likelihood.expect(join(terms), risks) + constant, self.domain)
            return divergence, quantity(compute, self.domain, nonnegative=True)

    def reverse_information(self) -> Quantity:
        """E_θ KL(q ‖ p(·|θ)) = E_q[log q(y) − E_θ log p(y|θ)]."""

        def compute(risks: list[Risk]) -> sp.Expr:
            typical = self.prior.expect(self.setting.log_likelihood, risks)
            return self.over_predictive(tidy(self.log_predictive - typical, self.domain), risks)

        with explained("the reverse mutual information has no closed form that the engine can find"):
            return quantity(compute, self.domain, nonnegative=True)
