"""The exported functions, run as a user would run them, against routes that do not use them."""

import re
import shutil
import subprocess
import sys

import mpmath
import numpy as np
import pytest

from oracle.io.formulas import building
from oracle.io.formulas.typed import TypedPair
from oracle.models.families import FAMILIES
from oracle.scenarios.families import fields_of
from oracle.symbolic import DERIVATIONS, derive_pair, evaluate, quadrature
from oracle.symbolic.export import code, latex

GAMMA = "b^a * t^(a-1) * exp(-b*t) / gamma(a)", "t in (0, inf)"
BETA = "t^(a-1) * (1-t)^(b-1) / beta(a, b)", "t in (0, 1)"
DERIVED = [
    (name, measure.name)
    for name, family in FAMILIES.items()
    for measure in DERIVATIONS
    if family.declaration.discrete or "reals" in measure.kinds
]


def exported(derivation, library):
    module = {}
    exec(code.function(derivation, library), module)  # noqa: S102
    return module["decompose"]


def terms(split):
    return [split.total, split.within, split.between]


def assert_exports_agree(derivation, values, libraries=("numpy", "mpmath")):
    exact = terms(evaluate(derivation, values, 22))
    if "numpy" in libraries:
        found = exported(derivation, "numpy")(*values.values())
        assert np.array(found) == pytest.approx(np.array(exact, float), rel=1e-9, abs=1e-12)
    with mpmath.workdps(20):
        for found, right in zip(exported(derivation, "mpmath")(*values.values()), exact, strict=True):
            assert found == right or abs(found - right) < 1e-19 * abs(right)


@pytest.mark.parametrize(("name", "measure"), DERIVED)
def test_every_family(name, measure):
    family = FAMILIES[name]
    derivation = derive_pair(family.pair(), measure)
    given = {field.name: np.add(field.default, 2 + k).tolist() for k, field in enumerate(fields_of(family))}
    assert_exports_agree(derivation, {key: given[key] for key in derivation.symbols if key in given})
    found = exported(derivation, "numpy")(**given)
    assert np.array(found) == pytest.approx(terms(family(**given).decompose(measure)), rel=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "measure", "values", "libraries"),
    [
        ("beta-geometric", "entropy", {"alpha": 1, "beta": 2}, ("numpy", "mpmath")),  # a removable point
        ("beta-geometric", "entropy", {"alpha": "0.5", "beta": 2}, ("mpmath",)),  # a very slow tail
        ("gamma-poisson", "entropy", {"rate": 1e8, "shape": 3e10}, ("mpmath",)),  # cancellation
        ("gamma-exponential", "variance", {"rate": 1, "shape": 2}, ("numpy", "mpmath")),  # infinite
    ],
)
def test_hard_values(name, measure, values, libraries):
    assert_exports_agree(derive_pair(FAMILIES[name].pair(), measure), values, libraries)


def test_numpy_broadcasts_and_refuses_what_it_cannot_do():
    family = FAMILIES["beta-geometric"]
    function = exported(derive_pair(family.pair()), "numpy")
    expected = family(alpha=[2, 30], beta=500).decompose().total
    assert function(alpha=[2, 30], beta=500)[0] == pytest.approx(expected, rel=1e-8)
    with pytest.raises(ValueError, match="use the mpmath function"):
        function(alpha=0.003, beta=2)
    with pytest.raises(ValueError, match="alpha > 0"):
        function(alpha=-0.5, beta=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pair", "measure", "values"),
    [
        (TypedPair("t*y*exp(-t*y^2/2)", "y in positive", *GAMMA), "variance", {"a": 400, "b": 2}),
        (TypedPair("t*np^t/y^(t+1)", "y in [np, inf)", *GAMMA), "pairwise", {"a": 4, "b": 2, "np": 3}),
        (TypedPair("t*exp(-t*|y-λ|)/2", "y in reals", *GAMMA), "entropy", {"a": 3, "b": 2, "lambda": -1}),
        (
            TypedPair("binomial(y+r-1, y)*t^r*(1-t)^y", "y in counts", *BETA),
            "entropy",
            {"a": 3, "b": 2, "r": 4},
        ),
        (TypedPair("binomial(9, y)*t^y*(1-t)^(9-y)", "y in 0..9", "1", "t in (0, 1)"), "entropy", {}),
        (TypedPair("t*exp(-y-t*e^-y)", "y in reals", "sqrt(t)*e^-t/gamma(3/2)", GAMMA[1]), "entropy", {}),
    ],
)
def test_typed_pairs(pair, measure, values):
    pair = building.pair(pair.parse())
    derivation = derive_pair(pair, measure)
    assert_exports_agree(derivation, values)
    integrated = [estimate.value for estimate in quadrature.integrate(pair, values, measure)]
    assert np.array(exported(derivation, "numpy")(*values.values())) == pytest.approx(integrated, rel=1e-7)


@pytest.mark.parametrize("library", ["numpy", "mpmath"])
def test_a_function_stands_alone(library, tmp_path):
    source = code.function(derive_pair(FAMILIES["gamma-poisson"].pair()), library)
    script = f"import sys\nsys.modules.update(oracle=None, sympy=None)\n{source}\nprint(decompose(1, 1)[0])"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert float(printed) == pytest.approx(2 * np.log(2))  # the entropy of a geometric with p = 1/2


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("gamma-poisson", {"shape": 57753, "rate": 20191}),
        ("gamma-poisson", {"shape": 1e5, "rate": 1.5e5}),
        ("gamma-poisson", {"shape": 100, "rate": 0.1}),
        ("beta-geometric", {"alpha": 0.5, "beta": 0.5}),
        ("beta-geometric", {"alpha": 0.1, "beta": 30}),
        ("beta-binomial", {"alpha": 38101, "beta": 35281, "trials": 12}),
        ("normal-normal", {"mean": 0, "variance": 1e-20, "noise_variance": 3}),
    ],
)
def test_numpy_works_at_ordinary_priors_and_after_much_data(name, values):
    derivation = derive_pair(FAMILIES[name].pair())
    expected = np.array(terms(evaluate(derivation, values, 12)), float)
    assert np.array(exported(derivation, "numpy")(**values)) == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "measure"), DERIVED)
def test_numpy_is_right_to_six_digits_or_raises(name, measure):
    derivation, random = derive_pair(FAMILIES[name].pair(), measure), np.random.default_rng(12)
    function = exported(derivation, "numpy")
    for low, high in [(-1, 2.5), (-3, 7), (-4, 15)] * (2 if derivation.method == "series" else 10):
        values = {
            field.name: int(random.integers(1, 60))
            if field.name == "trials"
            else (10 ** random.uniform(low, high, np.shape(field.default))).tolist()
            for field in fields_of(FAMILIES[name])
        }
        try:
            found = np.array(function(**values))
        except ValueError as error:
            assert high > 3 and "six digits" in str(error), values
        else:
            expected = np.array(terms(evaluate(derivation, values, 9)), float)
            assert found == pytest.approx(expected, rel=1e-6, abs=0), values


@pytest.mark.parametrize(
    ("prior", "values"), [(GAMMA[0], {"a": 1e13, "b": 2}), ("t^(a-1)*e^-t/gamma(a)", {"a": 1e300})]
)
def test_numpy_raises_where_everything_cancels(prior, values):
    pair = building.pair(TypedPair("t*exp(-t*y)", "y in positive", prior, GAMMA[1]).parse())
    with pytest.raises(ValueError, match="six digits"):
        exported(derive_pair(pair), "numpy")(**values)


@pytest.mark.parametrize("library", ["numpy", "mpmath"])
def test_the_docstring_shows_a_call_by_keyword(library):
    derivation, module = derive_pair(FAMILIES["gamma-exponential"].pair()), {}
    exec(code.function(derivation, library, {"shape": 3.0, "rate": 0.1}), module)  # noqa: S102
    (call,) = re.findall(r"decompose\(.*\)", module["decompose"].__doc__)
    assert call.startswith("decompose(shape=3, rate=")
    exec(f"found = {call}", module)  # noqa: S102
    expected = terms(FAMILIES["gamma-exponential"](shape=3, rate=0.1).decompose())
    assert np.array(module["found"], float) == pytest.approx(expected)


@pytest.mark.parametrize(("name", "measure"), DERIVED)
def test_the_latex_is_a_document_with_titles_and_letters(name, measure):
    derivation = derive_pair(FAMILIES[name].pair(), measure)
    document = latex.document(derivation)
    assert document.isascii() and document.startswith(r"\documentclass")
    assert re.findall(r"\\section\{(.*)\}", document) == ["Model", *(step.title for step in derivation.steps)]
    assert not re.search(r"\\mathrm\{(shape|rate|mean|scale|variance|noise|trials)", document)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdfLaTeX")
@pytest.mark.parametrize("name", FAMILIES)
def test_the_latex_compiles_by_itself(name, tmp_path):
    (tmp_path / "derivation.tex").write_text(
        latex.document(derive_pair(FAMILIES[name].pair())), encoding="ascii"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "derivation.tex"], cwd=tmp_path, check=True, input=b"")
    assert (tmp_path / "derivation.pdf").stat().st_size > 10_000
