"""The exported functions, run as a user would run them, against routes that do not use them."""

import subprocess
import sys

import mpmath
import numpy as np
import pytest

from oracle.checks import quadrature
from oracle.io.formulas import building
from oracle.io.formulas.typed import TypedPair
from oracle.models.families import FAMILIES
from oracle.results import MEASURES
from oracle.symbolic import derive_pair, evaluate
from oracle.symbolic.export import code

GAMMA = "b^a * t^(a-1) * exp(-b*t) / gamma(a)", "t in (0, inf)"
BETA = "t^(a-1) * (1-t)^(b-1) / beta(a, b)", "t in (0, 1)"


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


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("name", FAMILIES)
def test_every_family(name, measure):
    family = FAMILIES[name]
    derivation = derive_pair(family.pair(), measure)
    given = {
        field.name: np.add(field.default, 2 + k).tolist() for k, field in enumerate(family.declaration.fields)
    }
    assert_exports_agree(derivation, {key: given[key] for key in derivation.symbols if key in given})
    found = exported(derivation, "numpy")(**given)
    assert np.array(found) == pytest.approx(terms(family(**given).decompose(measure)), rel=1e-9)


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
