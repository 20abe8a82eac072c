"""Imports run one way, from the last of these parts to the first."""

import ast
from pathlib import Path

LAYERS = [
    "messages",
    "progress",
    "colours",
    "numerics",
    "arrays",
    "distributions",
    "measures",
    "plots",
    "results",
    "symbolic",
    "posterior",
    "outcomes",
    "models",
    "ensembles",
    "sampled",
    "truths",
    "learners",
    "io",
    "testbed",
    "checks",
    "scenarios",
    "experiments",
    "ui",
    "commands",
    "cli",
]
PACKAGE = Path(__file__).parents[1] / "oracle"


def imported(file):
    """At the top of the module. A method such as `plot` may load a later part when it is called."""
    for node in ast.parse(file.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{each.name}".split(".") for each in node.names)
        elif isinstance(node, ast.Import):
            yield from (each.name.split(".") for each in node.names)


def test_no_part_imports_a_later_one():
    wrong = []
    for file in PACKAGE.rglob("*.py"):
        own = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if own != "__init__":
            allowed = LAYERS[: LAYERS.index(own) + 1]
            for top, *rest in imported(file):
                if (top == "oracle" and rest and rest[0] in set(LAYERS) - set(allowed)) or (
                    top == "streamlit" and own != "ui"
                ):
                    wrong.append(f"{file.relative_to(PACKAGE)} imports {top}.{'.'.join(rest)}")
    assert not wrong
