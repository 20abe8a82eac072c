"""The verdict's table, sentences and chart."""

import numpy as np
import pytest
from measures.test_posteriors import EXAMPLES
from scipy import stats

import oracle
from oracle import Outcomes
from oracle.measures import MEASURES

pytestmark = pytest.mark.filterwarnings("error")
TRUTH = np.random.default_rng(0).dirichlet([1, 1, 1], 2000)
VOTES = Outcomes(counts=np.random.default_rng(1).multinomial(4, TRUTH))
RIGHT = oracle.Ensemble(TRUTH[None], "member item class")
SHARP = oracle.Ensemble(3 * np.log(TRUTH[None]), "member item class", "logits")
NORMAL = oracle.NormalNormal(mean=0, variance=0.01, noise_variance=1)


def test_the_table_holds_the_means_of_the_items_with_repeats():
    values = np.random.default_rng(0).normal(size=(50, 2))
    values[30:, 1] = np.nan
    found = oracle.compare(NORMAL, Outcomes(values), "variance")
    table = found.summary().table
    assert list(table.index) == ["within", "true_entropy", "between", "divergence", "cross_entropy"]
    products = values[:30].prod(axis=1)  # the estimate of the squared error of a mean of 0
    assert table.loc["divergence", ["estimate", "standard_error"]].tolist() == pytest.approx(
        [products.mean(), stats.sem(products)]
    )
    assert table.loc["cross_entropy", "estimate"] == pytest.approx(np.mean(values[:30] ** 2))
    assert "the 30 of 50 items that have repeats" in str(found.summary())


def test_the_answers_are_yes_no_and_cannot_tell():
    right, sharp = (oracle.compare(model, VOTES, "brier").summary() for model in (RIGHT, SHARP))
    assert (
        not right.findings and "Yes, to within" in right.sentences[0] and "cannot tell" in right.sentences[1]
    )
    assert sharp.findings == ("noise understated", "error understated")
    assert "No, the model claims too little" in sharp.sentences[0]
    assert f"{sharp.table.loc['true_entropy', 'estimate']:.3g}" in sharp.sentences[0]


def test_bounds_have_no_estimate():
    verdict = oracle.compare(SHARP, VOTES).summary()
    assert verdict.table["estimate"].isna().tolist() == [False, True, False, True, False]
    assert "lies between" in verdict.sentences[0] and "only bounds" in verdict.sentences[-1]
    assert verdict.in_unit("bits", 2).table["high"].tolist() == (2 * verdict.table["high"]).tolist()


def test_a_density_has_no_lower_bound():
    verdict = oracle.compare(NORMAL, Outcomes(np.random.default_rng(0).normal(3, 1, 200))).summary()
    assert (verdict.table.loc["true_entropy", "low"], verdict.table.loc["divergence", "high"]) == (
        -np.inf,
        np.inf,
    )
    assert 3.5 < verdict.table.loc["divergence", "low"] < 4.5 and "no lower bound" in verdict.sentences[-1]


def test_an_outcome_that_the_model_rules_out_is_an_infinite_error():
    model = oracle.Ensemble(np.tile([1.0, 0.0], (2, 30, 1)), "member item class")
    found = oracle.compare(model, Outcomes([1] + [0] * 29))
    assert "error understated" in found.summary().findings and "is infinite" in found.summary().sentences[1]
    assert found.plot().to_dict()


def test_few_members_are_given_their_share():
    model = oracle.Draws(stats.norm(np.tile([[-1], [0], [1]], 40), 1), "member item")
    verdict = oracle.compare(
        model, Outcomes(np.random.default_rng(0).normal(size=(40, 2))), "variance"
    ).summary()
    assert "2 times their claim, which accounts for 0.667" in verdict.sentences[2]


def test_too_few_outcomes_give_no_interval_and_none_give_no_verdict():
    verdict = oracle.compare(NORMAL, Outcomes([[1.0, 5.0, 2.0]]), "crps").summary()
    assert (
        not verdict.findings and "no interval" in verdict.sentences[0] and "needs 20" in verdict.sentences[-1]
    )
    with pytest.raises(ValueError, match="no item has an outcome"):
        oracle.compare(NORMAL, Outcomes([np.nan])).summary()


def test_the_chart_has_bins_of_the_claim_with_intervals_and_the_diagonal():
    found = oracle.compare(RIGHT, VOTES, "brier")
    bins = found.summary().bins()
    noise = bins[bins["term"] == "true_entropy"]
    assert len(noise) == 8 and noise["items"].sum() == 2000 and noise["claimed"].is_monotonic_increasing
    assert ((noise["low"] < noise["claimed"]) & (noise["claimed"] < noise["high"])).sum() >= 7
    panel = found.plot().to_dict()["hconcat"][0]
    assert [layer["mark"]["type"] for layer in panel["layer"]] == ["line", "rule", "circle"]


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_every_posterior_gets_a_verdict(name):
    """On outcomes that are plainly not the model's, so that its worlds are simulated too."""
    for posterior, shape in ((EXAMPLES[name], (50, 2)), (EXAMPLES[name][0], (30,))):
        y = posterior.predictive.rvs(shape, 0).T
        y = 2 * y + 3 if posterior.kind == "reals" else np.full(y.shape, y.max())
        for measure in ("entropy", "variance", "brier", "crps", "zero-one"):
            if posterior.kind in MEASURES[measure].kinds:
                table = oracle.compare(posterior, Outcomes(y), measure).summary().table
                assert (table["low"] <= table["high"]).all() and np.isfinite(table["estimate"].iloc[-1])


@pytest.mark.parametrize(("measure", "most"), [("entropy", np.log(3)), ("brier", 2 / 3)])
def test_the_noise_is_bounded_by_that_of_equal_classes(measure, most):
    model = oracle.Ensemble(np.full((1, 4, 3), 1 / 3), "member item class")
    verdict = oracle.compare(model, oracle.Outcomes([0, 1, 2, 0]), measure).summary()
    assert verdict.table.loc["true_entropy", "high"] == pytest.approx(most, rel=1e-5)
    assert not verdict.noise.differs


def test_an_incoherent_learner_is_called_so_first():
    last = oracle.Learner(lambda y: np.where(np.arange(2) == y[-1], 0.8, 0.2)).update([0, 1])
    verdict = oracle.compare(last.resample(2, 20), oracle.Outcomes([[0, 1, 1]]), "brier").summary()
    assert str(verdict).startswith("The learner is not coherent")


@pytest.mark.filterwarnings("error")
def test_an_impossible_outcome_is_drawn_without_a_warning():
    waits = oracle.GammaExponential(shape=np.full(30, 5), rate=1)
    found = oracle.compare(waits, oracle.Outcomes(np.linspace(-1, 1, 30)))
    assert found.plot().to_dict()["hconcat"]
    assert found.summary().findings == ("error understated",)
