import numpy as np
import pytest


@pytest.fixture
def laplace():
    """Laplace's rule, for one history or a batch of them. It lists the arguments that it was given."""

    def predict(y):
        predict.asked.append(y.copy())
        ones = (y.sum(axis=-1) + 1) / (y.shape[-1] + 2)
        return np.stack([1 - ones, ones], axis=-1)

    predict.asked = []
    return predict
