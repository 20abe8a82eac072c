import tracemalloc

import numpy as np
import pytest
from ensembles import naive
from ensembles.test_categorical import LAYOUT, Tensor, logits, probabilities
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, special

import oracle
from oracle.ensembles import Ensemble
from oracle.measures import MEASURES, Measure

pytestmark = pytest.mark.usefixtures("route")
EVERY = MEASURES | {"cubic": Measure(name="cubic", entropy=lambda p: 1 - (p**3).sum(axis=-1))}


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("weights", [None, [1e-9, 3, 0, 1, 2]])
@pytest.mark.parametrize(("shared", "own"), [(0, 2), (2, 1e-5), (12, 1), (0, 25)])
def test_every_measure_is_its_definition(name, weights, shared, own):
    array = logits(items=3, classes=4, shared=shared, own=own)
    result = Ensemble(array, LAYOUT, "logits", weights).decompose(EVERY[name])
    found = np.array([result.total, result.within, result.between])
    assert (found >= 0).all()
    assert (result.between <= result.ceiling).all()
    # A user's own G is known only as a difference, and zero-one's part between can be exactly 0.
    assert_allclose(
        found, naive.terms(array, "logits", name, weights), 1e-8, 1e-15 if name == "cubic" else 1e-30
    )


@pytest.mark.parametrize("name", EVERY)
def test_identical_members_and_one_class_leave_nothing_between(name):
    assert (
        not Ensemble(np.repeat(probabilities(1), 3, axis=0), LAYOUT, weights=[1, 2, 4])
        .split(EVERY[name])
        .between.any()
    )
    assert not Ensemble(np.ones((3, 4, 1)), LAYOUT).split(EVERY[name]).total.any()


@pytest.mark.parametrize("name", ["entropy", "variance", "brier", "zero-one", "spherical"])
def test_members_that_share_no_class_reach_the_ceiling(name):
    result = Ensemble(np.eye(3), "member class", weights=[5, 2, 1]).decompose(name)
    assert (
        result.between
        == result.ceiling
        == pytest.approx(naive.terms(np.eye(3)[:, None], measure=name, weights=[5, 2, 1])[2, 0])
    )


def test_a_member_of_no_weight_rules_nothing_out():
    result = Ensemble([[0.5, 0.5, 0], [0.4, 0.6, 0], [0, 0, 1]], "member class", weights=[1, 1, 0])
    for measure in ("entropy", "pairwise"):
        right = oracle.decompose_ensemble([[0.5, 0.5], [0.4, 0.6]], "member class", measure=measure).between
        assert result.decompose(measure).between == pytest.approx(right, rel=1e-12)


def test_a_measure_that_is_not_concave_is_refused():
    with pytest.raises(ValueError, match="concave"):
        Ensemble(probabilities(), LAYOUT).decompose(
            Measure(name="convex", entropy=lambda p: (p**2).sum(axis=-1))
        )


@pytest.mark.parametrize("weights", [[1, 2], [1, 1, 1, 1, -1], [0] * 5, [1, 1, 1, 1, np.nan], "heavy"])
def test_bad_weights(weights):
    with pytest.raises(ValueError, match="weights must"):
        Ensemble(probabilities(), LAYOUT, weights=weights)


@pytest.mark.parametrize("name", EVERY)
def test_the_weighted_jackknife_is_that_of_leaving_members_out(name):
    array, weights = probabilities(items=2, classes=3), np.array([1, 3, 0.5, 1, 2])
    result = Ensemble(array, LAYOUT, weights=weights).decompose(EVERY[name], jackknife=True)
    right = naive.jackknife(lambda kept: naive.terms(array[kept], measure=name, weights=weights[kept])[2], 5)
    assert_allclose(result.bias, right[0], 1e-8, 1e-15)


def chains(items, offsets=(0, 0, 0, 0)):
    noise = np.random.default_rng(0).normal(size=(4, 600, items))
    walk = signal.lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], noise, axis=1)[:, 100:]
    return walk + np.array(offsets)[:, None, None]


def test_the_error_along_draws_allows_for_their_autocorrelation():
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    exact = Ensemble(special.expit(nodes), "member", weights=weights).split().between
    draws = chains(150)
    result = Ensemble(draws, "chain draw item", "logits").split()
    assert np.mean(np.abs(result.between - exact) < 1.96 * result.standard_error) >= 0.9
    assert np.nanmean(result.standard_error) == pytest.approx(result.between.std(), rel=0.2)
    other = Ensemble(draws[..., :20].transpose(1, 2, 0), "draw item chain", "logits").split()
    assert_allclose(other.standard_error, result.standard_error[:20])


def test_chains_on_either_side_of_the_mean_are_refused():
    with pytest.raises(ValueError, match=r"chains.*disagree.*'member'"):
        Ensemble(chains(2, [3, -3, 3, -3]), "chain draw item", "logits").decompose()
    with pytest.raises(ValueError, match="No draw moved"):
        Ensemble(np.broadcast_to([0.2, 0.3, 0.5], (2, 10, 3)), "chain draw class").decompose()


def test_the_posteriors_interface():
    array = probabilities(3, 6, 4)
    images = array.reshape(3, 2, 3, 4).transpose(1, 3, 0, 2)
    ensemble = Ensemble(images, "item class member item", weights=[3, 0, 1])
    assert ensemble.batch_shape == (2, 3)
    assert_allclose(ensemble.predictive.probabilities().reshape(6, 4), 0.75 * array[0] + 0.25 * array[2])
    whole = ensemble.decompose().between
    for key in (1, (1, 2), (slice(None), [2, 0]), whole > whole.mean(), slice(0)):
        assert_allclose(ensemble[key].decompose().between, whole[key])

    draws = ensemble.sample(2000, seed=0).reshape(2000, 6, 4)
    counts = [np.isclose(draws, member).all(axis=(1, 2)).sum() for member in array]
    assert sum(counts) == 2000
    assert counts == [pytest.approx(1500, abs=80), 0, pytest.approx(500, abs=80)]
    with pytest.raises(AttributeError):
        ensemble.weights = None


def test_each_item_is_compared_with_its_own_truth():
    array, truth = probabilities(), probabilities(1, seed=1)[0]
    found = oracle.compare(Ensemble(array, LAYOUT), truth)
    assert_allclose(found.divergence, special.rel_entr(truth, array.mean(axis=0)).sum(axis=1))
    assert found.well_specified is None
    single = oracle.compare(Ensemble(array[:, 0], "member class"), truth[0], measure="brier")
    assert single.divergence == pytest.approx(np.square(truth[0] - array[:, 0].mean(axis=0)).sum())


def test_a_long_column_of_items():
    array = probabilities(2, 1000, 2)
    index = np.random.default_rng(0).integers(1000, size=(12_000, 1))
    taken = Ensemble(array.reshape(2, 10, 100, 2), "member item item class").take(index)
    assert_allclose(taken.members.probabilities(), array[:, index])


def test_named_dimensions_must_fit_the_layout():
    array = pytest.importorskip("xarray").DataArray(probabilities(), dims=("draw", "site", "class"))
    assert Ensemble(array, "draw item class").batch_shape == (4,)
    with pytest.raises(ValueError, match="own dimensions"):
        Ensemble(array, "item draw class")


def test_a_list_of_tensors_and_a_range_of_items():
    array = probabilities()
    ensemble = Ensemble([Tensor(member) for member in array], LAYOUT)
    assert_array_equal(
        ensemble.split(items=slice(1, 3)).between, oracle.decompose_ensemble(array, LAYOUT).between[1:3]
    )


@pytest.mark.parametrize("name", ["entropy", "crps", "cubic"])
def test_memory_stays_small(name):
    array = np.broadcast_to(probabilities(10, 1, 100), (10, 6000, 100))
    tracemalloc.start()
    Ensemble(array, LAYOUT).decompose(EVERY[name])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < array.nbytes / 4
