"""A likelihood named in text, such as 'poisson(mu=lambda)'. The text is parsed, and never run as code."""

import difflib
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import count
from string import ascii_uppercase
from typing import Any

import numpy as np
from scipy import special, stats

from oracle.io.formulas.syntax import OPERATORS, Node, Parser
from oracle.io.predictions.draws.families import COUNTS
from oracle.io.predictions.draws.variables import Entry, entry
from oracle.messages import quoted
from oracle.numerics import Array

# Stan's name: its arguments, and the same distribution in SciPy's terms.
STAN = {
    "bernoulli": ("theta", "bernoulli(p=theta)"),
    "bernoulli_logit": ("alpha", "binom_logit(n=1, logit=alpha)"),
    "binomial": ("N theta", "binom(n=N, p=theta)"),
    "binomial_logit": ("N alpha", "binom_logit(n=N, logit=alpha)"),
    "beta_binomial": ("N alpha beta", "betabinom(n=N, a=alpha, b=beta)"),
    "poisson": ("lambda", "poisson(mu=lambda)"),
    "poisson_log": ("alpha", "poisson(mu=exp(alpha))"),
    "neg_binomial": ("alpha beta", "nbinom(n=alpha, p=beta/(1+beta))"),
    "neg_binomial_2": ("mu phi", "nbinom(n=phi, p=phi/(phi+mu))"),
    "neg_binomial_2_log": ("eta phi", "nbinom(n=phi, p=phi/(phi+exp(eta)))"),
    "normal": ("mu sigma", "norm(loc=mu, scale=sigma)"),
    "student_t": ("nu mu sigma", "t(df=nu, loc=mu, scale=sigma)"),
    "cauchy": ("mu sigma", "cauchy(loc=mu, scale=sigma)"),
    "logistic": ("mu sigma", "logistic(loc=mu, scale=sigma)"),
    "double_exponential": ("mu sigma", "laplace(loc=mu, scale=sigma)"),
    "lognormal": ("mu sigma", "lognorm(s=sigma, scale=exp(mu))"),
    "exponential": ("beta", "expon(scale=1/beta)"),
    "gamma": ("alpha beta", "gamma(a=alpha, scale=1/beta)"),
    "weibull": ("alpha sigma", "weibull_min(c=alpha, scale=sigma)"),
    "beta": ("alpha beta", "beta(a=alpha, b=beta)"),
    "beta_proportion": ("mu kappa", "beta(a=mu*kappa, b=(1-mu)*kappa)"),
    "zero_inflated_poisson": ("rate zi", "zi_poisson(mu=rate, zi=zi)"),
    "zero_inflated_neg_binomial_2": ("mu phi zi", "zi_nbinom(n=phi, p=phi/(phi+mu), zi=zi)"),
}
# Those of classes: their arguments, of which the last has an entry for each class or cutpoint.
CLASSES = {"categorical": "theta", "categorical_logit": "beta", "ordered_logistic": "eta c"}
_SYNONYMS = dict.fromkeys(
    ("zero_inflated_neg_binomial", "zero_inflated_negbinomial", "zero_inflated_negative_binomial"),
    "zero_inflated_neg_binomial_2",
)
# Past this phi, SciPy's p rounds the mean away, while the distribution is Poisson's to 1e-8.
_LARGEST_PHI = {"neg_binomial_2": "10^8*(1+mu)", "neg_binomial_2_log": "10^8*(1+exp(eta))"}
_LARGEST_PHI["zero_inflated_neg_binomial_2"] = _LARGEST_PHI["neg_binomial_2"]
_SCIPY = {
    name: each
    for name, each in vars(stats).items()
    if isinstance(each, stats.rv_continuous | stats.rv_discrete)
}
# Elsewhere an unnamed loc or scale is usually meant as something else: a rate, or an upper bound.
_LOCATION_SCALE = ("norm", "t", "laplace", "cauchy", "logistic")
_OPERATIONS: dict[str, Callable[..., Array]] = OPERATORS | {
    "^": np.power, "exp": np.exp, "log": np.log, "sqrt": np.sqrt, "abs": np.abs, "gamma": special.gamma,
    "factorial": special.factorial, "beta": special.beta, "binomial": special.binom, "min": np.minimum,
}  # fmt: skip
_AROUND = re.compile(r"^\s*(\w+\s*~|(scipy\.)?stats\.)|;\s*$")  # as it stands in Stan or Python
_NAME = re.compile(
    r"(?:`(?P<quoted>[^`]+)`|(?<![\w.])(?P<bare>[^\W\d][\w.]*+)(?!\s*[(=]))(?P<index>\[[^\[\]]*\])?"
)
_PLAIN_NAME = re.compile(r"(?=.{1,16}$)(?:[A-Za-z]+|[α-ω])\d*(_[A-Za-z0-9]+)*")


@dataclass(frozen=True)
class Likelihood:
    name: str
    """In scipy.stats, `families.COUNTS` or `CLASSES`."""
    arguments: Mapping[str, Node]
    aliases: Mapping[str, Entry]
    """What the grammar would not take for a name, by the symbols that stand in for it."""
    reading: str
    """How the text was understood, in a sentence."""

    @property
    def references(self) -> dict[str, Entry]:
        """The variable, or the part of one, that each symbol stands for."""
        symbols = (symbol.text for node in self.arguments.values() for symbol in node.symbols())
        return {name: self.aliases.get(name, Entry(name)) for name in symbols}

    @property
    def vectors(self) -> set[str]:
        """The symbols in an argument that has an entry for each class or cutpoint."""
        node = self.arguments.get(CLASSES[self.name].split()[-1]) if self.name in CLASSES else None
        return {symbol.text for symbol in node.symbols()} if node else set()

    @property
    def is_binary(self) -> bool:
        return self.name == "bernoulli" or (self.name == "binom_logit" and self.arguments["n"].value == 1)

    def parameters(self, symbols: Mapping[str, Array]) -> dict[str, Array | float]:
        def value(node: Node) -> Array | float:
            if node.kind == "symbol":
                return symbols[node.text]
            if node.value is not None:
                return np.float64(node.value)
            return _OPERATIONS[node.kind](*map(value, node.parts))

        with np.errstate(all="ignore"):
            return {name: value(node) for name, node in self.arguments.items()}

    @property
    def family(self) -> Any:
        return COUNTS.get(self.name) or _SCIPY[self.name]


def _with_aliases(text: str, known: Collection[str]) -> tuple[str, dict[str, Entry]]:
    """The text with a plain symbol for each odd name and each entry, and as long, so that errors keep their places."""
    candidates = (
        letter + (str(number) if number else "") for number in count() for letter in ascii_uppercase
    )
    unused = (symbol for symbol in candidates if symbol not in text)
    symbols: dict[Entry, str] = {}

    def replaced(match: re.Match[str]) -> str:
        name = match["quoted"] or match["bare"]
        # The file's own e or pi beats the constant, and its λ is not the grammar's lambda.
        if name == match[0] and name not in known and _PLAIN_NAME.fullmatch(name):
            return name
        wanted = Entry(name) if name in known else entry(name)
        if match["index"]:
            wanted = Entry(name, entry("_" + match["index"]).indices)
        if wanted not in symbols:
            symbols[wanted] = next(unused)
        return symbols[wanted].ljust(len(match[0]))

    return _NAME.sub(replaced, text), {symbol: wanted for wanted, symbol in symbols.items()}


def parse_likelihood(text: str, known: Collection[str] = ()) -> Likelihood:
    """A distribution by SciPy's name or Stan's, whose arguments are formulas of variables, such as those `known`."""
    plain, aliases = _with_aliases(_AROUND.sub(lambda found: " " * len(found[0]), text), known)
    parser = Parser(plain, f"The likelihood {quoted(text, 60)}")
    name, unnamed, named = _call(parser)
    name = _SYNONYMS.get(name, name)
    if name not in (*STAN, *CLASSES, *_SCIPY):
        close = difflib.get_close_matches(name.lower(), {*STAN, *CLASSES, *_SCIPY}, 3)
        hint = f"try {' or '.join(close)}" if close else "write one such as poisson(mu=lambda)"
        parser.fail(f"{quoted(name)} is not known as a distribution of SciPy's or Stan's; {hint}", 0)
    if name in CLASSES:
        names = CLASSES[name].split()
        if len(names) == 1 < len(unnamed) and not named:  # an argument for each class
            names = list(map(str, range(len(unnamed))))
        if (given := _bound(names, unnamed, named)).keys() != set(names):
            raise ValueError(f"{parser.label} has other arguments than Stan's {name}({', '.join(names)}).")
        return Likelihood(name, given, aliases, f"The likelihood is Stan's {name}, with classes as outcomes.")

    signatures = []
    if name in _SCIPY:
        shapes = (_SCIPY[name].shapes or "").replace(",", " ").split()
        accepted = [*shapes, "loc", *["scale"] * isinstance(_SCIPY[name], stats.rv_continuous)]
        given = _bound(accepted if name in _LOCATION_SCALE else shapes, unnamed, named)
        if given and set(shapes) <= given.keys() <= set(accepted):
            return Likelihood(name, given, aliases, f"The likelihood is SciPy's {name}({', '.join(given)}).")
        by_name = "" if name in _LOCATION_SCALE else f", with {' and '.join(accepted[len(shapes) :])} by name"
        signatures.append(f"SciPy's is {name}({', '.join(accepted)}){by_name}")
    if name in STAN:
        names, formula = STAN[name][0].split(), STAN[name][1]
        signature = f"{name}({', '.join(names)})"
        if (given := _bound(names, unnamed, named)) and given.keys() == set(names):
            if name in _LARGEST_PHI:
                largest = _substituted(Parser(_LARGEST_PHI[name], name).expression(), given)
                given["phi"] = Node("min", 0, "", (given["phi"], largest))
            own, _, arguments = _call(Parser(formula, name))
            arguments = {key: _substituted(node, given) for key, node in arguments.items()}
            same = "" if own in COUNTS else f": SciPy's {formula}"
            return Likelihood(own, arguments, aliases, f"The likelihood is Stan's {signature}{same}.")
        signatures.append(f"Stan's is {signature}")
    raise ValueError(f"{parser.label} has other arguments than that distribution. {'. '.join(signatures)}.")


def _call(parser: Parser) -> tuple[str, list[Node], dict[str, Node]]:
    name, unnamed = parser.name().text, []
    named: dict[str, Node] = {}
    parser.expect("(")
    while not parser.take(")"):
        position, keyword = parser.next.position, parser.keyword()
        if keyword.text in named if keyword else named and parser.next.kind != "end":
            parser.fail("after a named argument, each needs a name of its own", position)
        if keyword:
            named[keyword.text] = parser.expression()
        else:
            unnamed.append(parser.expression())
        if parser.expect(",", ")").text == ")":
            break
    parser.finish()
    return name, unnamed, named


def _bound(order: list[str], unnamed: list[Node], named: dict[str, Node]) -> dict[str, Node]:
    """Every argument by its name, or nothing if there are too many or one is given twice."""
    given = dict(zip(order, unnamed, strict=False)) | named
    return given if len(given) == len(unnamed) + len(named) else {}


def _substituted(node: Node, values: Mapping[str, Node]) -> Node:
    if node.kind == "symbol":
        return values[node.text]
    parts = tuple(_substituted(part, values) for part in node.parts)
    return Node(node.kind, node.position, node.text, parts, node.value)
