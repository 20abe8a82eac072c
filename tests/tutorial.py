"""The tutorial's step from predictions and raters to a verdict."""

import re

from benchmarks.serving import ROOT

TEXT = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


def python_verdict():
    """Runs that step in the current folder, where it leaves its files."""
    names, blocks = {}, re.findall(r"^```python\n(.*?)^```", TEXT, re.M | re.S)
    exec("\n".join([blocks[0], *(block for block in blocks if "raters.csv" in block)]), names)  # noqa: S102
    return names["verdict"]
