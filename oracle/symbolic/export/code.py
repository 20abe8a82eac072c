"""A derivation as a Python function that stands alone, on NumPy and SciPy or on mpmath."""

import keyword
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy.printing.str import StrPrinter

from oracle.symbolic import Derivation
from oracle.symbolic.export.terms import TERMS

_WIDTH = 88
_RESERVED = {"np", "mp", "special", "abs", "sum", "len", "max", "int", "range", "ValueError", "log_q"}

_NUMPY_SERIES = '''
def _series(log_q, term, first, last):
    """The sum of q(y) term(y) over the counts from first to last."""
    if last < np.inf:
        y, weight = np.arange(first, last + 1), np.ones(int(last - first) + 1)
    else:
        # Count by count at first, then evenly in log y: a smooth tail's sum is its integral.
        k = np.arange(66_000)
        growth = np.exp(k / 1000 - 45)
        y, weight = first + k + 1000 * growth, 1 + growth
    mass = weight * np.exp(log_q(y))
    parts = mass * term(y)
    if not (abs(mass.sum() - 1) < 1e-9 and (last < np.inf or abs(parts[-1]) < 1e-11)):
        raise ValueError("float64 cannot sum this series; use the mpmath function")
    return parts.sum()
'''

_MPMATH_SERIES = '''
def _series(log_q, term, first, last):
    """The sum of q(y) term(y) over the counts from first to last."""
    if last < mp.inf:
        return mp.fsum(mp.exp(log_q(y)) * term(y) for y in mp.arange(first, last + 1))
    # Count by count at first, then ever faster: a smooth tail's sum is its integral.
    # That q adds up to 1 shows whether the points were close enough.
    onset = mp.asinh(mp.prec / 2)
    for pace in (mp.dps * 4**k for k in range(4)):
        mass = total = 0
        for k in range(int(pace * (onset + 10))):
            u = mp.mpf(k) / pace - onset
            growth = mp.exp(2 * mp.sinh(u))
            y = first + k + pace * growth
            with mp.extraprec(64 * 2 ** (mp.mag(abs(y) + 1) // 32).bit_length()):  # log q cancels
                part = mp.exp(log_q(y)) * (1 + 2 * mp.cosh(u) * growth)
                value = term(y)
            mass, total = mass + part, total + part * value
            if mass > 0.5 and part * (1 + abs(value)) < mp.eps or y > 2**16_000:
                break
        if abs(mass - 1) < 10**4 * mp.eps:
            return total
    raise ValueError("this series does not settle")
'''


@dataclass(frozen=True)
class _Library:
    imports: str
    module: str
    number: str
    functions: Mapping[str, str]
    """Templates by SymPy's name, where that is not the module's own."""
    series: str
    remark: str


_LIBRARIES = {
    "numpy": _Library(
        "import numpy as np\nfrom scipy import special",
        "np",
        "np.float64",
        {
            "gamma": "special.gamma({})",
            "loggamma": "special.gammaln({})",
            "digamma": "special.digamma({})",
            "polygamma": "special.polygamma({})",
            "hyper": "special.hyp{p}f{q}({})",
            "EulerGamma": "np.euler_gamma",
        },
        _NUMPY_SERIES,
        "Large arguments cancel in float64, at a cost of up to two digits for each tenfold.",
    ),
    "mpmath": _Library(
        "from mpmath import mp",
        "mp",
        "mp.mpf",
        {
            "polygamma": "mp.psi({})",
            "hyper": "mp.re(mp.hyper([{upper}], [{lower}], {z}))",
            "EulerGamma": "mp.euler",
        },
        _MPMATH_SERIES,
        'Set mp.dps to the digits you want, and give decimals as text, such as "0.1".',
    ),
}


class _Printer(StrPrinter):
    def __init__(self, library: _Library, names: Mapping[str, str]) -> None:
        super().__init__()
        self.library, self.names = library, names

    def _call(self, name: str, *arguments: sp.Expr, **parts: Any) -> str:
        template = self.library.functions.get(name, f"{self.library.module}.{name}({{}})")
        return template.format(self.stringify(arguments, ", "), **parts)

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

    def _print_Pow(self, power: sp.Expr, rational: bool = False) -> str:
        return super()._print_Pow(power, rational=True)

    def _print_Function(self, call: sp.Expr) -> str:
        name = call.func.__name__
        if name == "polygamma" and call.args[0] == 0:
            return self._call("digamma", call.args[1])
        if name == "Power":
            return "({})**({})".format(*map(self._print, call.args))
        if name == "hyper":
            lists = {"upper": self.stringify(call.ap, ", "), "lower": self.stringify(call.bq, ", ")}
            sizes = {"p": len(call.ap), "q": len(call.bq), "z": self._print(call.argument)}
            if self.library.module == "np" and (len(call.ap), len(call.bq)) not in [(0, 1), (1, 1), (2, 1)]:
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


def _logarithm(product: sp.Expr) -> sp.Expr:
    """Of a product of positive factors, as a sum that does not overflow."""
    terms = []
    for base, power in product.as_powers_dict().items():
        single = sp.loggamma(*base.args, evaluate=False) if isinstance(base, sp.gamma) else sp.log(base)
        terms.append(power * single)
    return sp.Add(*terms)


def _without_overflow(expression: sp.Expr) -> sp.Expr:
    def has_gamma(factor: sp.Expr) -> bool:
        return isinstance(factor.as_base_exp()[0], sp.gamma)

    def by_logarithms(product: sp.Expr) -> sp.Expr:
        gammas, others = sp.sift(product.args, has_gamma, binary=True)
        return sp.Mul(*others, sp.exp(_logarithm(sp.Mul(*gammas)), evaluate=False))

    expression = expression.replace(
        lambda part: isinstance(part, sp.log) and has_gamma(part.args[0]),
        lambda part: _logarithm(part.args[0]),
    )
    return expression.replace(lambda part: part.is_Mul and sum(map(has_gamma, part.args)) > 1, by_logarithms)


def _quotient(above: sp.Expr, below: sp.Expr) -> sp.Expr:
    """Factor by factor, since SymPy does not cancel x^(a + b) against itself."""
    powers = above.as_powers_dict()
    for base, power in below.as_powers_dict().items():
        powers[base] -= power
    return sp.Mul(*(base**power for base, power in powers.items()))


def python_names(names: list[str], reserved: set[str]) -> dict[str, str]:
    """Typed names never end in an underscore, so adding one cannot make two alike."""
    return {name: name + "_" * (keyword.iskeyword(name) or name in reserved) for name in names}


def _statements(derivation: Derivation, printer: _Printer) -> list[str]:
    """Assignments of each sum, innermost first, and then of the three terms."""
    terms = sp.Tuple(derivation.total, derivation.within, derivation.between)
    y = printer.doprint(derivation.pair.outcome[0])
    lines = []
    if derivation.method == "series":
        log_q = _logarithm(derivation.predictive)
        lines += ["", f"def log_q({y}):", *_indented(printer.lines("return ", log_q)), ""]
    found = 0
    while sums := [part for part in sp.preorder_traversal(terms) if _is_innermost_sum(part)]:
        found += 1
        name, (index, low, high) = f"_sum{found}", sums[0].limits[0]
        if derivation.method == "series":
            term = _without_overflow(_quotient(sums[0].function, derivation.predictive))
            term = sp.Symbol(f"log_q({y})") if sp.expand_mul(term - log_q) == 0 else term
            ends = f", {printer.doprint(low)}, {printer.doprint(high)})"
            lines += printer.lines(f"{name} = _series(log_q, lambda {y}: ", term, ends)
        else:
            lines += printer.lines(f"{name} = sum(", sums[0].function, f" for {index} in range({high + 1}))")
        terms = terms.xreplace({sums[0]: sp.Symbol(name)})
    for name, term in zip(TERMS[derivation.measure], terms, strict=True):
        lines += printer.lines(f"{name} = ", _without_overflow(term))
    return lines


def _is_innermost_sum(part: sp.Basic) -> bool:
    return isinstance(part, sp.Sum) and not part.function.has(sp.Sum)


def function(derivation: Derivation, library_name: str) -> str:
    """A module that defines `decompose`, which takes the hyperparameters and returns the three terms."""
    library, terms = _LIBRARIES[library_name], TERMS[derivation.measure]
    names = python_names([*derivation.symbols, derivation.pair.outcome[0].name], _RESERVED | set(terms))
    printer = _Printer(library, names)
    vectors = [name for name, symbol in derivation.symbols.items() if isinstance(symbol, sp.IndexedBase)]
    arguments = vectors or [names[name] for name in derivation.symbols]
    listed, returned = ", ".join(arguments), ", ".join(terms)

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
    statements = _statements(derivation, printer)
    if library_name == "mpmath":
        sizes = listed if vectors else f"[{listed}]"
        body += [
            f"_lost = sum(abs(mp.mag(value)) for value in {sizes} if value)",
            "with mp.extraprec(30 + 2 * _lost):  # the terms cancel",
            *_indented(statements),
            f"return {', '.join('+' + term for term in terms)}",
        ]
    else:
        body += [*statements, f"return {returned}"]

    unit = "" if derivation.measure == "variance" else ", in nats"
    summary = f"{', '.join(terms.values()).capitalize().replace(' kl', ' KL')}{unit}."
    definition = [
        f"def decompose({listed}):",
        *_indented([f'"""{summary}', "", library.remark, '"""', *body]),
    ]
    if library_name == "numpy" and arguments and not vectors:
        definition.insert(0, '@np.vectorize(otypes="ddd")')
    blocks = [library.imports, "\n".join(definition)]
    if derivation.method == "series":
        blocks.append(library.series.strip())
    return "\n\n\n".join(blocks) + "\n"


def _proper(derivation: Derivation) -> list[sp.Basic]:
    """The conditions under which both densities integrate to 1, as relations that SymPy leaves standing."""
    signed = [derivation._signed[symbol] for symbol in derivation.symbols.values()]
    margins = [*derivation._positives, *(s if s.is_positive else -s for s in signed if s.is_nonzero)]
    plain = {symbol: sp.Symbol(symbol.name) for symbol in signed}
    return list(dict.fromkeys(sp.Gt(margin.xreplace(plain), 0) for margin in margins if margin.free_symbols))
