import numpy as np
import pytest

from oracle.io.examples import EXAMPLES

# Size and sum of each published data set.
PUBLISHED = {
    "horse-kicks": (200, 122),
    "doctor-visits": (20190, 57752),
    "saxony": (6115, 38100),
    "newcomb": (66, 1730),
    "coal-intervals": (190, 40549),
    "mcycle": (133, -3397.6),
}


@pytest.mark.parametrize("key", EXAMPLES)
def test_examples_hold_the_published_figures(key):
    example = EXAMPLES[key]
    values, counts, _ = example.observations()
    assert (counts.sum(), values @ counts) == pytest.approx(PUBLISHED[key])
    assert example.table().notes(example.column, example.counts, example.x)[1:] == []


def test_order_is_kept():
    assert EXAMPLES["newcomb"].observations().values[:3].tolist() == [28, -44, 29]
    assert EXAMPLES["coal-intervals"].observations().values[:3].tolist() == [157, 123, 2]
    times, _, _ = EXAMPLES["mcycle"].table().pairs("time_ms", "accel_g")
    assert (np.diff(times) >= 0).all()
