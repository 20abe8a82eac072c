"""What each preset of "Is it reducible?" claims, and that its sentences follow the numbers."""

import math

import pytest

from oracle.experiments.reducible import EXPERIMENT, other_models, posterior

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


def test_the_verdict_is_for_the_chosen_amount():
    verdicts = {more: run(CONFIDENT | {"more": more}).findings["verdict"] for more in (0, 1, 37)}
    assert "nothing is promised" in verdicts[0] and "After 1 more observation," in verdicts[1]
    assert "After 37 more observations" in verdicts[37]


@pytest.mark.parametrize(
    ("truth", "model", "values"),
    [
        ("normal", "beta-bernoulli", "real numbers"),
        ("poisson", "beta-bernoulli", "values above 1"),
        ("poisson", "normal-normal", "counts"),
        ("laplace", "gamma-exponential", "values below 0"),
    ],
)
def test_a_truth_that_the_model_cannot_produce_leads_to_models_that_can(truth, model, values):
    settings = {"truth": truth, "model": model, "n": 20}
    with pytest.raises(ValueError, match=f"gives {values}.*one of these models: [A-Z]"):
        run(settings)
    for name in other_models(EXPERIMENT.scenario(settings)):
        assert posterior(EXPERIMENT.scenario(settings | {"model": name})).declaration.name == name


@pytest.mark.slow
def test_a_withheld_error_gives_no_verdict():
    strong = {"model": "normal-inverse-gamma", "model.kappa": 500, "model.shape": 500, "model.scale": 500}
    report = run({"truth": "student-t", "truth.df": 2.2, "more": 1} | strong)
    assert report.quantities["standard_error"] is None and "± unknown" in report.findings["answer"]
    assert "too heavy" in report.findings["verdict"] and "too heavy" in report.findings["method"]
