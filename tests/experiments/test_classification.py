"""The classification experiment: its averages against another route, and each preset's lesson."""

import numpy as np
import pytest
from scipy import integrate, special

from oracle.experiments.classification import EXPERIMENT
from oracle.experiments.classification.labels import Labels

WIDE, FINE, FILLED, NOISY, OVERLAPPING = (preset.settings for preset in EXPERIMENT.presets)


def run(settings):
    return EXPERIMENT.run(EXPERIMENT.scenario(settings))


def test_wide_cells_book_a_function_of_x_as_noise():
    report = run(WIDE)
    assert report.quantities["true_entropy"] == 0
    assert report.quantities["limit_entropy"] == pytest.approx(np.log(2), rel=1e-13)
    assert report.tables["by_n"]["expected_entropy"].iloc[-1] == pytest.approx(np.log(2), abs=1e-4)
    assert report.quantities["mutual_information"] < 0.02


def test_more_cells_turn_it_into_mutual_information_and_more_data_into_nothing():
    wide, fine, filled = (run(settings) for settings in (WIDE, FINE, FILLED))
    assert wide.tables["points"].equals(fine.tables["points"])
    assert fine.quantities["misspecification"] == 0
    assert fine.quantities["mutual_information"] > wide.quantities["expected_entropy"] / 2
    assert fine.quantities["expected_entropy"] < wide.quantities["expected_entropy"] / 4
    assert filled.quantities["total"] < 0.01


def test_matching_cells_find_the_noise_that_is_there():
    found = run(NOISY).quantities
    assert found["true_entropy"] == pytest.approx(-0.76 * np.log(0.76) - 0.24 * np.log(0.06))
    assert found["misspecification"] == 0
    assert abs(found["aleatoric_gap"]) < 0.03


def test_the_real_error_is_least_in_between():
    by_cells = run(OVERLAPPING).tables["by_cells"].set_index("cells")
    assert 3 < by_cells["divergence"].idxmin() < 100
    assert by_cells["mutual_information"].is_monotonic_increasing


def test_a_cell_across_a_stripes_edge():
    # The middle third is half and half, and the outer two are pure.
    found = run({"truth.count": 2, "cells": 3, "unit": "bits"}).quantities
    assert found["misspecification"] == pytest.approx(1 / 3, rel=1e-12)


@pytest.mark.parametrize(("count", "sharpness"), [(1, 2), (10, 20)])
def test_averages_against_simpsons_rule(count, sharpness):
    settings = {
        "truth": "waves",
        "truth.count": count,
        "truth.sharpness": sharpness,
        "classes": 4,
        "cells": 3,
    }
    labels, found = Labels(EXPERIMENT.scenario(settings)), run(settings).quantities
    x, y = labels.sample(200, 0)
    entropy = log_loss = 0
    for cell in range(3):
        alpha = 0.1 + np.bincount(y[(3 * x).astype(int) == cell], minlength=4)
        grid = np.linspace(cell / 3, (cell + 1) / 3, 20_001)
        truth = labels.truth(grid).probabilities()
        entropy += integrate.simpson(special.entr(truth).sum(axis=1), x=grid)
        log_loss -= integrate.simpson(truth @ np.log(alpha / alpha.sum()), x=grid)
    assert found["true_entropy"] == pytest.approx(entropy, abs=1e-10)
    assert found["cross_entropy"] == pytest.approx(log_loss, abs=1e-10)


def test_labels_follow_their_probabilities_and_extend_with_n():
    labels = Labels(EXPERIMENT.scenario(NOISY))
    x, y = labels.sample(100_000, 0)
    np.testing.assert_allclose(np.bincount(y[x < 0.2]) / np.sum(x < 0.2), [0.76, *[0.06] * 4], atol=0.01)
    np.testing.assert_array_equal(labels.sample(9, 0), [x[:9], y[:9]])
