"""The Derivations experiment, its page and its command."""

import math
from pathlib import Path

import mpmath
import pytest
from streamlit.testing.v1 import AppTest

from oracle.cli import main
from oracle.experiments.derivations import EXPERIMENT, answers
from oracle.experiments.derivations.settings import typed_pair
from oracle.io.formulas import building
from oracle.symbolic import quadrature

# Likelihood, outcome, and the three terms under t ~ Gamma(shape 3, rate 2).
TEXTBOOK = [
    ("t^(5/2)*y^1.5*e^(-t*y)/gamma(5/2)", "y in positive", (1.828303279812, 1.500310754967, 0.327992524845)),
    ("sqrt(t/(2*pi))*exp(-t*y^2/2)", "y in reals", (1.388988771111, 1.304119955935, 0.084868815176)),
    ("t*exp(-(t+1)*ln(y))", "y in [1, inf)", (1.927868225225, 1.770362845461, 0.157505379764)),
]


def typed(**texts):
    return EXPERIMENT.scenario({"model": "typed"} | {f"model.{key}": text for key, text in texts.items()})


@pytest.mark.slow
@pytest.mark.parametrize(("likelihood", "outcome", "expected"), TEXTBOOK)
def test_a_typed_pair_by_both_routes_and_by_its_script(likelihood, outcome, expected, capsys):
    scenario = typed(likelihood=likelihood, outcome=outcome)
    report = EXPERIMENT.run(scenario)
    numbers = report.tables["numbers"]
    assert numbers["exact"].map(float).tolist() == pytest.approx(expected, abs=1e-12)
    assert numbers["quadrature"].tolist() == pytest.approx(expected, abs=1e-9)
    assert "agrees" in report.findings["check"]
    exec(EXPERIMENT.script(scenario), {})  # noqa: S102
    printed = [line.split(" = ")[1] for line in capsys.readouterr().out.splitlines()]
    assert list(map(float, printed)) == pytest.approx(expected, abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["beta-bernoulli", "dirichlet-categorical", "gamma-poisson", "typed"])
def test_the_brier_score_by_both_routes(model):
    counts = (
        {"model.likelihood": "t^y*exp(-t)/y!", "model.outcome": "y in counts"} if model == "typed" else {}
    )
    report = EXPERIMENT.run(
        EXPERIMENT.scenario({"model": model, "measure": "brier", "unit": "bits"} | counts)
    )
    assert "agrees" in report.findings["check"] and "bits" not in report.findings["answer"]
    assert report.tables["numbers"]["difference"].abs().max() < 1e-9
    if counts:
        assert "decompose(a=3, b=2)" in report.tables["exports"]["numpy"][0]


def test_the_exports_show_the_pages_values():
    exports = EXPERIMENT.run(EXPERIMENT.scenario()).tables["exports"]
    assert "decompose(shape=3, rate=2)" in exports["numpy"][0]


def test_a_hundred_digits_in_bits_of_a_decimal_taken_exactly():
    settings = {"model": "normal-normal", "model.variance": 0.1, "digits": 100, "unit": "bits"}
    numbers = EXPERIMENT.run(EXPERIMENT.scenario(settings)).tables["numbers"]
    with mpmath.workdps(120):
        right = mpmath.log(mpmath.mpf("1.1"), 2) / 2
        assert numbers["exact"][2] == mpmath.nstr(right, 100, strip_zeros=False)
    assert numbers["quadrature"][2] == pytest.approx(math.log2(1.1) / 2)


def test_a_wrong_value_would_be_noticed(monkeypatch):
    right = answers._by_definition
    monkeypatch.setattr(answers, "_by_definition", lambda *given: right(*given) + 1e-7)
    assert "does not explain" in EXPERIMENT.run(EXPERIMENT.scenario()).findings["check"]


def test_the_quadrature_owns_up_to_lost_mass():
    pair = building.pair(typed_pair(typed(prior="2*exp(-t)")).parse())
    assert all(estimate.error > 0.5 for estimate in quadrature.integrate(pair, {}, "entropy"))


@pytest.mark.slow
def test_infinite_terms_are_said_to_be_so():
    report = EXPERIMENT.run(typed(likelihood="t*y^(-t-1)", outcome="y in [1, inf)", values="a=1, b=2"))
    assert report.quantities["total"] == math.inf and "a > 1" in report.quantities["conditions"]
    assert report.quantities["mutual_information"] == pytest.approx(1 - mpmath.euler)
    assert "An infinite term" in report.findings["check"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("values", "problem"), [("a = 3", "add b ="), ("a = 3, b = -1", "b must be positive")]
)
def test_bad_values_leave_the_working(values, problem):
    report = EXPERIMENT.run(typed(values=values))
    assert problem in report.findings["problem"]
    assert "Mutual information" in report.tables["steps"]["title"].tolist()


def test_a_density_that_is_not_one_is_refused():
    with pytest.raises(ValueError, match=r"could not be derived.*likelihood"):
        EXPERIMENT.run(typed(likelihood="exp(-t*y)"))


@pytest.mark.slow
def test_the_page_points_at_a_mistake_and_keeps_the_text():
    app = AppTest.from_file(Path(__file__).parents[2] / "app.py", default_timeout=120)
    app.switch_page("pages/Derivations.py").query_params.update(typed(likelihood="t*exp(-2y)").to_query())
    app.run()
    assert not app.exception and "character 9" in app.error[0].value
    assert "t*exp(-2y)\n        ^" in [block.value for block in app.code]
    next(box for box in app.text_input if box.value == "t*exp(-2y)").set_value("t*exp(-t*y)").run()
    assert not app.exception and not app.error
    assert any(r"\psi(a" in formula.value for formula in app.markdown)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [([], "ψ(shape"), (["--latex"], r"\begin{aligned}"), (["--mpmath"], "def decompose(")],
)
def test_the_command(flags, expected, capsys):
    assert main(["derive", "gamma-poisson", *flags]) == 0
    assert expected in capsys.readouterr().out
    assert main(["derive", "gamma-poison", *flags]) == 2


@pytest.mark.parametrize(
    ("likelihood", "outcome"),
    [("1/t", "y in [0, t]"), ("1", "y in [t, t + 1]"), ("exp(t - y)", "y in [t, inf)")],
)
def test_a_support_that_depends_on_the_parameter_is_the_cause_named(likelihood, outcome):
    with pytest.raises(ValueError, match="its support depends on the parameter t"):
        EXPERIMENT.run(typed(likelihood=likelihood, outcome=outcome))


@pytest.mark.parametrize("measure", ["entropy", "variance"])
def test_the_exported_functions_give_the_pages_numbers_in_bits(measure):
    report = EXPERIMENT.run(
        EXPERIMENT.scenario({"model.shape": 3, "model.rate": 2, "unit": "bits", "measure": measure})
    )
    for library in ("numpy", "mpmath"):
        module = {}
        exec(report.tables["exports"][library][0], module)  # noqa: S102
        found = list(map(float, module["decompose"](shape=3, rate=2)))
        assert found == pytest.approx([report.quantities[term] for term in ("total", "within", "between")])
