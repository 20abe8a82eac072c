"""A derivation as a Python function that stands alone, on NumPy and SciPy or on mpmath."""

import keyword
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from oracle.symbolic.algebra.special import hold
from oracle.symbolic.derivation import Derivation
from oracle.symbolic.export import helpers
from oracle.symbolic.export.rewriting import logarithm, quotient, without_cancellation, without_overflow

_WIDTH = 88
_RESERVED = {"np", "mp", "special", "abs", "sum", "len", "max", "int", "range", "ValueError", "log_q"}


@dataclass(frozen=True, eq=False)
class _Library:
    imports: str
    module: str
    number: str
    functions: Mapping[str, str]
    """Templates by the engine's name for a function, where that is not the module's own."""
    helpers: Mapping[str, str]
    """The source of each, by the name whose use calls for it."""
    remark: str


_NUMPY = _Library(
    "import numpy as np\nfrom scipy import special",
    "np",
    "_Rounded",
    {
        "Gamma": "special.gamma({})",
        "LogGamma": "special.gammaln({})",
        "LogGammaRatio": "_log_gamma_ratio({})",
        "digamma": "special.digamma({})",
        "hyper": "special.hyp{p}f{q}({})",
        "EulerGamma": "np.euler_gamma",
        "zeta": "special.zeta({})",
    },
    {
        "_series": helpers.NUMPY_SERIES,
        "_log_gamma_ratio": helpers.LOG_GAMMA_RATIO,
        "_checked": helpers.ROUNDED,
    },
    "Each is right to a relative 1e-6, or ValueError is raised. Arguments broadcast.",
)
_MPMATH = _Library(
    "from mpmath import mp",
    "mp",
    "mp.mpf",
    {
        "Gamma": "mp.gamma({})",
        "LogGamma": "mp.loggamma({})",
        "hyper": "mp.re(mp.hyper([{upper}], [{lower}], {z}))",
        "EulerGamma": "mp.euler",
    },
    {"_series": helpers.MPMATH_SERIES},
    'Set mp.dps to the digits you want, and give decimals as text, such as "0.1".',
)
LIBRARIES = {"numpy": _NUMPY, "mpmath": _MPMATH}


class _Printer(StrPrinter):
    def __init__(self, library: _Library, names: Mapping[str, str]) -> None:
        super().__init__()
        self.library, self.names = library, names

    def _call(self, name: str, *arguments: sp.Expr, **parts: Any) -> str:
        template = self.library.functions.get(name, f"{self.library.module}.{name}({{}})")
        texts = [self._print(argument) for argument in arguments]
        if self.library is _NUMPY and arguments and not sp.Tuple(*arguments).free_symbols:
            texts[-1] = f"_Rounded({texts[-1]})"  # so that a constant's rounding is counted too
        return template.format(", ".join(texts), **parts)

    def _print(self, node: Any, **options: Any) -> str:
        module = self.library.module
        constants = {sp.pi: "pi", sp.E: "e", sp.oo: "inf", sp.nan: "nan"}
        if node in constants:
            return f"{module}.{constants[node]}"
        if node is -sp.oo or node is sp.EulerGamma:
            return f"-{module}.inf" if node is -sp.oo else self._call("EulerGamma")
        if isinstance(node, sp.Symbol):
            return self.names.get(node.name, node.name)
        if isinstance(node, sp.Rational) and node.q > 1 and module == "mp":
            return f"mp.mpf({node.p})/{node.q}"
        return super()._print(node, **options)

    def _print_Pow(self, power: sp.Expr) -> str:
        """With ** alone, since a bare `sqrt` would be undefined in the exported function."""
        base, exponent = (self.parenthesize(part, PRECEDENCE["Pow"]) for part in power.args)
        return f"1/{base}" if power.exp == -1 else f"{base}**{exponent}"

    def _print_Psi(self, call: sp.Expr) -> str:
        order, x = call.args
        if order == 0:
            return self._call("digamma", x)
        factor = (-1) ** (order + 1) * sp.factorial(order)
        return (
            self._call("zeta", order + 1, x)
            if factor == 1
            else f"({factor}*{self._call('zeta', order + 1, x)})"
        )

    def _print_Function(self, call: sp.Expr) -> str:
        name = call.func.__name__
        if name == "hyper":
            lists = {"upper": self.stringify(call.ap, ", "), "lower": self.stringify(call.bq, ", ")}
            sizes = {"p": len(call.ap), "q": len(call.bq), "z": self._print(call.argument)}
            if self.library is _NUMPY and (len(call.ap), len(call.bq)) not in [(0, 1), (1, 1), (2, 1)]:
                raise ValueError("SciPy lacks the hypergeometric function that this result needs.")
            return self._call(name, *call.ap, *call.bq, call.argument, **lists, **sizes)
        return f"abs({self._print(call.args[0])})" if name == "Abs" else self._call(name, *call.args)

    def _print_Piecewise(self, cases: sp.Expr) -> str:
        *first, (otherwise, _) = cases.args
        chosen = "".join(f"{self._print(value)} if {self._print(when)} else " for value, when in first)
        return f"({chosen}{self._print(otherwise)})"

    def _print_Relational(self, relation: Any) -> str:
        return f"{self._print(relation.lhs)} {relation.rel_op} {self._print(relation.rhs)}"

    def _print_And(self, both: sp.Basic) -> str:
        return " and ".join(map(self._print, both.args))

    def lines(self, start: str, expression: sp.Expr, end: str = "") -> list[str]:
        """One statement, with a term on each line if it is long."""
        if len(line := start + self._print(expression) + end) <= _WIDTH:
            return [line]
        if isinstance(expression, sp.Piecewise) and len(expression.args) == 2:
            (value, when), (otherwise, _) = expression.args
            branches = [_indented(self.lines(start, each, end)) for each in (value, otherwise)]
            return [f"if {self._print(when)}:", *branches[0], "else:", *branches[1]]
        first, *others = map(self._print, expression.as_ordered_terms())
        signed = [f"- {term[1:]}" if term.startswith("-") else f"+ {term}" for term in others]
        return [f"{start}(", *_indented([first, *signed]), f"){end}"] if others else [line]


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def python_names(names: list[str], reserved: set[str]) -> dict[str, str]:
    """Typed names never end in an underscore, so adding one cannot make two alike."""
    return {name: f"{name}_" if keyword.iskeyword(name) or name in reserved else name for name in names}


def _printer(derivation: Derivation, library: _Library) -> _Printer:
    reserved = _RESERVED | set(derivation.definition.keys)
    return _Printer(library, python_names([*derivation.symbols, derivation.pair.outcome[0].name], reserved))


@lru_cache(maxsize=64)
def _statements(derivation: Derivation, library: _Library) -> list[str]:
    """Assignments of each sum, innermost first, and then of the three terms."""
    printer = _printer(derivation, library)
    terms, q = (
        hold(sp.Tuple(derivation.total, derivation.within, derivation.between)),
        hold(derivation.predictive),
    )
    names, (outcome, support) = derivation.definition.keys, derivation.pair.outcome
    y, series = printer.doprint(outcome), derivation.method == "series"
    if series and library is _NUMPY and not any(isinstance(term, sp.Piecewise) for term in terms):
        # The third term's own series can cancel far more than this difference does.
        difference = sp.Symbol(names[0]) - sp.Symbol(names[1])
        terms = sp.Tuple(*terms[:2], difference if terms[2].has(sp.Sum) else terms[2])
    heavy_tail = (
        series and support.sup == sp.oo and not any(power.exp.has(outcome) for power in q.atoms(sp.Pow))
    )

    def assign(start: str, expression: sp.Expr, end: str = "") -> list[str]:
        expression = without_overflow(expression)
        if library is _NUMPY:
            expression = without_cancellation(expression, outcome, heavy_tail)
        return printer.lines(start, expression, end)

    lines = ["", f"def log_q({y}):", *_indented(assign("return ", logarithm(q))), ""] if series else []
    found = 0
    while sums := [part for part in sp.preorder_traversal(terms) if _is_innermost_sum(part)]:
        found += 1
        name, (index, low, high) = f"_sum{found}", sums[0].limits[0]
        if series:
            term = quotient(sums[0].function, q)
            term = sp.Symbol(f"log_q({y})") if sp.expand(term - logarithm(q), force=True) == 0 else term
            ends = f", {printer.doprint(low)}, {printer.doprint(high)})"
            lines += assign(f"{name} = _series(log_q, lambda {y}: ", term, ends)
        else:
            lines += assign(f"{name} = sum(", sums[0].function, f" for {index} in range({high + 1}))")
        terms = terms.xreplace({sums[0]: sp.Symbol(name)})
    return lines + [
        line for name, term in zip(names, terms, strict=True) for line in assign(f"{name} = ", term)
    ]


def _literal(value: Any, library: _Library) -> str:
    """Python for a number, a fraction or a list of numbers."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(_literal(entry, library) for entry in value)}]"
    text = str(value).removesuffix(".0")
    return text if library is _NUMPY or text.lstrip("-").isdigit() else f'"{text}"'


def _is_innermost_sum(part: sp.Basic) -> bool:
    return isinstance(part, sp.Sum) and not part.function.has(sp.Sum)


def function(
    derivation: Derivation, library_name: str, example: Mapping[str, Any] | None = None, bits: bool = False
) -> str:
    """A module that defines `decompose`, which takes the hyperparameters and returns the three terms.

    Its docstring shows a call at the `example` values. With `bits`, it converts terms that are in nats.
    """
    library, terms = LIBRARIES[library_name], derivation.definition.keys
    printer = _printer(derivation, library)
    names = printer.names
    vectors = [name for name, symbol in derivation.symbols.items() if isinstance(symbol, sp.IndexedBase)]
    arguments = vectors or [names[name] for name in derivation.symbols]
    listed = ", ".join(arguments)

    body = []
    if vectors:
        (simplex,) = derivation.pair.parameters.values()
        body += [
            f"{listed} = [{library.number}(entry) for entry in {listed}]",
            f"{simplex.size} = len({listed})",
        ]
        proper = [f"min({listed}) > 0"]
    else:
        body += [f"{name} = {library.number}({name})" for name in arguments]
        proper = [printer.doprint(condition) for condition in _proper(derivation)]
    if proper:
        needed = " and ".join(proper)
        body += [f"if not ({needed}):", f'    raise ValueError("the densities need {needed}")']
    statements = _statements(derivation, library)
    unit = "bits" if bits and derivation.definition.in_nats else derivation.unit
    conversion = f" / {library.module}.log(2)" if unit == "bits" else ""
    if library is _MPMATH:
        sizes = listed if vectors else f"[{listed}]"
        body += [
            f"_lost = sum(abs(mp.mag(value)) for value in {sizes} if value)",
            "with mp.extraprec(30 + 2 * _lost):  # the terms cancel",
            *_indented(statements),
            f"return {', '.join(f'+{term}{conversion}' for term in terms)}",
        ]
    else:
        body += [*statements, f"return {', '.join(f'_checked({term}){conversion}' for term in terms)}"]

    summary = f"{'; '.join(derivation.definition.labels)} ({unit})."
    remarks = [library.remark]
    if example:
        call = ", ".join(f"{names[name]}={_literal(value, library)}" for name, value in example.items())
        remarks += [
            "The arguments are in alphabetical order, so give them by name:",
            "",
            f"    decompose({call})",
        ]
    definition = [f"def decompose({listed}):", *_indented([f'"""{summary}', "", *remarks, '"""', *body])]
    if library is _NUMPY:
        broadcast = ['@np.vectorize(otypes="ddd")'] if arguments and not vectors else []
        definition = [*broadcast, '@np.errstate(all="ignore")', *definition]
    source = "\n".join(definition)
    used = [helper.strip() for name, helper in library.helpers.items() if f"{name}(" in source]
    return "\n\n\n".join([library.imports, source, *used]) + "\n"


def _proper(derivation: Derivation) -> list[sp.Basic]:
    """The conditions under which both densities integrate to 1, as relations that SymPy leaves standing."""
    signed = [derivation.signed_symbols[symbol] for symbol in derivation.symbols.values()]
    margins = [*derivation.positives, *(s if s.is_positive else -s for s in signed if s.is_nonzero)]
    plain = {symbol: sp.Symbol(symbol.name) for symbol in signed}
    return list(dict.fromkeys(sp.Gt(margin.xreplace(plain), 0) for margin in margins if margin.free_symbols))
