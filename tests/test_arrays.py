from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from oracle.arrays import as_array, as_floats


def test_an_array_keeps_its_type_and_memory():
    given = np.ones(3, np.float32)
    assert as_array(given, "x") is given


@pytest.mark.parametrize(
    "given",
    [
        [[1, 2]],
        [[Fraction(1), 2.0]],
        pd.DataFrame({"a": [1], "b": [2]}, dtype="Int64"),
        [pd.Series([1, 2], dtype="Float32")],
        np.ma.array([[1, 2]]),
    ],
)
def test_numbers_come_in_many_forms(given):
    assert as_floats(given, "x").tolist() == [[1, 2]]


@pytest.mark.parametrize(
    "given",
    [[[1, None]], [np.ma.array([1, 2], mask=[0, 1])], pd.DataFrame({"a": [1], "b": [None]}, dtype="Int64")],
)
def test_a_gap_is_refused_unless_allowed(given):
    with pytest.raises(ValueError, match="masked or missing"):
        as_array(given, "x")
    np.testing.assert_array_equal(as_array(given, "x", gaps=True), [[1, np.nan]])


@pytest.mark.parametrize("given", ["1", ["1"], pd.Series(["1"], dtype=object), [1j], [[1], [1, 2]], {"a": 1}])
def test_other_things_are_refused_by_name(given):
    with pytest.raises(ValueError, match=r"^rate must"):
        as_array(given, "rate")


@pytest.mark.slow
def test_tensors():
    torch, jnp = pytest.importorskip("torch"), pytest.importorskip("jax.numpy")
    tracked = torch.tensor([0.5, 2], dtype=torch.bfloat16, requires_grad=True)
    for given in (tracked, list(tracked), jnp.array([0.5, 2], jnp.bfloat16)):
        found = as_array(given, "x")
        assert found.dtype == np.float32 and found.tolist() == [0.5, 2]
    with pytest.raises(ValueError, match=r"torch\.distributions"):
        as_array(torch.distributions.Normal(0.0, 1.0), "x")
