"""A likelihood and a prior as somebody typed them, checked without SymPy."""

from dataclasses import dataclass
from typing import NamedTuple

from oracle.io.formulas.syntax import INFINITY, FormulaError, Node, Parser, parse

MOST_HYPERPARAMETERS = 6
_NAMED_SUPPORTS = {"reals": "(-inf, inf)", "R": "(-inf, inf)", "positive": "(0, inf)", "counts": "0..inf"}


class Variable(NamedTuple):
    name: str
    counts: bool
    low: Node | None
    high: Node | None
    """None where there is no bound."""


class Parsed(NamedTuple):
    likelihood: Node
    prior: Node
    outcome: Variable
    parameter: Variable
    hyperparameters: tuple[str, ...]


@dataclass(frozen=True)
class TypedPair:
    likelihood: str
    outcome: str
    """Such as 'y in [0, inf)' or 'y in 0..n'."""
    prior: str
    parameter: str

    def parse(self) -> Parsed:
        """Raises FormulaError at the first fault."""
        likelihood, prior = parse(self.likelihood, "Likelihood"), parse(self.prior, "Prior")
        outcome, parameter = _variable(self.outcome, "Outcome"), _variable(self.parameter, "Parameter")
        y, t = outcome.name, parameter.name
        if y == t:
            raise FormulaError("Parameter", self.parameter, 0, f"{t} is already the name of the outcome")
        if parameter.counts:
            raise FormulaError("Parameter", self.parameter, 0, "it must range over an interval, not counts")
        for node in (node for end in (outcome.low, outcome.high) if end for node in end.symbols()):
            if node.text == t:
                cause = f"its support depends on the parameter {t}, and the engine takes fixed supports only"
                raise FormulaError("Outcome", self.outcome, node.position, cause)
        if t not in (node.text for node in likelihood.symbols()):
            raise FormulaError("Likelihood", self.likelihood, 0, f"it does not hold the parameter {t}")

        places = [("Likelihood", self.likelihood, likelihood), ("Prior", self.prior, prior)]
        places += [("Outcome", self.outcome, end) for end in (outcome.low, outcome.high) if end]
        places += [("Parameter", self.parameter, end) for end in (parameter.low, parameter.high) if end]
        uses = [(label, text, node) for label, text, tree in places for node in tree.symbols()]
        letters = {y, t} | {node.text for _, _, node in uses if len(node.text) == 1}
        names: list[str] = []
        for label, text, node in uses:
            name, problem = node.text, None
            if (name == y and label != "Likelihood") or (name == t and label == "Parameter"):
                problem = f"it cannot depend on {name}"
            elif name not in (y, t) and len(name) > 1 and set(name) <= letters and {y, t} & set(name):
                problem = f"{name} would be one name; write {'*'.join(name)} for a product"
            elif name not in (y, t, *names):
                names.append(name)
                if len(names) > MOST_HYPERPARAMETERS:
                    problem = f"there may be at most {MOST_HYPERPARAMETERS} hyperparameters"
            if problem:
                raise FormulaError(label, text, node.position, problem)
        if y not in (node.text for node in likelihood.symbols()):
            raise self._without_outcome(likelihood, y, {t, *(node.text for node in prior.symbols())})
        return Parsed(likelihood, prior, outcome, parameter, tuple(sorted(names)))

    def _without_outcome(self, likelihood: Node, y: str, taken: set[str]) -> FormulaError:
        """Points at the name that was probably meant as the outcome."""
        problem, others = (
            f"it does not hold the outcome {y}",
            [n for n in likelihood.symbols() if n.text not in taken],
        )
        if not others:
            return FormulaError("Likelihood", self.likelihood, 0, problem)
        meant = min(others, key=lambda node: (node.text != "x", node.position))
        problem += (
            f"; if {meant.text} is the outcome, write {y} for it here, or {meant.text} for {y} under Outcome"
        )
        return FormulaError("Likelihood", self.likelihood, meant.position, problem)


def _variable(text: str, label: str) -> Variable:
    parser = Parser(text, label)
    name = parser.name()
    if parse(name.text, label).kind != "symbol":
        parser.fail(f"{name.text} is a constant, so choose another name", name.position)
    if not parser.take("in"):
        parser.fail(
            f"write it as '{name.text} in (0, inf)', '{name.text} in reals' or '{name.text} in 0..10'"
        )
    if word := parser.take(*_NAMED_SUPPORTS):
        parser.finish()
        parser = Parser(_NAMED_SUPPORTS[word.text], label)
    start = parser.next.position
    counts = not parser.take("(", "[")
    low = parser.expression() if counts else _end(parser, "-")
    parser.expect(".." if counts else ",")
    high = None if counts and parser.next.kind == "end" else _end(parser, "+")
    if not counts:
        parser.expect(")", "]")
    parser.finish()
    ends = [end.value for end in (low, high) if end and end.value is not None]
    if len(ends) == 2 and ends[0] >= ends[1]:
        parser.fail("the lower end must be below the upper end", start)
    if counts and any(end % 1 for end in ends):
        parser.fail("counts run between whole numbers; write an interval as [0.5, 2]", start)
    return Variable(name.text, counts, low, high)


def _end(parser: Parser, sign: str) -> Node | None:
    if parser.take_together(sign, INFINITY) or (sign == "+" and parser.take(*INFINITY)):
        return None
    return parser.expression()


def parse_values(text: str, names: tuple[str, ...]) -> dict[str, Node]:
    """The numbers in 'a = 3, b = 1/2'. Names that the pair does not use are ignored."""
    parser = Parser(text, "Values")
    values: dict[str, Node] = {}
    while parser.next.kind != "end":
        name = parser.name()
        if name.text in values:
            parser.fail(f"{name.text} is given twice", name.position)
        parser.expect("=")
        values[name.text] = parser.number()
        if parser.next.kind != "end":
            parser.expect(",")
    if missing := [name for name in names if name not in values]:
        parser.fail("add " + ", ".join(f"{name} = …" for name in missing) + " to get numbers")
    return {name: values[name] for name in names}
