"""LaTeX as it would stand on a board: ψ and log B, squares completed, and lines that fit a page."""

import re
from itertools import combinations_with_replacement
from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter

from oracle.symbolic.algebra import coefficients, factored
from oracle.symbolic.special import Gamma, LogGamma

WIDTH = 58
"""Of a line's right-hand side, in characters of about half an em."""


class _Beta(sp.Function):
    pass


class _LogBeta(sp.Function):
    pass


class _Printer(LatexPrinter):
    def _call(self, name: str, arguments: Any, exp: str | None) -> str:
        inside = ", ".join(map(self._print, arguments))
        call = name + _bracketed(inside)
        if exp is None:
            return call
        return rf"{_bracketed(call)}^{{{exp}}}" if name.startswith(r"\log") else f"{call}^{{{exp}}}"

    def _print_Gamma(self, call: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\Gamma", call.args, exp)

    def _print_LogGamma(self, call: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\log\Gamma", call.args, exp)

    def _print_Psi(self, call: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\psi" + "'" * int(call.args[0]), call.args[1:], exp)

    def _print__Beta(self, call: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\mathrm{B}", call.args, exp)

    def _print__LogBeta(self, call: sp.Expr, exp: str | None = None) -> str:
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
        return super()._print_ExpBase(call, exp)

    def _print_Add(self, total: sp.Expr, order: str | None = None) -> str:
        return " ".join(_signed([(term, self._print) for term in _ordered(total)]))

    def _print_Symbol(self, symbol: sp.Symbol, style: str = "plain") -> str:
        name, primes = symbol.name.rstrip("'"), "'" * symbol.name.count("'")
        if name.endswith("hat") and name != "hat":
            return rf"\hat{{{self._print_Symbol(sp.Symbol(name[:-3]))}}}".replace(
                r"\hat{{\sigma^2}}", r"{\hat\sigma^2}"
            )
        if name == "sigma2":
            return rf"{{\sigma{primes}^2}}"
        if not re.fullmatch(r"[^\W_]+(_[^\W_]+)*", name):
            return r"\text{" + re.sub(r"[^\w ]|_", " ", name) + "}" + primes
        plain = super()._print_Symbol(sp.Symbol(name))
        if re.match("[A-Za-z]{2}", plain):
            return r"\mathrm{" + name.replace("_", r"\_") + "}" + primes
        return f"{{{plain}}}{primes}" if primes and "_" in plain else plain + primes


def _bracketed(inside: str) -> str:
    return rf"{{\left({inside}\right)}}" if re.search(r"\\frac|\\sum|\\left", inside) else f"({inside})"


def _ordered(total: sp.Expr) -> list[sp.Expr]:
    """The terms, led by a positive one, with series last."""
    terms = sorted(total.as_ordered_terms(), key=lambda term: term.has(sp.Sum, sp.Piecewise))
    lead = next((term for term in terms if not _negative(term) and not term.has(sp.Sum)), terms[0])
    return [lead, *(term for term in terms if term is not lead)]


def _negative(term: sp.Expr) -> bool:
    return bool(term.as_coeff_Mul()[0].is_extended_negative)


def _signed(terms: list[tuple[sp.Expr, Any]]) -> list[str]:
    pieces = []
    for term, show in terms:
        size = (
            sp.Mul(*sp.Mul.make_args(term)[1:], evaluate=False)
            if term.args[:1] == (-1,) and term.is_Mul
            else -term
        )
        text = show(size if _negative(term) else term)
        text = _bracketed(text) if _negative(term) and size.is_Add else text
        pieces.append(("- " if _negative(term) else "+ " if pieces else "") + text)
    return pieces


def inline(expression: sp.Basic) -> str:
    return _Printer().doprint(expression)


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
        wide = {
            r"\log": 3.2,
            r"\exp": 3.4,
            r"\sum": 3,
            r"\sqrt": 2,
            "+": 2.4,
            "-": 2.4,
            "=": 2.6,
            "(": 0.8,
            ")": 0.8,
        }
        return wide.get(token, 1.15)

    total = 0.0
    while tokens:
        total += group()
    return total


def _with_betas(powers: dict[sp.Expr, sp.Expr], kind: type, beta: type) -> dict[sp.Expr, sp.Expr]:
    """Γ(a)Γ(b)/Γ(a + b) as B(a, b), among {call: power}; likewise for their logarithms."""
    calls = sorted((call for call in powers if isinstance(call, kind)), key=sp.default_sort_key)
    for first, second in combinations_with_replacement(calls, 2):
        both = kind(first.args[0] + second.args[0])
        if first != second and {first, second, both} <= set(powers):
            power = powers[first]
            if powers[second] == power == -powers[both]:
                powers = {call: k for call, k in powers.items() if call not in (first, second, both)}
                powers[beta(*first.args, *second.args)] = power
    return powers


def complete_squares(expression: sp.Expr, variables: tuple[sp.Symbol, ...]) -> sp.Expr:
    """Each quadratic in a variable, or in its logarithm, as A(x − m)² + B."""

    def complete(total: sp.Expr) -> sp.Expr:
        for x in variables:
            for inner in (x, sp.log(x)):
                z = sp.Dummy()
                found = coefficients(total.xreplace({inner: z}), z) if total.has(inner**2) else None
                if found and set(found) == {0, 1, 2} and not sp.Tuple(*found.values()).has(x):
                    centre = factored(-found[1] / (2 * found[2]))
                    return found[2] * (inner - centre) ** 2 + factored(found[0] - found[2] * centre**2)
        return total

    return expression.replace(lambda part: part.is_Add, complete)


def _term(term: sp.Expr) -> list[str]:
    """One term of a sum, without a sign, as pieces between which a line may break."""
    parts = sp.Mul.make_args(term)
    calls = [part for part in parts if part.has(sp.log, sp.Sum, sp.Piecewise, sp.hyper) or part.is_Function]
    coefficient = sp.Mul(*(part for part in parts if part not in calls), evaluate=False)
    text = inline(coefficient)
    pieces = (
        [] if coefficient == 1 and calls else [_bracketed(text) if coefficient.is_Add and calls else text]
    )
    if width(text) > WIDTH:
        pieces = _factors(coefficient)
    for call in calls:
        if isinstance(call, sp.Sum):
            index, low, high = call.limits[0]
            head = rf"\sum_{{{inline(index)}={inline(low)}}}^{{{inline(high)}}}"
            weight, summand = call.function.as_independent(sp.Add, as_Add=False)
            if summand.is_Add and width(inline(call.function)) > WIDTH / 2:
                pieces += _enclosed(f"{head} {inline(weight) if weight != 1 else ''}", summand)
            else:
                inside = " ".join(_pieces(call.function))
                pieces.append(f"{head} {_bracketed(inside) if call.function.is_Add else inside}")
        elif isinstance(call, sp.Piecewise):
            pieces += _enclosed("", call.args[-1][0])
        elif isinstance(call, sp.log) and width(inline(call)) > WIDTH and call.args[0].is_Add:
            pieces += _enclosed(r"\log", call.args[0])
        else:
            pieces.append(_bracketed(inline(call)) if call.is_Add else inline(call))
    if len(pieces) > 1 and width(pieces[0] + " " + pieces[1]) < WIDTH:
        pieces[:2] = [rf"{pieces[0]}\,{pieces[1]}"]
    return pieces


def _enclosed(head: str, total: sp.Expr) -> list[str]:
    pieces = _pieces(total)
    pieces[0] = rf"{head}\Big[{pieces[0]}"
    pieces[-1] += r"\Big]"
    return pieces


def _factors(product: sp.Expr) -> list[str]:
    """A long product as several shorter ones."""
    pieces: list[str] = []
    held: list[sp.Expr] = []
    for factor in sorted(sp.Mul.make_args(product), key=lambda part: width(inline(part))):
        if held and width(inline(sp.Mul(*held, factor))) > WIDTH:
            pieces.append(inline(sp.Mul(*held)))
            held = []
        base, power = factor.as_base_exp()
        if width(inline(factor)) > WIDTH and base.is_Add:
            pieces += _enclosed(r"\times" if pieces else "", base)
            pieces[-1] += "" if power == 1 else f"^{{{inline(power)}}}"
        else:
            held.append(factor)
    if held:
        pieces.append((r"\times " if pieces else "") + inline(sp.Mul(*held)))
    return pieces


def _pieces(expression: sp.Expr) -> list[str]:
    logs = {term.as_coeff_Mul()[1]: term.as_coeff_Mul()[0] for term in sp.Add.make_args(expression)}
    total = sp.Add(*(k * call for call, k in _with_betas(logs, LogGamma, _LogBeta).items()))
    pieces: list[str] = []
    for term in _ordered(total):
        first, *rest = _term(-term if _negative(term) else term)
        pieces += [("- " if _negative(term) else "+ " if pieces else "") + first, *rest]
    return pieces


def density(expression: sp.Expr) -> list[str]:
    """A product, as pieces for `board`."""
    powers = _with_betas(dict(expression.as_powers_dict()), Gamma, _Beta)
    return _factors(sp.Mul(*(base**power for base, power in powers.items())))


Side = sp.Expr | str | list[str]


def board(*equations: tuple[str, *tuple[Side, ...]]) -> str:
    """An aligned block. Each equation is a name and its equal forms: expressions, LaTeX or pieces."""
    lines = []
    for name, *sides in equations:
        for side in sides:
            pieces = [side] if isinstance(side, str) else side if isinstance(side, list) else _pieces(side)
            joint = r"\quad" if pieces[0].startswith(r"\text{") else "="
            line = f"{name} &{joint} {pieces[0]}"
            name = ""
            for piece in pieces[1:]:
                if width(f"{line.partition('&')[2]} {piece}") > WIDTH:
                    lines.append(line)
                    line = r"&\qquad {}"
                line += f" {piece}"
            lines.append(line)
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"
