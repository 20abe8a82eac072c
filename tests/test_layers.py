"""Imports run one way, from the last of these parts to the first."""

import ast
import graphlib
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
    "__main__",
]
PACKAGE = Path(__file__).parents[1] / "oracle"


MODULES = {
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): file
    for file in PACKAGE.rglob("*.py")
}


def imported(file):
    """The modules that a file imports: at its top, in functions, and for types alone."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            for each in node.names:
                yield name if (name := f"{node.module}.{each.name}") in MODULES else node.module
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names)


IMPORTS = {name: set(imported(file)) for name, file in MODULES.items()}


def layer(module):
    return LAYERS.index(module.split(".")[1])


def test_no_part_imports_a_later_one():
    parts = MODULES.keys() - {"oracle"}
    assert not [
        (name, other) for name in parts for other in IMPORTS[name] & parts if layer(other) > layer(name)
    ]


def test_only_the_ui_and_its_launcher_import_streamlit():
    users = {name for name, others in IMPORTS.items() if any(each.startswith("streamlit") for each in others)}
    assert {name for name in users if not name.startswith("oracle.ui")} == {"oracle.commands.app"}


def test_there_is_no_circle_of_imports():
    graphlib.TopologicalSorter({name: others & MODULES.keys() for name, others in IMPORTS.items()}).prepare()


def test_the_folders_of_tests_are_those_of_the_package():
    tests = Path(__file__).parent
    folders = {file.parent.relative_to(tests) for file in tests.rglob("test_*.py")}
    assert {str(each) for each in folders if not (PACKAGE / each).is_dir()} == {"browser", "saved"}
