import numpy as np
import pytest
from ensembles.draws.autoregressive import chains

from oracle.numerics.chains import disagreement, effective_sample_size, split_r_hat


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_the_effective_size_of_an_autoregression(correlation):
    sizes = effective_sample_size(chains(correlation, (4, 1001, 60), seed=0))
    assert np.median(sizes) == pytest.approx(4004 * (1 - correlation) / (1 + correlation), rel=0.1)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_does_not_matter(unit):
    values = chains(0.5, (2, 100), seed=1)
    assert effective_sample_size(values * unit) == pytest.approx(effective_sample_size(values))
    assert split_r_hat(values * unit) == pytest.approx(split_r_hat(values))


def test_constant_draws_agree():
    assert effective_sample_size(np.full((2, 4), 0.1)) == 8
    assert split_r_hat(np.full((2, 4), 0.1)) == 1


@pytest.mark.parametrize(("correlation", "draws"), [(0, 20), (0, 1000), (0.8, 1000)])
def test_chains_that_agree_get_no_note(correlation, draws):
    assert disagreement(split_r_hat(chains(correlation, (4, draws, 100), seed=2)), draws) == ()


def test_a_stray_chain_and_a_drifting_one_are_found():
    values = chains(0, (4, 500, 3), seed=3)
    values[0, :, 1] += 1.2
    assert "at 1 of 3 items" in disagreement(split_r_hat(values), 500)[0]
    assert effective_sample_size(values)[1] < 50
    assert disagreement(split_r_hat(values[:1, :, 0] + np.linspace(0, 2, 500)), 500)
