import numpy as np
import pytest
from ensembles.autoregressive import chains

from oracle.numerics.chains import disagreement, effective_sample_size, r_hat


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_the_effective_size_of_an_autoregression(correlation):
    sizes = effective_sample_size(chains(correlation, (4, 1001, 20), seed=0))
    assert np.median(sizes) == pytest.approx(4004 * (1 - correlation) / (1 + correlation), rel=0.1)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_does_not_matter(unit):
    values = chains(0.5, (2, 100), seed=1)
    assert effective_sample_size(values * unit, "mean") == pytest.approx(
        effective_sample_size(values, "mean")
    )
    assert r_hat(values * unit, "split") == pytest.approx(r_hat(values, "split"))


def test_ranks_see_what_a_heavy_tail_hides():
    values = np.random.default_rng(0).standard_cauchy((4, 500))
    values[0] += 4
    assert r_hat(values, "split") < 1.02 < 1.1 < r_hat(values)


def test_constant_draws_agree():
    assert effective_sample_size(np.full((2, 4), 0.1)) == 8
    assert r_hat(np.full((2, 4), 0.1)) == 1


@pytest.mark.parametrize(
    ("correlation", "shape"),
    [(0, (4, 4)), (0, (1, 6)), (0.5, (4, 20)), (0.9, (4, 100)), (0.9, (1, 200)), (0.8, (4, 1000))],
)
def test_sound_chains_agree_at_every_one_of_many_items(correlation, shape):
    assert not disagreement(np.exp(chains(correlation, (*shape, 60), seed=2)), 60).any()


@pytest.mark.parametrize("count", [2, 4, 32])
def test_a_stray_chain_a_wide_one_and_a_drifting_one_are_found(count):
    values = chains(0.5, (count, 500, 4), seed=3)
    values[0, :, 1] += 5
    values[: count // 2, :, 2] *= 5
    values[:, :, 3] += np.linspace(0, 4, 500)
    assert (disagreement(values, 4) > 1.1).tolist() == [False, True, True, True]
    assert disagreement(values[:1, :, 3:], 1) > 1.1
