"""A NumPyro model as a model with inputs."""

import copy
import importlib.metadata
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from oracle.distributions import Distribution
from oracle.ensembles import Ensemble
from oracle.ensembles.draws import Draws
from oracle.messages import quoted
from oracle.models import arguments
from oracle.models.inputs import InputModel, Seed
from oracle.numerics import Array
from oracle.posterior import seeded, whole_number
from oracle.progress import report
from oracle.sampled.outputs import NotAdmitted, Outputs

CHAINS = 4
BLOCK = 500  # draws of each chain: the warm-up, and each step by which the chains are lengthened
MOST_BLOCKS = 16
PRIOR_DRAWS = 2000
MOST_DIVERGENT = 0.01  # as a share of the transitions


@dataclass(frozen=True, eq=False)
class Sampled(InputModel):
    """Any NumPyro model with inputs, whose posterior is sampled by NUTS. Needs `pip install ".[networks]"`.

    model: a function `model(x, y=None)` that observes the site "y", with one outcome for each row of x. Its latent
        sites are continuous, and their shapes do not depend on the number of rows.

    `update(x, y).at(x_new)` runs four seeded chains in float64, and returns their draws as an `Ensemble` or
    `Draws`. The chains grow from 500 draws to at most 4,000, until at every input the parameters of y's
    distribution have R-hat under 1.01, and the mutual information has a standard error under 5% (or 1e-4 nats).
    That error may be missing at one input in 20. If they do not get there, or over 1% of the transitions diverge,
    it raises ValueError with the cause.

    >>> import numpyro
    >>> def counts(x, y=None):
    ...     rate = numpyro.sample("rate", numpyro.distributions.Gamma(5, 1))
    ...     numpyro.sample("y", numpyro.distributions.Poisson(rate * x), obs=y)
    >>> split = oracle.Sampled(counts).update([1, 1, 1], [3, 4, 5]).at(1).decompose()
    >>> bool(abs(split.mutual_information - 0.1106) < 3 * split.standard_error)
    True
    """

    model: Callable[..., Any]
    _data: tuple[Array, Array] | None = field(default=None, init=False, repr=False)
    _blocks: list[Any] = field(default_factory=list, init=False, repr=False)
    """The chains so far, from the warm-up on. Every call of `at` draws on them."""

    _float64: ClassVar[bool] = True
    _tree_depth: ClassVar[int] = 10

    def __post_init__(self) -> None:
        if not callable(self.model):
            raise ValueError(
                f"model must be a NumPyro model, a function of x and y=None, not {quoted(self.model)}"
            )

    def update(self, x: ArrayLike, y: ArrayLike) -> Self:
        """The posterior after seeing y at the inputs x. Nothing is sampled until it is needed."""
        x, y = arguments.observations(x, y)
        if not len(x):
            return self
        x = self._inputs(x)
        data = x.copy(), self._outcomes(x, y).copy()
        if self._data is not None:
            data = np.concatenate([self._data[0], data[0]]), np.concatenate([self._data[1], data[1]])
        after = copy.copy(self)
        vars(after).update(_data=data, _blocks=[])
        return after

    def at(self, x: ArrayLike) -> Ensemble | Draws:
        """p(y | x, θ) at each input for each draw of θ: admitted chains, or 2,000 draws from the prior."""
        return arguments.per_input(self.outputs(x).posterior(), x)

    def hypotheses(self, x: ArrayLike, size: int, seed: Seed = None) -> Distribution:
        """p(y | x, θ) for `size` random draws of θ: a distribution of shape (size, inputs).

        A posterior's are picked from its chains. A prior's are fresh, and not among the 2,000 of `at`.
        """
        size, generator = whole_number("size", size, 1), seeded(seed)
        if self._data is not None:
            return super().hypotheses(x, size, generator)
        drawn = self._prior_outputs(self._inputs(x), size, generator).distribution()
        return drawn if arguments.is_several(x) else drawn.take(np.arange(size))

    def outputs(self, x: ArrayLike) -> Outputs:
        """What `at` returns, as plain arrays."""
        x = self._inputs(x)
        if self._data is None:
            return self._prior_outputs(x, PRIOR_DRAWS, seeded(0))
        from oracle.sampled import nuts

        identity, model, data = self._bound(*self._data)
        sampler, blocks, parts = nuts.Sampler(identity, model, self._tree_depth, BLOCK), self._blocks, []
        with nuts.exclusively(self._float64):
            nuts.check_rows_are_independent(self.model, self._data[0], x)
            if not blocks:
                report(0, "Warming up the chains")
                blocks.append(sampler.warm_up(CHAINS, data))
            for count in range(1, MOST_BLOCKS + 1):
                if len(blocks) == count:
                    report(count / (MOST_BLOCKS + 1), f"Sampling {count * BLOCK:,} draws in each chain")
                    blocks.append(sampler.advance(blocks[-1].states, data))
                divergent = sum(block.divergent for block in blocks[1 : count + 1]) / (count * BLOCK * CHAINS)
                if divergent > MOST_DIVERGENT:
                    fault = f"{divergent:.1%} of the transitions diverged, which longer chains would not cure"
                    break
                family, parameters = nuts.posterior_outputs(self.model, x, blocks[count].latents)
                parts.append(parameters)
                outputs = Outputs(family, np.concatenate(parts, axis=2))
                if not (fault := outputs.fault()):
                    return outputs
        raise NotAdmitted(f"NUTS has not converged after {CHAINS} chains of {count * BLOCK:,} draws: {fault}")

    def fingerprint(self) -> tuple[Any, ...]:
        """All that a posterior's draws depend on: the model's computation, its data, and the sampler."""
        if self._data is None:
            raise ValueError(
                "a prior has no fingerprint, as a model's computation depends on its data's shape"
            )
        settings = CHAINS, BLOCK, MOST_BLOCKS, self._float64, self._tree_depth
        return self._bound(*self._data)[0], self._data, settings, _versions()

    def _inputs(self, x: ArrayLike) -> Array:
        x = arguments.inputs("x", x)
        if not len(x):
            raise ValueError("x must hold at least one input")
        if self._data is not None and x.shape[1:] != self._data[0].shape[1:]:
            raise ValueError(f"x has shape {x.shape}, but the earlier inputs had {self._data[0].shape}")
        return x

    def _outcomes(self, x: Array, y: Array) -> Array:
        from oracle.sampled import nuts

        with nuts.exclusively(self._float64):
            return nuts.observed(self.model, x, y)

    def _bound(self, x: Array, y: Array) -> tuple[str, Callable[..., Any], tuple[Array, ...]]:
        from oracle.sampled import nuts

        with nuts.exclusively(self._float64):
            return nuts.bound(self.model, x, y)

    def _prior_outputs(self, x: Array, size: int, generator: np.random.Generator) -> Outputs:
        from oracle.sampled import nuts

        with nuts.exclusively(self._float64):
            nuts.check_rows_are_independent(self.model, x, x[:1])
            return nuts.prior_outputs(self.model, x, size, int(generator.integers(2**31)))


def _versions() -> list[str]:
    """Without importing JAX, which takes longer than to read a stored posterior."""
    try:
        return [importlib.metadata.version(name) for name in ("jax", "numpyro")]
    except importlib.metadata.PackageNotFoundError:
        return []  # sampling will say how to install them
