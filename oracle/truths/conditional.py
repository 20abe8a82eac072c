"""True processes with an input."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from oracle.distributions import Categorical, Distribution, Normal
from oracle.distributions.mixture import MemberMixture
from oracle.measures import ENTROPY
from oracle.models.families.normal_inverse_gamma import Student
from oracle.numerics import Array, Values, student_loss
from oracle.numerics.special import LOG_2PI
from oracle.truths.convert import as_distribution


@dataclass(frozen=True)
class ConditionalTruth:
    """p*(y | x). Calling it on n inputs gives the true distribution, with an entry for each.

    `function` takes the inputs, and gives a SciPy distribution with array parameters or class probabilities
    (n, K). Entropies and divergences are in nats; a `Measure` scores `truth(x)` in any other way.
    """

    function: Callable[[Array], Any]

    def __call__(self, x: Array) -> Distribution:
        found = as_distribution(self.function(x))
        if found.batch_shape not in ((), (len(x),)):
            raise ValueError(
                f"truth must give one distribution for each of {len(x):,} inputs, not shape {found.batch_shape}"
            )
        return found if found.batch_shape else found.take(np.zeros(len(x), dtype=int))

    def sample(self, x: Array, seed: Any) -> Array:
        """One outcome at each input. `seed` may be a Generator."""
        return self(x).rvs(random_state=np.random.default_rng(seed))

    def entropy(self, x: Array) -> Array:
        return self(x).entropy()

    def divergence(self, q: Distribution, x: Array) -> Array:
        """KL(p*(·|x) ‖ q), where q has an entry for each input on its last axis."""
        return ENTROPY.divergence(self(x), q)

    def cross_entropy(self, q: Distribution, x: Array) -> Array:
        """−E* log q, the expected log loss."""
        return self.entropy(x) + self.divergence(q, x)


class LogisticTruth(ConditionalTruth):
    """Two classes. `function` gives the log odds of class 1."""

    def __call__(self, x: Array) -> Categorical:
        return Categorical(special.expit(np.outer(self.function(x), [-1, 1])))

    def sample(self, x: Array, seed: Any) -> Array:
        return (np.random.default_rng(seed).random(len(x)) < special.expit(self.function(x))).astype(int)


class _StudentNoise(Student):
    """With closed forms that hold for the few degrees of freedom that noise has."""

    def variance(self) -> Array:
        return np.where(self.df > 2, self.df / np.maximum(self.df - 2, 1e-300), np.inf) * self.scale**2

    def entropy(self) -> Array:
        half = self.df / 2
        rise = special.digamma(half + 0.5) - special.digamma(half)
        return (half + 0.5) * rise + special.betaln(half, 0.5) + np.log(self.df) / 2 + np.log(self.scale)


@dataclass(frozen=True)
class RegressionTruth(ConditionalTruth):
    """y = function(x) + scale · ε, where ε is standard Normal, or Student's t with `df` degrees of freedom.

    `function` may give a row for each of several branches, of which each outcome follows one, chosen evenly.
    """

    scale: float | Callable[[Array], Array]
    df: float | None = None

    def branches(self, x: Array) -> Array:
        return np.atleast_2d(self.function(x))

    def scale_at(self, x: Array) -> Array:
        return self.scale(x) if callable(self.scale) else np.full(len(x), self.scale)

    def noise(self, x: Array, location: Values = 0.0) -> Normal | Student:
        centre, scale = np.asarray(location), self.scale_at(x)
        return Normal(centre, scale) if self.df is None else _StudentNoise(np.asarray(self.df), centre, scale)

    def __call__(self, x: Array) -> Distribution:
        branches = self.branches(x)
        return self.noise(x, branches[0]) if len(branches) == 1 else MemberMixture(self.noise(x, branches))

    def sample(self, x: Array, seed: Any, branch_seed: Any = None) -> Array:
        """With a `branch_seed`, the branches have a stream of their own, and more inputs extend the sample."""
        generator, branches, n = np.random.default_rng(seed), self.branches(x), len(x)
        draws = generator.standard_normal(n) if self.df is None else generator.standard_t(self.df, n)
        chooser = generator if branch_seed is None else np.random.default_rng(branch_seed)
        return branches[chooser.integers(len(branches), size=n), np.arange(n)] + self.scale_at(x) * draws

    def entropy(self, x: Array) -> Array:
        branches = self.branches(x)
        if len(branches) > 2 or (len(branches) == 2 and self.df is not None):
            return super().entropy(x)
        with np.errstate(divide="ignore"):  # −∞ where there is no noise
            of_noise = self.noise(x).entropy()
        if len(branches) == 1:
            return of_noise
        # H(y) = H(y | branch) + H(branch) − H(branch | y), the last by the trapezoid rule in ε.
        apart = np.ptp(branches, axis=0) / self.scale_at(x)
        draws, step = np.linspace(-8, 8, 81, retstep=True)
        doubt = np.logaddexp(0, -apart[:, None] * (apart[:, None] / 2 + draws))
        return of_noise + np.log(2) - step * doubt @ np.exp(-(draws**2 + LOG_2PI) / 2)

    def divergence(self, q: Distribution, x: Array) -> Array:
        if not isinstance(q, Normal | Student):
            return super().divergence(q, x)
        return np.maximum(self.cross_entropy(q, x) - self.entropy(x), 0)

    def cross_entropy(self, q: Distribution, x: Array) -> Array:
        """A regression's own predictives have routes far faster than the general one."""
        if not isinstance(q, Normal | Student):
            return super().cross_entropy(q, x)
        at_peak, offsets = -q.log_prob(q.location), np.array([each - q.location for each in self.branches(x)])
        if isinstance(q, Normal):
            return at_peak + (self.noise(x).variance() + np.mean(offsets**2, axis=0)) / (2 * q.scale**2)
        width = q.scale * np.sqrt(q.df)
        z = offsets / width, self.scale_at(x) / width
        fall = student_loss.under_normal(*z) if self.df is None else student_loss.under_student(*z, self.df)
        return at_peak + (q.df + 1) / 2 * fall.mean(axis=0)
