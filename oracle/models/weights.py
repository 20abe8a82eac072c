"""What linear and logistic regression share: a basis, and independent Gaussian weights."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from oracle.messages import quoted
from oracle.models import arguments
from oracle.models.families.declaration import Argument, immutable
from oracle.models.inputs import InputModel
from oracle.numerics import Array


@immutable
class WeightModel(InputModel):
    """θ(x) = basis(x) · w."""

    basis: Callable[[Array], ArrayLike]
    prior_variance: Argument

    def __post_init__(self) -> None:
        if not callable(self.basis):
            raise ValueError(f"basis must be a function from inputs to (n, p), not {quoted(self.basis)}")
        variance = arguments.finite("prior_variance", self.prior_variance).copy()
        if variance.ndim > 1 or (variance < 0).any():
            raise ValueError("prior_variance must be a number that is at least 0, or one for each weight")
        variance.setflags(write=False)
        vars(self)["prior_variance"] = variance if variance.ndim else float(variance)

    def features(self, x: ArrayLike) -> Array:
        """basis(x), checked: a row for each input and a column for each weight."""
        x = arguments.inputs("x", x)
        features = arguments.finite("basis(x)", self.basis(x))
        if features.ndim != 2 or len(features) != len(x) or not features.shape[1]:
            raise ValueError(f"basis must return shape ({len(x)}, p) for these inputs, not {features.shape}")
        width = features.shape[1]
        if self._width() not in (None, width):
            raise ValueError(f"basis returned {width} columns, and {self._width()} for earlier inputs")
        if np.shape(self.prior_variance) not in ((), (width,)):
            raise ValueError(
                f"prior_variance has {len(self.prior_variance)} entries for {width} basis columns"
            )
        return features

    @abstractmethod
    def _width(self) -> int | None:
        """The number of weights, once data have settled it."""
