"""Input past each stated limit is refused by a process that has little memory and little time."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from benchmarks.serving import ROOT
from oracle import experiments

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")]
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (700_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from oracle.cli import main
sys.exit(main())
"""
DATA = ["decompose", "gamma-poisson", "shape=1", "rate=1", "--data"]


def refusal(*words):
    done = subprocess.run([sys.executable, "-c", CAPPED, *words], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 2 and not done.stdout, done.stderr
    return done.stderr


def pack(path, name, head, megabytes):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(name, "w") as member,
    ):
        head(member)
        for _ in range(megabytes):
            member.write(bytes(10**6))
    return path


@pytest.mark.parametrize(
    ("text", "times", "limit"),
    [("1\n", 6_000_000, "10 MB"), ("1\n", 4_000_000, "200,000 rows"), ("1;", 1_500_000, "1,000 columns")],
)
def test_a_table(tmp_path, text, times, limit):
    (file := tmp_path / "big.csv").write_text(text * times)
    assert limit in refusal(*DATA, file)


def test_a_workbook_that_unpacks_too_far(tmp_path):
    file = pack(tmp_path / "big.xlsx", "xl/sharedStrings.xml", lambda member: None, 800)
    assert "the limit is 40 MB" in refusal(*DATA, file)


def test_an_array_whose_header_asks_for_terabytes(tmp_path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**4, 10**6, 100)}
    file = pack(
        tmp_path / "big.npz", "a.npy", lambda member: np.lib.format.write_array_header_1_0(member, header), 1
    )
    assert "over the limit" in refusal("ensemble", file, "--layout", "member item class")


@pytest.mark.parametrize(
    ("name", "base", "changes", "limit"),
    [
        ("explorer", {}, {"n": 10**12}, "0 to 1,000,000"),
        ("regression", {"model": "gaussian-process"}, {"n": 100_000}, "at most 2,000"),
        ("active-learning", {}, {"seeds": 100, "candidates": 2000, "targets": 200}, "at most 4,000,000"),
        ("networks", {}, {"study.width": 256, "study.steps": 5000}, "more training than"),
        ("derivations", {"model": "typed"}, {"model.likelihood": "t*" * 10**5}, "at most 300 characters"),
        ("derivations", {"model": "typed"}, {"model.likelihood": "t*9^9^9^9"}, "exponents may be at most"),
        (
            "derivations",
            {"model": "typed"},
            {"model.likelihood": "(" * 99 + "t" + ")" * 99},
            "nested at most",
        ),
    ],
    ids=range(7),
)
def test_a_scenario(tmp_path, name, base, changes, limit):
    stored = json.loads(experiments.find(name).scenario(base).to_json())
    stored["settings"] |= changes
    (file := tmp_path / "scenario.json").write_text(json.dumps(stored))
    assert limit in refusal("run", file)
