import math

import numpy as np
import pytest
from scipy import special

from oracle.numerics.adaptive import integrate


@pytest.mark.parametrize(
    ("function", "ends", "whole", "right"),
    [
        (lambda x: np.abs(x - 1 / 3), (0, 1), False, 5 / 18),
        (lambda x: 1.0 * (x > 0.7501), (0, 1), False, 0.2499),
        (lambda x: -np.log(x) * x**-0.99, (0, 1), False, 1e4),
        (lambda x: np.log(2 - x) * (2 - x) ** -0.95 * (x > 1), (0, 2), False, -400),
        (lambda x: x**-0.9, (0, 1), False, 10),
        (lambda x: 1 / (1 + x * x), (-np.inf, np.inf), False, math.pi),
        (lambda x: (1 + x) ** -1.01, (0, np.inf), False, 100),
        (lambda x: 1 / (1 + x), (0, np.inf), False, math.inf),
        (lambda k: (1 + k) ** -1.5, (0, np.inf), True, special.zeta(1.5)),
        (lambda k: np.where(k > 3, np.inf, 1), (0, np.inf), True, math.inf),
        (lambda k: k**2, (0, 10**6), True, 10**6 * (10**6 + 1) * (2 * 10**6 + 1) / 6),
        (lambda k: 1 / (1 + k) + (k == 9000), (0, 9000), True, special.psi(9002) + np.euler_gamma + 1),
    ],
)
def test_kinks_singular_ends_heavy_tails_and_long_sums(function, ends, whole, right):
    found = integrate(lambda x, _: function(x), [[0.5, 1]], ends, whole=whole)
    assert found.settled(1e-8) and found.value == pytest.approx([right], rel=1e-9)


def test_each_row_has_its_own_integrand_and_may_have_several():
    powers = np.array([1, 2, 30])
    found = integrate(lambda x, row: [x ** powers[row, None], np.cos(x)], [[0, 1]] * 3)
    assert found.value == pytest.approx(np.array([1 / (powers + 1), [math.sin(1)] * 3]))


def test_what_cannot_be_resolved_does_not_settle():
    assert not integrate(lambda x, _: np.sin(1e9 * x) ** 2, [[0, 1]]).settled(1e-8)
    assert not integrate(lambda x, _: np.where(x > 0.5, np.nan, 1), [[0, 1]]).settled(1e-8)
