"""The grammar of typed formulas. Text becomes a tree of allowed operations, and is never run as code."""

import math
import operator
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, NoReturn

from oracle.messages import quoted

LONGEST = 300  # characters
DEEPEST = 12  # levels of brackets, signs and powers
LARGEST_EXPONENT = 100
LARGEST_NUMBER = 1e100


def _beta(a: float, b: float) -> float:
    return math.gamma(a) * math.gamma(b) / math.gamma(a + b)


# Each function's number of arguments, and its float version, which tries the parts that hold no symbol.
FUNCTIONS: dict[str, tuple[int, Callable[..., float]]] = {
    "exp": (1, math.exp),
    "log": (1, math.log),
    "sqrt": (1, math.sqrt),
    "abs": (1, abs),
    "gamma": (1, math.gamma),
    "factorial": (1, lambda n: math.gamma(n + 1)),
    "beta": (2, _beta),
    "binomial": (2, lambda n, k: math.gamma(n + 1) / math.gamma(k + 1) / math.gamma(n - k + 1)),
}
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_CONSTANTS = {"pi": math.pi, "e": math.e}
_SYNONYMS = {"ln": "log", "b": "beta", "choose": "binomial"}
_SIGNS = {"**": "^", "−": "-", "–": "-", "·": "*", "×": "*", "⋅": "*", "...": "..", "…": "..", "∈": "in"}
INFINITY = ("inf", "oo", "infinity", "∞")

_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"
    r"|(?P<name>(?:[A-Za-z]+|[α-ρσ-ωΓ])[0-9]*(?:_[A-Za-z0-9]+)*)"
    r"|(?P<sign>\*\*|\.{2,3}|[-+*/^!|()\[\],=−–·×⋅…∈∞²³])"
    r"|(?P<other>\S)"
)


class FormulaError(ValueError):
    """`pointer` is the text with a caret under the place, for a fixed-width font."""

    def __init__(self, label: str, text: str, position: int, problem: str) -> None:
        place = "at the end" if position >= len(text.rstrip()) else f"at character {position + 1}"
        super().__init__(f"{label}, {place}: {problem}.")
        start = max(0, position - 24)
        shown = "".join(c if c.isprintable() else " " for c in text[start : position + 12])
        self.pointer = ("…" if start else "") + shown + "\n" + " " * (position - start + bool(start)) + "^"
        self.position = position


class Token(NamedTuple):
    kind: str
    text: str
    position: int


@dataclass(frozen=True)
class Node:
    kind: str
    """One of "number", "constant", "symbol", an operator, or a function's name."""
    position: int
    text: str = ""
    parts: tuple["Node", ...] = ()
    value: float | None = None
    """Its value, if it holds no symbol."""
    degree: float = 1
    """The largest product of numeric exponents on a path to a leaf."""

    def symbols(self) -> Iterator["Node"]:
        if self.kind == "symbol":
            yield self
        for part in self.parts:
            yield from part.symbols()


def _spelt(name: str) -> str:
    """Greek letters by their names, which is how SymPy knows them."""
    if name.isascii():
        return name
    letter = unicodedata.name(name[0]).split()[-1].lower().replace("lamda", "lambda")
    return letter + name[1:]


class Parser:
    """A cursor over one text. `label` names that text in messages."""

    def __init__(self, text: str, label: str) -> None:
        self.text, self.label = text, label
        if len(text) > LONGEST:
            self.fail(f"it may have at most {LONGEST} characters", LONGEST)
        self._tokens = [Token("end", "", len(text))]
        for match in reversed(list(_TOKEN.finditer(text))):
            word = _spelt(match[0]) if match.lastgroup == "name" else _SIGNS.get(match[0], match[0])
            self._tokens.append(Token(str(match.lastgroup), word, match.start()))
        self._depth = 0

    @property
    def next(self) -> Token:
        return self._tokens[-1]

    def fail(self, problem: str, position: int | None = None) -> NoReturn:
        raise FormulaError(
            self.label, self.text, self.next.position if position is None else position, problem
        )

    def take(self, *words: str) -> Token | None:
        return self._tokens.pop() if self.next.text in words else None

    def take_together(self, first: str, seconds: tuple[str, ...]) -> bool:
        found = self.next.text == first and self._tokens[-2].text in seconds
        if found:
            del self._tokens[-2:]
        return found

    def expect(self, *words: str) -> Token:
        return self.take(*words) or self._unexpected(" or ".join(map(repr, words)))

    def name(self) -> Token:
        return self._tokens.pop() if self.next.kind == "name" else self._unexpected("a name")

    def keyword(self) -> Token | None:
        """The name in 'name = ...', if that comes next."""
        if self.next.kind != "name" or self._tokens[-2].text != "=":
            return None
        name = self.name()
        self.expect("=")
        return name

    def finish(self) -> None:
        if self.next.kind != "end":
            self._unexpected("nothing more")

    def number(self) -> Node:
        """An expression that holds no symbol."""
        node = self.expression()
        for symbol in node.symbols():
            self.fail(f"a number was expected, not {quoted(symbol.text)}", symbol.position)
        return node

    def expression(self) -> Node:
        node = self._product()
        while sign := self.take("+", "-"):
            node = self._apply(sign.text, sign.position, node, self._product())
        return node

    def _product(self) -> Node:
        node = self._signed()
        while sign := self.take("*", "/"):
            node = self._apply(sign.text, sign.position, node, self._signed())
        if self.next.kind in ("number", "name") or self.next.text == "(":
            self.fail(f"an operator is missing before {quoted(self.next.text)}; write * for a product")
        return node

    def _signed(self) -> Node:
        self._depth += 1
        if self._depth > DEEPEST:
            self.fail(f"it may be nested at most {DEEPEST} deep")
        if sign := self.take("+", "-"):
            node = self._apply(sign.text, sign.position, _literal("0", sign.position), self._signed())
        else:
            node = self._power()
        self._depth -= 1
        return node

    def _power(self) -> Node:
        node = self._atom()
        if sign := self.take("!"):
            node = self._apply("factorial", sign.position, node)
        if sign := self.take("²", "³"):
            exponent = _literal(unicodedata.normalize("NFKC", sign.text), sign.position)
            return self._apply("^", sign.position, node, exponent)
        if sign := self.take("^"):
            return self._apply("^", sign.position, node, self._signed())
        return node

    def _atom(self) -> Node:
        token = self.next
        if self.take("(", "|"):
            node = self.expression()
            self._close(token)
            return node if token.text == "(" else self._apply("abs", token.position, node)
        if token.kind == "number":
            mantissa, _, exponent = token.text.lower().partition("e")
            if abs(int(exponent or 0)) > 300 or (float(mantissa) and not _moderate(float(token.text))):
                self.fail(f"numbers must be from {1 / LARGEST_NUMBER:g} to {LARGEST_NUMBER:g} in size")
            return _literal(self._tokens.pop().text, token.position)
        if token.kind != "name":
            self._unexpected("a number, a name or '('")
        self.name()
        if self.next.text == "(":
            return self._call(token)
        if token.text in _CONSTANTS:
            return Node("constant", token.position, token.text, value=_CONSTANTS[token.text])
        # beta and gamma are also the usual names of hyperparameters.
        if token.text in (*FUNCTIONS, "ln") and token.text not in ("beta", "gamma"):
            self.fail(f"{token.text} needs brackets, as in {token.text}(y)")
        if token.text in INFINITY or len(token.text) > 16:
            self.fail(f"{quoted(token.text)} cannot be a name here", token.position)
        return Node("symbol", token.position, token.text)

    def _call(self, name: Token) -> Node:
        function = _SYNONYMS.get(name.text.lower(), name.text.lower())
        if function not in FUNCTIONS or name.text == "b":
            self.fail(
                f"{quoted(name.text)} is not one of the functions {', '.join(FUNCTIONS)} and ln; "
                "write * for a product",
                name.position,
            )
        opening = self.expect("(")
        parts = [self.expression()]
        while self.take(","):
            parts.append(self.expression())
        self._close(opening)
        if len(parts) != (wanted := FUNCTIONS[function][0]):
            self.fail(f"{name.text} takes {('one argument', 'two arguments')[wanted - 1]}", name.position)
        return self._apply(function, name.position, *parts)

    def _close(self, opening: Token) -> None:
        if self.next.kind == "end":
            self.fail(f"this {opening.text!r} is never closed", opening.position)
        self.expect(")" if opening.text == "(" else "|")

    def _apply(self, kind: str, position: int, *parts: Node) -> Node:
        degree = max(part.degree for part in parts)
        values = [part.value for part in parts]
        if kind == "^" and values[1] is not None:
            degree = parts[0].degree * max(1, abs(values[1]))
            if degree > LARGEST_EXPONENT:
                self.fail(f"exponents may be at most {LARGEST_EXPONENT}, in a power of a power too", position)
        if kind == "/" and values[1] == 0:
            self.fail("this divides by zero", position)
        if None in values:
            return Node(kind, position, parts=parts, degree=degree)
        function = FUNCTIONS[kind][1] if kind in FUNCTIONS else OPERATORS.get(kind, math.pow)
        try:
            value = function(*values)
        except ValueError:
            self.fail("this has no real value", position)
        except (OverflowError, ZeroDivisionError):
            value = math.inf
        if value and not _moderate(value):
            self.fail(f"numbers must be from {1 / LARGEST_NUMBER:g} to {LARGEST_NUMBER:g} in size", position)
        return Node(kind, position, parts=parts, value=value, degree=degree)

    def _unexpected(self, wanted: str) -> NoReturn:
        if self.next.kind == "other":
            self.fail(f"{self.next.text!r} is not allowed")
        self.fail(f"{wanted} was expected" + (f", not {quoted(self.next.text)}" if self.next.text else ""))


def _moderate(value: float) -> bool:
    return 1 / LARGEST_NUMBER <= abs(value) <= LARGEST_NUMBER


def _literal(text: str, position: int) -> Node:
    return Node("number", position, str(Fraction(text)), value=float(text))


def parse(text: str, label: str = "Formula") -> Node:
    parser = Parser(text, label)
    node = parser.expression()
    parser.finish()
    return node
