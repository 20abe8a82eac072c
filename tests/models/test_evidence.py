"""Evidence, exposures and unequal trials."""

import numpy as np
import pytest
from scipy import stats

import oracle
from oracle.models.families import FAMILIES


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
@pytest.mark.parametrize("scale", [0.3, 1e9])
def test_the_evidence_is_the_product_of_each_values_prediction(family, scale):
    arguments = family.typical().arguments()
    prior = family(
        **{
            name: value if name == "trials" else np.multiply(value, scale)
            for name, value in arguments.items()
        }
    )
    values = [1, 0, 1, 1, min(prior.support()[1], 7)]
    chain = sum(prior.update(values[:seen]).predictive.log_prob(value) for seen, value in enumerate(values))
    assert prior.log_evidence(values) == pytest.approx(chain, rel=1e-11)
    assert prior.log_evidence([1, 0, values[-1], -5], counts=[3, 1, 1, 0]) == pytest.approx(chain, rel=1e-11)
    assert prior.log_evidence([]) == 0


def test_exposures():
    prior, values, exposure = oracle.GammaPoisson(shape=2, rate=3), [3, 8], [0.5, 2]
    assert prior.update(values, [2, 1], exposure=exposure) == oracle.GammaPoisson(shape=16, rate=6)
    first, second = stats.nbinom(2, 3 / 3.5).logpmf(3), stats.nbinom(5, 3.5 / 5.5).logpmf(8)
    assert prior.log_evidence(values, exposure=exposure) == pytest.approx(first + second)
    assert prior.leave_one_out(values, exposure=exposure)[1] == pytest.approx(second)


def test_unequal_trials():
    prior, values, trials = oracle.BetaBinomial(trials=1, alpha=1, beta=2), [3, 18], [10, 20]
    assert prior.update(values, trials=trials) == oracle.BetaBinomial(trials=1, alpha=22, beta=11)
    first, second = stats.betabinom(10, 1, 2).logpmf(3), stats.betabinom(20, 4, 9).logpmf(18)
    assert prior.log_evidence(values, trials=trials) == pytest.approx(first + second)
    assert prior.leave_one_out(values, trials=trials)[1] == pytest.approx(second)


def test_an_array_of_trials_that_looks_like_unequal_trials_points_to_them():
    models = oracle.BetaBinomial(trials=[10, 20], alpha=1, beta=1)
    for values in ([3, 8], [3, 18]):
        with pytest.raises(ValueError, match=r"update\(values, trials="):
            models.update(values)
    column = oracle.BetaBinomial(trials=[[10], [20]], alpha=1, beta=1)
    assert column.update([3, 8]).beta.tolist() == [[10], [30]]


@pytest.mark.parametrize(
    ("name", "sizes", "cause"),
    [
        ("gamma-poisson", {"exposure": [1, 0]}, "exposure must be a positive"),
        ("gamma-poisson", {"exposure": [1, 2, 3]}, "one entry for each of the 2 values"),
        ("gamma-poisson", {"trials": [1, 2]}, "takes no trials"),
        ("beta-binomial", {"trials": [5, 5]}, r"values\[1\] is 8 of 5"),
    ],
)
def test_bad_sizes_are_refused(name, sizes, cause):
    with pytest.raises(ValueError, match=cause):
        FAMILIES[name].typical().update([3, 8], **sizes)


def test_rvs_takes_a_random_state():
    q = oracle.GammaPoisson(shape=50, rate=1).predictive
    first, again = (q.rvs(5, np.random.RandomState(0)).tolist() for _ in range(2))
    assert first == again and len(set(first)) > 1
