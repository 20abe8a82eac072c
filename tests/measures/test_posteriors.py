"""One suite that every posterior passes under every measure. A new posterior adds one line to EXAMPLES."""

import pickle

import numpy as np
import pytest
from scipy import stats

import oracle
from oracle.measures import MEASURES, PAIRWISE
from oracle.models.families import FAMILIES
from oracle.posterior import Posterior

CUBIC = oracle.Measure(name="cubic", entropy=lambda p: 1 - (p**3).sum(axis=-1))
SLOW = ("normal-inverse-gamma",)
ROWS = np.random.default_rng(0).dirichlet([2, 1, 1], (5, 2))


def two_of(family):
    return family(
        **{name: np.add.outer([11, 14], value) for name, value in family.typical().arguments().items()}
    )


# Each has two entries.
EXAMPLES = {
    **{name: two_of(family) for name, family in FAMILIES.items()},
    "ensemble": oracle.Ensemble(ROWS, "member item class"),
    "weighted ensemble": oracle.Ensemble(ROWS, "member item class", weights=[0.1, 0.4, 0.2, 0.2, 0.1]),
    "average of counts": oracle.ModelAverage(
        [two_of(oracle.GammaPoisson), oracle.BetaGeometric(alpha=12, beta=9)]
    ),
    "average of densities": oracle.ModelAverage(
        [oracle.NormalNormal(mean=[0, 3], variance=1, noise_variance=noise) for noise in (1, 2)],
        weights=[1, 3],
    ),
    "draws of counts": oracle.Draws(stats.poisson(9 * ROWS[..., 0]), "member item", weights=[1, 4, 2, 2, 1]),
    "draws of densities": oracle.Draws(stats.logistic(ROWS[..., 0], ROWS[..., 1] + 0.5), "member item"),
    "gaussian draws": oracle.Draws(stats.norm(ROWS[..., 0], ROWS[..., 1] + 0.5), "member item"),
    "gaussian logit": oracle.GaussianLogits(mean=[1, -2], variance=[4, 0.5]),
    "gaussian logits": oracle.GaussianLogits(mean=[[0, 1, 2], [1, 0, 0]], covariance=[np.eye(3)] * 2),
    "logistic regression": oracle.LogisticRegression(basis=lambda x: np.vander(x, 2), prior_variance=1)
    .update([-1, 0, 1, 2], [0, 1, 0, 1])
    .at([0.5, 3]),
}
PAIRS = [
    pytest.param(posterior, measure, id=f"{name}, {measure.name}")
    for name, posterior in EXAMPLES.items()
    for measure in (*MEASURES.values(), CUBIC)
    if posterior.kind in measure.kinds
]
every_pair = pytest.mark.parametrize(("posterior", "measure"), PAIRS)


def slack(split):
    return 1e-7 + (
        0 if split.standard_error is None or "member" in split.method else 8 * np.max(split.standard_error)
    )


def test_every_public_posterior_has_an_example():
    public = [getattr(oracle, name) for name in oracle.__all__]
    classes = {each for each in public if isinstance(each, type) and issubclass(each, Posterior)}
    assert all(any(isinstance(example, each) for example in EXAMPLES.values()) for each in classes)


@every_pair
def test_the_terms_add_up_and_each_entry_stands_alone(posterior, measure):
    split, second = posterior.decompose(measure), posterior[1].decompose(measure)
    assert (split.measure, split.between.shape) == (measure.name, (2,)) and split.method and split.unit
    assert np.all(split.between >= 0) and split.total == pytest.approx(split.within + split.between, rel=1e-9)
    assert (second.within, second.between) == pytest.approx(
        (split.within[1], split.between[1]), abs=slack(split)
    )
    assert split.to_frame()["between"].tolist() == split.between.tolist()
    if measure is not PAIRWISE:
        assert split.total == pytest.approx(measure.entropy_of(posterior.predictive), abs=slack(split))


@every_pair
def test_draws_of_the_hypotheses_give_the_part_within(posterior, measure):
    values = measure.entropy_of(posterior.likelihood(posterior.sample(1500, seed=0)))
    error = values.std(axis=0) / np.sqrt(len(values))
    assert np.all(np.abs(values.mean(axis=0) - posterior.decompose(measure).within) <= 5 * error + 1e-9)


@every_pair
def test_no_forecast_beats_the_truth(posterior, measure):
    own = oracle.compare(posterior, posterior.predictive, measure)
    assert own.divergence == pytest.approx([0, 0], abs=1e-9)
    truth = posterior.likelihood(posterior.sample(1, seed=3)[0])
    against = oracle.compare(posterior, truth, measure)
    assert np.all(against.divergence >= 0) and not np.isnan(against.to_frame().to_numpy(float)).any()
    assert against.cross_entropy == pytest.approx(against.true_entropy + against.divergence)
    assert against.well_specified is None if posterior.without_class else against.well_specified.all()


@pytest.mark.parametrize("posterior", EXAMPLES.values(), ids=EXAMPLES)
def test_the_predictive_is_the_mean_hypothesis(posterior):
    y = posterior.predictive.rvs(random_state=1)
    below = posterior.likelihood(posterior.sample(4000, seed=0)).cdf(y)
    assert np.all(
        np.abs(below.mean(axis=0) - posterior.predictive.cdf(y)) <= 5 * below.std(axis=0) / 63 + 1e-9
    )


@pytest.mark.parametrize(
    ("name", "measure"),
    [
        pytest.param(name, measure, id=f"{name}, {measure.name}", marks=[pytest.mark.slow] * (name in SLOW))
        for name, family in FAMILIES.items()
        for measure in family.closed_forms
        if measure.name != "zero-one"  # the generic rule converges slowly across its kinks
    ],
)
def test_a_closed_form_agrees_with_the_generic_route(name, measure):
    model = EXAMPLES[name][:1]
    generic, split = measure.split(model), model.decompose(measure)
    assert np.ravel(generic[:3]) == pytest.approx(
        np.ravel([split.total, split.within, split.between]), rel=1e-8
    )


def test_a_truth_with_an_entry_for_each_item_is_compared_item_by_item():
    models = oracle.GammaPoisson(shape=[60, 9], rate=[11, 2])
    for measure in ("entropy", "variance", "brier", "crps"):
        whole = oracle.compare(models, stats.nbinom([2, 30], [0.25, 0.9]), measure).to_frame()
        for item, truth in enumerate([stats.nbinom(2, 0.25), stats.nbinom(30, 0.9)]):
            alone = oracle.compare(models[item], truth, measure).to_frame()
            assert whole.iloc[item].tolist() == pytest.approx(alone.iloc[0].tolist(), rel=1e-8)


@pytest.mark.parametrize("posterior", EXAMPLES.values(), ids=EXAMPLES)
def test_a_result_can_be_sent_to_another_process(posterior):
    split = posterior.decompose("variance")
    copy = pickle.loads(pickle.dumps(split))  # noqa: S301
    assert copy.definition is split.definition and copy.to_frame().equals(split.to_frame())


def test_a_class_with_two_bases_keeps_the_closed_forms_of_both():
    class Plain(oracle.Posterior):
        pass

    class Both(Plain, oracle.BetaBernoulli):
        pass

    assert Both.closed_forms == oracle.BetaBernoulli.closed_forms != {}
    assert oracle.tasks("cells")[0].world(5, 0).reference().decompose().method == "closed form"
