import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import oracle
from oracle.experiments.prior import EXPERIMENT, posteriors
from oracle.scenarios import catalogue
from oracle.truths import prepare

PRESETS = {preset.title: preset.settings for preset in EXPERIMENT.presets}


def run(preset=None, /, **changes):
    changes = {key.replace("__", "."): value for key, value in changes.items()}
    return EXPERIMENT.run(EXPERIMENT.scenario({**PRESETS.get(preset, {}), **changes} if preset else changes))


def each(report, name):
    return [report.quantities[f"{name}_{key}"] for key in "abc"]


def test_the_same_predictive_with_opposite_splits():
    report = run("The same predictive, opposite splits")
    assert each(report, "total") == pytest.approx([math.log(2)] * 3)
    rigged, flat, fair = each(report, "mutual_information")
    assert rigged > 0.97 * math.log(2) and fair < 0.004 * math.log(2)
    assert flat == pytest.approx(math.log(2) - 0.5)
    assert "A and C give the very same predictive" in report.findings["same_predictive"]


def test_the_same_predictive_is_claimed_only_where_it_holds():
    assert "same_predictive" not in run(n=1).findings
    assert "same_predictive" not in run(model="gamma-poisson").findings  # one mean, but three spreads


@pytest.mark.slow
@given(st.floats(0.001, 0.999), st.floats(-20, 20))
def test_the_dial_finds_any_split_and_holds_the_predictive(forecast, log_odds):
    share = float(special.expit(log_odds))
    found = run(view="dial", forecast=forecast, share=share).quantities
    model = oracle.BetaBernoulli(alpha=found["alpha"], beta=found["beta"])
    exact, total = model.exact(20), stats.bernoulli(forecast).entropy()
    assert model.predictive.pmf(1) == pytest.approx(forecast, rel=1e-12)
    assert float(exact.mutual_information) == pytest.approx(share * total, rel=1e-9, abs=0)
    assert float(exact.expected_entropy) == pytest.approx((1 - share) * total, rel=1e-9, abs=0)


def test_the_confident_prior_is_the_surest_and_the_most_wrong():
    report = run("Confident and wrong")
    information, error = each(report, "mutual_information"), each(report, "divergence")
    assert information[2] < min(information[:2]) / 10
    assert error[2] > 100 * max(error[:2]) and error[2] > 1000 * information[2]
    assert f"The largest real error is {error[2]:#.3} nats (prior C)" in report.findings["answer"]


def test_a_prior_is_forgotten_after_ten_times_its_strength():
    assert 1500 <= run("How much data until the priors agree?").quantities["priors_agree_from"] <= 2200


@pytest.mark.parametrize("tolerance", [1, 10, 30])
def test_the_priors_agree_from_the_stated_amount_and_not_well_before(tolerance):
    def gap(n):
        information = each(run(n=n), "mutual_information")
        return 100 * (1 - min(information) / max(information))

    n = run(tolerance=tolerance).quantities["priors_agree_from"]
    assert gap(3 * n) < gap(n) <= tolerance < gap(round(0.7 * n))


def test_priors_that_always_or_never_agree():
    same = {f"model__{key}_{name}": 2 for key in "abc" for name in ("alpha", "beta")}
    assert run(**same).findings["agreement"].startswith("From the start")
    stubborn = run(model__c_alpha=1e5, model__c_beta=1e5, tolerance=1)
    assert stubborn.quantities["priors_agree_from"] is None
    assert "do not agree" in stubborn.findings["agreement"]


def test_counts_with_one_mean():
    report = run("Counts: one mean, three splits")
    assert report.tables["split"].query("n == 0").predictive_mean.tolist() == pytest.approx([5] * 3)
    vague, _, sure = each(report, "mutual_information")
    assert vague > 100 * sure


def test_the_map_is_the_public_api_on_the_same_data():
    report = run(model="gamma-poisson", n=37, seed=3, unit="bits")
    data = prepare(catalogue.build("poisson", {"mean": 5})).sample(37, 3)
    for cell in report.tables["map"].iloc[::97].itertuples():
        split = oracle.GammaPoisson(shape=cell.shape, rate=cell.rate).update(data).decompose()
        assert cell.mutual_information == pytest.approx(split.mutual_information / math.log(2))


def test_beliefs_are_the_posterior():
    beliefs = run(n=0).tables["beliefs"].query("n == 0")
    assert beliefs.b.to_numpy() == pytest.approx(np.full(40, 1 / 40))
    assert beliefs.a.iloc[[0, -1]].sum() == pytest.approx(2 * stats.beta(0.01, 0.01).cdf(1 / 40))


def test_the_checks_get_the_pages_own_posteriors():
    found = [model.decompose().total for model in posteriors(EXPERIMENT.scenario({"n": 77})).values()]
    assert found == pytest.approx(each(run(n=77), "total"), rel=1e-12)


def test_the_measures_disagree_on_two_posteriors():
    report = run("The measures disagree")
    entropy, variance = each(report, "between_entropy"), each(report, "between_variance")
    assert entropy[0] > 1.5 * entropy[1] and variance[1] > 1.5 * variance[0]
    assert each(report, "between_brier") == pytest.approx(
        [2 * stats.beta(*pair).var() for pair in ((0.2, 5.2), (10, 10), (20, 105))]
    )
    assert (
        f"Entropy says A ({entropy[0]:.3} against {entropy[1]:.3} nats). Variance says B"
        in report.findings["answer"]
    )


def test_a_disagreement_is_claimed_only_where_there_is_one():
    assert "no two measures" in run(view="measures").findings["answer"]
    assert "no two measures" in run("The measures disagree", n=1_000_000).findings["answer"]


def test_only_nats_become_bits():
    nats, bits = (run("The measures disagree", unit=unit).quantities for unit in ("nats", "bits"))
    assert bits["between_entropy_a"] == pytest.approx(nats["between_entropy_a"] / math.log(2))
    assert bits["between_brier_a"] == nats["between_brier_a"]


def test_a_wider_class_moves_uncertainty_between_the_terms():
    report = run("Widen the class")
    total, within, between = (
        report.quantities[f"{term}_average"] - report.quantities[f"{term}_geometric"]
        for term in ("total", "within", "between")
    )
    assert within < -0.1 and between > 0.1 and abs(total) < between / 2
    assert 0 < report.quantities["between_models"] < report.quantities["between_average"]
    assert "has moved from one term to the other" in report.findings["answer"]


@pytest.mark.parametrize("truth", ["geometric", "Poisson"])
def test_the_true_family_wins(truth):
    report = run("Widen the class", n=1000, view__truth=truth.lower())
    assert f"The {truth} family has won" in report.findings["weights"]
    assert "has moved" not in report.findings["answer"]
