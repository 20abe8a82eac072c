import os
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from oracle import progress
from oracle.io import isolation
from oracle.io.isolation import AT_ONCE, Limits

JOB = """
import os, sys, time
from oracle.io.isolation import serve

if os.environ.get("WITHOUT_RESOURCE"):
    sys.modules["resource"] = None

def job(request):
    yield {"pid": os.getpid(), "start": time.time()}
    while request["do"] == "spin":
        pass
    if request["do"] == "grow":
        bytearray(100_000_000)
    if request["do"] == "refuse":
        raise ValueError("No: λ.")
    if request["do"] == "die":
        os._exit(3)
    time.sleep(request.get("sleep", 0))
    yield {"end": time.time()}

serve(job)
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="these limits need Linux")


@pytest.fixture(autouse=True)
def job_module(tmp_path, monkeypatch):
    (tmp_path / "trial_job.py").write_text(JOB, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)


def run(do, limits=isolation.LIMITS, **request):
    return isolation.run("trial_job", {"do": do, **request}, limits)


@pytest.mark.parametrize(
    ("do", "limits", "problem"),
    [
        pytest.param("spin", Limits(seconds=1), "time limit of 1 seconds of computing", marks=on_linux),
        pytest.param("grow", Limits(megabytes=50), "memory limit of 50 MB", marks=on_linux),
        ("refuse", Limits(), "No: λ."),
        ("die", Limits(), "ended without an answer"),
    ],
)
def test_a_stopped_job_says_why_and_keeps_what_it_had_sent(do, limits, problem):
    answer = run(do, limits)
    assert problem in answer["problem"]
    assert "end" not in answer and answer["pid"] != os.getpid()
    assert not psutil.pid_exists(answer["pid"])


@on_linux
def test_a_job_within_its_limits_finishes():
    answer = run("grow")
    assert answer["memory_limited"] and "end" in answer and "problem" not in answer


def test_without_the_resource_module_the_clock_still_limits(monkeypatch):
    monkeypatch.setenv("WITHOUT_RESOURCE", "1")
    assert run("nothing")["memory_limited"] is False
    assert "time limit of 0.5 seconds" in run("spin", Limits(patience=0.5))["problem"]


def test_a_long_request_reaches_a_job_that_is_slow_to_start(tmp_path):
    (tmp_path / "trial_job.py").write_text(f"import time\ntime.sleep(0.5)\n{JOB}", encoding="utf-8")
    assert "end" in run("nothing", Limits(patience=20), padding="x" * 1_000_000)


def test_only_a_few_run_at_once():
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: run("wait", sleep=0.5), range(4)))
    running = [sum(b["start"] <= a["start"] < b["end"] for b in answers) for a in answers]
    assert max(running) <= AT_ONCE


def test_a_long_queue_is_refused(monkeypatch):
    monkeypatch.setattr(isolation, "_SLOTS", isolation.threading.Semaphore(0))
    with pytest.raises(ValueError, match="busy"):
        run("nothing", Limits(patience=0.1))


def test_an_abandoned_job_ends_and_frees_its_place():
    started = []

    def leave(fraction, doing):
        children = psutil.Process().children()  # an earlier test's may have ended, and have no command line
        started.extend(each for each in children if "trial_job" in each.as_dict(["cmdline"], ())["cmdline"])
        raise InterruptedByVisitor

    for _ in range(AT_ONCE + 1):
        with progress.listening(leave), pytest.raises(InterruptedByVisitor):
            run("spin")
    assert len(started) == AT_ONCE + 1 and not any(child.is_running() for child in started)


class InterruptedByVisitor(BaseException):
    pass
