"""Visitors who reach a cold server together."""

import ast
import subprocess
import sys

import pytest

from benchmarks.serving import ROOT
from oracle.ui.frame import PAGES

# The second thread enters by the inner module while the first is still on its way there.
PACKAGE = "import time\ntime.sleep(0.5)\nfrom knot.inner import VALUE\n"
INNER = "import knot\nVALUE = 1\n"
RACE = """
import sys, time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

sys.path.append(sys.argv[1])
with ThreadPoolExecutor() as pool:
    first = pool.submit({load}, "knot")
    while "knot" not in sys.modules and not first.done():
        time.sleep(0.001)
    second = pool.submit({load}, "knot.inner")
print(first.result().VALUE, second.result().VALUE)
"""


@pytest.mark.parametrize("load", ["__import__", "import_module"])
def test_two_threads_may_enter_a_package_by_different_modules(tmp_path, load):
    (tmp_path / "knot").mkdir()
    (tmp_path / "knot/__init__.py").write_text(PACKAGE)
    (tmp_path / "knot/inner.py").write_text(INNER)
    script = "import oracle.ui\n" + RACE.format(load=load)
    done = subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.split() == ["1", "1"], done.stderr


@pytest.mark.parametrize("file", [file for group in PAGES.values() for file in group])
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
