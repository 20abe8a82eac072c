"""The examples in the README and docs/. A comment after `print(...)` is what it prints."""

import re
import shlex

import pytest
from commands.examples import prepare

from benchmarks.serving import ROOT
from oracle import experiments
from oracle.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def programs():
    for page in PAGES:
        if source := "\n".join(blocks(page, "python")):
            is_slow = re.search(r"import (torch|numpyro)|BayesianNetwork", source)
            yield pytest.param(source, marks=[pytest.mark.slow] if is_slow else [], id=page.name)


@pytest.mark.parametrize("source", list(programs()))
def test_python_prints_what_its_comments_say(source, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(source, {})  # noqa: S102
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print\(.*\)  # (.*)", source, re.M)


def commands():
    """Each line of an sh block; and a console block's command, with the start of what it prints."""
    for page in PAGES:
        for line in "".join(blocks(page, "sh")).splitlines():
            slow = [pytest.mark.slow] * bool(re.match(r"\S+ (check|testbed)", line))
            yield pytest.param(line, "", marks=slow, id=line)
        for block in blocks(page, "console"):
            line, printed = block.removeprefix("$ ").split("\n", 1)
            yield pytest.param(line, printed, id=line)


@pytest.mark.parametrize(("line", "printed"), list(commands()))
def test_a_command_succeeds(line, printed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    prepare(tmp_path)
    program, *words = shlex.split(line)
    assert program == "uncertainty-oracle" and main(words) == 0
    assert (output := capsys.readouterr().out) and output.startswith(printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        target = page.parent / file
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_formats_page_names_every_experiment():
    text = (ROOT / "docs/formats.md").read_text(encoding="utf-8")
    assert all(f"`{name}`" in text for name in experiments.NAMES)
