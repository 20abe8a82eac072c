import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from oracle.io.formulas import building
from oracle.io.formulas.syntax import DEEPEST, LONGEST, FormulaError, parse
from oracle.io.formulas.typed import TypedPair, parse_values

a, b, t, y = sp.symbols("a b t y")


def built(text):
    tree = parse(text)
    return building.expression(tree, {node.text: sp.Symbol(node.text) for node in tree.symbols()})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-y^2", -(y**2)),
        ("a^b^t", a ** (b**t)),
        ("y^-t*a", a * y**-t),
        ("a/b/t - y - 1", a / (b * t) - y - 1),
        ("t**y * e^(-t) / y!", t**y * sp.exp(-t) / sp.factorial(y)),
        ("ln(y) + 0.1 + 1e-3", sp.log(y) + sp.Rational(101, 1000)),
        ("t·y·exp(−t·y²/2)", t * y * sp.exp(-t * y**2 / 2)),
        ("|y - |a||*sqrt(2*π)", abs(y - abs(a)) * sp.sqrt(2 * sp.pi)),
        ("λ*beta/B(a, b)*Γ(a)", sp.Symbol("lambda") * sp.Symbol("beta") / sp.beta(a, b) * sp.gamma(a)),
        ("I*S*N*E", sp.Mul(*sp.symbols("I S N E"))),
    ],
)
def test_meaning(text, expected):
    assert built(text) == expected


@pytest.mark.parametrize(
    ("before", "after", "problem"),
    [
        ("2", "t", r"write \* for a product"),
        ("t*", "sin(y)", "not one of the functions"),
        ("exp", "(-t*y", "never closed"),
        ("t*y", ")", "nothing more"),
        ("t*", "", "at the end"),
        ("y", ".real", "not allowed"),
        ("", "__import__('os')", "not allowed"),
        ("t*", "beta(a)", "two arguments"),
        ("exp ", "y", "needs brackets"),
        ("y!", "!", "nothing more"),
        ("9", "^9^9", "at most 100"),
        ("(y^20)", "^20", "at most 100"),
        ("y*", "gamma(1000)", "in size"),
        ("y*", "1e999999999", "in size"),
        ("y*", "log(-1)", "no real value"),
        ("y", "/(1-1)", "divides by zero"),
        ("(" * DEEPEST, "y" + ")" * DEEPEST, "nested"),
        ("y+" * (LONGEST // 2), "y", "characters"),
    ],
)
def test_an_error_points_at_the_place(before, after, problem):
    with pytest.raises(FormulaError, match=problem) as caught:
        parse(before + after)
    shown, caret = caught.value.pointer.split("\n")
    assert caught.value.position == len(before)
    assert shown[caret.index("^") :] == after[:12]


def test_the_longest_formula_builds():
    assert built("y+" * (LONGEST // 2 - 1) + "y") == LONGEST // 2 * y


expressions = st.recursive(
    st.sampled_from([a, b, t, y, sp.pi, sp.Integer(2), sp.Rational(-3, 7)]),
    lambda inner: st.one_of(
        st.builds(sp.Add, inner, inner),
        st.builds(sp.Mul, inner, inner),
        st.builds(sp.Pow, inner, st.sampled_from([-1, 2, sp.S.Half, t, -a])),
        st.builds(lambda f, x: f(x + y), st.sampled_from([sp.exp, sp.log, sp.gamma, sp.factorial]), inner),
    ),
    max_leaves=6,
)


@settings(max_examples=100)
@given(expressions, st.sampled_from(["**", "^"]), st.sampled_from(["log", "ln"]))
def test_what_sympy_prints_is_read_back(expected, power, log):
    assume(not expected.has(sp.I, sp.zoo, sp.nan, sp.E) and expected.free_symbols)
    assume(all(part.is_real for part in sp.preorder_traversal(expected) if part.is_number))
    read = built(str(expected).replace("**", power).replace("log", log))
    point = {a: 0.3, b: 0.7, t: 1.1, y: 0.9}
    assert complex(read.subs(point)) == pytest.approx(complex(expected.subs(point)), rel=1e-9)


pieces = st.sampled_from([*"ty9.0e+-*/^!|(),=_' ²λ", "exp(", "beta(", "inf", "..", "y in ", "["])


@settings(max_examples=300)
@given(st.text(max_size=20) | st.lists(pieces, max_size=12).map("".join), st.integers(0, 4))
def test_any_text_gives_a_pair_or_a_place(text, slot):
    texts = ["t*y", "y in reals", "t", "t in (0, 1)", ""]
    texts[slot] = text
    try:
        parsed = TypedPair(*texts[:4]).parse()
        parse_values(texts[4], ())
    except FormulaError as error:
        assert 0 <= error.position <= max(map(len, texts))
    else:
        assert isinstance(building.pair(parsed).likelihood, sp.Expr)


n = sp.Symbol("n", integer=True, positive=True)


@pytest.mark.parametrize(
    ("text", "support"),
    [
        ("y in reals", sp.S.Reals),
        ("y ∈ (-∞, 0]", sp.Interval(-sp.oo, 0)),
        ("y in [-1, 1/2]", sp.Interval(-1, sp.S.Half)),
        ("y in [a, +inf)", sp.Interval(a, sp.oo)),
        ("y in counts", sp.S.Naturals0),
        ("y in 1..", sp.Range(1, sp.oo)),
        ("y in 0..n", sp.Range(n + 1)),
    ],
)
def test_supports(text, support):
    assert building.pair(TypedPair("t*y", text, "1", "t in (0, 1)").parse()).outcome == (y, support)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"likelihood": "t*exp(-ty)"}, r"Likelihood, at character 8.*t\*y"),
        ({"likelihood": "exp(-y)"}, "does not hold the parameter t"),
        ({"likelihood": "k*t*exp(-t*x)"}, "at character 12: it does not hold the outcome y; if x is the"),
        ({"likelihood": "t*a*z", "prior": "a*t"}, "at character 5.*if z is the outcome"),
        ({"likelihood": "t"}, "does not hold the outcome y.$"),
        ({"prior": "t*y"}, "Prior, at character 3: it cannot depend on y"),
        ({"prior": "a*b*c*d*f*g*h"}, "at most 6 hyperparameters"),
        ({"outcome": "y > 0"}, "write it as"),
        ({"outcome": "y in (2, 1)"}, "lower end"),
        ({"outcome": "y in 0..2.5"}, "whole numbers"),
        ({"outcome": "e in reals"}, "constant"),
        ({"parameter": "y in reals"}, "already the name"),
        ({"parameter": "t in 0..3"}, "interval"),
    ],
)
def test_faults_between_the_parts(change, message):
    texts = {"likelihood": "t*y", "outcome": "y in reals", "prior": "t", "parameter": "t in (0, 1)"}
    with pytest.raises(FormulaError, match=message):
        TypedPair(**texts | change).parse()


def test_values_are_exact():
    values = building.fractions(parse_values("a = 0.1, b=-5/2, unused=1", ("a", "b")))
    assert {name: str(value) for name, value in values.items()} == {"a": "1/10", "b": "-5/2"}
    with pytest.raises(FormulaError, match="add b = "):
        parse_values("a = 1", ("a", "b"))
