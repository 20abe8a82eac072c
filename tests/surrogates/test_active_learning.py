import numpy as np
import pytest
from scipy import integrate, stats

import oracle
from oracle.experiments.active_learning import EXPERIMENT
from oracle.experiments.active_learning.findings import versus
from oracle.experiments.active_learning.learners import CellLearner, acquire
from oracle.experiments.active_learning.tasks import Classification, Regression
from oracle.models.regression import bases, kernels
from oracle.models.regression.cells import CellClassifier

RULES = ("bald", "total", "epig")
MODELS = {
    "rbf": (
        {"model": "rbf", "model.length": 0.8, "noise": 0.1},
        oracle.GaussianProcess(kernel=kernels.rbf(0.8), noise_variance=0.01),
        2,
    ),
    "the worst-conditioned polynomial": (
        {"model": "polynomial", "model.degree": 3, "noise": 0.02},
        oracle.LinearRegression(basis=bases.polynomial(3), prior_variance=1, noise_variance=0.0004),
        10,
    ),
}


def preset(title, **changes):
    (settings,) = [preset.settings for preset in EXPERIMENT.presets if title in preset.title]
    return EXPERIMENT.run(EXPERIMENT.scenario({**settings, **changes}))


def worth(model, rule, pool, targets):
    if rule == "epig":
        return model.epig(pool, targets)
    split = model.at(pool).decompose()
    return split.total if rule == "total" else split.mutual_information


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("name", MODELS)
def test_rank_one_updates_agree_with_refitting(name, rule):
    settings, prior, reach = MODELS[name]
    random = np.random.default_rng(1)
    pool, targets = random.uniform(-reach, reach, 150), random.uniform(-1, 1, 7)
    labels = np.sin(pool)
    learner = Regression(settings).learner(pool, targets, targets[:0], 100)
    chosen, means, variances = acquire(learner, rule, labels, 100)
    assert len(set(chosen)) == 100
    for step in (0, 1, 2, 5, 6, 20, 99):
        model = prior.update(pool[chosen[:step]], labels[chosen[:step]])
        assert means[step] == pytest.approx(model.at(targets).mean, rel=1e-5, abs=1e-6)
        assert variances[step] == pytest.approx(model.at(targets).variance, rel=1e-5)
        scores = worth(model, rule, pool, targets)
        assert scores[chosen[step]] == pytest.approx(np.delete(scores, chosen[:step]).max(), rel=1e-4)


@pytest.mark.parametrize("rule", RULES)
def test_the_cell_learner_agrees_with_refitting(rule):
    random = np.random.default_rng(2)
    pool, targets = random.uniform(-1, 1, 80), random.uniform(-1, 0.5, 9)
    labels, prior = 1.0 * (random.random(80) < 0.3), CellClassifier.prior(-1, 1, 5, 2, 0.7)
    chosen, means, _ = acquire(CellLearner(prior, pool, targets, targets[:0], 40), rule, labels, 40)
    for step in range(40):
        model = prior.update(pool[chosen[:step]], labels[chosen[:step]])
        assert means[step] == pytest.approx(np.exp(model.at(targets).predictive.logpmf(1)))
        scores = worth(model, rule, pool, targets)
        assert scores[chosen[step]] == pytest.approx(np.delete(scores, chosen[:step]).max(), rel=1e-12)


def test_the_real_error_is_the_kl_divergence_from_the_truth():
    x, mean = np.array([0.5]), np.array([0.2])
    truth, predictive = stats.norm(0.5, 0.3), stats.norm(0.2, (0.09 + 0.4) ** 0.5)
    expected = integrate.quad(lambda y: truth.pdf(y) * (truth.logpdf(y) - predictive.logpdf(y)), -5, 5)[0]
    assert Regression({"truth": "line", "noise": 0.3}).divergence(x, mean, 0.4) == pytest.approx(expected)
    coin = Classification({"truth": "half-noise"}).divergence(-x, mean, None)
    assert coin == pytest.approx(stats.entropy([0.5, 0.5], [0.2, 0.8]))


@pytest.mark.parametrize(
    ("gaps", "verdict"),
    [
        ([-0.1] * 15 + [0.1] * 5, "beats"),
        ([0.1] * 15 + [-0.1] * 5, "loses to"),
        ([-0.1] * 14 + [0.1] * 6, "is not clearly"),
        ([-0.1] * 19 + [10], "is not clearly"),
        ([-1e-12] * 20, "is not clearly"),
    ],
)
def test_a_verdict_needs_the_seeds_and_the_mean_to_agree(gaps, verdict):
    assert versus(1 + np.array(gaps), np.ones(20))[0].startswith(verdict)


def test_bald_wins_with_a_suitable_model_and_never_reads_the_labels():
    report = preset("BALD wins")
    assert "BALD beats random" in report.findings["answer"]
    assert report.quantities["bald_divergence"] == report.quantities["total_divergence"]
    assert report.quantities["seeds_with_same_picks"] == 20
    assert EXPERIMENT.queue(EXPERIMENT.scenario({"picks": 7, "shown": "epig"})) is None
    assert EXPERIMENT.queue(EXPERIMENT.scenario({"seed": 987})) == "long"


def test_bald_labels_only_the_ends_under_a_wrong_model():
    report = preset("wrong model")
    assert "BALD loses to random" in report.findings["answer"]
    assert min(report.quantities[f"{rule}_divergence"] for rule in ("bald", "epig")) > (
        3 * report.quantities["random_divergence"]
    )
    assert report.tables["bought"].query("labels <= 30").x.abs().min() > 0.85


def test_bald_spends_its_labels_on_outliers_and_epig_does_not():
    values = preset("Outliers").quantities
    assert values["bald_outlier_share"] > 0.7
    assert values["epig_outlier_share"] < 0.05
    assert values["epig_divergence"] < values["random_divergence"] < values["bald_divergence"]


def test_the_largest_total_chases_coin_flips_and_a_classifier_reads_its_labels():
    report = preset("classifier")
    assert "loses to BALD" in report.findings["total"]
    assert (report.tables["bought"].x < 0).mean() > 0.8
    assert report.quantities["seeds_with_same_picks"] == 0


def test_rules_that_have_bought_the_whole_pool_tie():
    report = preset("BALD wins", candidates=100, picks=100)
    assert "not clearly better or worse than random" in report.findings["answer"]
    assert report.quantities["epig_divergence"] == pytest.approx(report.quantities["random_divergence"])


def test_too_much_work_is_refused():
    with pytest.raises(ValueError, match="at most 4,000,000"):
        preset("BALD wins", candidates=2000, targets=200)
