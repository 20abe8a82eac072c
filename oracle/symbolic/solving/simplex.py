"""A class drawn from probabilities that have a prior on the simplex, for any number of classes.

Everything is symmetric in the classes, so the work is done for one class, whose exponent in the prior is
a, out of a sum A, and then added over the classes.
"""

import sympy as sp

from oracle.measures import BRIER, VARIANCE, Measure
from oracle.symbolic.algebra.domain import Domain
from oracle.symbolic.algebra.polynomials import Refusal, collect, factored, terms_in
from oracle.symbolic.algebra.special import Gamma, LogGamma, hold
from oracle.symbolic.algebra.tidy import tidy
from oracle.symbolic.derivation import Step
from oracle.symbolic.integration.finiteness import Quantity
from oracle.symbolic.integration.integrals import BETA, Standard
from oracle.symbolic.pair import Pair, Simplex
from oracle.symbolic.printing.printers import HAT, inline
from oracle.symbolic.printing.typeset import aligned
from oracle.symbolic.solving import steps
from oracle.symbolic.solving.asymptotics import leading_terms

_ONE, _ALL, _P = (sp.Dummy(name, positive=True) for name in ("a", "A", "p"))
_K, _J = sp.symbols("k j", integer=True)
_DOMAIN = Domain()


def _entropy_parts(size: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """H(Θ) = Σ own(a) + shared(A): log Z less Σ (a − 1) ∂log Z/∂a, with log Z = Σ log Γ(a) − log Γ(A)."""
    own, shared = sp.loggamma(_ONE), -sp.loggamma(_ALL)
    return hold(own - (_ONE - 1) * own.diff(_ONE)), hold(shared - (_ALL - size) * shared.diff(_ALL))


class SimplexWriter:
    def __init__(self, pair: Pair) -> None:
        ((self.p, simplex),) = pair.parameters.items()
        assert isinstance(simplex, Simplex)
        self.size, self.y = simplex.size, pair.outcome[0]
        self.range = (0, self.size - 1)
        products = pair.prior.atoms(sp.Product)
        if pair.likelihood != self.p[self.y] or len(products) != 1:
            raise Refusal(
                "on the simplex the likelihood must be p[y], and the prior a product over the classes"
            )
        (over,) = products
        index = over.limits[0][0]
        terms, constant = terms_in(_DOMAIN.log(over.function.xreplace({self.p[index]: _P})), _P)
        exponent = terms.pop(sp.log(_P), sp.S.Zero) + 1
        if terms or not isinstance(exponent, sp.Indexed):
            raise Refusal("the prior does not have the form of Dirichlet's integral")
        self.alpha = exponent.base
        outside = hold(pair.prior / over) / Gamma(sp.Sum(exponent, *over.limits))
        if tidy(constant + LogGamma(exponent), _DOMAIN) != 0 or outside != 1:
            raise Refusal("the prior does not integrate to 1")
        self.q = self.mean(_P)

    def mean(self, function: sp.Expr) -> sp.Expr:
        """Integrating out the other classes leaves a beta integral over one class's probability."""
        return tidy(
            Standard(BETA, _P, _ONE, _ALL - _ONE).expect(function, _DOMAIN.given(_ALL - _ONE), []), _DOMAIN
        )

    def add(self, term: sp.Expr) -> sp.Expr:
        """The sum over the classes. Σ 1 = K and Σ a = A; the rest stays a sum."""
        closed, rest = sp.S.Zero, {}
        for key, weight in collect(tidy(term, _DOMAIN), lambda part: part.has(_ONE)).items():
            if key in (1, _ONE):
                closed += weight * (self.size if key == 1 else _ALL)
            else:
                rest[key] = weight
        summand = tidy(sp.Add(*(key * weight for key, weight in rest.items())), _DOMAIN)
        if summand == 0:
            return tidy(closed, _DOMAIN)
        scale = factored(next(iter(rest.values())))
        summand = tidy(summand / scale, _DOMAIN).xreplace({_ONE: self.alpha[_K]})
        return tidy(closed, _DOMAIN) + scale * sp.Sum(summand, (_K, *self.range))

    def reduce(self, expression: sp.Expr) -> sp.Expr:
        """Sums over the classes merged into one, so that they can cancel."""
        expression = expression.xreplace({sp.Sum(self.alpha[_J], (_J, *self.range)): _ALL})
        terms = collect(expression, lambda part: part.has(sp.Sum))
        closed = terms.pop(sp.S.One, sp.S.Zero)
        summand = sp.Add(*(weight * key.function for key, weight in terms.items()))
        return tidy(closed + self.add(summand.xreplace({self.alpha[_K]: _ONE})), _DOMAIN)

    def written_out(self, expression: sp.Expr) -> sp.Expr:
        return expression.xreplace({_ALL: sp.Sum(self.alpha[_J], (_J, *self.range))})

    def _step(self, title: str, rule: str, name: str, value: sp.Expr, *before: tuple) -> Step:
        return Step(title, rule, aligned(*before, (name, value)), value)

    def _over_p(self, function: sp.Expr) -> sp.Expr:
        return sp.Sum(function.xreplace({_P: self.p[_K]}), (_K, *self.range))

    def _information(self) -> sp.Expr:
        """One class's share of H(Θ) − E_q H(Θ|y): seeing it raises its own exponent, and the sum, by 1."""
        entropy = sp.Add(*_entropy_parts(self.size))
        return self.mean(_P) * (entropy - entropy.xreplace({_ONE: _ONE + 1, _ALL: _ALL + 1}))

    def _solution(self, terms: tuple[sp.Expr, ...], found: list[Step]) -> steps.Solution:
        predictive = self.q.xreplace({_ONE: self.alpha[self.y]})
        sum_of = (inline(_ALL), sp.Sum(self.alpha[_K], (_K, *self.range)))
        rule = "Dirichlet's integral, with one exponent raised by 1."
        first = self._step("Predictive", rule, f"q({inline(self.y)})", predictive, sum_of)
        total, within, between = map(Quantity, terms)
        return steps.Solution(total, within, between, [first, *found], predictive)

    def _identity(self, difference: str, *terms: sp.Expr) -> Step:
        return steps.identity(difference, tuple(map(Quantity, terms)), _DOMAIN, self.reduce)

    def _expected_entropy(self) -> list[Step]:
        one = -_P * sp.log(_P)
        rule = "Dirichlet's integral, differentiated by one exponent."
        return [
            self._step(
                "Entropy of one hypothesis",
                "The sum over the classes.",
                f"H({inline(self.p)})",
                -self._over_p(-one),
            ),
            self._step("Expected entropy", rule, steps.WITHIN, self.add(self.mean(one))),
        ]

    def entropy(self) -> steps.Solution:
        q, found = self.q, self._expected_entropy()
        total, within, between = self.add(-q * sp.log(q)), found[1].expression, self.add(self._information())
        own, shared = _entropy_parts(self.size)
        entropy = (r"H(\Theta)", shared + sp.Sum(own.xreplace({_ONE: self.alpha[_K]}), (_K, *self.range)))
        definition = (steps.BETWEEN, rf"H(\Theta) - \mathbb{{E}}_q\,H(\Theta \mid {inline(self.y)})")
        rule = (
            "On the parameter's side, with no use of the other two terms. The entropy comes from Dirichlet's "
            "integral and its derivatives; seeing a class raises that class's exponent by 1."
        )
        found += [
            self._step("Total", "The sum of −q log q over the classes.", steps.TOTAL, total),
            self._step("Mutual information", rule, "", between, entropy, definition),
            self._identity(steps.ENTROPY_IDENTITY, total, within, between),
            self._expansion(),
        ]
        return self._solution((total, within, between), found)

    def _expansion(self) -> Step:
        n, share = sp.Symbol("n", positive=True), sp.Dummy(positive=True)
        later = tidy(self._information(), _DOMAIN).xreplace({_ONE: _ONE + n * share, _ALL: _ALL + n})
        estimate = sp.IndexedBase(f"{self.p}{HAT}", positive=True)[_K]
        terms = []
        for order, coefficient in leading_terms(later, n, _DOMAIN).items():
            # The observed shares add up to 1.
            parts = collect(coefficient, lambda part: part.has(share))
            terms.append((order, parts.pop(share, 0) + self.add(parts.pop(sp.S.One, 0))))
            terms += [
                (order, w * sp.Sum(key.xreplace({share: estimate}), (_K, *self.range)))
                for key, w in parts.items()
            ]
        return steps.expansion(terms, n)

    def variance(self) -> steps.Solution:
        meaning = "Label-wise: the variance of each class's indicator, added over the classes."
        return self._quadratic(VARIANCE, "V", _P * (1 - _P), meaning)

    def brier(self) -> steps.Solution:
        return self._quadratic(
            BRIER, "G", _P - _P**2, "1 less the sum of the squared probabilities, which add up to 1."
        )

    def _quadratic(self, measure: Measure, letter: str, one: sp.Expr, meaning: str) -> steps.Solution:
        """For an entropy that adds `one` over the classes."""
        terms = one.xreplace({_P: self.q}), self.mean(one), self.mean(_P**2) - self.q**2
        total, within, between = map(self.add, terms)
        names = (
            f"{letter}(q)",
            rf"\mathbb{{E}}\,{letter}",
            rf"\textstyle\sum_k \mathrm{{Var}}\,{inline(self.p[_K])}",
        )
        rule = "Dirichlet's integral, with one exponent raised by 1 and by 2."
        found = [
            self._step(
                f"{measure.title} of one hypothesis",
                meaning,
                f"{letter}({inline(self.p)})",
                self._over_p(one),
            ),
            self._step(measure.labels[1], rule, names[1], within),
            self._step(measure.labels[0], "The same sum for the predictive.", names[0], total),
            self._step(measure.labels[2], rule, names[2], between),
            self._identity(" - ".join(names), total, within, between),
        ]
        return self._solution((total, within, between), found)

    def pairwise(self) -> steps.Solution:
        q, found = self.q, self._expected_entropy()
        typical = self.mean(sp.log(_P))
        within, between = found[1].expression, self.add(self.mean(_P * sp.log(_P)) - q * typical)
        total, reverse = self.reduce(within + between), self.add(q * (sp.log(q) - typical))
        rule = "The two hypotheses are independent, so each mean is Dirichlet's integral or its derivative."
        p = inline(self.p)
        divergence = (r"\mathrm{KL}", rf"\sum_k {p}_k (\log {p}_k - \log {p}'_k)")
        found += [
            self._step("Expected pairwise KL", rule, steps.PAIRWISE, between, divergence),
            self._step("Total", steps.PAIRWISE_TOTAL, r"\mathrm{total}", total),
            self._step(
                "Reverse mutual information",
                "The sum of q (log q − E log p) over the classes.",
                steps.REVERSE,
                reverse,
            ),
            self._identity(steps.PAIRWISE_IDENTITY, between, self.add(self._information()), reverse),
        ]
        return self._solution((total, within, between), found)
