"""What each preset of "Is it reducible?" claims, and that its sentences follow the numbers."""

import math

import pytest

from oracle.experiments.reducible import EXPERIMENT

RIGHT, WRONG, CONFIDENT = (preset.settings for preset in EXPERIMENT.presets)


def run(settings):
    return EXPERIMENT.run(EXPERIMENT.scenario(settings))


def test_a_right_model_keeps_its_promise_only_for_a_typical_truth():
    report = run(RIGHT)
    found = report.quantities
    assert [found["delivered"], found["divergence_fall"]] == pytest.approx([found["promised"]] * 2, rel=0.01)
    assert "promise is kept" in report.findings["verdict"] and "±" not in report.findings["answer"]
    assert "less than was promised" in run(RIGHT | {"truth.probability": 0.4}).findings["verdict"]
    assert "more than was promised" in run(RIGHT | {"truth.probability": 0.01}).findings["verdict"]


@pytest.mark.slow
def test_a_wrong_model_grows_less_sure():
    report = run(WRONG)
    assert (
        report.quantities["delivered"]
        < -report.quantities["promised"]
        < -5 * report.quantities["standard_error"]
    )
    assert "entropy rises by" in report.findings["answer"] and "less sure" in report.findings["verdict"]


def test_a_confident_prior_hides_its_error():
    report = run(CONFIDENT)
    assert report.quantities["divergence_fall"] > 1000 * report.quantities["mutual_information"]
    assert "more to learn than the model knew" in report.findings["verdict"]


def test_bits_and_an_amount_between_the_stops():
    nats, bits = (run(RIGHT | {"more": 37, "unit": unit}) for unit in ("nats", "bits"))
    for name in ("promised", "delivered", "divergence_fall", "total"):
        assert bits.quantities[name] == pytest.approx(nats.quantities[name] / math.log(2))
    assert "37 more observations" in bits.findings["answer"] and "nats" not in str(bits.findings)


@pytest.mark.parametrize(
    ("truth", "message"), [("normal", "count and a density"), ("poisson", "no posterior")]
)
def test_a_truth_that_the_model_cannot_learn_from(truth, message):
    with pytest.raises(ValueError, match=message):
        run({"truth": truth, "model": "beta-bernoulli", "n": 20})
