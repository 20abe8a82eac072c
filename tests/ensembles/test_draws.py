import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from ensembles.autoregressive import chains
from numpy.testing import assert_allclose
from scipy import special, stats

import oracle
from oracle import Draws, progress

RATES = np.random.default_rng(0).uniform(4, 8, (2, 80, 3))
NAMED = xr.DataArray(RATES, dims=("chain", "draw", "ward"), coords={"ward": ["a", "b", "c"]})


def poisson_chains(correlation, shape):
    """Draws from a gamma posterior, and that posterior's mutual information."""
    levels = np.linspace(-7, 7, 3000)
    rates = np.interp(
        chains(correlation, shape, seed=1), levels, stats.gamma.ppf(special.ndtr(levels), 12) / 4
    )
    return stats.poisson(rates), oracle.GammaPoisson(shape=12, rate=4).decompose().between


@pytest.mark.parametrize("correlation", [0, pytest.param(0.9, marks=pytest.mark.slow)])
def test_the_interval_covers_along_a_draw_axis(correlation):
    members, right = poisson_chains(correlation, (4, 500, 400 if correlation else 100))
    split = Draws(members, "chain draw item").split()
    assert 0.9 <= np.mean(np.abs(split.between - right) <= 1.96 * split.standard_error) <= 0.985


@pytest.mark.parametrize("layout", ["member member item", "member item"])
def test_draws_taken_as_independent_get_no_error(layout):
    rates = poisson_chains(0.9, (4, 500, 5))[0].args[0]
    split = Draws(
        stats.poisson(rates if layout.count("member") > 1 else rates.reshape(-1, 5)), layout
    ).decompose(jackknife=True)
    assert np.isnan([split.standard_error, split.bias]).all()
    assert "draw" in split.notes[0]


@pytest.mark.parametrize("family", [stats.poisson, stats.norm, lambda mu: 1 * stats.Normal(mu=mu) + 1])
def test_chains_on_either_side_of_the_mean_are_refused(family):
    values = 10 + 0.1 * chains(0, (2, 200, 3), seed=0)
    assert not Draws(family(values), "chain draw item").decompose().notes
    values[0, :, 1] += 1
    with pytest.raises(ValueError, match="disagree at item 1") as refusal:
        Draws(family(values), "chain draw item").decompose()
    assert Draws(family(values), **refusal.value.remedy).decompose("variance").between[1] == pytest.approx(
        values[..., 1].var()
    )


def test_chains_that_never_moved_are_refused_but_a_constant_item_is_not():
    rates = RATES.copy()
    rates[..., 0] = 3
    draws = Draws(stats.poisson(rates), "chain draw item")
    assert draws.decompose().between[0] == draws[0].decompose().between == 0
    rates[1] = rates[1, 0]
    with pytest.raises(ValueError, match="1 of the 2 chains never moved"):
        Draws(stats.poisson(rates), "chain draw item").decompose()
    with pytest.raises(ValueError, match="No draw moved"):
        oracle.compare(Draws(stats.poisson(np.full(10, 3)), "draw"), stats.poisson(3))


def test_any_order_of_axes():
    right = Draws(stats.nbinom(RATES, 0.5), "chain draw item").split()
    found = Draws(stats.nbinom(RATES.T, 0.5), "item draw chain").split()
    assert_allclose([found.between, found.standard_error], [right.between, right.standard_error], 1e-7)
    alone = Draws(stats.nbinom(RATES[..., 1], 0.5), "chain draw").split()
    assert (alone.between, alone.standard_error) == pytest.approx((right.between[1], right.standard_error[1]))
    assert Draws(stats.poisson(RATES[..., :0]), "chain draw item").split().between.shape == (0,)


@pytest.mark.parametrize("measure", ["entropy", "pairwise", "variance"])
def test_weights_count_as_copies_and_none_as_absence(measure):
    found = Draws(stats.poisson([2, 0, 5, 9]), "member", weights=[2, 0, 1, 1]).decompose(measure)
    right = Draws(stats.poisson([2, 2, 5, 9]), "member").decompose(measure)
    assert (found.within, found.between) == pytest.approx((right.within, right.between))


def test_named_dimensions_are_matched_by_name_and_label_the_items():
    share = xr.DataArray(np.random.default_rng(1).uniform(0.4, 0.6, (80, 2)), dims=("draw", "chain"))
    draws = Draws(stats.nbinom(NAMED, share), "chain draw item")
    right = Draws(stats.nbinom(RATES, share.values.T[..., None]), "chain draw item").split()
    frame = draws.split().to_frame()
    assert frame["between"].tolist() == right.between.tolist()
    assert (frame.index.name, list(frame.index)) == ("ward", ["a", "b", "c"])
    assert list(draws[1:].split().to_frame().index) == ["b", "c"]
    assert list(oracle.compare(draws, stats.poisson([4, 5, 6])).to_frame().index) == ["a", "b", "c"]


def test_named_chains_may_be_split_as_they_are():
    found = Draws(stats.poisson(NAMED), "member member item").decompose()
    assert_allclose(found.between, Draws(stats.poisson(RATES), "chain draw item").decompose().between)


def test_stacked_samples_and_two_item_dimensions():
    stacked = Draws(stats.poisson(NAMED.stack(sample=("chain", "draw"))), "item member").split()
    assert_allclose(stacked.between, Draws(stats.poisson(RATES), "chain draw item").split().between)
    exposure = xr.DataArray([1, 2], coords={"year": [2020, 2021]})
    frame = Draws(stats.poisson(NAMED * exposure), "chain draw item item").split().to_frame()
    assert frame.loc[("b", 2020), "between"] == pytest.approx(stacked.between[1])


@pytest.mark.slow
def test_xarray_is_not_needed():
    code = "import sys; sys.modules['xarray'] = None; import oracle; from scipy import stats; "
    subprocess.run(
        [sys.executable, "-c", code + "oracle.Draws(stats.poisson([1, 2]), 'member').split()"], check=True
    )


def test_log_loss_and_the_predictive():
    draws, y = Draws(stats.poisson(RATES), "chain draw item"), [0, 5, 400]
    right = np.log(160) - special.logsumexp(stats.poisson.logpmf(y, RATES), axis=(0, 1))
    assert_allclose([draws.split(labels=y).log_loss, -draws.predictive.logpmf(y)], [right] * 2, 1e-12)


def test_gaussian_members_are_draws_of_a_normal():
    means, variances = RATES[0, :4], np.array([1, 4, 0.25, 9])
    for measure in ("entropy", "variance", "pairwise", "crps"):
        found = Draws(stats.norm(means, np.sqrt(variances)[:, None]), "member item").decompose(measure)
        short = oracle.decompose_gaussian_ensemble(means, variances, "member item", measure)
        assert_allclose([found.within, found.between], [short.within, short.between], 1e-13)


def test_members_with_no_variance():
    draws = Draws(stats.norm([1, 2, 6], 0), "member")
    for split in (
        draws.decompose("variance"),
        oracle.decompose_gaussian_ensemble([1, 2, 6], 0, "member", "variance"),
    ):
        assert (split.within, split.between) == pytest.approx((0, 14 / 3))
    assert draws.decompose("crps").between == pytest.approx((1 + 4 + 5) / 9)
    with pytest.raises(ValueError, match="variance of 0"):
        draws.decompose()


def test_long_work_reports_progress():
    seen = []
    with progress.listening(lambda fraction, _: seen.append(fraction)):
        Draws(stats.poisson(np.ones((2000, 70))), "member item").decompose()
    assert len(seen) > 2 and seen == sorted(seen)


def test_the_parameters_are_copied():
    rates = np.array([90.0, 110])
    draws = Draws(stats.poisson(rates), "member")
    rates[:] = 1
    assert draws.decompose("variance").between == 100


@pytest.mark.parametrize(
    ("members", "layout", "message"),
    [
        (stats.poisson([[1, 2], [3, -1]]), "member item", r"\[1, 1\] \(member 1, item 1\)"),
        (stats.poisson([1, np.inf]), "member", "member 1"),
        (stats.t(3, [0, np.nan]), "member", "member 1"),
        (stats.t(3, [0, np.inf]), "member", "member 1"),
        (stats.t(3, 0, [1, np.inf]), "member", "member 1"),
        (stats.gamma([1, 2], scale=[1, 0]), "member", "member 1"),
        (stats.poisson(RATES), "member item", "names 2 axes"),
        (stats.poisson(RATES), "member item class", "layout must"),
        (stats.poisson(NAMED), "draw chain item", "does not fit"),
        (stats.poisson(NAMED), "item member member", "does not fit"),
        (
            stats.norm(NAMED, NAMED.assign_coords(ward=["c", "b", "z"])),
            "chain draw item",
            "other coordinates",
        ),
        (stats.norm(RATES, RATES[..., 0]), "chain draw item", "broadcast"),
        (stats.poisson, "member", "with its parameters"),
        (RATES, "chain draw item", "SciPy distribution"),
        (stats.multivariate_normal([0, 1]), "member", "of one outcome"),
        (stats.vonmises([1, 2]), "member", "angles"),
    ],
)
def test_refusals(members, layout, message):
    with pytest.raises(ValueError, match=message):
        Draws(members, layout)


def test_a_measure_of_counts_is_refused_for_densities():
    with pytest.raises(ValueError, match="zero-one"):
        Draws(stats.gamma([1, 2]), "member").decompose("zero-one")
