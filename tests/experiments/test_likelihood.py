import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from oracle.experiments.likelihood import EXPERIMENT, fits
from oracle.experiments.likelihood.settings import LIKELIHOODS
from oracle.models import location_scale

PRESETS = {preset.title: preset.settings for preset in EXPERIMENT.presets}


def run(settings):
    return EXPERIMENT.run(EXPERIMENT.scenario(settings))


def entropies(report):
    return np.array([report.quantities[f"expected_entropy_{key}"] for key in LIKELIHOODS])


def test_one_data_set_gives_four_values():
    values = entropies(run(PRESETS["Heavy tails, four answers"]))
    assert min(abs(a - b) for a, b in itertools.combinations(values, 2)) > 0.1
    assert values[0] == pytest.approx(math.log(2 * math.pi * math.e) / 2)


def test_newcombs_outliers_move_each_loss_differently():
    kept, dropped = (
        run(PRESETS["Newcomb's light, with its outliers"]),
        run(PRESETS["Newcomb's light, without them"]),
    )
    assert (kept.quantities["n"], dropped.quantities["n"]) == (66, 64)
    fixed, learned, laplace, student = entropies(kept) - entropies(dropped)
    assert fixed == 0 and student < 0.11 < laplace < learned
    assert math.exp(learned) == pytest.approx(2, abs=0.15)
    assert np.ptp(entropies(dropped)[1:]) < 0.05
    assert kept.findings["outliers"] == dropped.findings["outliers"]
    assert f"−{learned:.3} nats under squared loss with learned noise" in kept.findings["outliers"]
    assert "true_entropy" not in kept.quantities and "Stigler" in kept.findings["source"]


def test_squared_loss_is_right_for_normal_noise():
    report = run(PRESETS["When squared loss is right"])
    fixed, learned, laplace, student = entropies(report) - report.quantities["true_entropy"]
    assert fixed == pytest.approx(0, abs=1e-12) and abs(learned) < 0.03
    assert min(laplace, student) > max(0.02, learned + 0.03)


def test_two_modes_are_booked_as_noise():
    report = run(PRESETS["Two modes: all four are wrong"])
    assert (entropies(report) - report.quantities["true_entropy"] > [0.5, 1.5, 1.5, 1.5]).all()


def test_bits():
    assert entropies(run({"unit": "bits"})) == pytest.approx(entropies(run({})) / math.log(2))


@pytest.mark.parametrize("values", [(3, 3, 3, 3, 3), (0, 0, 0, 0, 1e9), (1e-9, 2e-9, 0, 0, 0), (1e9,) * 1000])
@pytest.mark.slow
def test_awkward_numbers_of_ones_own(values):
    report = run({"source": "own", "source.values": values, "mean": values[0]})
    assert np.isfinite(entropies(report)).all() and "BEYOND" not in report.findings["check"]
    histogram = report.tables["histogram"]
    assert len(histogram) < 100 and histogram.height @ (histogram.right - histogram.left) > 0.79


def test_the_check_shows_a_fault_in_the_quadrature(monkeypatch):
    assert run({}).findings["check"].count("within") == 2
    sound = location_scale.posterior

    def faulty(*arguments):
        found = sound(*arguments)
        return replace(found, mutual_information=found.mutual_information * 1.01)

    monkeypatch.setattr(location_scale, "posterior", faulty)
    monkeypatch.setattr(fits, "_posterior", fits._posterior.__wrapped__)
    assert run({}).findings["check"].count("BEYOND") == 2
