import pickle
import re
from functools import reduce

import mpmath
import numpy as np
import pytest
import sympy as sp
from symbolic.pairs import (
    COUNTS,
    EXPONENTIAL,
    HALF,
    LINE,
    PAIRS,
    PARETO,
    UNIT,
    VALUES,
    a,
    b,
    brute_force,
    derive,
    gamma_pdf,
    k,
    m,
    normal_pdf,
    t,
    y,
)
from sympy import Interval, Range, Rational, exp, oo, stats

import oracle
from oracle.models.families import FAMILIES
from oracle.symbolic import derive_pair, evaluate, prove_identity
from oracle.symbolic.algebra import polynomials
from oracle.symbolic.printing.printers import width
from oracle.symbolic.printing.typeset import WIDTH
from oracle.symbolic.solving import writer

PRIOR = gamma_pdf(t, 3, sp.S(2))


def numbers(derivation, values=VALUES):
    split = evaluate(derivation, {name: values[name] for name in derivation.symbols}, 15)
    return [float(term) for term in (split.total, split.within, split.between)]


@pytest.mark.parametrize(
    ("likelihood", "outcomes", "expected"),
    [
        (gamma_pdf(y, Rational(5, 2), t), HALF, (1.828303279812, 1.500310754967, 0.327992524845)),
        (normal_pdf(y, 0, 1 / t), LINE, (1.388988771111, 1.304119955935, 0.084868815176)),
        (t * y * exp(-t * y**2 / 2), HALF, (0.984721044665, 0.827215664902, 0.157505379764)),
        (t * y ** (-t - 1), Interval(1, oo), (1.927868225225, 1.770362845461, 0.157505379764)),
    ],
)
def test_known_values(likelihood, outcomes, expected):
    found = derive((likelihood, PRIOR, outcomes, HALF))
    terms = found.total, found.expected_entropy, found.mutual_information
    assert [float(term) for term in terms] == pytest.approx(expected, abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("name", PAIRS)
def test_terms_match_their_definitions(name):
    derivation, brute = derive(PAIRS[name]), brute_force(PAIRS[name])
    expected = brute["total"], brute["entropy"], brute["total"] - brute["entropy"]
    assert numbers(derivation) == pytest.approx(expected, abs=1e-8)
    assert prove_identity(derivation) is (None if derivation.method == "series" else True)
    assert not sp.Tuple(derivation.total, derivation.within, derivation.between).has(sp.Integral, sp.Float)


@pytest.mark.parametrize("measure", ["variance", "pairwise"])
@pytest.mark.parametrize("name", ["weibull by scale", "inverse gaussian", "beta(t, 1)", "negative binomial"])
def test_other_measures_match_their_definitions(name, measure):
    if (name, measure) == ("beta(t, 1)", "variance"):
        with pytest.raises(ValueError, match="variance has no closed form"):
            derive(PAIRS[name], measure)
        return
    total, within, between = numbers(derive(PAIRS[name], measure))
    assert (within if measure == "variance" else between) == pytest.approx(brute_force(PAIRS[name])[measure])
    assert total == pytest.approx(within + between)


def test_densities_from_sympy_stats():
    rate = sp.Symbol("rate", positive=True)
    likelihood, prior = (
        stats.density(stats.Exponential("Y", rate))(y),
        stats.density(stats.Erlang("T", 3, 2))(rate),
    )
    found = oracle.derive(likelihood, prior, (y, HALF), {rate: HALF})
    assert float(found.mutual_information) == pytest.approx(0.157505379763691)


def test_sympy_alone_can_put_numbers_in_the_callers_symbols():
    derivation = derive(PAIRS["laplace"])
    assert derivation.symbols == {"a": a, "b": b, "m": m}
    values = {a: 3, b: 2, m: -1}
    found = [float(term.subs(values)) for term in (derivation.total, derivation.within, derivation.between)]
    assert found == pytest.approx(numbers(derivation, {"a": 3, "b": 2, "m": -1}))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("negative binomial", {"a": Rational(1, 3), "b": Rational(5, 2), "k": Rational(7, 4)}),
        ("negative binomial", {"a": 1, "b": 1, "k": 1}),
        ("binomial of 10", {"a": 1, "b": 1}),
        ("poisson by log rate", {"a": 1, "b": 1, "c": 1}),
    ],
)
def test_sympy_evaluates_a_series_to_the_digits_asked_for(name, values):
    derivation = derive(PAIRS[name])
    exact = evaluate(derivation, values, 30)
    for term in ("total", "within", "between"):
        found = getattr(derivation, term).subs(values).doit().evalf(25)
        assert abs(found / sp.Float(str(getattr(exact, term)), 30) - 1) < 1e-24


@pytest.mark.parametrize("kind", [int, float])
@pytest.mark.parametrize(
    ("family", "values"),
    [
        ("gamma-poisson", {"shape": 600_001, "rate": 100_001}),
        ("gamma-exponential", {"shape": 10**15, "rate": 2}),
        ("beta-bernoulli", {"alpha": 600_001, "beta": 100_001}),
        ("beta-geometric", {"alpha": 600_001, "beta": 100_001}),
        ("normal-inverse-gamma", {"mean": 0, "kappa": 10**9, "shape": 10**9 + 1, "scale": 5}),
        ("normal-normal", {"mean": 0, "variance": 1, "noise_variance": 10**15}),
    ],
)
def test_large_numbers_can_be_substituted_at_once_or_in_turn(family, values, kind):
    model = FAMILIES[family](**values)
    derivation = model.derivation()
    given = {derivation.symbols[name]: kind(value) for name, value in values.items()}
    in_turn = reduce(lambda term, pair: term.subs(*pair), given.items(), derivation.between)
    expected = pytest.approx(model.decompose().between, rel=1e-10, abs=0)
    assert float(derivation.between.subs(given).evalf()) == expected
    assert float(in_turn.evalf()) == expected


@pytest.mark.parametrize("seed", range(10))
def test_substitution_keeps_its_digits_at_any_size(seed):
    shape = 10 ** np.random.default_rng(seed).uniform(-4, 15)
    derivation = derive_pair(FAMILIES["gamma-exponential"].pair())
    with mpmath.workdps(60):
        expected = float(mpmath.digamma(mpmath.mpf(shape) + 1) - mpmath.log(shape))
    found = derivation.between.subs(derivation.symbols["shape"], shape).evalf()
    assert float(found) == pytest.approx(expected, rel=1e-13, abs=0)


@pytest.mark.parametrize(
    ("text", "digits"), [("0.5", 5), ("0.001", 15), ("1e14", 15), ("3e-20", 40), ("12345.678", 40)]
)
def test_a_substituted_float_sets_the_precision(text, digits):
    derivation = derive_pair(FAMILIES["gamma-exponential"].pair())
    shape = sp.Float(text, digits)
    found = derivation.between.subs(derivation.symbols["shape"], shape)
    with mpmath.workdps(80):
        expected = mpmath.digamma(mpmath.mpf(shape) + 1) - mpmath.log(shape)
    assert str(found) == str(sp.Float(expected, digits))


def test_a_term_is_an_ordinary_expression():
    derivation = derive_pair(FAMILIES["gamma-exponential"].pair())
    term, shape = derivation.between, derivation.symbols["shape"]
    plain = sp.polygamma(0, shape + 1) - sp.log(shape)
    assert term == plain and plain == term and hash(term) == hash(plain) and term - plain == 0
    assert pickle.loads(pickle.dumps(term)) == plain  # noqa: S301
    assert term.diff(shape) == plain.diff(shape) and sp.latex(term) == sp.latex(plain)
    for value in (3, Rational(1, 2), shape + 1, oo):
        assert term.subs(shape, value) == plain.subs(shape, value)


def test_a_notebook_shows_the_steps_as_latex():
    derivation = derive_pair(FAMILIES["gamma-exponential"].pair())
    assert derivation._repr_html_() is None
    assert r"\textbf{6. Mutual information}" in derivation._repr_latex_()
    assert r"\psi(\alpha + 1)" in derivation._repr_latex_()


def test_a_letter_that_is_taken_is_not_used_for_a_word():
    shape, alpha = sp.symbols("shape alpha")
    total = derive((EXPONENTIAL[0], gamma_pdf(t, shape, alpha), HALF, HALF)).steps[3].latex
    assert r"\mathrm{shape}" in total and r"\alpha" in total


def test_a_flat_predictive():
    assert derive((PAIRS["binomial of 10"][0], 1, Range(11), UNIT)).total == sp.log(11)


def test_large_numbers_stay_unexpanded_and_survive_pickling():
    poisson = (t**y * exp(-t) / sp.factorial(y), gamma_pdf(t, 5753, sp.S(2019)), COUNTS, HALF)
    derivation = pickle.loads(pickle.dumps(derive(poisson)))  # noqa: S301
    assert len(str(derivation.between)) < 1000
    expected = oracle.GammaPoisson(shape=5753, rate=2019).decompose()
    assert numbers(derivation) == pytest.approx(
        [expected.total, expected.within, expected.between], rel=1e-10
    )


@pytest.mark.parametrize(("pair", "infinity"), [(PARETO, float("inf")), (PAIRS["beta(t, 1)"], -float("inf"))])
def test_an_entropy_is_infinite_where_its_condition_fails(pair, infinity):
    derivation = derive(pair)
    assert derivation.conditions == (a > 1, b > 0)
    expected = [infinity, infinity, pytest.approx(1 - float(sp.EulerGamma))]
    assert numbers(derivation, {"a": 1, "b": 1}) == expected
    assert numbers(derive((pair[0], exp(-t), *pair[2:]))) == expected


def test_infinite_tails_of_both_signs_are_undefined():
    derivation = derive(PAIRS["lognormal by precision"])
    with pytest.raises(ValueError, match="defined only if a > 1/2"):
        evaluate(derivation, {"a": 0.5, "b": 1, "m": 0})


def test_variance_is_infinite_when_some_hypotheses_have_none():
    assert numbers(derive(PARETO, "variance")) == [float("inf")] * 3


def test_conditions_include_those_that_make_the_prior_proper():
    derivation = derive((EXPONENTIAL[0], gamma_pdf(t, a - k, b), HALF, HALF))
    assert (a > k) in derivation.conditions
    with pytest.raises(ValueError, match="proper only if a > k"):
        evaluate(derivation, {"a": 1, "b": 1, "k": 2})


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        ((exp(-t * y), PRIOR, HALF, HALF), "likelihood does not integrate to 1.*1/t"),
        ((EXPONENTIAL[0], t * exp(-2 * t), HALF, HALF), "prior does not integrate to 1.*1/4"),
        ((EXPONENTIAL[0], 1.001 * PRIOR, HALF, HALF), r"prior does not integrate to 1.*1\.001"),
        ((EXPONENTIAL[0], 1 / t, HALF, HALF), "prior does not integrate to 1.*infinite"),
        ((EXPONENTIAL[0], PRIOR, LINE, HALF), "likelihood does not integrate to 1.*infinite"),
        ((t**y / sp.factorial(y), PRIOR, COUNTS, HALF), r"sums to exp\(t\)"),
        ((t**y * (1 - t) ** (1 - y), PRIOR, Range(2), HALF), "1 - t is negative"),
        ((-EXPONENTIAL[0], PRIOR, HALF, HALF), "negative where it has to be positive"),
        ((EXPONENTIAL[0], normal_pdf(sp.log(t), 0, 1) / t, HALF, HALF), "not conjugate"),
        ((gamma_pdf(y, t, sp.S.One), PRIOR, HALF, HALF), "not conjugate"),
        ((2 * t * y * (1 - y**2) ** (t - 1), PRIOR, UNIT, HALF), "expected entropy has no closed form"),
        ((1 / t, PRIOR, Interval(0, t), HALF), "support depends on"),
        ((t * sp.sin(y), PRIOR, HALF, HALF), "holds sin"),
        ((EXPONENTIAL[0], PRIOR * y, HALF, HALF), "must not depend on the outcome"),
        (
            (sp.Symbol("t", positive=True) * exp(-t * y), PRIOR, HALF, HALF),
            "two different symbols are named t",
        ),
        ((t * exp(-t * (1 + y + a + b + t) ** 12), PRIOR, HALF, HALF), "too large"),
        ((t * exp(-t * (1 + y) ** 10**6), PRIOR, HALF, HALF), "does not integrate to 1|cannot integrate"),
        (("t * exp(-t * y)", PRIOR, HALF, HALF), "must be a SymPy expression"),
        ((EXPONENTIAL[0], PRIOR, (0, oo), HALF), "must be an Interval"),
        ((EXPONENTIAL[0], PRIOR, HALF, COUNTS), "must range over an Interval"),
    ],
)
def test_refusals_name_their_cause(pair, cause):
    with pytest.raises(ValueError, match=cause):
        derive(pair)


def test_work_stops_at_the_time_limit(monkeypatch):
    monkeypatch.setattr(polynomials, "MAX_SECONDS", -1)
    with pytest.raises(ValueError, match="gave up"):
        derive((EXPONENTIAL[0], gamma_pdf(t, 7, sp.S(5)), HALF, HALF))


def test_running_out_of_time_never_leaves_a_step_out(monkeypatch):
    def late(working):
        monkeypatch.setattr(polynomials.time, "thread_time", lambda: float("inf"))
        polynomials.check_time()

    monkeypatch.setattr(writer, "large_data", late)
    with pytest.raises(ValueError, match="gave up"):
        derive((EXPONENTIAL[0], gamma_pdf(t, 9, sp.S(5)), HALF, HALF))


@pytest.mark.parametrize("family", FAMILIES)
def test_steps_are_in_order_and_fit_a_page(family):
    derivation = derive_pair(FAMILIES[family].pair())
    steps = {step.title: step for step in derivation.steps}
    titles = [
        "Predictive",
        "Entropy of one hypothesis",
        "Expected entropy",
        "Total",
        "Mutual information",
        "Identity",
    ]
    assert list(steps)[:6] == titles
    assert [steps[title].expression for title in titles[2:5]] == [
        derivation.within,
        derivation.total,
        derivation.between,
    ]
    assert re.search("(gamma|beta|Gaussian|Dirichlet's) integral", steps["Predictive"].rule)
    for step in derivation.steps:
        assert not re.search("polygamma|loggamma|operatorname|Dummy", step.latex)
        assert all(width(line.partition("&")[2]) < WIDTH + 10 for line in step.latex.splitlines())
