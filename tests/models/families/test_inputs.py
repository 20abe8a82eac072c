"""What the families take, and the beta-binomial's own formulas."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import oracle
from oracle.models.families import FAMILIES


def same_as_plain(family, convert):
    plain = family.typical()
    given = family(**{name: convert(np.atleast_1d(value)) for name, value in plain.arguments().items()})
    found = given.update(convert([1, 0, 1]), counts=convert([2, 1, 4])).decompose().between
    assert found == pytest.approx(plain.update([1, 0, 1], counts=[2, 1, 4]).decompose().between, rel=1e-14)


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
@pytest.mark.parametrize("dtype", ["Int64", "Float32"])
def test_nullable_columns(family, dtype):
    same_as_plain(family, lambda values: pd.Series(values).astype(dtype))
    with pytest.raises(ValueError, match=r"missing|values\[1\] is nan"):
        family.typical().update(pd.Series([1, None], dtype=dtype))


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_tensors_with_gradients(family, dtype):
    torch = pytest.importorskip("torch")
    same_as_plain(
        family, lambda values: torch.tensor(np.array(values), dtype=getattr(torch, dtype), requires_grad=True)
    )


def test_the_callers_array_stays_their_own():
    shape = np.array([1.0, 2.0])
    model = oracle.GammaPoisson(shape=shape, rate=1)
    shape[0] = 5
    assert model.shape.tolist() == [1, 2]


def test_trials_that_may_be_the_observations_own_are_refused():
    with pytest.raises(ValueError, match=r"update\(values, trials="):
        oracle.BetaBinomial(trials=[10, 20], alpha=1, beta=1).update([3, 8])
    assert oracle.BetaBinomial(trials=[[10], [20]], alpha=1, beta=1).update([3, 8]).beta.tolist() == [
        [10],
        [30],
    ]


@pytest.mark.parametrize("trials", [1, 7, 3000])
def test_the_beta_binomials_mode_and_mean_difference(trials):
    sizes = np.array([1e-4, 0.6, 1, 1.3, 40, 2e4])
    q = oracle.BetaBinomial(trials=trials, alpha=sizes[:, None], beta=sizes).predictive
    p = stats.betabinom.pmf(np.arange(trials + 1)[:, None, None], trials, sizes[:, None], sizes)
    assert np.take_along_axis(p, q.mode().astype(int)[None], 0)[0] == pytest.approx(p.max(axis=0), rel=1e-9)
    right = 2 * (p.cumsum(axis=0)[:-1] * p[::-1].cumsum(axis=0)[-2::-1]).sum(axis=0)
    assert q.mean_difference() == pytest.approx(right, rel=1e-8, abs=0)
