import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from oracle.ensembles.layout import MemberArray, parse


def test_every_range_of_items_on_several_axes():
    array = np.arange(2 * 3 * 2 * 2 * 4).reshape(2, 3, 2, 2, 4)
    arranged = MemberArray(array, parse("item member class item item"))
    flat = array.transpose(1, 0, 3, 4, 2).reshape(3, 16, 2)
    for start, stop in itertools.combinations_with_replacement(range(17), 2):
        assert_array_equal(arranged.read(slice(start, stop)), flat[:, start:stop])
    assert np.shares_memory(arranged.read(slice(8, 16)), array)


def test_chains_and_draws_are_members():
    array = np.arange(30).reshape(5, 3, 2)
    arranged = MemberArray(array, parse("draw item chain"))
    assert (arranged.members, arranged.items) == (10, 3)
    assert_array_equal(arranged.by_chain(arranged.read(slice(0, 3))[..., 0]), array.transpose(2, 0, 1))
    assert arranged.place(3, 2) == "[1, 2, 1] (draw 1, item 2, chain 1)"
    with pytest.raises(ValueError, match="'draw' at most once"):
        parse("draw draw")
