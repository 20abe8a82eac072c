import io
import json
import math
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from numpy.testing import assert_allclose, assert_array_equal

from oracle import cli, decompose_ensemble, progress
from oracle.io.predictions import arrays, streaming


@given(array_shapes(max_dims=4), st.sampled_from("CF"), st.sampled_from(["<f2", ">f8"]), st.data())
def test_a_part_of_a_file_is_that_part_of_the_array(tmp_path_factory, shape, order, dtype, data):
    array = np.arange(math.prod(shape)).reshape(shape).astype(dtype, order)
    np.save(path := tmp_path_factory.getbasetemp() / "part.npy", array)
    ends = [st.none() | st.integers(0, length) for length in shape]
    index = tuple(slice(data.draw(end), data.draw(end)) for end in ends)
    assert_array_equal(arrays.read_part(path, arrays.header(path, path.name), index), array[index])


@pytest.fixture
def images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(streaming, "_MOST_ITEMS", 8)
    logits = np.random.default_rng(0).normal(size=(4, 2, 3, 5, 7))
    labels = np.where(np.arange(70) < 20, 255, np.arange(70) % 3).reshape(2, 5, 7)
    np.save("p.npy", logits)
    np.save("y.npy", labels)
    layout = "member item class item item"
    words = [
        "ensemble",
        "p.npy",
        "--layout",
        layout,
        "--logits",
        "--labels",
        "y.npy",
        "--ignore-label",
        "255",
    ]
    return words, decompose_ensemble(logits, layout, "logits", labels=labels, ignore_label=255)


def test_each_way_of_writing_gives_the_librarys_terms(images, capsys):
    words, expected = images
    assert cli.main([*words, "--csv"]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert cli.main([*words, "--output", "terms.npy"]) == 0
    assert f"{expected.between.mean():.10g}" in capsys.readouterr().out
    assert cli.main([*words, "--output", "terms.csv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["mean"]["log_loss"] == pytest.approx(expected.log_loss.mean())
    assert printed["item"].tolist() == list(range(70)) and np.load("terms.npy").shape == (2, 5, 7)
    for terms in (printed, pd.read_csv("terms.csv"), np.load("terms.npy").ravel()):
        assert_allclose(terms["mutual_information"], expected.between.ravel())
        assert_allclose(terms["log_loss"], expected.log_loss.filled(np.nan).ravel())


def test_the_jackknife_may_be_left_out(images, capsys):
    words, expected = images
    assert cli.main([*words, "--no-jackknife", "--output", "terms.npy"]) == 0
    assert np.load("terms.npy").dtype.names == ("total", "expected_entropy", "mutual_information", "log_loss")
    assert_allclose(np.load("terms.npy")["mutual_information"], expected.between)
    assert cli.main([*words, "--no-jackknife"]) == 2 and "goes with" in capsys.readouterr().err


def test_a_late_fault_is_placed_in_the_whole_file(images, capsys):
    np.load("p.npy", "r+")[2, 1, 0, 4, 6] = np.nan
    assert cli.main([*images[0], "--output", "terms.csv"]) == 2
    message = capsys.readouterr().err
    assert "[2, 1, 0, 4, 6]" in message and "first 64 items" in message
    assert len(pd.read_csv("terms.csv")) == 64


def test_progress_goes_to_stderr(images, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_DELAY", 0)
    assert cli.main([*images[0], "--csv"]) == 0
    output, bar = capsys.readouterr()
    assert "%|" in bar and "%" not in output
    progress.report(0.5, "Nobody listens now")
    assert capsys.readouterr().err == ""


CAP = 800 * 2**20


def capped(*words):
    program = (
        f"import resource, sys; resource.setrlimit(resource.RLIMIT_AS, ({CAP}, {CAP}));"
        "from oracle.cli import main; sys.exit(main())"
    )
    # BLAS reserves address space for each core.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(
        [sys.executable, "-c", program, *map(str, words)], capture_output=True, text=True, env=environment
    )


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce this limit")
def test_a_file_several_times_the_memory_cap(tmp_path):
    # Logits of 0 take no room on disk. The last item's members are sure, and disagree.
    array = np.lib.format.open_memmap(path := tmp_path / "p.npy", "w+", float, (2, 160_000, 1000))
    array[0, -1, 0] = array[1, -1, 1] = 100
    array.flush()
    assert array.nbytes > 3 * CAP
    done = capped(
        "ensemble", path, "--layout", "member item class", "--logits", "--output", tmp_path / "terms.csv"
    )
    assert done.returncode == 0 and "Splitting each item" in done.stderr, done.stderr
    terms = pd.read_csv(tmp_path / "terms.csv")
    assert_allclose(terms["total"], [math.log(1000)] * 159_999 + [math.log(2)], 1e-7)
    assert_allclose(terms["mutual_information"], [0] * 159_999 + [math.log(2)], 1e-7, 1e-12)

    # Here the terms themselves do not fit, and nor would a map of the labels.
    np.lib.format.open_memmap(path, "w+", np.float16, (2, 10**9)).flush()
    np.save(small := tmp_path / "small.npy", [[0.5], [0.5]])
    for words in ([path], [small, "--labels", path]):
        refused = capped("ensemble", *words, "--layout", "member item")
        assert refused.returncode == 2 and refused.stderr.count("\n") == 1
        assert "not enough memory" in refused.stderr
