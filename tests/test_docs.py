"""The examples in the README and docs/. A comment after `print(...)` is what it prints."""

import re
import shlex

import numpy as np
import pytest

from benchmarks.serving import ROOT
from oracle import experiments
from oracle.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_prints_what_its_comments_say(page, capsys):
    source = "\n".join(blocks(page, "python"))
    exec(source, {})  # noqa: S102
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print\(.*\)  # (.*)", source, re.M)


@pytest.mark.parametrize(
    "line", [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
)
def test_a_command_succeeds(line, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kicks.csv").write_text("deaths,years\n0,109\n1,65\n2,22\n3,3\n4,1\n")
    (tmp_path / "explorer.json").write_text(blocks(ROOT / "docs/formats.md", "json")[0])
    np.save("predictions.npy", np.random.default_rng(0).dirichlet([1, 1, 1], (4, 5)))
    np.save("labels.npy", [0, 1, 2, 0, 1])
    program, *words = shlex.split(line)
    assert program == "uncertainty-oracle" and main(words) == 0 and capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        target = page.parent / file
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_formats_page_names_every_experiment():
    text = (ROOT / "docs/formats.md").read_text(encoding="utf-8")
    assert all(f"`{name}`" in text for name in experiments.NAMES)
