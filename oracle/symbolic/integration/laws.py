"""Recognise a density: search for changes of variable that make its integral a base integral."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import sympy as sp

from oracle.symbolic.algebra.domain import Domain
from oracle.symbolic.algebra.polynomials import Terms, factored, join, line, terms_in
from oracle.symbolic.algebra.tidy import tidy
from oracle.symbolic.integration.changes import HALF_LINE, LINE, UNIT, Change, changes, variable
from oracle.symbolic.integration.integrals import (
    BETA,
    GAMMA,
    GAUSSIAN,
    Conditions,
    NotClosed,
    Standard,
    exponents,
)
from oracle.symbolic.printing.printers import plain

MAX_CHANGES = 5
MAX_TRIES = 24
MAX_PARTS = 160
"""An integrand whose terms have more parts than this is no way to a base integral."""


@dataclass(frozen=True)
class _Integrand:
    """exp(terms + constant) du, reached from the integral over x."""

    u: sp.Symbol
    domain: Domain
    terms: Terms
    constant: sp.Expr
    forward: sp.Expr
    route: tuple[Change, ...] = ()

    def after(self, change: Change) -> "_Integrand | None":
        domain = self.domain.where(change.u, change.bounds)
        first, *others = [domain.normal(join(self.terms).xreplace({self.u: x})) for x in change.inverses]
        if any(terms_in(first - other, change.u)[0] for other in others):
            return None
        terms, constant = terms_in(first + change.stretch(domain), change.u)
        return _Integrand(
            change.u,
            domain,
            terms,
            self.constant + constant,
            change.forward.xreplace({self.u: self.forward}),
            (*self.route, change),
        )


@dataclass(frozen=True)
class Law:
    """The distribution of x, as a function of a variable with a standard distribution."""

    x: sp.Symbol
    domain: Domain
    standard: Standard
    name: str
    forward: sp.Expr
    """The variable, in x, in which the integral has its named form."""
    route: tuple[Change, ...]
    log_mass: sp.Expr
    """The logarithm of the integral of the function that was recognised."""

    @property
    def margins(self) -> tuple[sp.Expr, ...]:
        return self.standard.margins

    def expect(self, function: sp.Expr, conditions: Conditions) -> sp.Expr:
        return self._mean(function, conditions, stretched=False) if function.has(self.x) else function

    def entropy(self, conditions: Conditions) -> sp.Expr:
        """H(X) = H(U) + E log|dx/du|."""
        standard = self.standard
        return standard.integral.entropy(standard.a, standard.b) + self._mean(
            sp.S.Zero, conditions, stretched=True
        )

    def _mean(self, function: sp.Expr, conditions: Conditions, stretched: bool) -> sp.Expr:
        # Branches are taken apart, so that ∞ − ∞ between them is not mistaken for 0.
        branches, x = [function], self.x
        for change in self.route:
            stretch = change.stretch(self.domain) if stretched else 0
            branches = [
                self.domain.normal(f.xreplace({x: u})) + stretch for f in branches for u in change.inverses
            ]
            x = change.u
        try:
            return sp.Add(*(self.standard.expect(f, self.domain, conditions) for f in branches)) / len(
                branches
            )
        except NotClosed:
            what = "the logarithm of its Jacobian" if stretched else plain(function)
            raise NotClosed(f"over {self.x}, the mean of {what} is no {self.name} integral") from None


def _match(integrand: _Integrand, x: sp.Symbol) -> Law | None:
    u, terms = integrand.u, integrand.terms
    bounds, forward, name = integrand.domain.bounds[u], integrand.forward, ""
    finish = None
    if bounds == LINE and (found := exponents(GAUSSIAN, terms, u)) and all(found):
        centred = variable(LINE)
        centre = factored(found[0] / found[1])
        finish = Change(centred, LINE, u - centre, (centred + centre,), sp.S.One)
    others = [key for key in terms if key != sp.log(u)]
    if bounds == HALF_LINE and len(others) == 1 and isinstance(others[0], sp.log):
        straight = line(others[0].args[0], u)
        if straight and integrand.domain.sign(scale := factored(straight[1] / straight[0])) != -1:
            w = variable(UNIT)
            finish = Change(w, UNIT, u / (u + scale), (scale * w / (1 - w),), scale / (1 - w) ** 2)
            integrand = replace(integrand, domain=integrand.domain.given(scale))
            folded = any(len(change.inverses) > 1 for change in integrand.route)
            name = "Student" if folded and forward.as_base_exp()[1] == 2 else "beta prime"
    if finish:
        integrand = integrand.after(finish) or integrand
    for integral in (GAMMA, BETA, GAUSSIAN):
        if integrand.domain.bounds[integrand.u] != integral.bounds:
            continue
        if found := exponents(integral, integrand.terms, integrand.u):
            a, b = (factored(power + offset) for power, offset in zip(found, integral.offsets, strict=True))
            return Law(
                x,
                integrand.domain,
                Standard(integral, integrand.u, a, b),
                name or integral.name,
                forward,
                integrand.route,
                integrand.constant + integral.log(a, b),
            )
    return None


def _integrands(start: _Integrand) -> Iterator[_Integrand]:
    """The integrand under ever longer chains of changes, shortest first."""
    yield start
    queue = deque([start])
    seen = {(join(start.terms), start.domain.bounds[start.u])}
    while queue:
        current = queue.popleft()
        if sum(1 for key in current.terms for _ in sp.preorder_traversal(key)) > MAX_PARTS:
            continue
        for change in changes(current.terms, current.u, current.domain):
            if len(seen) > MAX_TRIES:
                return
            if changed := current.after(change):
                key = join(changed.terms).xreplace({changed.u: start.u}), change.bounds
                if key not in seen:
                    seen.add(key)
                    yield changed
                    if len(changed.route) < MAX_CHANGES:
                        queue.append(changed)


def recognise(log_density: sp.Expr, x: sp.Symbol, domain: Domain) -> Law:
    """The law of x whose density is proportional to exp(log_density)."""
    terms, constant = terms_in(log_density, x)
    for integrand in _integrands(_Integrand(x, domain, terms, constant, x)):
        if law := _match(integrand, x):
            return law
    kinds = ", ".join(sorted(plain(key) for key in terms))
    raise NotClosed(
        f"no change of variable makes its integral over {x} a gamma, beta or Gaussian integral "
        f"(its logarithm has terms in {kinds})"
    )


@dataclass(frozen=True)
class Joint:
    """Laws of several variables, each conditional on those after it."""

    laws: tuple[Law, ...]
    log_mass: sp.Expr

    @property
    def margins(self) -> tuple[sp.Expr, ...]:
        return tuple(margin for law in self.laws for margin in law.margins)

    def expect(self, function: sp.Expr, conditions: Conditions) -> sp.Expr:
        for law in self.laws:
            function = law.expect(function, conditions)
        return function

    def entropy(self, conditions: Conditions) -> sp.Expr:
        """By the chain rule."""
        entropy = sp.S.Zero
        for law in self.laws:
            entropy = law.expect(entropy, conditions) + law.entropy(conditions)
        return entropy


def recognise_joint(log_density: sp.Expr, variables: Sequence[sp.Symbol], domain: Domain) -> Joint:
    """Integrate the variables out one by one, in any order that works."""
    failures = []
    # A variable on the whole line is most often the conditional one.
    for order in permutations(sorted(variables, key=lambda x: domain.bounds[x] != LINE)):
        laws, remaining = [], log_density
        try:
            for x in order:
                laws.append(law := recognise(remaining, x, domain))
                if any(domain.sign(margin) in (0, -1) for margin in law.margins):
                    return Joint(tuple(laws), sp.oo)
                remaining = tidy(law.log_mass, law.domain)
        except NotClosed as failure:
            failures.append(failure)
        else:
            return Joint(tuple(laws), remaining)
    raise failures[0]
