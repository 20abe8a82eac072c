"""What every family must do. A new one is picked up from its declaration."""

import dataclasses
import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oracle.distributions import Tabulated
from oracle.measures import VARIANCE
from oracle.models.families import FAMILIES, SufficientStatistics
from oracle.scenarios.families import fields_of
from oracle.scenarios.fields import Numbers

pytestmark = pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
MEASURES = ("entropy", "variance", "pairwise")
SEEDS = st.integers(0, 2**32 - 1)


def models(family, low, high):
    positive = st.floats(math.log(low), math.log(high)).map(math.exp)

    def values(field):
        if isinstance(field, Numbers):
            return st.lists(positive, min_size=field.fewest, max_size=5)
        if field.whole:
            return st.integers(field.low, 60)
        return st.floats(-10, 10) if field.low < 0 else positive

    return st.builds(family, **{field.name: values(field) for field in fields_of(family)})


def default(family):
    return family(**{field.name: field.default for field in fields_of(family)})


def terms(split):
    return np.array([split.total, split.within, split.between], dtype=float)


def assert_same(first, second):
    for name, value in first.arguments().items():
        np.testing.assert_allclose(value, getattr(second, name), rtol=1e-11, atol=1e-12)


@given(st.data(), SEEDS, st.integers(0, 12))
def test_batch_equals_sequential_updating(family, data, seed, n):
    model = data.draw(models(family, 0.5, 100))
    values = model.predictive.rvs(n, random_state=seed)
    stepwise = model
    for value in values:
        stepwise = stepwise.update(value)
    assert_same(model.update(values), stepwise)
    distinct, counts = np.unique(values, return_counts=True)
    assert_same(model.update(distinct, counts=counts), stepwise)


@given(st.data(), SEEDS)
def test_updating_is_bayes_rule(family, data, seed):
    model = data.draw(models(family, 1, 30))
    first, second = model.predictive.rvs(2, random_state=seed)
    one_way = model.predictive.log_prob(first) + model.update(first).predictive.log_prob(second)
    other_way = model.predictive.log_prob(second) + model.update(second).predictive.log_prob(first)
    assert one_way == pytest.approx(other_way, rel=1e-10)


@given(st.data())
def test_mutual_information_is_positive_and_below_pairwise_kl(family, data):
    model = data.draw(models(family, 1e-4, 1e6))
    split, pairwise = model.decompose(), model.decompose("pairwise")
    assert 0 < split.mutual_information <= pairwise.between
    assert split.total == pytest.approx(split.expected_entropy + split.mutual_information)
    assert pairwise.within == split.expected_entropy > (0 if family.declaration.discrete else -math.inf)


@settings(max_examples=6)
@given(st.data(), SEEDS)
def test_sample_means_agree(family, data, seed):
    model = data.draw(models(family, 8, 50))
    theta = model.sample(4000, seed=seed)
    y = model.likelihood(theta).rvs(random_state=seed + 1)
    split = model.decompose()
    for draws, expected in [
        (model.likelihood(theta).entropy(), split.expected_entropy),
        (-model.likelihood(theta).log_prob(y), split.expected_entropy),
        (-model.predictive.log_prob(y), split.total),
        (-model.predictive.log_prob(model.predictive.rvs(4000, seed)), split.total),
        (VARIANCE.entropy_of(model.likelihood(theta)), model.decompose("variance").within),
        (y <= y[0], model.predictive.cdf(y[0])),
        (model.likelihood(theta).cdf(y[0]), model.predictive.cdf(y[0])),
    ]:
        assert abs(draws.mean() - expected) <= 5 * draws.std() / math.sqrt(len(draws)) + 2e-3 * abs(expected)


@pytest.mark.slow
@pytest.mark.parametrize("measure", MEASURES)
@settings(max_examples=4)
@given(st.data())
def test_decompose_agrees_with_exact(family, measure, data):
    model = data.draw(models(family, 0.2, 50))
    np.testing.assert_allclose(terms(model.decompose(measure)), terms(model.exact(17, measure)), rtol=1e-10)


def test_the_derivation_speaks_of_the_arguments(family):
    derivation = default(family).derivation()
    assert {field.name for field in fields_of(family)} <= set(derivation.symbols)
    assert derivation.steps


@pytest.mark.parametrize("measure", MEASURES)
def test_the_ends_of_the_controls_give_numbers_or_a_reason(family, measure):
    def ends(field):
        pairs = [(field.low, field.low), (field.low, field.high), (field.high, field.high)]
        return pairs if isinstance(field, Numbers) else (field.low, field.default, field.high)

    names, answered = [field.name for field in fields_of(family)], 0
    for values in itertools.product(*map(ends, fields_of(family))):
        model = family(**dict(zip(names, values, strict=True)))
        try:
            split = model.decompose(measure)
        except ValueError as error:
            assert "cannot be decomposed accurately" in str(error)
            continue
        answered += 1
        assert split.between > 0
        assert not np.isnan(terms(split)).any()
        assert not np.isnan(model.sample(50, seed=0)).any()
        assert not np.isnan(model.predictive.rvs(50, random_state=0)).any()
        assert 0 <= model.predictive.cdf(0) <= 1
    assert answered >= 3


@pytest.mark.parametrize("measure", MEASURES)
def test_arrays_give_what_single_models_do(family, measure):
    single = default(family)
    name = fields_of(family)[-1].name
    scales = np.array([[1.0, 40.0, 0.3], [7.0, 1e4, 2.5]])
    many = dataclasses.replace(single, **{name: np.multiply.outer(scales, getattr(single, name))})
    many = many.update([0, 1, 1, 0, 1])
    assert many.sample(4, seed=0).shape[:3] == (4, 2, 3)
    assert many.predictive.rvs(random_state=0).shape == (2, 3)
    assert many.predictive.rvs((5, 2, 3), random_state=0).shape == (5, 2, 3)
    for index in np.ndindex(2, 3):
        one = dataclasses.replace(single, **{name: scales[index] * getattr(single, name)})
        one = one.update([0, 1, 1, 0, 1])
        np.testing.assert_allclose(terms(many.decompose(measure))[:, *index], terms(one.decompose(measure)))
        assert many.predictive.log_prob(1)[index] == pytest.approx(one.predictive.log_prob(1))
        assert many.predictive.cdf(0.5)[index] == pytest.approx(one.predictive.cdf(0.5))
    with pytest.raises(ValueError, match="single model"):
        many.exact()


def test_an_empty_array_of_models_has_empty_terms(family):
    single = default(family)
    name = fields_of(family)[-1].name
    none = dataclasses.replace(single, **{name: np.multiply.outer([], getattr(single, name))})
    assert none.decompose().total.shape == (0,)


def test_a_curve_over_n_is_the_posterior_at_each_n(family):
    prior, values = default(family), np.array([1.0, 0, 1, 1, 0, 1])
    heads = [values[:n] for n in range(7)]
    summary = SufficientStatistics(
        np.arange(7),
        np.array([head.sum() / max(len(head), 1) for head in heads]),
        np.array([head.var() * len(head) if len(head) else 0 for head in heads]),
        np.array([np.bincount(head.astype(int), minlength=3) for head in heads]),
    )
    each = np.transpose([terms(prior.update(head).decompose()) for head in heads])
    np.testing.assert_allclose(terms(prior.posterior(summary).decompose()), each)


@pytest.mark.parametrize("counts", [[1], [2], [1, 1, 1], [3, 0, 2], [0, 1, 0]])
def test_leave_one_out_equals_refitting(family, counts):
    prior, counts = default(family), np.array(counts)
    values = np.array([1, 0, min(prior.support()[1], 1e12)])[: len(counts)]
    refitted = [
        prior.update(values, counts=np.maximum(counts - taken, 0)).predictive.log_prob(value)
        for value, taken in zip(values, np.eye(len(values)), strict=True)
    ]
    np.testing.assert_allclose(prior.leave_one_out(values, counts), refitted, rtol=1e-10)


def test_much_data_lead_to_the_nearest_member(family):
    prior, values, shares = default(family), np.array([0, 1]), np.array([0.3, 0.7])
    nearest = prior.nearest(Tabulated(shares))
    posterior = prior.update(values, counts=shares * 1e12)
    assert posterior.decompose().within == pytest.approx(nearest.entropy(), rel=1e-9)
    assert posterior.decompose("variance").within == pytest.approx(VARIANCE.entropy_of(nearest), rel=1e-9)
    assert prior.kind == "classes" or prior.kl_projection(math.nan, math.inf) is None


def test_a_model_is_an_immutable_value(family):
    model = default(family)
    name = fields_of(family)[-1].name
    given_array = np.multiply.outer([1.0, 2.0], getattr(model, name))
    many = dataclasses.replace(model, **{name: given_array})
    given_array += 1
    assert np.all(getattr(many, name)[0] == getattr(model, name))
    assert not getattr(many, name).flags.writeable
    with pytest.raises(AttributeError):
        setattr(model, name, 2)
    assert {model} == {default(family), model.update([])} != {model.update([1])}
    np.testing.assert_array_equal(model.sample(3, seed=5), model.sample(3, seed=5))


@pytest.mark.parametrize("bad", [math.nan, -math.inf, "1", None, 1j, [[1], [1, 2]], 10**400])
def test_a_bad_argument_is_named(family, bad):
    for field in fields_of(family):
        with pytest.raises(ValueError, match=f"^{field.name} (must|has masked or missing)"):
            dataclasses.replace(default(family), **{field.name: bad})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.update([1, math.nan]), r"values\[1\] is nan"),
        (lambda model: model.update([1, math.inf]), r"values\[1\] is inf"),
        (lambda model: model.update(["one"]), "values must hold real numbers"),
        (lambda model: model.update([[1, 0], [0, 1]]), "one list"),
        (lambda model: model.update([1, 0], counts=[1]), "one entry for each"),
        (lambda model: model.update([1], counts=[-1]), "counts must be whole"),
        (lambda model: model.update([1], counts=[0.5]), "counts must be whole"),
        (lambda model: model.update([1, 1], counts=[1e308, 1e308]), "beyond float64"),
        (lambda model: model.decompose("entrpy"), "measure must be"),
        (lambda model: model.exact(0), "digits must be"),
        (lambda model: model.sample(-1), "size must be"),
        (lambda model: model.sample(1, seed=-1), "seed must be"),
    ],
)
def test_bad_input_is_refused_by_name(family, call, message):
    with pytest.raises(ValueError, match=message):
        call(default(family))


def test_values_outside_the_support_are_impossible(family):
    model = default(family)
    low, high = model.support()
    outside = [low - 1, high + 1, *[0.5] * family.declaration.discrete]
    assert model.impossible(outside).all()
    assert np.all(model.predictive.log_prob(outside) == -math.inf)
    assert model.predictive.cdf(outside[:2]).tolist() == [0, 1]
    assert model.update([1, outside[0]], counts=[1, 0]) == model.update([1])
    with pytest.raises(ValueError, match=r"values\[0\]"):
        model.update(outside)
