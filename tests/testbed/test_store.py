"""A store gives back the rows of unchanged methods, and no others."""

import contextlib
import importlib
import json
import runpy
import shutil
import subprocess
import sys
import threading
import types
from dataclasses import dataclass
from functools import lru_cache, partial, update_wrapper
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.gaussian_process.kernels import RBF

import oracle
from oracle.testbed import Evaluation, Task, baselines, exchange, runner
from oracle.testbed.columns import REQUIRED
from oracle.testbed.fingerprint import fingerprint

RELEASED = Path(__file__).parent / "version-1"
evaluate = partial(oracle.evaluate, tasks="linear", sizes=5, seeds=2, isolate=False, progress=False)


@pytest.fixture
def calls(monkeypatch):
    """The seed of each call of a method."""
    seeds, call = [], runner.call
    monkeypatch.setattr(runner, "call", lambda *given: seeds.append(given[1].seed) or call(*given))
    return seeds


def scaled(problem, options):
    exact = baselines.exact(problem)
    return oracle.NormalNormal(
        mean=exact.mean, variance=options["scale"] * exact.variance, noise_variance=0.25
    )


@dataclass
class Scaled:
    scale: float

    def __call__(self, problem):
        return scaled(problem, {"scale": self.scale})

    def fit(self, problem):
        return self(problem)


def in_a_notebook(source):
    def make(scale):
        cell = {"scaled": scaled, "lru_cache": lru_cache, "__name__": "__main__"}
        exec(source.replace("SCALE", str(scale)), cell)  # noqa: S102
        return cell["method"]

    return make


CHANGES = {
    "closure": lambda scale: lambda problem: scaled(problem, {"scale": scale}),
    "array in a closure": lambda scale: (lambda array: lambda p: scaled(p, {"scale": array[-1]}))(
        np.r_[np.zeros(5000), scale]
    ),
    "default": lambda scale: lambda problem, scale=scale: scaled(problem, {"scale": scale}),
    "partial with a dict": lambda scale: partial(scaled, options={"scale": scale}),
    "named partial": lambda scale: update_wrapper(partial(scaled, options={"scale": scale}), scaled),
    "decorator object": lambda scale: update_wrapper(Scaled(scale), scaled),
    "callable object": Scaled,
    "bound method": lambda scale: Scaled(scale).fit,
    "constant": in_a_notebook("method = lambda p: scaled(p, {'scale': SCALE})"),
    "global": in_a_notebook("S = SCALE\nmethod = lambda p: scaled(p, {'scale': [S for _ in 'a'][0]})"),
    "helper": in_a_notebook(
        "@lru_cache\ndef s(): return SCALE\nmethod = lambda p: scaled(p, {'scale': s()})"
    ),
    "class": in_a_notebook(
        "class M:\n def __call__(self, p): return scaled(p, {'scale': SCALE})\nmethod = M()"
    ),
}


@pytest.mark.parametrize("make", CHANGES.values(), ids=CHANGES)
def test_a_changed_method_is_run_again(make, tmp_path, calls):
    first, second, third = (evaluate({"m": make(scale)}, seeds=1, store=tmp_path).runs for scale in (1, 2, 1))
    assert first["between_error"][0] < 1e-12 and second["between_error"][0] > 0.1
    assert len(calls) == 2
    pd.testing.assert_frame_equal(third, first, check_exact=True)


def test_methods_tasks_sizes_and_seeds_may_come_and_go(tmp_path, calls):
    a, b = {"a": Scaled(1)}, {"b": baselines.exact_draws}
    steps = [
        (a, {}, 2),
        (a | b, {}, 2),
        (b, {"seeds": 3}, 1),
        (b, {"tasks": ["gap", "linear"]}, 2),
        (a, {"sizes": [4, 5]}, 2),
    ]
    for methods, options, new in [
        *steps,
        (a, {"priors": {"a": lambda problem: problem.prior}}, 2),
        (a | b, {}, 0),
    ]:
        calls.clear()
        result = evaluate(methods, store=tmp_path, **options)
        assert len(calls) == new
    fresh = evaluate(a | b)
    pd.testing.assert_frame_equal(
        *(each.runs.drop(columns="seconds") for each in (result, fresh)), check_exact=True
    )
    pd.testing.assert_frame_equal(result.items, fresh.items, check_exact=True)


@pytest.mark.parametrize("error", [KeyboardInterrupt, RuntimeError])
def test_what_was_interrupted_or_failed_is_all_that_runs_again(error, tmp_path, calls, monkeypatch):
    def method(problem):
        if problem.seed == 1 and hasattr(sys, "is_broken"):
            raise error
        return baselines.exact(problem)

    with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
        patch.setattr(sys, "is_broken", True, raising=False)
        evaluate({"a": baselines.exact, "b": method}, store=tmp_path)
    assert evaluate({"a": baselines.exact, "b": method}, store=tmp_path).runs["failure"].isna().all()
    assert calls == [0, 0, 1, 1, 1] and {path.suffix for path in tmp_path.iterdir()} == {".json"}


def test_a_method_whose_state_cannot_be_read_is_never_reused(tmp_path, calls):
    lock, numbers = threading.Lock(), (each for each in range(9))
    methods = {
        "lock": lambda p: lock and baselines.exact(p),
        "generator": lambda p: numbers and baselines.exact(p),
    }
    for _ in range(2):
        with pytest.warns(UserWarning, match="'generator' holds a generator"):
            evaluate(methods, seeds=1, store=tmp_path)
    assert len(calls) == 3


def test_the_users_modules_are_followed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def late(problem):
        import late_helper

        return late_helper.SCALE

    digests = []
    for source in ("SCALE = 1", "SCALE = 2", "SCALE = 1"):
        (tmp_path / "late_helper.py").write_text(source)
        importlib.invalidate_caches()
        module = types.ModuleType("helper")
        vars(module).update(__file__=str(tmp_path / "helper.py"), source=source)
        digests.append((fingerprint(late), fingerprint(partial(print, module))))
    assert digests[0] == digests[2] and not set(digests[0]) & set(digests[1])


@pytest.mark.slow
def test_fingerprints_are_the_same_in_every_process_and_after_use():
    script = """
import enum, logging, torch, pandas as pd, oracle
from dataclasses import dataclass
from sklearn.ensemble import RandomForestRegressor
from oracle.testbed import baselines
from oracle.testbed.fingerprint import fingerprint
torch.manual_seed(0)
class Size(enum.Enum):
    SMALL = 1
@dataclass
class Options:
    names: frozenset = frozenset("abcdef")
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 2)
net, log, table = Net(), logging.getLogger("mine"), pd.DataFrame({"a": [1.0], "b": ["x"]})
@torch.no_grad()
def method(problem, options=Options(), forest=RandomForestRegressor()):
    return net, log, table, Size.SMALL, problem in {"x", "y", "z"}
models = [task.model for suite in ("default", "networks") for task in oracle.tasks(suite=suite)]
before = fingerprint([method, baselines.ALL, models])
oracle.evaluate({"m": baselines.exact_draws}, sizes=3, seeds=1, isolate=False, progress=False)
assert before == fingerprint([method, baselines.ALL, models])
print(before)
net.layer.weight.data[0, 0] += 1e-6
assert before != fingerprint([method, baselines.ALL, models])
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", lead + script]) for lead in ("", "\n# moved\n")
    )
    assert first == second


def own_task(length=1.0, shift=0.0):
    model = oracle.GaussianProcess(kernel=RBF(length), noise_variance=0.1)
    return Task(
        name="../mine", model=model, inputs=np.arange(40) / 9, truth=lambda x: stats.norm(x[:, 0] + shift)
    )


@pytest.mark.parametrize(
    "change", [{"measure": "variance"}, {"tasks": own_task(length=2)}, {"tasks": own_task(shift=0.1)}]
)
def test_another_measure_or_another_task_of_the_same_name_is_refused(change, tmp_path):
    options = {
        "methods": {"exact": baselines.exact},
        "tasks": own_task(),
        "store": tmp_path / "new",
        "seeds": 1,
    }
    evaluate(**options)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.json")}
    with pytest.raises(ValueError, match="other settings"):
        evaluate(**options | change)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.json")} == before


def test_a_folder_that_is_no_store_of_ours_is_refused(tmp_path):
    run = partial(evaluate, {"exact": baselines.exact}, store=tmp_path)
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(ValueError, match="already holds something else"):
        run()
    (tmp_path / "thesis.tex").unlink()
    run()
    for content in ('[{"method": ', "[3]"):
        min(tmp_path.glob("run-*")).write_text(content)
        with pytest.raises(ValueError, match="damaged: delete it"):
            run()
    settings = json.loads((tmp_path / "settings.json").read_text())
    for change, cause in (({"version": 3}, "format version '3'"), ({"tasks": 3}, "damaged")):
        (tmp_path / "settings.json").write_text(json.dumps(settings | change))
        with pytest.raises(ValueError, match=cause):
            run()


def test_a_store_of_version_1_opens_whole(tmp_path, calls):
    module = runpy.run_path(str(RELEASED / "methods.py"))
    store = shutil.copytree(RELEASED / "store", tmp_path / "store")
    run = partial(evaluate, tasks=["gap", "cells"], sizes=8, seeds=3, store=store)
    released = pd.read_csv(RELEASED / "runs.csv")
    finished = released["failure"].isna()
    run({"partial": module["METHODS"]["partial"]})  # the other methods' rows wait for a later call
    runs = run(module["METHODS"]).runs
    assert calls == [1, 1]  # the failures
    pd.testing.assert_frame_equal(
        runs[finished][list(REQUIRED)], released[finished], check_dtype=False, rtol=1e-12
    )
    calls.clear()
    run({"closure": module["make"](3), "unsteady": baselines.exact}, tasks="cells", seeds=1)
    assert len(calls) == 2  # from now on the whole fingerprint counts


def test_a_store_of_version_1_gives_no_rows_of_other_source(tmp_path, calls):
    store = shutil.copytree(RELEASED / "store", tmp_path / "store")
    runs = evaluate({"closure": baselines.exact}, tasks="gap", sizes=8, store=store).runs
    assert calls == [0, 1] and not runs["between_error"].any()


def test_a_runs_table_of_version_1_opens_whole():
    released = pd.read_csv(RELEASED / "runs.csv")
    result = Evaluation(released)
    pd.testing.assert_frame_equal(result.runs[released.columns], released, check_dtype=False)
    table = result.summary().table.set_index(["method", "task"])
    assert table["between"]["closure", "gap"] == pytest.approx(released["between"][:3].mean())
    assert "no GPU" in str(result) and r"\toprule" in result.to_latex() and result.items.empty


def test_an_export_of_version_1_is_scored_as_it_was():
    runs, released = (
        exchange.score(RELEASED / "export", [], "entropy", {}).runs,
        pd.read_csv(RELEASED / "scored.csv"),
    )
    # The control is drawn at random, and rounding orders the equal values of these two members.
    same = [column for column in released if not column.startswith("control") and column != "between_rank"]
    pd.testing.assert_frame_equal(runs[same], released[same], check_dtype=False, rtol=1e-6)
