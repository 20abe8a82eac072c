import re
import subprocess
import sys

import pytest

from benchmarks.serving import ROOT


@pytest.mark.slow
def test_the_language_model_gives_the_figures_in_the_docs():
    printed = subprocess.check_output([sys.executable, ROOT / "examples/language_model.py"], text=True)
    page = (ROOT / "docs/learners.md").read_text(encoding="utf-8")
    found = re.findall(
        r"^([^\n]+) gives heads ([\d.]+)\.\n.*?coherent\n *([^\n]+) (True|False)$", printed, re.M | re.S
    )
    assert [verdict for *_, verdict in found] == ["False", "True"]
    for name, heads, terms, _ in found:
        (row,) = re.findall(rf"^\| {re.escape(name)} \|(.*)\|$", page, re.M)
        measured = [float(each) for each in (heads, *terms.split()[1:])]
        assert measured == pytest.approx([float(each) for each in row.split("|")], abs=1e-3)
