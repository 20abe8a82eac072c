import math

import numpy as np
import pytest
from ensembles import naive
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from oracle import decompose_gaussian_ensemble as decompose


def mixture_entropy(means, variances):
    """−E log q under each member in turn, by adaptive quadrature in that member's own units."""
    means, deviations = np.array(means, float), np.sqrt(variances)
    total = 0
    for mean, deviation in zip(means, deviations, strict=True):

        def integrand(z, mean=mean, deviation=deviation):
            logs = -0.5 * ((mean - means + deviation * z) / deviations) ** 2 - np.log(deviations)
            return math.exp(-z * z / 2) * (
                math.log(len(means) * math.sqrt(2 * math.pi)) - np.logaddexp.reduce(logs)
            )

        marks = np.unique(((means - mean)[:, None] + deviations[:, None] * np.arange(-12, 13, 3)) / deviation)
        total += integrate.quad(
            integrand, -10, 10, points=marks[abs(marks) < 10], epsabs=1e-11, epsrel=1e-12, limit=500
        )[0]
    return total / len(means) / math.sqrt(2 * math.pi)


def test_known_values():
    assert decompose([-10, 10], [1, 1], "member").mutual_information == pytest.approx(math.log(2), abs=1e-14)
    result = decompose([0, 1], 1, "member")
    assert result.mutual_information == pytest.approx(0.111421482185, abs=1e-12)
    assert result.expected_entropy == pytest.approx(stats.norm().entropy())
    assert result.ceiling == math.log(2)


@given(st.lists(st.tuples(st.floats(-8, 8), st.floats(-5, 3)), min_size=2, max_size=5))
def test_the_total_is_the_entropy_of_the_mixture(members):
    means, variances = [mean for mean, _ in members], [100**power for _, power in members]
    assert decompose(means, variances, "member").total == pytest.approx(
        mixture_entropy(means, variances), abs=1e-9
    )


@pytest.mark.parametrize("deviation", [1, 1.001, 1.4, 1.999])
@pytest.mark.parametrize("distance", [3, 5, 6.5, 8, 11])
def test_the_hardest_distances_for_the_quadrature(deviation, distance):
    means, variances = [0.3, 0.3 + distance * deviation], [deviation**2] * 2
    assert decompose(means, variances, "member").total == pytest.approx(
        mixture_entropy(means, variances), abs=1e-9
    )


@pytest.mark.parametrize(("shift", "scale"), [(2.0**50, 1), (0, 1e-150), (0, 1e149)])
def test_mutual_information_ignores_origin_and_unit(shift, scale):
    found = decompose([shift, shift + scale], scale**2, "member").mutual_information
    assert found == pytest.approx(0.111421482185, abs=1e-11)


def test_members_narrower_than_the_spacing_of_floats():
    pair = decompose([0, 0], [1, 9], "member").mutual_information
    found = decompose(
        [1e20, 1e20, -1e150, 1e20], [1e-300, 9e-300, 5e-324, 1e300], "member"
    ).mutual_information
    assert found == pytest.approx(pair / 2 + 1.5 * math.log(2), abs=1e-11)


def test_identical_and_nearly_identical_members():
    assert decompose([0.1] * 7, 0.3, "member").mutual_information == 0
    assert decompose([0, 1e-7], 1, "member").mutual_information == pytest.approx(1e-14 / 8, rel=1e-6, abs=0)


def test_items_in_many_blocks_and_any_layout():
    random = np.random.default_rng(0)
    means, variances = random.normal(0, 3, (40, 3, 30)), np.exp(random.normal(0, 3, (40, 3, 30)))
    total = decompose(means, variances, "item member item").total
    for i, j in [(0, 0), (20, 7), (39, 29)]:
        assert total[i, j] == pytest.approx(mixture_entropy(means[i, :, j], variances[i, :, j]), abs=1e-9)


MEANS, VARIANCES = np.array([1000, 1001.5, 999, 1003]), np.array([1, 0.2, 3, 2])


def test_variance_and_pairwise():
    result = decompose(MEANS, VARIANCES, "member", "variance")
    assert (result.within, result.between) == pytest.approx((VARIANCES.mean(), MEANS.var()))
    ratio, gap = VARIANCES[:, None] / VARIANCES, MEANS[:, None] - MEANS
    pairs = (ratio - 1 - np.log(ratio) + gap**2 / VARIANCES) / 2
    assert decompose(MEANS, VARIANCES, "member", "pairwise").between == pytest.approx(pairs.mean(), rel=1e-12)


@pytest.mark.parametrize("measure", ["entropy", "variance", "pairwise"])
def test_jackknife(measure):
    result = decompose(MEANS, VARIANCES, "member", measure, jackknife=True)
    expected = naive.jackknife(
        lambda kept: decompose(MEANS[kept], VARIANCES[kept], "member", measure).between, 4
    )
    assert_allclose(result.bias, expected[0], 1e-6)


@pytest.mark.parametrize("y", [1000.5, 0])
def test_log_loss(y):
    expected = math.log(4) - special.logsumexp(stats.norm(MEANS, VARIANCES**0.5).logpdf(y))
    assert decompose(MEANS, VARIANCES, "member", labels=y).log_loss == pytest.approx(expected, rel=1e-12)


def test_one_member():
    with pytest.warns(UserWarning, match="says nothing"):
        assert decompose([3], [2], "member").mutual_information == 0


@pytest.mark.parametrize(
    ("means", "variances", "layout", "message"),
    [
        ([[0, 1], [2, np.nan]], 1, "member item", r"means.*\[1, 1\] \(member 1, item 1\) is NaN"),
        ([0, np.inf], 1, "member", r"means.*\[1\]"),
        ([0, 1], [1, 0], "member", r"\[1\].*variance of 0"),
        ([[0, 1], [2, 3]], [1, 2], "member item", "shape of means"),
        ([[0, 1], [2, 3]], 1, "member class", "layout must"),
    ],
)
def test_refusals(means, variances, layout, message):
    with pytest.raises(ValueError, match=message):
        decompose(means, variances, layout)
