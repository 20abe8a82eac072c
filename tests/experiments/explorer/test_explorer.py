import math

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import oracle
from oracle.experiments import estimates, start
from oracle.experiments.explorer import EXPERIMENT, growth, measured, posterior, simulated
from oracle.experiments.explorer.settings import N, prior_of
from oracle.io.tables import Observations, read_pasted


def preset(title, **changes):
    (found,) = (preset for preset in EXPERIMENT.presets if title in preset.title)
    return EXPERIMENT.scenario(found.settings | changes)


def own(text, **settings):
    table = read_pasted(text)
    return EXPERIMENT.scenario(
        {"source": "own", **measured.table_settings(table, table.columns[0]), **settings}
    )


def found(scenario):
    return EXPERIMENT.run(scenario).quantities


def test_horse_kicks():
    report = EXPERIMENT.run(preset("horse kicks"))
    assert report.quantities["expected_entropy"] == pytest.approx(1.030530887, abs=1e-9)
    assert report.quantities["empirical_entropy"] == pytest.approx(1.028, abs=5e-4)
    assert "the label is about right" in report.findings["answer"]


def test_doctor_visits():
    report = EXPERIMENT.run(preset("doctor visits", measure="variance"))
    assert report.quantities["expected_entropy"] == pytest.approx(1.905308091, abs=1e-9)
    assert report.quantities["mutual_information"] == pytest.approx(2.476282382e-5, rel=1e-9)
    assert report.quantities["empirical_entropy"] == pytest.approx(2.175, abs=5e-4)
    assert round(report.quantities["empirical_variance"] / report.quantities["variance_within"]) == 7
    assert "understates the noise" in EXPERIMENT.run(preset("doctor visits")).findings["answer"]


def test_the_lessons():
    over, right, silent = (found(preset(title)) for title in ("Overdispersed", "Well specified", "No noise"))
    assert over["limit_entropy"] == pytest.approx(2.29929956316272) and over["true_entropy"] > 2.8
    assert right["well_specified"] and right["limit_entropy"] == pytest.approx(right["true_entropy"])
    assert silent["true_entropy"] == 0 and silent["expected_entropy"] > 2
    assert EXPERIMENT.run(preset("Fixed noise")).tables["curve"]["expected_entropy"].nunique() == 1
    for title in ("Two modes", "Heavy tails", "Regular waiting"):
        each = found(preset(title))
        assert each["limit_entropy"] - each["true_entropy"] == pytest.approx(each["misspecification"])
        assert each["misspecification"] > 0.1
    sure = found(preset("confident"))
    assert sure["well_specified"] and sure["divergence"] > 1000 * sure["mutual_information"]
    boys = found(preset("boys", measure="variance"))
    assert 1.1 < boys["empirical_variance"] / boys["variance_within"] < 1.3


@pytest.mark.parametrize("title", ["Overdispersed", "Two modes", "Regular waiting"])
@pytest.mark.parametrize("n", [0, 1, 37, 5000])
def test_the_curve_is_a_plain_update_on_the_first_n_draws(title, n):
    scenario = preset(title, n=n, seed=3)
    plain = prior_of(scenario).update(simulated.truth_of(scenario).sample(n, 3))
    assert posterior(scenario).arguments() == pytest.approx(plain.arguments(), rel=1e-12)
    row = EXPERIMENT.run(scenario).tables["curve"].set_index("n").loc[n]
    assert row["mutual_information"] == pytest.approx(plain.decompose().mutual_information, rel=1e-10)


def test_summaries_keep_the_spread_of_data_far_from_zero():
    sample = 1e9 + np.random.default_rng(0).normal(size=(1, 1000))
    model = oracle.NormalInverseGamma(mean=0, kappa=1, shape=1, scale=1)
    squares = growth.summaries(model, sample, [0, 1, 10, 1000]).squares[-1, 0]
    assert squares == pytest.approx(1000 * np.var(sample - 1e9), rel=1e-7)


def test_the_real_error_while_scrubbing_is_the_one_on_release():
    curve = EXPERIMENT.run(preset("Well specified")).tables["curve"].set_index("n")
    for n in (0, 10, 10_000, 1_000_000):
        assert curve["divergence"][n] == pytest.approx(
            found(preset("Well specified", n=n))["divergence"], rel=1e-4
        )


@given(st.sampled_from(N.stops()), st.sampled_from([0.1, 0.5, 0.9]), st.sampled_from(["nats", "bits"]))
def test_the_sentence_says_on_which_side_of_the_truth_the_model_is(n, probability, unit):
    truth = {"truth": "binomial", "truth.trials": 8, "truth.probability": probability}
    report = EXPERIMENT.run(EXPERIMENT.scenario(truth | {"n": n, "unit": unit}))
    true = scipy.stats.binom(8, probability).entropy() / (math.log(2) if unit == "bits" else 1)
    assert report.quantities["true_entropy"] == pytest.approx(true)
    side = "above" if report.quantities["expected_entropy"] > true else "below"
    assert f"{side} the true entropy" in report.findings["answer"]


def test_variance_is_held_against_the_truths_own():
    counts = found(preset("Overdispersed", measure="variance"))
    assert (counts["true_variance"], counts["limit_variance"]) == pytest.approx((24, 6))
    labels = {"truth": "categorical", "truth.weights": (1, 1, 2), "model": "dirichlet-categorical"}
    classes = found(EXPERIMENT.scenario(labels | {"measure": "variance"}))
    assert (classes["true_variance"], classes["limit_variance"]) == pytest.approx((0.625, 0.625))


def test_a_truth_outside_the_support_is_infinitely_wrong_and_says_what_was_left_out():
    report = EXPERIMENT.run(EXPERIMENT.scenario({"truth": "poisson", "model": "beta-bernoulli"}))
    assert report.quantities["divergence"] == math.inf and report.quantities["limit_entropy"] is None
    assert "impossible" in report.findings["notes"] and "of the 200" in report.findings["left_out"]


def test_a_density_under_a_model_of_counts_names_the_models_that_fit():
    with pytest.raises(ValueError, match=r"choose one of these models: .*Normal"):
        found(EXPERIMENT.scenario({"truth": "normal"}))


def test_an_impossible_value_is_named_with_its_first_row():
    with pytest.raises(ValueError, match=r"Row 3 holds 2\.5, .* 2 more"):
        found(own("1\n4\n2.5\n-1\n2.5"))


def test_leave_one_out_is_the_mean_loss_of_refitted_models():
    values = [0, 3, 9, 1, 3]
    prior = oracle.GammaPoisson(shape=1, rate=1)
    losses = [-prior.update(values[:i] + values[i + 1 :]).predictive.logpmf(y) for i, y in enumerate(values)]
    report = EXPERIMENT.run(own(" ".join(map(str, values))))
    assert report.quantities["leave_one_out_log_loss"] == pytest.approx(np.mean(losses))
    assert "fewer than 30 observations" in report.findings["answer"]
    assert "fewer than 100 observations" in report.findings["log_loss"]
    assert report.quantities["empirical_entropy_low"] is report.quantities["log_loss_standard_error"] is None


@pytest.mark.parametrize(
    "truth", [scipy.stats.poisson(0.6), scipy.stats.nbinom(2, 0.25), scipy.stats.randint(0, 6)]
)
@pytest.mark.slow
def test_the_entropy_interval_covers_the_truth(truth):
    prior, covered = oracle.GammaPoisson(shape=1, rate=1), 0
    for values in truth.rvs((300, 500), random_state=0).astype(float):
        each = estimates.estimate(prior, Observations(values, np.ones(500), np.arange(500)))
        covered += each.empirical_entropy_low <= truth.entropy() <= each.empirical_entropy_high
    assert covered >= 0.91 * 300


@pytest.mark.parametrize("n", [100, 300])
@pytest.mark.parametrize("chance", [0.002, 0.01, 0.03, 0.3, 0.45, 0.5])
def test_the_log_losses_error_covers_for_every_coin(chance, n):
    prior, heads = oracle.BetaBernoulli(alpha=1, beta=1), np.arange(n + 1)
    found = [
        estimates.estimate(prior, Observations(1.0 * (np.arange(n) < each), np.ones(n), np.arange(n)))
        for each in heads
    ]
    loss, error = np.transpose(
        [(each.leave_one_out_log_loss, each.log_loss_standard_error) for each in found]
    )
    chances = scipy.stats.binom.pmf(heads, n, chance)
    assert chances @ (np.abs(loss - chances @ loss) <= 1.96 * error) >= 0.9


@pytest.mark.parametrize("text", ["5", "5\n5", "0 1000 7", "0.5\n0.25\n3", "1e15\n1000000000000001"])
def test_the_histogram_holds_all_the_data(text):
    bars = EXPERIMENT.run(own(text, model="normal-inverse-gamma")).tables["histogram"]
    assert ((bars["right"] - bars["left"]) * bars["height"]).sum() == pytest.approx(1)


@pytest.mark.parametrize("n", [0, 200, 1_000_000])
def test_the_start_pages_three_forms_agree_to_the_digits_it_prints(n):
    each = start.EXPERIMENT.run(start.EXPERIMENT.scenario({"n": n})).quantities
    forms = [each[name] for name in ("joint_divergence", "expected_divergence", "entropy_difference")]
    assert forms == pytest.approx([each["mutual_information"]] * 3, rel=1e-7, abs=0)
