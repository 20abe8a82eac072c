import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.gaussian_process.kernels import RBF

import oracle
from oracle import Learner, progress
from oracle.messages import Refusal

FLIPS = [0, 1, 1, 0, 1, 1, 1, 0, 0, 1]
X, Y, AT = np.array([-1, 0.2, 0.9]), np.array([-0.5, 0.4, 0.3]), np.array([0.2, 1.7, 0.2, 30])
FAMILIES = [
    (oracle.BetaBernoulli(alpha=0.5, beta=2), FLIPS),
    (oracle.DirichletCategorical(alpha=[0.5, 2, 1]), []),
    (oracle.BetaBinomial(trials=12, alpha=1, beta=2), [3, 9]),
    (oracle.BetaGeometric(alpha=2, beta=1), [0, 4]),
    (oracle.GammaPoisson(shape=2, rate=1), [3, 4, 5]),
    pytest.param(oracle.GammaPoisson(shape=2, rate=1e-3), [30_000, 31_000], marks=pytest.mark.slow),
    (oracle.GammaExponential(shape=1.5, rate=2), [0.4]),
    (oracle.NormalNormal(mean=1e4, variance=1, noise_variance=1e-4), []),
    (oracle.NormalNormal(mean=0, variance=1, noise_variance=2), np.arange(2000) % 3),
    (oracle.NormalInverseGamma(mean=0, kappa=1, shape=1, scale=1), [0.3]),
]


def same_terms(found, right):
    for term in ("total", "within", "between"):
        assert getattr(found, term) == pytest.approx(
            getattr(right, term), rel=1e-6, abs=1e-6 * np.min(right.between)
        )
    assert np.all(found.coherent) and found.integration_error is None


@pytest.mark.parametrize("batched", [False, True])
def test_laplaces_rule_is_split_by_one_call_for_each_class_and_one_more(laplace, batched):
    found = Learner(laplace, batched=batched).update([0, 1]).update(1).probe("brier", shuffles=0)
    assert (found.total, found.within, found.between) == pytest.approx((0.48, 0.4, 0.08), abs=1e-15)
    assert (
        found.calls == len(laplace.asked) == (2 if batched else 3) and f"{found.calls} calls" in found.method
    )


@pytest.mark.parametrize("measure", ["brier", "variance", pytest.param("crps", marks=pytest.mark.slow)])
@pytest.mark.parametrize(("prior", "y"), FAMILIES)
def test_a_family_given_as_a_function_is_split_as_its_posterior(prior, y, measure):
    learner = Learner(lambda y: prior.update(y).predictive).update(y)
    if measure == "brier" and prior.kind == "reals":
        with pytest.raises(ValueError, match="real numbers"):
            learner.probe(measure)
    else:
        same_terms(learner.probe(measure), prior.update(y).decompose(measure))


@pytest.mark.parametrize("measure", ["variance", "crps"])
@pytest.mark.parametrize("seen", [0, 3])
@pytest.mark.parametrize(
    "prior",
    [
        oracle.LinearRegression(basis=lambda x: np.vander(x, 2), prior_variance=1, noise_variance=0.1),
        oracle.GaussianProcess(kernel=RBF(1), noise_variance=0.01),
    ],
    ids=["linear", "gp"],
)
def test_a_regression_given_as_a_function_is_split_as_its_posterior(prior, seen, measure):
    learner = Learner(lambda x, y, new: prior.update(x, y).at(new).predictive)
    found = (learner.update(X, Y) if seen else learner).probe(measure, at=AT)
    same_terms(found, prior.update(X[:seen], Y[:seen]).at(AT).decompose(measure))
    assert found.predictive.batch_shape == (4,)


@pytest.mark.parametrize(
    "forecast",
    [
        stats.norm,
        lambda mean, sd: stats.Normal(mu=mean, sigma=sd),
        lambda mean, sd: sd * stats.Normal() + mean,
        lambda mean, sd: stats.norm(np.float32(mean), np.float32(sd)),
    ],
)
def test_scipys_distributions_are_answers(forecast):
    found = Learner(lambda y: forecast(y.sum() / (len(y) + 1), np.sqrt(1 + 1 / (len(y) + 1)))).update(
        [1, 2, 4]
    )
    found = found.probe("variance")
    assert found.between == pytest.approx(0.25, rel=1e-5) and found.coherent


def forgetful(y):
    q = np.array([0.5, 0.5])
    for each in y:
        q = 0.9 * q + 0.1 * np.eye(2)[each]
    return q


def shares(counts):
    return counts / counts.sum()


@pytest.mark.parametrize(
    ("predict", "failed"),
    [
        (lambda y: shares((np.bincount(y, minlength=2) + 1.0) ** 1.5), {"drift", "asymmetry"}),
        (forgetful, {"order_effect"}),
        (
            lambda y: shares(np.bincount(y, minlength=2) + 1 + np.eye(2)[y[-1]]),
            {"drift", "asymmetry", "order_effect"},
        ),
        (lambda y: shares(np.bincount(1 - y, minlength=2) + 1.0), {"drift", "asymmetry"}),
        (lambda y: stats.norm(y.mean(), len(y) ** -0.5), {"drift", "asymmetry"}),
    ],
    ids=["sharpens", "forgets", "favours the last", "contrary", "right in the mean alone"],
)
def test_a_learner_that_is_not_bayesian_is_caught_and_says_so_first(predict, failed):
    found = Learner(predict).update(FLIPS).probe("variance")
    assert {
        name for name in ("drift", "asymmetry", "order_effect") if getattr(found, name) > found.tolerance
    } == failed
    assert found.coherent is False and str(found).startswith("The learner is not coherent")
    assert found._repr_html_().startswith("<p>The learner is not coherent")
    assert "Not coherent" in json.dumps(found.plot().to_dict())


def test_drawing_without_replacement_passes_the_tests_but_has_no_posterior():
    found = Learner(lambda y: shares(10.0 - np.bincount(y, minlength=2))).update([0, 1, 1]).probe()
    assert found.between < 0 and max(found.drift, found.asymmetry) < 1e-15 and not found.coherent


@pytest.mark.parametrize("n", [3, 1000, 300_000])
@pytest.mark.parametrize(
    "form",
    [np.float32, lambda p: np.float32(p).tolist(), np.float16, lambda p: p.round(4), lambda p: p.round(6)],
)
def test_rounding_is_not_held_against_a_bayesian(n, form):
    y = np.random.default_rng(0).choice(3, n, p=[0.1, 0.3, 0.6])
    assert (
        Learner(lambda y: form(shares(np.bincount(y, minlength=3) + 1.0)))
        .update(y)
        .probe(shuffles=2)
        .coherent
    )


def test_round_answers_are_no_excuse():
    assert not Learner(lambda y: forgetful(y).round(4)).update([0, 1, 1]).probe().coherent
    exact = Learner(lambda y: shares(np.bincount(y, minlength=2) + 1.0)).update(np.arange(9998) % 2).probe()
    assert exact.tolerance == pytest.approx(0.01 / 10_001)


@pytest.mark.parametrize("die", [np.full(6, 1 / 6), [0, 1, 0], stats.poisson(4), stats.laplace(3, 2)])
def test_a_known_die_is_coherent_and_has_nothing_to_learn(die):
    found = Learner(lambda y: die).update([1, 1, 2]).probe("crps")
    assert found.coherent and found.between == pytest.approx(0, abs=1e-12)


def test_a_forecast_that_jumps_with_the_outcome_has_its_error_stated():
    found = Learner(lambda y: stats.norm(0.0 if not len(y) else 1.0 * (y[-1] > 0.2))).probe("variance")
    right = stats.norm.pdf(0.2) - stats.norm.sf(0.2) / 2
    assert 0 < abs(found.between - right) < 3 * found.integration_error < 0.02


def test_nothing_is_asked_twice():
    asked = []

    def predict(x, y, new):
        asked.append((x.tobytes(), y.tobytes(), new.tobytes()))
        x += 1  # its own copy
        return stats.norm(np.full(len(new), y.mean()))

    found = Learner(predict).update(X, Y).probe("variance", at=AT, shuffles=30)
    assert found.calls == len(asked) == len(set(asked)) and found.between[0] == found.between[2]


def test_a_batch_holds_every_input_and_outcome():
    def predict(x, y, new):
        same = x[:, None] == new[..., None]
        ones = ((same * y[:, None]).sum(axis=-1) + 1) / (same.sum(axis=-1) + 2)
        return np.stack([1 - ones, ones], axis=-1)

    found = Learner(predict, batched=True).update([0, 0, 0, 1], [0, 1, 1, 1]).probe(at=[0, 1, 2])
    same_terms(found, oracle.BetaBernoulli(alpha=[3, 2, 1], beta=[2, 1, 1]).decompose("brier"))
    assert found.calls == 3 and list(found.to_frame())[:3] == ["total", "within", "between"]


def test_columns_are_matched_by_name():
    x = pd.DataFrame({"a": [0.1, 0.2], "b": [0.7, 0.9]})
    learner = Learner(lambda x, y, new: np.column_stack([new[:, 0], 1 - new[:, 0]])).update(x, [0, 1])
    assert learner.probe(at=x[["b", "a"]]).total == pytest.approx([0.18, 0.32])
    with pytest.raises(ValueError, match="columns 'a', not 'a', 'b'"):
        learner.probe(at=x[["a"]])


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    ("wrong", "cause"),
    [([0.5, np.nan], "holds NaN"), ([0.5, 0.6], "sums to 1.1, not 1"), ([-0.5, 1.5], "negative")],
)
def test_a_bad_answer_shows_the_history_that_caused_it(laplace, wrong, cause, batched):
    def predict(y):
        return np.where(y.sum(axis=-1, keepdims=True) == 3, wrong, laplace(y))

    with pytest.raises(ValueError, match=rf"{cause}.* y = \[0, 1, 1, 1\]"):
        Learner(predict, batched=batched).update([0, 1, 1]).probe()


@pytest.mark.parametrize(
    ("predict", "cause"),
    [
        (lambda y: 0.5, r"shape \(\)"),
        (lambda y: np.full((2, 2), 0.5), r"shape \(2, 2\)"),
        (lambda y: stats.norm([0, 1]), r"shape \(2,\)"),
        (lambda y: stats.norm(0, -1), "outside its range"),
        (lambda y: np.full(len(y), 1 / len(y)), "over 3 classes, and its first was over 2"),
        (lambda y: None, "neither"),
        (lambda y: "heads", "neither"),
    ],
)
def test_an_answer_of_the_wrong_form_is_refused(predict, cause):
    with pytest.raises(ValueError, match=rf"{cause}.* y = \[0, 1"):
        Learner(predict).update([0, 1]).probe("variance")


def test_classes_numbered_from_one_are_refused():
    with pytest.raises(ValueError, match="0 to 1, but y holds 2"):
        Learner(lambda y: [np.mean(y == 1), np.mean(y == 2)]).update([1, 2, 2]).probe()


def test_the_learners_own_error_keeps_its_type_and_gains_the_history():
    with pytest.raises(IndexError) as caught:
        Learner(lambda y: y[5]).update([0, 1]).probe()
    assert "y = [0, 1]" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda learner: learner.probe("entropy"), r"resample\(\.\.\.\)\.decompose\('entropy'\)"),
        (lambda learner: learner.probe("spherical"), "resample"),
        (lambda learner: learner.update([0, np.nan]), "finite"),
        (lambda learner: learner.update(["heads"]), "real numbers"),
        (lambda learner: learner.update([0]).update([1], [0]), "every update"),
        (lambda learner: learner.update([1, 2], [0]), "2 rows"),
        (lambda learner: learner.update([1], [0]).probe(), "at="),
        (lambda learner: learner.update([0]).probe(at=[1]), "outcomes alone"),
        (lambda learner: learner.update([[1, 2]], [0]).probe(at=[1, 2]), "one row for each input"),
    ],
)
def test_misuse_is_refused_before_any_call(laplace, use, cause):
    with pytest.raises(ValueError, match=cause):
        use(Learner(laplace))
    assert not laplace.asked


def test_too_many_calls_are_refused_once_the_first_has_shown_their_number():
    asked, heard = [], []
    learner = Learner(lambda y: asked.append(y) or np.full(50, 0.02))
    with pytest.raises(Refusal, match="limit is 20") as refusal:
        learner.probe(max_calls=20)
    assert len(asked) == 1
    with progress.listening(lambda fraction, doing: heard.append(fraction)):
        assert learner.probe(**refusal.value.remedy).calls == 51
    assert heard == sorted(heard) and heard[-1] > 0.8


@pytest.mark.slow
def test_tensors_are_answers_and_histories():
    import torch

    def predict(y):
        counts = torch.bincount(torch.as_tensor(y), minlength=2) + torch.ones(2, requires_grad=True)
        return (counts / counts.sum()).bfloat16()

    found = Learner(predict).update(torch.tensor([0, 1, 1])).probe()
    assert found.coherent and found.between == pytest.approx(0.08, abs=0.005)
    with pytest.raises(ValueError, match=r"torch\.distributions"):
        Learner(lambda y: torch.distributions.Normal(0.0, 1.0)).probe("variance")
