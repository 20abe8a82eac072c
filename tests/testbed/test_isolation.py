"""Whatever a method does to its process fails that run alone."""

import contextlib
import ctypes
import os
import subprocess
import sys
import threading
import time
import warnings
from functools import partial

import pandas as pd
import psutil
import pytest

import oracle
from oracle.testbed import baselines, isolation

evaluate = partial(oracle.evaluate, tasks="linear", sizes=5, seeds=2, progress=False)


def test_a_method_runs_elsewhere_and_gives_the_same_rows():
    def method(problem):
        warnings.warn(str(os.getpid()), stacklevel=1)
        return baselines.exact_draws(problem) if problem.seed else sys.exit(0)

    apart, here = (evaluate({"m": method}, isolate=isolate).runs for isolate in (True, False))
    pd.testing.assert_frame_equal(*(each.drop(columns=["seconds", "warnings"]) for each in (apart, here)))
    assert apart["warnings"][0] == apart["warnings"][1] != here["warnings"][0]
    assert f'{__file__}", line' in apart["traceback"][0]


@pytest.mark.parametrize(
    ("end", "cause", "has_traceback"),
    [
        (lambda: os._exit(0), "Crash: the method's process ended with status 0", False),
        (lambda: ctypes.string_at(0), "Crash: the method's process was ended by signal 11", True),
        (lambda: time.sleep(600), "TimeoutError: the method was stopped at its timeout of 2 s", True),
    ],
)
@pytest.mark.slow
def test_a_crash_or_a_hang_fails_one_run(end, cause, has_traceback):
    def dying(problem):
        if problem.seed == 0:
            helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
            warnings.warn(str(helper.pid), stacklevel=1)
            end()
        return baselines.exact(problem)

    runs = evaluate({"dying": dying, "exact": baselines.exact}, timeout=2).runs
    assert runs["failure"][0].startswith(cause) and runs["failure"][1:].isna().all()
    assert ("in dying" in str(runs["traceback"][0])) == has_traceback
    with contextlib.suppress(psutil.NoSuchProcess):  # what it started ends with it
        assert psutil.Process(int(runs["warnings"][0].split()[-1])).status() == psutil.STATUS_ZOMBIE


def test_the_users_module_runs_as_it_is_here_not_as_its_file_has_it(tmp_path, monkeypatch):
    source = "SCALE = {}\ndef method(problem):\n    raise ValueError(SCALE)\n"
    (tmp_path / "tuned.py").write_text(source.format(1))
    monkeypatch.syspath_prepend(tmp_path)
    import tuned

    (tmp_path / "tuned.py").write_text(source.format(2))
    for scale in (1, 3):
        tuned.SCALE = scale
        assert evaluate({"m": tuned.method}).runs["failure"][0] == f"ValueError: {scale}"


def test_each_call_has_the_callers_folder_and_environment(tmp_path, monkeypatch):
    def method(problem):
        raise ValueError(f"{os.getcwd()} {os.environ.get('WIDTH')}")

    evaluate({"m": method})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WIDTH", "8")
    assert evaluate({"m": method}).runs["failure"][0] == f"ValueError: {tmp_path} 8"


def test_a_method_that_cannot_be_pickled_runs_here_but_takes_no_timeout():
    lock = threading.Lock()
    methods = {"m": lambda problem: lock and baselines.exact(problem)}
    assert evaluate(methods).runs["failure"].isna().all()
    assert evaluate(methods, timeout=5).runs["failure"].str.contains("timeout needs .* pickled").all()


@pytest.mark.slow
def test_an_interrupt_stops_the_call_and_an_idle_worker_ends(monkeypatch):
    def interrupted(problem):
        raise KeyboardInterrupt

    monkeypatch.setattr(isolation, "_IDLE_SECONDS", 1)
    with pytest.raises(KeyboardInterrupt):
        evaluate({"m": interrupted})
    worker = list(isolation._idle)[-1]
    assert worker.process.wait(60) is not None
