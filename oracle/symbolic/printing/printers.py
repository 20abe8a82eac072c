"""One expression in LaTeX with ψ and log B, and in plain text."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from oracle.symbolic.algebra.special import release

HAT = "\N{COMBINING CIRCUMFLEX ACCENT}"
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lamda lambda mu nu xi omicron pi rho sigma tau "
    "upsilon phi chi psi omega"
)
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλλμνξοπρστυφχψω", strict=True))
GREEK |= {name.title(): letter.upper() for name, letter in GREEK.items()}
"""Each letter by the name that SymPy's symbols give it."""
_WIDTHS = {r"\log": 3.2, r"\exp": 3.4, r"\sum": 3, r"\sqrt": 2, "+": 2.4, "-": 2.4, "(": 0.8, ")": 0.8}


_LETTERS = {
    "shape": r"\alpha", "rate": r"\beta", "scale": r"\beta", "mean": r"{\mu_0}", "variance": r"{\sigma_0^2}",
    "noise_variance": r"{\sigma^2}", "trials": "N",
}  # fmt: skip
_letters: ContextVar[dict[str, str]] = ContextVar("letters")


@contextmanager
def short_names(hyperparameters: Iterable[sp.Expr], variables: Iterable[sp.Expr]) -> Iterator[dict[str, str]]:
    """Within it, LaTeX has the usual letter for a hyperparameter named by a word, if that letter is free."""
    taken, letters = {inline(symbol) for symbol in (*hyperparameters, *variables)}, {}
    for name in sorted(map(str, hyperparameters)):
        if name in _LETTERS and _LETTERS[name] not in taken:
            letters[name] = _LETTERS[name]
            taken.add(letters[name])
    token = _letters.set(letters)
    try:
        yield letters
    finally:
        _letters.reset(token)


class Beta(sp.Function):
    pass


class LogBeta(sp.Function):
    pass


class _Printer(LatexPrinter):
    def _call(self, name: str, arguments: Any, exp: str | None) -> str:
        inside = ", ".join(map(self._print, arguments))
        call = name + bracketed(inside)
        if exp is None:
            return call
        return rf"{bracketed(call)}^{{{exp}}}" if name.startswith(r"\log") else f"{call}^{{{exp}}}"

    def _print_Gamma(self, call: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\Gamma", call.args, exp)

    def _print_LogGamma(self, call: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\log\Gamma", call.args, exp)

    def _print_Psi(self, call: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\psi" + "'" * int(call.args[0]), call.args[1:], exp)

    def _print_Beta(self, call: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\mathrm{B}", call.args, exp)

    def _print_LogBeta(self, call: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\log\mathrm{B}", call.args, exp)

    def _print_q(self, call: sp.Expr, exp: str | None = None) -> str:
        return self._call("q", call.args, exp)

    def _print_Power(self, call: sp.Expr, exp: str | None = None) -> str:
        return self._print(sp.Pow(call.args[0], call.args[1], evaluate=False))

    def _print_log(self, call: sp.Expr, exp: str | None = None) -> str:
        (argument,) = call.args
        inside = self._print(argument)
        if (
            exp is None
            and (argument.is_Atom or argument.is_Indexed or inside.startswith(r"\frac"))
            and not argument.is_Add
        ):
            return rf"\log {inside}"
        return self._call(r"\log", call.args, exp)

    def _print_ExpBase(self, call: sp.Expr, exp: str | None = None) -> str:
        inside = self._print(call.args[0])
        if r"\frac" in inside or width(inside) > 12:
            return self._call(r"\exp", call.args, exp)
        return f"e^{{{inside}}}" if exp is None else rf"\left(e^{{{inside}}}\right)^{{{exp}}}"

    def _print_Add(self, total: sp.Expr, order: str | None = None) -> str:
        return _sum(total, self._print)

    def _print_Symbol(self, symbol: sp.Symbol, style: str = "plain") -> str:
        name, primes = symbol.name.rstrip("'"), "'" * symbol.name.count("'")
        if letter := _letters.get({}).get(symbol.name):
            return letter
        if name.endswith(HAT):
            return (
                r"{\hat\sigma^2}"
                if name[:-1] == "sigma2"
                else rf"\hat{{{self._print(sp.Symbol(name[:-1]))}}}"
            )
        if name == "sigma2":
            return rf"{{\sigma{primes}^2}}"
        if not re.fullmatch(r"[^\W_]+(_[^\W_]+)*", name):
            return r"\text{" + re.sub(r"[^\w ]|_", " ", name) + "}" + primes
        text = sp.latex(sp.Symbol(name))
        if re.match("[A-Za-z]{2}", text):
            return r"\mathrm{" + name.replace("_", r"\_") + "}" + primes
        return f"{{{text}}}{primes}" if primes and "_" in text else text + primes


class _Text(StrPrinter):
    def _print_Symbol(self, symbol: sp.Symbol) -> str:
        return {**GREEK, "sigma2": "σ²"}.get(symbol.name, symbol.name)

    def _print_Add(self, total: sp.Expr, order: str | None = None) -> str:
        return _sum(total, self._print)

    def _print_Function(self, call: sp.Expr) -> str:
        if isinstance(call, sp.polygamma):
            return "ψ" + "′" * int(call.args[0]) + f"({self._print(call.args[1])})"
        names = {"gamma": "Γ", "loggamma": "logΓ", "beta": "B"}
        return f"{names.get(name := call.func.__name__, name)}({self.stringify(call.args, ', ')})"

    def _print_Abs(self, call: sp.Expr) -> str:
        return f"|{self._print(call.args[0])}|"


def bracketed(inside: str) -> str:
    return rf"{{\left({inside}\right)}}" if re.search(r"\\frac|\\sum|\\left", inside) else f"({inside})"


def signed(total: sp.Expr, show: Callable[[sp.Expr], list[str]]) -> list[str]:
    """A sum in pieces, led by a positive term and with series last. `show` spells a term without its sign."""
    terms = sorted(total.as_ordered_terms(), key=lambda term: term.has(sp.Sum, sp.Piecewise))
    lead = next((term for term in terms if not _negative(term) and not term.has(sp.Sum)), terms[0])
    pieces: list[str] = []
    for term in [lead, *(term for term in terms if term is not lead)]:
        first, *rest = show(-term if _negative(term) else term)
        pieces += [("- " if _negative(term) else "+ " if pieces else "") + first, *rest]
    return pieces


def _negative(term: sp.Expr) -> bool:
    return bool(term.as_coeff_Mul()[0].is_extended_negative)


def _sum(total: sp.Expr, show: Callable[[sp.Expr], str]) -> str:
    return " ".join(signed(total, lambda term: [f"({show(term)})" if term.is_Add else show(term)]))


def inline(expression: sp.Basic) -> str:
    return _Printer({"mul_symbol": r"\,"}).doprint(expression)


def plain(expression: sp.Basic) -> str:
    return _Text().doprint(release(expression)).replace("**", "^")


def width(latex: str) -> float:
    """About how many characters wide it is when set."""
    tokens = re.findall(r"\\[A-Za-z]+|\\.|\S", latex)[::-1]

    def group() -> float:
        token = tokens.pop()
        if token == "{":
            total = 0.0
            while tokens[-1] != "}":
                total += group()
            tokens.pop()
            return total
        if token == r"\frac":
            return max(group(), group()) + 0.5
        if token in "^_":
            return 0.65 * group()
        if token in (r"\left", r"\right", r"\mathrm", r"\hat", r"\text", r"\,", r"\mathbb"):
            return 0.15
        return _WIDTHS.get(token, 1.15)

    total = 0.0
    while tokens:
        total += group()
    return total
