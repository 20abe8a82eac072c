import math

import numpy as np
import pytest
from scipy import special, stats

import oracle
from oracle import reduction
from oracle.models.families import FAMILIES
from oracle.truths import prepare

COUNTS = oracle.GammaPoisson(shape=31, rate=6)
NORMAL = oracle.NormalInverseGamma(mean=0, kappa=1, shape=2, scale=2)
MODELS = {
    name: family(**{key: np.add(value, 2) for key, value in family.typical().arguments().items()})
    for name, family in FAMILIES.items()
}
every_family = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def test_the_check_values():
    found = reduction(COUNTS, 100, stats.nbinom(2, 0.25))
    assert (found.promised, found.delivered) == pytest.approx((0.0719970845, -0.0086264966), abs=1e-10)
    assert (found.standard_error, found.method) == (0, "exact")
    assert reduction(COUNTS, 100).delivered is None


@every_family
def test_the_promise_rises_from_0_to_mutual_information(model):
    found = reduction(model, [0, 1, 10, 1000, 10**8])
    assert found.promised[0] == 0 and np.all(np.diff(found.promised) > 0)
    assert found.promised[-1] == pytest.approx(model.decompose().between, abs=1e-6)


@every_family
def test_one_observation_promises_the_mean_fall_over_the_predictive(model):
    y, weights = model.predictive.quadrature(64)
    kept = weights > 1e-13
    totals = [
        model.update(each).decompose().total for each in y[kept].round(0 if model.kind != "reals" else 15)
    ]
    # The rule for a long tail of counts has nodes between them.
    tolerance = 1e-4 if np.any(y % 1) and model.kind != "reals" else 1e-8
    fall = model.decompose().total - weights[kept] @ totals
    assert reduction(model, 1).promised == pytest.approx(fall, abs=tolerance)


@pytest.mark.slow
@every_family
def test_the_delivery_is_the_mean_over_data_sets(model):
    truth = {"counts": stats.binom(1, 0.8), "classes": stats.binom(2, 0.3), "reals": stats.gamma(2)}[
        model.kind
    ]
    after = [model.update(data).arguments() for data in truth.rvs((300, 6), random_state=0)]
    after = type(model)(**{key: [each[key] for each in after] for key in after[0]})
    now, later, found = (
        oracle.compare(model, truth),
        oracle.compare(after, truth),
        reduction(model, 6, truth, runs=300),
    )
    for falls, value, error in (
        (now.total - later.total, found.delivered, found.standard_error),
        (now.divergence - later.divergence, found.divergence_fall, found.divergence_standard_error),
    ):
        assert abs(falls.mean() - value) <= 4 * math.hypot(stats.sem(falls), error) + 1e-12
        assert error == 0 or error == pytest.approx(stats.sem(falls), rel=0.35)


def test_a_model_keeps_its_promise_on_average_over_its_hypotheses():
    model, (theta, weights) = oracle.BetaBinomial(trials=3, alpha=2, beta=1), special.roots_sh_jacobi(8, 2, 2)
    found = [reduction(model, 4, stats.binom(3, each)) for each in theta]
    for name in ("delivered", "divergence_fall"):
        mean = np.average([getattr(each, name) for each in found], weights=weights)
        assert mean == pytest.approx(found[0].promised, abs=1e-9)


def test_known_noise_delivers_its_promise_whatever_the_truth():
    model, amounts = oracle.NormalNormal(mean=1e9, variance=3, noise_variance=2), np.array([1, 40])
    found, left = reduction(model, amounts, stats.norm(1e9 + 4, 3), runs=200), 1 / (1 / 3 + amounts / 2)
    assert found.promised == pytest.approx(np.log(5 / (2 + left)) / 2, rel=1e-12)
    assert found.delivered == pytest.approx(found.promised, rel=1e-12) and not found.standard_error.any()
    missed = 9 + (4 * left / 3) ** 2 + amounts * (3 * left / 2) ** 2
    right = found.promised + 25 / 10 - missed / (2 + left) / 2
    assert np.all(np.abs(found.divergence_fall - right) < 4 * found.divergence_standard_error)


def test_endless_data_deliver_the_limits():
    truth = oracle.Mixture([oracle.PointMass(0), oracle.PointMass(10)], [0.3, 0.7])
    found, against = reduction(COUNTS, 10**6, truth), oracle.compare(COUNTS, truth)
    assert found.method == "exact"
    assert found.delivered == pytest.approx(against.total - against.limit_entropy, abs=1e-5)
    assert found.divergence_fall == pytest.approx(against.divergence - against.misspecification, abs=1e-5)


def test_a_truth_on_a_lattice_is_summed_exactly():
    truth, tens = oracle.Mixture([oracle.PointMass(0), oracle.PointMass(10)], [0.3, 0.7]), np.arange(201)
    totals = oracle.GammaPoisson(shape=31 + 10 * tens, rate=206).decompose().total
    right = COUNTS.decompose().total - stats.binom.pmf(tens, 200, 0.7) @ totals
    assert reduction(COUNTS, 200, truth).delivered == pytest.approx(right, abs=1e-10)


@pytest.mark.slow
def test_a_heavy_tail_of_counts_is_simulated():
    y, truth = np.arange(1, 3000), stats.zipf(4)
    right = (
        COUNTS.decompose().total - truth.pmf(y) @ oracle.GammaPoisson(shape=31 + y, rate=7).decompose().total
    )
    found = reduction(COUNTS, 1, truth)
    assert "1,000 simulated" in found.method and 0 < abs(found.delivered - right) < 4 * found.standard_error


@pytest.mark.slow
def test_a_heavy_predictive_tail_is_summed_to_its_end():
    """With a uniform prior, P(y, y′) = 2 / ((s + 1)(s + 2)(s + 3)) for s = y + y′, and P(y) = 1 / ((y + 1)(y + 2))."""
    s = np.arange(3e6)
    joint, alone = 2 / ((s + 1) * (s + 2) * (s + 3)), 1 / ((s + 1) * (s + 2))
    beyond = 2 * (math.log(len(s) / 2) + 1) / len(s)  # of the difference, by its integral
    right = 2 * special.entr(alone).sum() - (s + 1) @ special.entr(joint) - beyond
    assert reduction(oracle.BetaGeometric(alpha=1, beta=1), 1).promised == pytest.approx(right, abs=1e-9)


def test_an_amount_does_not_depend_on_the_others():
    whole = reduction(NORMAL, [[30, 0], [2, 30]], stats.t(5), runs=40, seed=3)
    assert whole.delivered[0, 0] == whole.delivered[1, 1] and whole.delivered[0, 1] == 0
    assert whole.delivered[1, 0] == pytest.approx(reduction(NORMAL, 2, stats.t(5), runs=40, seed=3).delivered)
    assert whole.delivered[1, 0] != reduction(NORMAL, 2, stats.t(5), runs=40).delivered
    assert len(whole.to_frame()) == 4 and "Fall in real error" in whole.plot().to_json()


@every_family
def test_models_with_array_parameters(model):
    other = model.update([1, 1, 0])
    both = type(model)(**{key: [each, other.arguments()[key]] for key, each in model.arguments().items()})
    right = [reduction(each, [2, 9]).promised for each in (model, other)]
    assert pytest.approx(np.array(right), abs=1e-11) == reduction(both, [[2], [9]]).promised.T


@pytest.mark.slow
@pytest.mark.parametrize(
    ("truth", "fewest_kept"),
    [(stats.norm(1, 2), 230), (stats.lognorm(1), 120), (stats.lognorm(2), 0), (stats.t(2.5), 0)],
    ids=["normal", "lognormal 1", "lognormal 2", "t"],
)
def test_standard_errors_cover_or_are_withheld(truth, fewest_kept):
    """Under known noise the fall in real error needs only the truth's mean and variance."""
    model, n = oracle.NormalNormal(mean=0, variance=1, noise_variance=1), np.array([1, 10, 100, 1000])
    mean, variance, left = truth.mean(), truth.var(), 1 / (1 + n)
    missed = variance + (mean * left) ** 2 + n * left**2 * variance
    right = np.log(2 / (1 + left)) / 2 + (variance + mean**2) / 4 - missed / (1 + left) / 2
    prepared = prepare(truth)
    found = [reduction(model, n, prepared, runs=200, seed=seed) for seed in range(60)]
    falls, errors = np.swapaxes(
        [(each.divergence_fall, each.divergence_standard_error) for each in found], 0, 1
    )
    kept = ~np.isnan(errors)
    assert kept.sum() >= fewest_kept and np.sum(np.abs(falls - right) > 1.96 * errors) <= 0.1 * kept.sum()
    assert [bool(each.notes) for each in found] == (~kept).any(axis=1).tolist()


def test_a_withheld_error_has_its_cause():
    model = oracle.NormalNormal(mean=0, variance=1, noise_variance=1)
    for truth, runs, cause in ((stats.t(2.2), 100, "tail is so heavy"), (stats.norm(), 20, "100 runs")):
        found = reduction(model, 10, truth, runs=runs)
        assert math.isnan(found.divergence_standard_error) and cause in found.notes[0]
        assert found.standard_error == 0


def test_an_infinite_error_has_no_fall():
    found = reduction(NORMAL, 3, oracle.PointMass(2.5), runs=2)
    assert found.delivered == pytest.approx(
        NORMAL.decompose().total - NORMAL.update([2.5] * 3).decompose().total
    )
    assert found.divergence_fall is None and "infinite" in found.notes[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((COUNTS, -1), "amount must be a whole number"),
        ((COUNTS, 2.5), "amount must be a whole number"),
        ((COUNTS, []), "empty"),
        ((COUNTS, 10**7, stats.poisson(3)), "up to 1,000,000"),
        ((COUNTS, 10, oracle.PointMass(1e12)), "out of reach"),
        ((COUNTS, 1, stats.norm()), "count and a density"),
        ((COUNTS, 1, stats.randint(-1, 3)), "below 0.*no posterior"),
        ((MODELS["beta-bernoulli"], 1, stats.poisson(1)), "no posterior"),
        ((MODELS["gamma-exponential"], 1, stats.norm()), "below 0.*no posterior"),
        ((MODELS["dirichlet-categorical"], 1, np.eye(3)), "single truth"),
        ((oracle.GammaPoisson(shape=[1, 2], rate=1), 1, stats.poisson(1)), "single model"),
        ((oracle.GammaPoisson(shape=[1, 2], rate=1), [1, 2, 3]), "broadcast"),
        (("poisson", 1), "conjugate family"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        reduction(*arguments)
