import itertools
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import expit

from oracle import progress
from oracle.experiments.networks import EXPERIMENT, amortised, deep_ensemble, imagining
from oracle.experiments.networks.training import train_by_adam


def preset(title, **changes):
    (settings,) = [preset.settings for preset in EXPERIMENT.presets if title in preset.title]
    return EXPERIMENT.run(EXPERIMENT.scenario({**settings, **changes}))


def means(report, table="sweep", index="setting"):
    return report.tables[table].pivot(index=index, columns="quantity", values="mean")


def entropy(p):
    return stats.bernoulli(p).entropy()


def test_a_trained_network_learns_the_rate_of_each_input():
    x = np.repeat([[-1.0], [1.0]], 10, axis=0)
    y = np.array([1] * 2 + [0] * 8 + [1] * 9 + [0])
    network = train_by_adam(x, y, width=8, decay=1e-8, steps=300, random=np.random.default_rng(0))
    assert expit(network.logits(x[[0, -1]])[:, 1]) == pytest.approx([0.2, 0.9], abs=0.06)


def test_ctrl_c_during_training_is_not_swallowed():
    def interrupt(frame, event, argument):
        if event == "call" and "backprop" in frame.f_code.co_name:
            raise KeyboardInterrupt

    x, y = np.array([[-1.0], [1.0]]), np.array([0, 1])
    train = partial(train_by_adam, x, y, width=2, decay=0, steps=3, random=np.random.default_rng(0))
    train()
    sys.setprofile(interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            train()
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("truth", deep_ensemble.TRUTHS)
def test_the_terms_of_two_known_members_match_quadrature(truth):
    x = deep_ensemble.GRID
    found = deep_ensemble.terms(np.array([np.column_stack([0 * x, odds]) for odds in (x, 2 - x)]), truth)

    def naive(x):
        p, members = expit(deep_ensemble.TRUTHS[truth].function(x)), expit([x, 2 - x])
        q, within = members.mean(), stats.entropy([members, 1 - members]).mean()
        total = stats.entropy([q, 1 - q])
        error = stats.entropy([p, 1 - p], [q, 1 - q])
        return np.array([total, within, total - within, stats.entropy([p, 1 - p]), error]) / 4

    expected = integrate.quad_vec(naive, -2, 2, epsrel=1e-7)[0]
    assert [found[term].mean() for term in deep_ensemble.TERMS] == pytest.approx(expected, rel=1e-4)


def test_a_saturated_ensemble_has_a_finite_error():
    logits = np.broadcast_to([0.0, 2000.0], (2, len(deep_ensemble.GRID), 2))
    assert deep_ensemble.terms(logits, "coin")["divergence"] == pytest.approx(1000 - np.log(2))


@pytest.mark.slow
def test_weight_decay_raises_the_error_and_lowers_mutual_information():
    sweep = means(preset("Weight decay"))
    weak, strong = sweep.iloc[0], sweep.iloc[-1]
    assert strong.divergence > 3 * weak.divergence
    assert strong.mutual_information < weak.mutual_information / 3
    assert strong.expected_entropy > weak.expected_entropy + 0.2


@pytest.mark.slow
def test_narrow_networks_call_the_wave_noise():
    sweep = means(preset("Width"))
    gap = sweep.expected_entropy - sweep.true_entropy
    assert gap[2] > 0.15
    assert abs(gap[128]) < 0.05


@pytest.mark.slow
def test_long_training_memorises_coin_flips():
    sweep = means(preset("Training time"))
    longest = sweep.iloc[-1]
    assert longest.expected_entropy < longest.true_entropy - 0.25
    assert sweep.iloc[0].expected_entropy > longest.true_entropy - 0.1
    assert longest.mutual_information < longest.divergence / 10


@pytest.mark.slow
def test_more_members_show_more_mutual_information_but_not_the_error():
    sweep = means(preset("More members"))
    assert 1.1 * sweep.mutual_information[2] < sweep.mutual_information[10] < sweep.divergence[10] / 2


@pytest.mark.slow
def test_the_usual_story_holds_with_more_data():
    sweep = means(preset("usual story"))
    least, most = sweep.iloc[0], sweep.iloc[-1]
    assert most.expected_entropy == pytest.approx(most.true_entropy, abs=0.02)
    assert most.mutual_information < least.mutual_information / 5
    assert most.divergence < least.divergence / 5
    assert 1 / 3 < most.mutual_information / most.divergence < 3
    assert sweep.mutual_information.loc[:300].is_monotonic_decreasing
    # Past that it would go on falling as 1/n, were it not for the noise of training.
    tenfold = preset("usual story", **{"study.n": 10_000}).quantities
    assert tenfold["mutual_information"] > sweep.mutual_information[300] / 3


@pytest.mark.slow
def test_amortised_networks_match_the_total_and_miss_the_mutual_information():
    report = preset("total without")
    values = report.quantities
    assert "matches the exact predictive" in report.findings["answer"]
    assert values["error_in_range"] < 1e-3
    assert values["total_gap_in_range"] < 0.01
    assert values["error_beyond_range"] > 100 * values["error_in_range"]
    assert values["mutual_information_without_data"] == pytest.approx(np.log(2) - 0.5)
    within = means(report, "sizes", "n").loc[:40]
    assert (within.disagreement < within.mutual_information / 20).all()
    assert values["recovered"] == pytest.approx(values["mutual_information"], rel=0.25)
    # Version 0.1.0 summed over every path. Training follows the processor's rounding, hence the 5%.
    assert abs(values["recovered"] - 0.065933) < 3 * values["recovered_standard_error"] + 0.05 * 0.065933
    assert values["recoverable"] == pytest.approx(0.06372580789541)
    splits = report.tables["splits"]
    assert splits.total.to_numpy() == pytest.approx(entropy(values["prediction"]))
    assert splits.mutual_information.max() > 100 * splits.mutual_information.min()


@pytest.mark.slow
def test_another_prior_costs_what_it_costs_exact_inference():
    report = preset("different prior")
    values = report.quantities
    assert "misses the exact predictive" in report.findings["answer"]
    assert values["prior_error_without_data"] == pytest.approx(stats.entropy([0.8, 0.2], [0.5, 0.5]))
    assert values["error_without_data"] == pytest.approx(values["prior_error_without_data"], rel=0.1)
    assert values["disagreement_without_data"] < values["error_without_data"] / 100


@pytest.mark.slow
def test_imagining_past_the_training_range_fails():
    report = preset("too far")
    values = report.quantities
    assert values["recoverable"] == pytest.approx(values["mutual_information"], rel=0.02)
    assert abs(values["recovered"] / values["mutual_information"] - 1) > 0.5
    assert "past its training range" in report.findings["recovery"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("title", "passed", "words"), [("passing", 3, "all 3"), ("failing", 0, "none of the 3")]
)
def test_a_network_passes_the_tests_in_its_training_range_and_fails_beyond(title, passed, words):
    report = preset(title)
    assert report.quantities["coherent_networks"] == passed and words in report.findings["tests"]
    assert ("trained on at most 6" in report.findings["tests"]) == (not passed)


def test_imagined_flips_agree_with_a_sum_over_every_path():
    def odds(ones, zeros):
        return np.sin(ones) - 0.3 * zeros

    chances, ends = [], []
    for path in itertools.product((0, 1), repeat=6):
        ones, zeros, chance = 2, 1, 1
        for outcome in path:
            chance *= expit(odds(ones, zeros) * (1 if outcome else -1))
            ones, zeros = ones + outcome, zeros + 1 - outcome
        chances.append(chance)
        ends.append(expit(odds(ones, zeros)))
    found = imagining.learner(lambda a, b: np.column_stack([0 * a, odds(a, b)]), 2, 1).resample(6, 20_000)
    split, mean = found.split(), np.dot(chances, ends)
    assert abs(split.between - entropy(mean) + np.dot(chances, entropy(ends))) < 3 * split.standard_error
    drift, error = imagining.final_drift([found], expit(odds(2, 1)))
    assert abs(drift - abs(mean - expit(odds(2, 1)))) < 3 * error < drift / 10


def test_data_sets_are_weighted_by_the_test_prior():
    values = amortised.at_size([amortised.bayes(1, 1)] * 2, 7, (1, 1), (8, 2))
    k = np.arange(8)
    chance = stats.betabinom(7, 8, 2).pmf(k)
    assert values["network_total"] == pytest.approx(chance @ entropy((k + 1) / 9))
    assert values["total"] == pytest.approx(chance @ entropy((k + 8) / 17))


def test_progress_is_reported_and_a_change_of_unit_trains_nothing():
    nats = preset("Weight decay").quantities
    trained, heard = deep_ensemble.member_logits.cache_info().misses, []
    with progress.listening(lambda fraction, doing: heard.append(fraction)):
        bits = preset("Weight decay", unit="bits").quantities
    assert deep_ensemble.member_logits.cache_info().misses == trained
    assert bits == pytest.approx({name: value / np.log(2) for name, value in nats.items()})
    assert heard == sorted(heard)
    assert heard[-1] > 0.9


def test_too_much_training_is_refused_before_scikit_learn_is_loaded():
    script = """
import sys
from oracle.experiments.networks import EXPERIMENT
for settings in (
    {"study.width": 256, "study.steps": 5000},
    {"study": "amortised", "study.largest": 100, "study.members": 10, "seeds": 10},
):
    try:
        EXPERIMENT.run(EXPERIMENT.scenario(settings))
    except ValueError as error:
        print(error)
print("sklearn" in sys.modules)
"""
    root = Path(__file__).parents[2]
    output = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True).stdout
    assert output.count("more training than one run may do") == 2
    assert output.endswith("False\n")
