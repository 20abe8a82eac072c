"""Runs a job in a process of its own, under limits, so that one visitor's formula cannot stall the others.

The job gets one JSON object and answers in parts, a line each. What it had sent survives if it is stopped.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from oracle import progress

AT_ONCE = 2
_SLOTS = threading.BoundedSemaphore(AT_ONCE)

Message = dict[str, Any]


class Limits(NamedTuple):
    seconds: int = 20
    """Of processor time."""
    patience: float = 60
    """Seconds on the clock, for the wait and again for the job."""
    megabytes: int = 200
    """Beyond what the job's libraries take."""


LIMITS = Limits()


def run(module: str, request: Mapping[str, Any], limits: Limits = LIMITS) -> Message:
    """The merged answer of `module`, which calls `serve`. If it did not finish, "problem" says why."""
    deadline = time.monotonic() + limits.patience
    while not _SLOTS.acquire(timeout=0.2):
        progress.report(0, "Waiting for other visitors' formulas to finish")
        if time.monotonic() > deadline:
            raise ValueError("The server is busy with other visitors' formulas. Try again in a minute.")
    try:
        # From a file, since `communicate` never resumes unsent input after a timeout (CPython issue 141473).
        with tempfile.TemporaryFile() as sent:
            sent.write(json.dumps([request, limits]).encode())
            sent.seek(0)
            output, status = _watch(module, sent, limits.patience)
    except OSError as error:
        raise ValueError(f"Typed formulas need a separate process, which could not start: {error}") from None
    finally:
        _SLOTS.release()
    answer: Message = {}
    for line in output.split(b"\n")[:-1]:  # the last is empty, or was cut short
        answer |= json.loads(line)
    if status is None:
        answer["problem"] = f"It was stopped at the time limit of {limits.patience:g} seconds."
    elif status == -getattr(signal, "SIGXCPU", 24):
        answer["problem"] = f"It was stopped at the time limit of {limits.seconds} seconds of computing."
    elif status:
        answer["problem"] = "Its process ended without an answer. Try a simpler form of the formulas."
    return answer


def _watch(module: str, request: IO[bytes], patience: float) -> tuple[bytes, int | None]:
    """The output and the exit status, which is None if time ran out."""
    path = os.pathsep.join([*filter(None, sys.path), str(Path(__file__).parents[2])])
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    with subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        stdin=request,
        stdout=subprocess.PIPE,
        env=os.environ | threads | {"PYTHONPATH": path},
    ) as child:
        start = time.monotonic()
        try:
            while (elapsed := time.monotonic() - start) < patience:
                with suppress(subprocess.TimeoutExpired):
                    return child.communicate(timeout=0.2)[0], child.returncode
                # The listener raises here if its visitor has moved on, and the job ends with it.
                progress.report(elapsed / (elapsed + 3), "Working in a separate process")
        finally:
            child.kill()
        return child.communicate()[0], None


def serve(job: Callable[[Message], Iterator[Message]]) -> None:
    """The other end of `run`. Call it after the imports."""
    request, given = json.load(sys.stdin)
    limits = Limits(*given)
    print(json.dumps({"memory_limited": _confine(limits)}), flush=True)
    problem = None
    try:
        for part in job(request):
            print(json.dumps(part), flush=True)
    except ValueError as error:
        problem = str(error)
    except MemoryError:
        problem = f"It was stopped at the memory limit of {limits.megabytes} MB."
    if problem is not None:  # outside the handler, which still holds the job's memory
        print(json.dumps({"problem": problem}), flush=True)


def _confine(limits: Limits) -> bool:
    """Lower this process's limits, and say whether memory is among them: that takes Linux."""
    try:
        import resource

        def lower(kind: int, soft: int, hard: int) -> None:
            most = resource.getrlimit(kind)[1]
            if most == resource.RLIM_INFINITY or hard < most:
                resource.setrlimit(kind, (soft, hard))

        os.nice(5)
        lower(resource.RLIMIT_CORE, 0, 0)
        lower(resource.RLIMIT_CPU, limits.seconds, limits.seconds + 1)
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        lower(resource.RLIMIT_AS, *[used + limits.megabytes * 10**6] * 2)
    except (ImportError, OSError):
        return False
    return True
