import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import special, stats

import oracle
from oracle import Draws, Ensemble, sensitivity

RATES = np.random.default_rng(0).gamma(17, 1 / 4, (4, 1000))
"""From Gamma(5, 1), after the counts 3, 4 and 5."""
DRAWS = Draws(stats.poisson(RATES), "chain draw")
LOG_PRIOR, LOG_LIKELIHOOD = stats.gamma(5).logpdf(RATES), 12 * np.log(RATES) - 3 * RATES


def exact(prior=1, likelihood=1, measure="entropy"):
    return oracle.GammaPoisson(shape=4 * prior + 1 + 12 * likelihood, rate=prior + 3 * likelihood).decompose(
        measure
    )


def test_powers_of_a_gamma_prior_and_of_its_likelihood():
    found = sensitivity(DRAWS, LOG_PRIOR, LOG_LIKELIHOOD, powers=[0.5, 1, 2])
    assert (
        np.abs(found.between - [0.1244143709, 0.1105861427, 0.0904970019]) < 3 * found.standard_error
    ).all()
    assert (found.standard_error < 0.005).all() and not any(found.causes)
    assert np.isnan(found.pareto_k[1]) and found.pareto_k[2] < found.pareto_k[0] < 0.7
    right = exact(likelihood=2)
    assert abs(found.likelihood.between[2] - right.between) < 3 * found.likelihood.standard_error[2]
    assert found.likelihood.within[2] == pytest.approx(right.within, abs=0.01)


@pytest.mark.parametrize("measure", ["entropy", "crps", "pairwise"])
def test_members_on_a_grid_give_the_conjugate_terms_and_slopes(measure):
    rates = np.exp(np.linspace(-1.5, 3, 120))
    grid = Draws(stats.poisson(rates), "member", rates**17 * np.exp(-4 * rates))
    found = sensitivity(grid, stats.gamma(5).logpdf(rates), measure=measure)
    right = [exact(power, measure=measure) for power in (0.5, 0.8, 1.25, 2, np.exp(-1e-3), np.exp(1e-3))]
    for term in ("within", "between"):
        *values, low, high = (getattr(each, term) for each in right)
        assert_allclose(getattr(found, term), values, 1e-6)
        assert getattr(found, term + "_slope") == pytest.approx((high - low) / 2e-3, rel=1e-3)


def test_classes_under_a_beta_prior_for_several_named_items():
    p = np.random.default_rng(1).beta(9, 4, 3000)  # Beta(6, 3), after three ones and a zero
    ensemble = Ensemble(pd.DataFrame({"first": p, "second": p}), "member item")
    found = sensitivity(ensemble, stats.beta(6, 3).logpdf(p), powers=[0.8, 2], measure="brier")
    for at, power in enumerate(found.powers):
        right = oracle.BetaBernoulli(alpha=5 * power + 4, beta=2 * power + 2).decompose("brier").between
        assert (np.abs(found.between[at] - right) < 3 * found.standard_error[at]).all()
    assert found.to_frame().loc[("prior", 2, "second"), "between"] == found.between[1, 1]
    assert "Means over 2 items" in str(found) and "Means over 2 items" in str(found.plot().to_dict())


def test_a_power_that_the_draws_cannot_support_leaves_the_others_standing():
    means = np.random.default_rng(2).normal(size=(2000, 30))
    found = sensitivity(
        Draws(stats.norm(means[:, 0]), "member"),
        -(means**2).sum(axis=1) / 2,
        powers=[0.05, 1.1],
        measure="variance",
    )
    assert np.isnan([found.within[0], found.between[0]]).all() and found.pareto_k[0] > 0.7
    assert "Pareto k" in found.causes[0] and "power 0.05" in found.notes[0] and not found.causes[1]
    assert abs(found.between[1] - 1 / 1.1) < 3 * found.standard_error[1]
    assert "left out" in str(found.plot().to_dict())


def test_smoothing_keeps_the_order_of_the_weights_and_changes_only_the_largest():
    logs = np.random.default_rng(3).normal(size=RATES.shape)
    found, order = DRAWS.reweight(logs + 1e4), np.argsort(logs, axis=None)
    ratios = (found.weights / special.softmax(logs).ravel())[order]
    assert_allclose(ratios[:3800], ratios[0])
    assert (np.diff(found.weights[order]) >= 0).all() and np.ptp(ratios) > 0.01 and 0 < found.pareto_k < 0.5
    assert_allclose(DRAWS.reweight(logs / 2).reweight(logs / 2).weights, found.weights)
    assert_allclose(DRAWS.reweight(xr.DataArray(logs.T, dims=("draw", "chain"))).weights, found.weights)
    assert DRAWS.weights is None


def test_weights_with_no_tail_are_used_as_they_are():
    assert DRAWS.reweight(np.full(4000, 7)).weights is None
    for logs in np.log(1 + (RATES > 5)), np.where(RATES > 5, 0, -np.inf):
        found = DRAWS.reweight(logs)
        assert_allclose(found.weights, special.softmax(logs).ravel())
        assert np.isnan(found.pareto_k)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: DRAWS.reweight(5 * RATES), "Pareto k is"),
        (
            lambda: DRAWS.reweight(np.where(np.sort(RATES, None)[-4] < RATES, 0, -50)),
            "effective sample size would be 3",
        ),
        (lambda: Ensemble([0.1, 0.2, 0.3], "member").reweight([0, -9, -9]), "effective sample size"),
        (lambda: DRAWS.reweight(np.full(4000, -np.inf)), "would be 0"),
        (lambda: DRAWS.reweight(RATES * np.nan), "NaN"),
        (lambda: DRAWS.reweight(RATES.T), "members' shape"),
        (lambda: sensitivity(DRAWS, LOG_PRIOR, np.ones((4, 1000, 3))), "log_likelihood must have"),
        (lambda: sensitivity(DRAWS, np.where(RATES > 5, -np.inf, 0)), "log_prior must be finite"),
        (lambda: sensitivity(DRAWS, LOG_PRIOR, powers=[0, 1]), "positive"),
        (lambda: sensitivity(RATES, LOG_PRIOR), "must be oracle.Draws"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
