"""A fully connected network with Gaussian weights."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from oracle.messages import listed, quoted
from oracle.models import arguments
from oracle.numerics import Array
from oracle.posterior import whole_number
from oracle.sampled.model import Sampled
from oracle.sampled.outputs import Outputs

MOST_WEIGHTS = 50_000
_ACTIVATIONS: dict[str, Callable[[Any, ModuleType], Any]] = {
    "tanh": lambda a, xp: xp.tanh(a),
    "relu": lambda a, xp: xp.maximum(a, 0),
}
_DRAWS_AT_ONCE = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class BayesianNetwork(Sampled):
    """A fully connected network whose posterior is sampled by NUTS. Give one of `classes` and `noise_variance`.

    hidden: the widths of the hidden layers. With none, it is linear or softmax regression.
    activation: "tanh" or "relu".
    prior_variance: each bias is N(0, prior_variance), and each weight N(0, prior_variance / n), where n is the
        number of inputs to its layer (Neal 1996). All are independent, and there may be up to 50,000.
    classes: the outputs are the logits of so many classes.
    noise_variance: the one output is the mean of a Gaussian y with this variance.

    The posterior is sampled and admitted as for `Sampled`, in float32, and needs `pip install ".[networks]"`.
    The prior needs nothing.

    >>> network = oracle.BayesianNetwork(hidden=(8,), classes=3)
    >>> network.at([[0.0, 1.0]])
    Ensemble(members=2000, items=(1,), classes=3)
    """

    model: Callable[..., Any] = field(init=False, repr=False)
    hidden: Sequence[int] = (32,)
    activation: str = "tanh"
    prior_variance: float = 1.0
    classes: int | None = None
    noise_variance: float | None = None

    _float64: ClassVar[bool] = False
    _tree_depth: ClassVar[int] = 8

    def __post_init__(self) -> None:
        if (self.classes is None) == (self.noise_variance is None):
            raise ValueError("give one of classes (for classification) and noise_variance (for regression)")
        if not isinstance(self.hidden, tuple | list):
            raise ValueError(f"hidden must be a tuple of widths, such as (32,), not {quoted(self.hidden)}")
        if not isinstance(self.activation, str) or self.activation not in _ACTIVATIONS:
            raise ValueError(
                f"activation must be one of {listed(list(_ACTIVATIONS))}, not {quoted(self.activation)}"
            )
        vars(self).update(
            model=self._numpyro_model,
            hidden=tuple(whole_number("each width in hidden", width, 1) for width in self.hidden),
            prior_variance=arguments.positive("prior_variance", self.prior_variance),
        )
        if self.classes is None:
            vars(self)["noise_variance"] = arguments.positive("noise_variance", self.noise_variance)
        else:
            vars(self)["classes"] = whole_number("classes", self.classes, 2)

    @property
    def attributes(self) -> dict[str, Any]:
        """The arguments that make this prior."""
        names = "hidden", "activation", "prior_variance", "classes", "noise_variance"
        return {name: getattr(self, name) for name in names}

    @property
    def description(self) -> str:
        """The prior in words."""
        widths = " and ".join(map(str, self.hidden))
        layers = "one hidden layer" if len(self.hidden) == 1 else "hidden layers"
        network = (
            f"a network with {layers} of {widths} {self.activation} units" if widths else "one linear layer"
        )
        outcome = f"y = f(x) + noise of variance {self.noise_variance or 0:g}"
        if self.classes:
            outcome = f"P(y) = softmax(f(x)) over {self.classes} classes"
        return (
            f"{outcome}; f is {network}. Each bias is N(0, {self.prior_variance:g}), and each weight "
            f"N(0, {self.prior_variance:g} / the number of inputs to its layer)."
        )

    def shapes(self, columns: int) -> list[tuple[int, int]]:
        """Each layer's numbers of inputs and outputs, for x with so many columns."""
        return list(itertools.pairwise([columns, *self.hidden, self.classes or 1]))

    def _count(self, columns: int) -> int:
        return sum((inputs + 1) * outputs for inputs, outputs in self.shapes(columns))

    def _forward(self, u: Any, x: Any, xp: ModuleType) -> Any:
        """The outputs (..., input, output), for weights and biases u (..., count) in prior deviations."""
        start = 0
        for layer, (inputs, outputs) in enumerate(self.shapes(x.shape[1])):
            middle, stop = start + inputs * outputs, start + (inputs + 1) * outputs
            weights, bias = (
                u[..., start:middle].reshape(*u.shape[:-1], inputs, outputs),
                u[..., None, middle:stop],
            )
            x = _ACTIVATIONS[self.activation](x, xp) if layer else x
            x, start = math.sqrt(self.prior_variance) * (x @ weights / math.sqrt(inputs) + bias), stop
        return x

    def _numpyro_model(self, x: Any, y: Any = None) -> None:
        from jax import numpy as jnp
        from numpyro import distributions, sample

        u = sample("u", distributions.Normal().expand([self._count(x.shape[1])]))
        outputs = self._forward(u, x, jnp)
        if self.noise_variance is None:
            sample("y", distributions.Categorical(logits=outputs), obs=y)
        else:
            sample("y", distributions.Normal(outputs[:, 0], math.sqrt(self.noise_variance)), obs=y)

    def _inputs(self, x: ArrayLike) -> Array:
        x = arguments.inputs("x", x)
        x = super()._inputs(x if x.ndim == 2 else x[:, None])
        if (count := self._count(x.shape[1])) > MOST_WEIGHTS:
            raise ValueError(f"a BayesianNetwork has at most {MOST_WEIGHTS:,} weights, not {count:,}")
        return x

    def _outcomes(self, x: Array, y: Array) -> Array:
        return arguments.labels(y, self.classes) if self.classes else y

    def _bound(self, x: Array, y: Array) -> tuple[str, Callable[..., Any], tuple[Array, ...]]:
        return repr(self), self.model, (x, y)

    def _prior_outputs(self, x: Array, size: int, generator: np.random.Generator) -> Outputs:
        """Built-in tasks' truths come from here, and must never change: so from uniform numbers, in NumPy."""
        count = self._count(x.shape[1])
        sizes = np.diff([*range(0, size, _DRAWS_AT_ONCE), size])
        outputs = np.vstack(
            [self._forward(special.ndtri(generator.random((n, count))), x, np) for n in sizes]
        )
        if self.noise_variance is None:
            return Outputs("CategoricalLogits", outputs[None])
        return Outputs(
            "Normal", np.stack(np.broadcast_arrays(outputs[..., 0], math.sqrt(self.noise_variance)))
        )
