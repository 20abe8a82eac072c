"""Draws of the parameters of p(y | x, θ), and the criteria by which chains of them are admitted."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from oracle.distributions import Categorical, Distribution
from oracle.distributions.scipy import from_scipy
from oracle.ensembles import Ensemble
from oracle.ensembles.draws import Draws
from oracle.numerics import Array, chains

R_HAT = 1.01
RELATIVE_ERROR = 0.05
NEGLIGIBLE_ERROR = 1e-4  # nats; where a class is all but certain, the relative error falls too slowly
MOST_WITHHELD = 0.05  # the share of inputs at which a few draws may carry too much for an error to be given


def _classes(logits: Array) -> Categorical:
    return Categorical(special.softmax(logits, axis=-1))


def _two_classes(logits: Array) -> Categorical:
    return Categorical(special.expit(logits[..., None] * [-1, 1]))


def _negative_binomial(concentration: Array, rate: Array) -> Any:
    return stats.nbinom(concentration, rate / (1 + rate))


# NumPyro's class: the attributes that hold its parameters, and the same distribution from their values.
FAMILIES: dict[str, tuple[tuple[str, ...], Callable[..., Any]]] = {
    "BernoulliLogits": (("logits",), _two_classes),
    "BernoulliProbs": (("logits",), _two_classes),
    "Beta": (("concentration1", "concentration0"), stats.beta),
    "BinomialLogits": (("total_count", "probs"), stats.binom),
    "BinomialProbs": (("total_count", "probs"), stats.binom),
    "CategoricalLogits": (("logits",), _classes),
    "CategoricalProbs": (("logits",), _classes),
    "Cauchy": (("loc", "scale"), stats.cauchy),
    "Exponential": (("rate",), lambda rate: stats.expon(scale=1 / rate)),
    "Gamma": (("concentration", "rate"), lambda shape, rate: stats.gamma(shape, scale=1 / rate)),
    "GammaPoisson": (("concentration", "rate"), _negative_binomial),
    "Gumbel": (("loc", "scale"), stats.gumbel_r),
    "Laplace": (("loc", "scale"), stats.laplace),
    "Logistic": (("loc", "scale"), stats.logistic),
    "LogNormal": (("loc", "scale"), lambda loc, scale: stats.lognorm(scale, scale=np.exp(loc))),
    "NegativeBinomial2": (("concentration", "rate"), _negative_binomial),
    "NegativeBinomialLogits": (("concentration", "rate"), _negative_binomial),
    "NegativeBinomialProbs": (("concentration", "rate"), _negative_binomial),
    "Normal": (("loc", "scale"), stats.norm),
    "OrderedLogistic": (("logits",), _classes),
    "Poisson": (("rate",), stats.poisson),
    "StudentT": (("df", "loc", "scale"), stats.t),
    "Weibull": (("concentration", "scale"), lambda shape, scale: stats.weibull_min(shape, scale=scale)),
}


class NotAdmitted(ValueError):
    """The chains do not meet the criteria."""


class Outputs(NamedTuple):
    """p(y | x, θ) for each draw of θ and each input, in plain arrays that can be stored."""

    family: str
    """A key of FAMILIES."""
    parameters: Array
    """(parameter, chain, draw, input), or (parameter, draw, input) for a prior's. A vector of logits
    adds a last axis."""

    def distribution(self) -> Distribution:
        return from_scipy(FAMILIES[self.family][1](*self.parameters.astype(float)))

    def posterior(self) -> Ensemble | Draws:
        members = self.distribution()
        layout = "chain draw item" if len(members.batch_shape) == 3 else "draw item"
        if isinstance(members, Categorical):
            return Ensemble(members.probabilities(), f"{layout} class")
        return Draws(members, layout)

    def fault(self) -> str:
        """Why these chains cannot be admitted, or "" if they can."""
        members = self.distribution()
        is_classes = isinstance(members, Categorical)
        values = members.probabilities() if is_classes else np.moveaxis(self.parameters, 0, -1)
        varying = values[:, :, np.ptp(values, axis=(0, 1)) > 0]
        if varying.size and not (r_hat := np.max(chains.r_hat(varying))) < R_HAT:
            return f"the outputs' R-hat reaches {r_hat:.3f}, and must be under {R_HAT}"
        try:
            split = self.posterior().split()
        except ValueError as error:
            return str(error).rstrip(".")
        errors, count = split.standard_error, split.between.size
        if rough := np.count_nonzero(errors >= np.maximum(RELATIVE_ERROR * split.between, NEGLIGIBLE_ERROR)):
            return (
                f"the mutual information's standard error is not under {RELATIVE_ERROR:.0%} of it at "
                f"{rough:,} of {count:,} inputs"
            )
        if (withheld := np.count_nonzero(np.isnan(errors) & (split.between > 0))) > MOST_WITHHELD * count:
            return f"too few draws carry the mutual information to tell its error, at {withheld:,} of {count:,} inputs"
        return ""
