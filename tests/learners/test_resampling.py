import json

import numpy as np
import pytest
from scipy import stats

import oracle
from oracle import Learner
from oracle.messages import Refusal


def test_laplaces_rule_delivers_what_its_posterior_promises(laplace):
    found = Learner(laplace, batched=True).update([0, 1, 1]).resample(100, 4000)
    curve = found.to_frame().droplevel("item")
    assert list(curve.index) == [1, 2, 4, 8, 16, 32, 64, 100] and found.calls == len(laplace.asked) <= 103
    promised = oracle.reduction(oracle.BetaBernoulli(alpha=3, beta=2), curve.index).promised
    assert promised[[0, -1]] == pytest.approx([0.01384429, 0.08495169])
    assert np.all(np.abs(curve["between"] - promised) < 3.5 * curve["standard_error"])
    assert found.decompose().between == curve["between"].iloc[-1] and found.tests.coherent
    assert "horizon of 100" in found.decompose("brier").method and "horizon of 100" in str(found)
    assert "Imagined outcomes" in json.dumps(found.plot().to_dict())


def counts(y):
    return stats.nbinom(2 + y.sum(axis=1), 1 - 1 / (y.shape[1] + 2))


def reals(y):
    return stats.norm(y.sum(axis=1) / (y.shape[1] + 1), np.sqrt(1 + 1 / (y.shape[1] + 1)))


@pytest.mark.parametrize(
    ("predict", "prior"),
    [
        (counts, oracle.GammaPoisson(shape=2, rate=1)),
        (reals, oracle.NormalNormal(mean=0, variance=1, noise_variance=1)),
    ],
)
def test_counts_and_reals_do_too(predict, prior):
    found = Learner(predict, batched=True).update([3, 1]).resample(10, 2000).decompose()
    promised = oracle.reduction(prior.update([3, 1]), 10).promised
    assert abs(found.between - promised) < 3 * found.standard_error < promised / 8


def test_a_regression_does_at_a_single_input():
    prior = oracle.LinearRegression(basis=lambda x: np.vander(x, 2), prior_variance=1, noise_variance=0.1)
    x, y = [-1, 0.2], [-0.5, 0.4]
    learner = Learner(lambda x, y, new: prior.update(x, y).at(new).predictive).update(x, y)
    found, there = learner.resample(3, 400, at=2.0).decompose(), prior.update(x, y).at(2.0)
    alone = oracle.NormalNormal(mean=there.mean, variance=there.variance, noise_variance=0.1)
    assert abs(found.between - oracle.reduction(alone, 3).promised) < 3 * found.standard_error


def separate_coins(x, y, new):
    same = x[:, None] == new[..., None]
    ones = ((same * y[:, None]).sum(axis=-1) + 1) / (same.sum(axis=-1) + 2)
    return np.stack([1 - ones, ones], axis=-1)


def test_each_input_gets_its_share_of_the_imagined_outcomes():
    found = Learner(separate_coins, batched=True).update([0, 0], [1, 1]).resample(21, 3000, at=[5, 0, 5])
    split, seen = found.decompose("brier"), np.arange(22)
    for item, chance, (alpha, beta) in ((0, 2 / 3, (1, 1)), (1, 1 / 3, (3, 1))):
        whole = oracle.BetaBernoulli(alpha=alpha, beta=beta).decompose("brier").between
        right = stats.binom(21, chance).pmf(seen) @ (whole * seen / (seen + alpha + beta))
        assert abs(split.between[item] - right) < 3 * split.standard_error[item]
    assert split.between[0] == split.between[2]
    assert found[1].to_frame("brier")["between"].iloc[-1] == pytest.approx(split.between[1])


def test_no_history_is_asked_twice_and_batches_change_nothing(laplace):
    single = Learner(laplace).update([0, 1, 1]).resample(6, 500, seed=3)
    assert single.calls == len({each.tobytes() for each in laplace.asked}) == len(laplace.asked) <= 2**7 + 2
    batched = Learner(laplace, batched=True).update([0, 1, 1]).resample(6, 500, seed=3)
    assert single.decompose().between == batched.decompose().between


def test_an_incoherent_learners_split_says_so_first(laplace):
    found = Learner(lambda y: laplace(y[:, -2:]), batched=True).update([0, 0, 1, 1]).resample(5, 200)
    with pytest.warns(UserWarning, match="not coherent"):
        assert str(found.decompose()).startswith("The learner is not coherent")
    assert str(found).startswith("The learner is not coherent") and "not coherent" in str(
        found.plot().to_dict()
    )


def test_a_tail_too_heavy_to_probe_can_still_be_resampled():
    found = Learner(lambda y: stats.cauchy(np.zeros(len(y))), batched=True).resample(2, 3)
    assert found.tests is None and "not tested" in str(found)


def test_too_large_a_job_is_refused_before_it_starts(laplace):
    with pytest.raises(Refusal, match="1,000,001 calls") as refusal:
        Learner(laplace).resample(1000, 1000)
    assert not laplace.asked and "max_calls" in refusal.value.__notes__[0]
    with pytest.raises(ValueError, match="50,000,000"):
        Learner(laplace, batched=True).resample(10**5, 10**5)
    with pytest.raises(Refusal) as refusal:
        Learner(laplace).resample(3, 10, max_calls=5)
    assert Learner(laplace).resample(3, 10, **refusal.value.remedy).calls <= refusal.value.remedy["max_calls"]
