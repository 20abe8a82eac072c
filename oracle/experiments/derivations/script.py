"""The page's numbers from the public API."""

from oracle.experiments.derivations.settings import TYPED, in_bits, model_of, typed_pair
from oracle.io.formulas.syntax import OPERATORS, Node
from oracle.io.formulas.typed import Variable, parse_values
from oracle.scenarios.scenario import Scenario
from oracle.symbolic.export.code import python_names

_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}


def snippet(scenario: Scenario) -> str:
    lines = _typed(scenario) if scenario["model"] == TYPED else _family(scenario)
    term = "getattr(split, name)"
    if scenario["model"] == TYPED:
        term = f"sp.N({term}.subs(values), {scenario['digits']})"
    if in_bits(scenario):
        term = f"float({term}){scenario.unit.in_code}"
    return "\n".join(
        [*lines, 'for name in ("total", "within", "between"):', f'    print(name, "=", {term})\n']
    )


def _family(scenario: Scenario) -> list[str]:
    arguments = ", ".join(f"{name}={value}" for name, value in scenario.under("model").items())
    return [
        "import oracle",
        "",
        f"model = oracle.{type(model_of(scenario)).__name__}({arguments})",
        f'steps = model.derivation(measure="{scenario["measure"]}").steps',
        f'split = model.exact(digits={scenario["digits"]}, measure="{scenario["measure"]}")',
    ]


def _typed(scenario: Scenario) -> list[str]:
    parsed = typed_pair(scenario).parse()
    given = parse_values(scenario["model.values"], parsed.hyperparameters)
    used = [parsed.outcome.name, parsed.parameter.name, *parsed.hyperparameters]
    names = python_names(
        used, {"sp", "oracle", "math", "split", "values", "name", "print", "float", "getattr"}
    )

    def support(variable: Variable) -> str:
        low = _source(variable.low, names) if variable.low else "-sp.oo"
        high = _source(variable.high, names) if variable.high else "sp.oo"
        if not variable.counts:
            return f"sp.Interval({low}, {high})"
        return f"sp.Range({low}, {high}{' + 1' if variable.high else ''})"

    values = ", ".join(f"{names[name]}: {_source(node, names)}" for name, node in given.items())
    return [
        "import oracle",
        "import sympy as sp",
        "",
        f'{", ".join(names.values())} = sp.symbols("{" ".join(used)}")',
        "split = oracle.derive(",
        f"    likelihood={_source(parsed.likelihood, names)},",
        f"    prior={_source(parsed.prior, names)},",
        f"    outcome=({names[used[0]]}, {support(parsed.outcome)}),",
        f"    parameters={{{names[used[1]]}: {support(parsed.parameter)}}},",
        f'    measure="{scenario["measure"]}",',
        ")",
        f"values = {{{values}}}",
    ]


def _source(node: Node, names: dict[str, str], binding: int = 0) -> str:
    """Python for a formula, in brackets unless it binds at least as tightly as `binding`."""
    if node.kind == "symbol":
        return names[node.text]
    if node.kind == "constant":
        return {"pi": "sp.pi", "e": "sp.E"}[node.text]
    if node.kind == "number":
        return f"sp.Rational({node.text.replace('/', ', ')})" if "/" in node.text else node.text
    if node.kind not in _BINDING:
        arguments = ", ".join(_source(part, names) for part in node.parts)
        return f"sp.{node.kind.replace('abs', 'Abs')}({arguments})"
    own, (first, second) = _BINDING[node.kind], node.parts
    left, right = _source(first, names, own + (node.kind == "^")), _source(second, names, own + 1)
    if node.kind == "-" and first.text == "0":
        left, own = "", 2
    elif node.kind in "/^" and node.value is not None:
        left = f"sp.S({left})"  # or Python would make a float of it
    text = f"{left} {node.kind} {right}" if left and node.kind in OPERATORS else f"{left}{node.kind}{right}"
    return (f"({text})" if own < binding else text).replace("^", "**")
