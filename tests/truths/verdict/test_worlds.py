"""In simulated worlds, whose truth is known: coverage, bounds, false accusations and planted faults."""

import numpy as np
import pytest
from scipy import special, stats

import oracle
from oracle.truths.verdict.intervals import has_heavy_tail, mean_interval

slow = pytest.mark.slow


def single(rows):
    return oracle.Ensemble(rows[None], "member item class")


def votes(random, truth, repeats):
    return oracle.Outcomes(counts=random.multinomial(repeats, truth))


def classes(concentration, repeats):
    def world(random):
        truth = random.dirichlet([concentration] * 3, 100)
        forecast = special.softmax(np.log(truth + 1e-4) + random.normal(size=truth.shape), axis=1)
        return single(forecast), truth, votes(random, truth, repeats)

    return world


def rare_confident_errors(random):
    truth = np.tile([0.99, 0.01], (100, 1))
    return single(np.tile([1 - 1e-6, 1e-6], (100, 1))), truth, votes(random, truth, 2)


def reals(repeats, items=100):
    def world(random):
        truth = stats.norm(random.normal(size=items), random.uniform(0.5, 2, items))
        model = oracle.NormalNormal(
            mean=truth.mean() + random.normal(size=items), variance=0.2, noise_variance=1
        )
        return model, truth, oracle.Outcomes(truth.rvs((repeats, items), random).T)

    return world


def counts(random):
    truth = stats.poisson(random.gamma(1, 1, 100))
    model = oracle.GammaPoisson(shape=2 + 8 * truth.mean(), rate=5)
    return model, truth, oracle.Outcomes(truth.rvs((3, 100), random).T)


def one_item(random):
    truth = stats.norm(0.5, 1.5)
    model = oracle.NormalNormal(mean=0, variance=0.1, noise_variance=1)
    return model, truth, oracle.Outcomes(truth.rvs((1, 200), random))


@slow
@pytest.mark.parametrize(
    ("world", "measure"),
    [
        (classes(1, 2), "brier"),
        (classes(0.02, 2), "brier"),
        (classes(1, 5), "crps"),
        (classes(0.3, 10), "entropy"),
        (classes(0.3, 1), "entropy"),
        (classes(0.3, 1), "brier"),
        (classes(0.3, 4), "zero-one"),
        (rare_confident_errors, "brier"),
        (rare_confident_errors, "entropy"),
        (reals(2), "variance"),
        (reals(3), "crps"),
        (reals(1), "variance"),
        (reals(1), "crps"),
        (reals(4), "entropy"),
        (counts, "variance"),
        (counts, "entropy"),
        (one_item, "variance"),
    ],
)
def test_intervals_and_bounds_cover_and_estimates_have_no_bias(world, measure, monkeypatch):
    monkeypatch.setattr("oracle.truths.verdict.worlds.usual_gaps", lambda *_: (None, None))  # not needed here
    random, names, covered, errors = (
        np.random.default_rng(0),
        ["true_entropy", "divergence", "cross_entropy"],
        [],
        [],
    )
    for _ in range(80):
        model, truth, seen = world(random)
        exact = oracle.compare(model, truth, measure)
        right = np.array([np.mean(getattr(exact, name)) for name in names])
        table = oracle.compare(model, seen, measure).summary().table.loc[names]
        covered.append((table["low"] <= right) & (right <= table["high"]))
        errors.append(table["estimate"] - right)
    assert np.mean(covered, axis=0).min() >= 0.9
    assert not (np.abs(np.mean(errors, axis=0)) > 3.5 * stats.sem(errors)).any()


@pytest.mark.parametrize(
    ("draw", "mean"),
    [
        (lambda random, size: random.normal(size=size) ** 2, 1),
        (lambda random, size: random.laplace(size=size) ** 2, 2),
        (lambda random, size: random.standard_t(5, size) ** 2, 5 / 3),
    ],
)
def test_skewed_values_are_covered(draw, mean):
    found = list(map(mean_interval, draw(np.random.default_rng(0), (400, 100))))
    assert np.mean([each.low <= mean <= each.high for each in found]) >= 0.92


def test_a_heavy_tail_that_a_small_sample_hides_is_covered():
    pairs = np.random.default_rng(0).standard_t(3, (2000, 2, 100))
    found = [
        mean_interval(each) for each in np.diff(pairs, axis=1)[:, 0] ** 2 / 2 if not has_heavy_tail(each)
    ]
    assert len(found) > 1000 and np.mean([each.low <= 3 <= each.high for each in found]) >= 0.9


def test_a_heavy_tail_withholds_the_upper_limits_and_says_why():
    random = np.random.default_rng(0)
    assert not any(map(has_heavy_tail, random.normal(size=(100, 100)) ** 2))
    model = oracle.NormalNormal(mean=0, variance=1, noise_variance=1)
    verdict = oracle.compare(model, oracle.Outcomes(random.standard_t(2.1, (2000, 2))), "variance").summary()
    assert verdict.table.loc["true_entropy", "high"] == np.inf and "heavy" in verdict.sentences[-1]


def regression(items, members=None, repeats=2, noise=1.0, bend=0.0, columns=2):
    """A line from the prior, an exact posterior from ten points or so many draws of it, and held-out outcomes."""

    def world(random):
        weights, x, at = random.normal(size=columns), random.uniform(-1, 1, 10), random.uniform(-2, 2, items)
        model = oracle.LinearRegression(
            basis=lambda x: np.vander(x, columns), prior_variance=1, noise_variance=1
        )
        posterior = model.update(x, np.polyval(weights, x) + random.normal(size=10)).at(at)
        if members:
            posterior = oracle.Draws(stats.norm(posterior.sample(members, random), 1), "member item")
        means = np.polyval(weights, at) + bend * np.sin(5 * at)
        return posterior, oracle.Outcomes(random.normal(means[:, None], noise, (items, repeats)))

    return world


def softmax_draws(members, features, repeats=3, scale=1.0, sharpen=1.0):
    """The truth is one more draw from the distribution that the members come from."""

    def world(random):
        x, centre = random.normal(size=(500, features)) / features**0.5, random.normal(size=(features, 3))
        logits = x @ (centre + scale * random.normal(size=(members + 1, features, 3)))
        model = oracle.Ensemble(sharpen * logits[1:], "member item class", "logits")
        return model, votes(random, special.softmax(logits[0], axis=1), repeats)

    return world


def right_single_model(random):
    truth = random.dirichlet([0.5] * 3, 300)
    return single(truth), votes(random, truth, 2)


def shared_rate(random):
    rate = random.gamma(3)
    return oracle.GammaPoisson(shape=3, rate=1), oracle.Outcomes(random.poisson(rate, (200, 2)))


@slow
@pytest.mark.parametrize(
    ("world", "measure", "worlds"),
    [
        (regression(10_000), "variance", 60),
        (regression(300), "crps", 40),
        (regression(300, repeats=1), "entropy", 40),
        (regression(500, members=5), "variance", 100),
        (regression(500, members=5, columns=1), "variance", 60),
        (softmax_draws(5, 2), "brier", 60),
        (softmax_draws(5, 50), "brier", 40),
        (softmax_draws(5, 2, repeats=20, scale=3), "entropy", 60),
        (softmax_draws(2, 1), "brier", 40),
        (right_single_model, "brier", 100),
        (shared_rate, "variance", 40),
    ],
)
def test_a_right_model_is_seldom_accused(world, measure, worlds):
    random = np.random.default_rng(1)
    accused = sum(bool(oracle.compare(*world(random), measure).summary().findings) for _ in range(worlds))
    assert accused <= stats.binom.ppf(0.9, worlds, 0.05)


@pytest.mark.parametrize(
    ("world", "measure", "fault"),
    [
        (regression(1000, noise=1.2), "variance", "noise understated"),
        (regression(300, noise=0.7), "crps", "noise overstated"),
        (regression(300, noise=0.5, repeats=1, columns=1), "entropy", "noise overstated"),
        (regression(300, bend=4), "variance", "error understated"),
        (regression(300, bend=6, repeats=5), "entropy", "error understated"),
        (softmax_draws(5, 50, scale=0.2, sharpen=3), "brier", "error understated"),
        (softmax_draws(5, 50, scale=0.1, sharpen=4, repeats=1), "entropy", "error understated"),
    ],
)
def test_a_planted_fault_is_found(world, measure, fault):
    assert fault in oracle.compare(*world(np.random.default_rng(2)), measure).summary().findings


def test_members_that_disagree_for_no_reason_overstate_the_error():
    random = np.random.default_rng(0)
    model = oracle.Draws(stats.norm(random.normal(size=(50, 300)), 1), "member item")
    seen = oracle.Outcomes(random.normal(size=(300, 4)))
    assert oracle.compare(model, seen, "variance").summary().findings == ("error overstated",)
