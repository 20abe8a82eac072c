import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oracle
from oracle.cli import main
from oracle.testbed import baselines, tasks

MODULE = """
import os, sys, numpy as np, oracle
from oracle.testbed import baselines

def mine(problem):
    return baselines.exact_draws(problem, 3)

print("imported")
wide = oracle.GaussianProcess(kernel=lambda a, b: np.exp(-np.square(a - b.T) / 8), noise_variance=0.09)

def chatty(problem):
    print("epoch 1")
    os.write(1, b"from a compiled library\\n")
    return wide.update(problem.x, problem.y).at(problem.x_test) if problem.seed else sys.exit(0)

def broken(problem):
    raise RuntimeError("no GPU")

own = oracle.Task(name="../own", model=oracle.tasks("gap")[0].model, inputs=np.arange(60) / 10)
"""
FEW = ["--sizes", "8", "--seeds", "2"]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    (tmp_path / "my_methods.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def printed(capsys, *words):
    capsys.readouterr()
    assert main(["testbed", *words, "--json"]) == 0
    return pd.DataFrame(json.loads(capsys.readouterr().out)["runs"])


def in_python(names):
    method = {"mine": lambda problem: baselines.exact_draws(problem, 3)}
    return oracle.evaluate(method, tasks=names, sizes=8, seeds=2, isolate=False, progress=False).runs


def test_run_grades_a_function_and_writes_its_files(capsys, tmp_path):
    words = ["my_methods:mine", "exact", "--tasks", "cells", *FEW, "--runs", "r.csv", "--latex", "t.tex"]
    assert main(["testbed", "run", *words]) == 0
    assert "exact: its terms are the exact ones" in capsys.readouterr().out
    np.testing.assert_allclose(pd.read_csv("r.csv")["between_error"][:2], in_python("cells")["between_error"])
    assert r"\toprule" in (tmp_path / "t.tex").read_text()


@pytest.mark.slow
def test_run_in_two_processes_with_a_figure(capsys, tmp_path):
    runs = printed(
        capsys, "run", "my_methods:mine", "--tasks", "cells", *FEW, "--jobs", "2", "--plot", "f.pdf"
    )
    np.testing.assert_allclose(runs["between_error"], in_python("cells")["between_error"])
    assert (tmp_path / "f.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
def test_json_is_all_that_is_printed():
    words = [
        "my_methods:chatty",
        "--prior",
        "chatty=my_methods:wide",
        "--tasks",
        "gap",
        *FEW,
        "--timeout",
        "60",
    ]
    script = "import sys; from oracle.cli import main; sys.exit(main(sys.argv[1:]))"
    environment = os.environ | {"PYTHONPATH": str(Path(oracle.__file__).parents[1])}
    done = subprocess.run(
        [sys.executable, "-c", script, "testbed", "run", *words, "--json"],
        capture_output=True,
        text=True,
        env=environment,
    )
    failed, graded = json.loads(done.stdout)["runs"]
    assert "sys.exit(0)" in failed["failure"] and "my_methods.py" in failed["traceback"]
    assert graded["inference_error"] == 0 < graded["prior_gap"]
    assert all(text in done.stderr for text in ("imported", "epoch 1", "compiled library"))


def test_an_export_tells_a_networks_architecture(tmp_path):
    assert main(["testbed", "export", "out", "--suite", "networks", "--kind", "regression", *FEW]) == 0
    entry, model = (
        json.loads((tmp_path / "out/problems.json").read_text())["problems"][0],
        tasks("network-gap")[0].model,
    )
    assert entry["architecture"]["hidden"] == list(model.hidden) and model.activation in entry["prior"]
    assert entry["architecture"]["prior_variance"] == model.prior_variance


def test_a_run_in_which_all_fails_says_so(capsys):
    assert main(["testbed", "run", "my_methods:broken", "--tasks", "my_methods:own", *FEW]) == 1
    assert "RuntimeError: no GPU" in " ".join(capsys.readouterr().out.split())


@pytest.mark.slow
def test_the_leaderboard_is_markdown(capsys, monkeypatch):
    monkeypatch.setattr(
        baselines, "ALL", {name: baselines.ALL[name] for name in ("exact", "laplace", "mean-field")}
    )
    assert main(["testbed", "leaderboard", "--tasks", "linear", "cells", "--sizes", "8", "--jobs", "1"]) == 0
    lines = capsys.readouterr().out.splitlines()
    lines = lines[lines.index("Between error at size 8, in nats:") :]
    assert lines[2] == "| task | laplace | mean-field |" and lines[4].startswith("| linear | **0** | 0.")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run mine", "neither package.module:function"),
        ("run my_methods:nothing", "cannot import"),
        ("run exact --tasks my_methods:mine", "neither a Task"),
        ("run exact --tasks gap --kind classification", "none of these tasks"),
        ("run exact --tasks gap --suite networks", "not both"),
        ("run exact --prior my_methods:wide", "takes METHOD="),
        ("run exact --label tab:a", "needs that too"),
        ("run exact --plot f.gif", "ends in"),
        ("run exact --runs nowhere/r.csv", "folder that exists"),
        ("run exact --tasks gap --jobs 0", "n_jobs"),
        ("export . --tasks gap", "already holds"),
        ("score .", "no problems.json"),
    ],
)
def test_bad_input_gets_one_message(words, cause, capsys):
    assert main(["testbed", *words.split()]) == 2 and cause in capsys.readouterr().err


def predict(folder, first=0):
    """As a user outside Python would: from the files alone, with the rows in any order."""
    for entry in json.loads((folder / "problems.json").read_text())["problems"]:
        place = folder / entry["folder"]
        train, test = (pd.read_csv(place / name) for name in ("train.csv", "test.csv"))
        fit = tasks(entry["task"])[0].model.update(train.drop(columns="y").to_numpy(), train["y"])
        drawn = fit.hypotheses(test.drop(columns="item").to_numpy(), 3, entry["seed"])
        if entry["classes"]:
            arrays = {"probability": drawn.probabilities()}
            np.savez(place / "array.npz", arrays["probability"])
        else:
            arrays = {"mean": drawn.mean(), "variance": drawn.variance() + 0 * drawn.mean()}
            np.savez(place / "array.npz", means=arrays["mean"], variances=arrays["variance"])
        indices = np.indices(next(iter(arrays.values())).shape) + first
        columns = dict(zip(("member", "item", "class"), indices, strict=False)) | arrays
        table = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
        table.sample(frac=1, random_state=1).to_csv(place / "table.csv", index=False)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.slow
def test_exported_problems_are_scored_as_in_python(first, tmp_path, capsys):
    assert main(["testbed", "export", "out", "--tasks", "gap", "cells", *FEW]) == 0
    assert {path.name for path in (tmp_path / "out").rglob("*.*")} == {
        "README.txt",
        "problems.json",
        "train.csv",
        "test.csv",
    }
    predict(tmp_path / "out", first)
    runs, right = printed(capsys, "score", "out"), in_python(["gap", "cells"])
    assert runs["failure"].isna().all() and runs["seconds"].isna().all()
    for method in ("array", "table"):
        for column in ("between_error", "within_error", "divergence", "joint_divergence"):
            np.testing.assert_allclose(runs[column][runs["method"] == method], right[column], atol=1e-7)


def test_a_bad_file_fails_alone_and_a_bad_folder_is_refused(tmp_path, capsys):
    out = tmp_path / "out"
    main(["testbed", "export", "out", "--tasks", "gap", *FEW])
    assert main(["testbed", "score", "out"]) == 2 and "no predictions" in capsys.readouterr().err
    predict(out)
    (out / "gap/size-8/seed-0/array.npz").unlink()
    table = pd.read_csv(path := out / "gap/size-8/seed-1/table.csv")
    table[table["item"] != 7].to_csv(path, index=False)
    failures = printed(capsys, "score", "out")["failure"]
    assert failures.notna().tolist() == [True, False, False, True]
    assert "array.csv and array.npz" in failures[0] and "there are 99" in failures[3]

    listing = json.loads((out / "problems.json").read_text())
    altered = [listing["problems"][0] | {"fingerprint": [0.0] * 6}]
    for change, cause in (
        ({"version": 9}, "format version"),
        ({"problems": [3]}, "damaged"),
        ({"problems": altered}, "does not give the data"),
    ):
        (out / "problems.json").write_text(json.dumps(listing | change))
        assert main(["testbed", "score", "out"]) == 2 and cause in capsys.readouterr().err


@pytest.mark.slow
def test_a_task_of_ones_own_stays_in_the_folder_and_must_be_named_again(tmp_path, capsys):
    assert main(["testbed", "export", "out", "--tasks", "my_methods:own", *FEW]) == 0
    assert not (tmp_path / "own").exists()
    for path in (tmp_path / "out").rglob("test.csv"):
        np.savez(path.with_name("flat.npz"), means=np.zeros((2, 15)), variances=np.ones((2, 15)))
    assert main(["testbed", "score", "out"]) == 2 and "not built in" in capsys.readouterr().err
    assert printed(capsys, "score", "out", "--tasks", "my_methods:own")["between"].tolist() == pytest.approx(
        [0, 0], abs=1e-9
    )
