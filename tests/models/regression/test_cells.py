import numpy as np
import pytest

from oracle.models.regression.cells import CellClassifier


def test_each_cell_counts_its_own_labels():
    model = CellClassifier.prior(0, 1, 2, 3).update([-5, 0.1, 0.5, 1, 9], [0, 0, 1, 2, 2])
    assert model.at([0.2, 0.7]).alpha.tolist() == [[3, 1, 1], [1, 2, 3]]


def test_epig_is_the_expected_drop_in_the_targets_entropy():
    model = CellClassifier.prior(0, 1, 3, 3, 0.5).update([0.1, 0.2, 0.5], [0, 2, 1])
    targets = [0.1, 0.15, 0.6]

    def entropy(classifier):
        return classifier.at(targets).decompose().total.mean()

    for x in (0.05, 0.4, 0.9):
        chances = np.exp(model.at(x).predictive.logpmf(np.arange(3)))
        after = sum(chance * entropy(model.update(x, y)) for y, chance in enumerate(chances))
        assert model.epig([x], targets)[0] == pytest.approx(entropy(model) - after, abs=1e-14)


def test_an_unknown_class_is_refused():
    with pytest.raises(ValueError, match="classes from 0 to 1"):
        CellClassifier.prior(0, 1, 2, 2).update([0.5], [2])
