"""What a regression's `at(x)` gives: a conjugate family at each input, whose draws are those of the whole function."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from oracle.models import arguments
from oracle.models.families import DirichletCategorical, Family, NormalInverseGamma, NormalNormal
from oracle.models.inputs import InputModel, Seed
from oracle.numerics import Array


class AtInputs(Family):
    """Its `update` shows the values to each entry by itself. The entries then share no function, and are drawn apart."""

    _model: InputModel | None = None
    _inputs: Array
    """A row for each entry of the flattened batch."""

    def tied_to(self, model: InputModel, x: ArrayLike) -> Self:
        vars(self).update(_model=model, _inputs=arguments.inputs("x", x).copy())
        return self

    @property
    def without_class(self) -> str:
        return "A regression's hypotheses are whole functions, which one input does not show"

    def take(self, index: Array) -> Self:
        taken = super().take(index)
        return taken if self._model is None else taken.tied_to(self._model, self._inputs[np.ravel(index)])

    def sample(self, size: int, seed: Seed = None) -> Array:
        """`size` joint draws of θ, along the first axis: each row is one function, at all the inputs."""
        if self._model is None or not len(self._inputs):
            return super().sample(size, seed)
        draws = self._model.sample(self._inputs, size, seed)
        return draws.reshape(size, *self.batch_shape, *draws.shape[2:])


class NormalNormalAtInputs(AtInputs, NormalNormal):
    pass


class NormalInverseGammaAtInputs(AtInputs, NormalInverseGamma):
    pass


class DirichletCategoricalAtInputs(AtInputs, DirichletCategorical):
    pass
