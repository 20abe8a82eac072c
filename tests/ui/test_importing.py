"""Visitors who reach a cold server together."""

import ast
import re
import subprocess
import sys

import pytest

from benchmarks.serving import ROOT
from oracle.ui.frame import PAGES

# A package that is first entered while a page runs could be entered by two visitors at once.
PAGES_IN_TURN = """
import sys
from streamlit.testing.v1 import AppTest

AppTest.from_string("import streamlit as st; st.expander('', key='k').selectbox('a', 'a'); st.code('')").run()
import oracle.ui

def packages():
    names = {name for name, module in list(sys.modules.items()) if "__path__" in vars(module)}
    return {name for name in names if name.split(".")[0] not in {*sys.stdlib_module_names, "streamlit"}}

before = packages()
for file in sys.argv[1:]:
    assert not AppTest.from_file("app.py", default_timeout=300).switch_page(file).run().exception, file
print(*sorted(packages() - before))
""".replace('"app.py"', repr(str(ROOT / "app.py")))
FILES = [file for group in PAGES.values() for file in group]


@pytest.mark.slow
def test_no_page_enters_a_package_that_was_not_preloaded():
    done = subprocess.run(
        [sys.executable, "-c", PAGES_IN_TURN, *FILES], cwd=ROOT, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.split()) == (0, []), done.stderr


@pytest.mark.parametrize("file", FILES)
def test_a_page_imports_ui_before_any_other_library(file):
    imports = [
        ast.unparse(line)
        for line in ast.parse((ROOT / file).read_text("utf-8")).body
        if isinstance(line, ast.Import | ast.ImportFrom)
    ]
    loaded = {"streamlit", *sys.stdlib_module_names}
    assert (
        next(line for line in imports if line.split()[1].split(".")[0] not in loaded)
        == "from oracle import ui"
    )


@pytest.mark.parametrize("file", sorted((ROOT / "oracle/ui").glob("*.[pj][ys]")), ids=lambda file: file.name)
def test_only_documented_parts_of_streamlit_are_used(file):
    private = r"(from|import) streamlit\.|\bst\._|data-test|__data__|_bootstrap|\.st[A-Z]"
    assert not re.search(private, file.read_text("utf-8"))
