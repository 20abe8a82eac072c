"""A single truth that the pages and `reduction` draw data from, and set many models against."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from oracle.distributions import Distribution
from oracle.numerics import Array
from oracle.posterior import Posterior
from oracle.truths.convert import as_truth
from oracle.truths.sampling import Sampler
from oracle.truths.truth import Truth


def prepare(truth: object) -> "Prepared":
    return truth if isinstance(truth, Prepared) else Prepared(as_truth(truth))


def require_same_kind(discrete: bool, model: Posterior) -> None:
    if discrete == (model.kind == "reals"):
        kinds = ("counts", "a density")
        raise ValueError(
            f"A count and a density cannot be compared: the truth gives {kinds[not discrete]}, "
            f"and the {model.title} model gives {kinds[1] if discrete else model.kind}."
        )


def impossible_values(p: Distribution, q: Distribution) -> str | None:
    """In words, some values that p gives and that q does not."""
    (least, greatest), (low, high) = p.support(), q.support()
    if np.any(least < low):
        return f"values below {np.max(low):,.0f}"
    if np.any(greatest > high):
        return f"values above {np.min(high):,.0f}"
    is_fractional = q.kind != "reals" and isinstance(p, Truth) and not p.is_whole
    return "values that are not whole numbers" if is_fractional else None


def centred(model: Posterior, p: Truth) -> tuple[Posterior, Truth]:
    """Both less one origin, if the model can be shifted. Far from 0, y would round away a narrow truth's spread."""
    if p.kind != "reals" or np.shape(p.origin) not in ((), model.batch_shape):
        return model, p
    shifted, origin = model.centred(p.origin)
    return (shifted, p.centred) if np.any(origin) else (model, p)


class Prepared:
    """What it computes is kept. Never changed once built, so threads may share it."""

    def __init__(self, truth: Truth) -> None:
        if truth.batch_shape:
            raise ValueError(f"a single truth is needed, not one of shape {truth.batch_shape}")
        self.distribution, self.discrete = truth, truth.kind != "reals"
        self.support, self.entropy = truth.support(), float(truth.entropy())

    @cached_property
    def sample(self) -> Sampler:
        """sample(n, seed) gives n outcomes."""
        return Sampler(self.distribution)

    def density(self, y: ArrayLike) -> Array:
        """p*(y): a probability for counts."""
        return np.exp(self.distribution.log_prob(y))

    def central_range(self, mass: float) -> tuple[float, float]:
        """An interval with about (1 − mass) / 2 beyond each end, for a chart's axis."""
        low, high = np.quantile(
            self.sample(16_000, 0), [(1 - mass) / 2, (1 + mass) / 2], method="inverted_cdf"
        )
        return float(low), float(high)

    def impossible_under(self, model: Posterior) -> str | None:
        return impossible_values(self.distribution, model.predictive)

    def divergences(self, model: Posterior) -> Array:
        """KL(truth ‖ predictive), for each entry of the model."""
        require_same_kind(self.discrete, model)
        if self.impossible_under(model):
            return np.full(model.batch_shape, np.inf)
        model, p = centred(model, self.distribution)
        return p.kl_divergence(model.predictive)
