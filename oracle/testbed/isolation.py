"""Runs methods in a process of their own, so that a crash or a hang fails one run and no more.

The process is a fresh interpreter, since a fork is unsafe once PyTorch or JAX has started threads. That takes a
second or two, so it serves one call after another, and ends when it has been idle for a while.
"""

import atexit
import io
import marshal
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from oracle.testbed.own_code import own_modules
from oracle.testbed.task import Problem
from oracle.testbed.worker import Attempt, Method, Warn, call, failed, receive

_IDLE_SECONDS = 30
_START = "import sys; sys.path[:] = sys.argv[2:]; from oracle.testbed.worker import serve; serve(sys.argv[1])"
_lock = threading.Lock()
_idle: dict["_Worker", threading.Timer] = {}


class _Unsendable(Exception):
    """The method or the problem cannot be pickled, or not unpickled."""


class Isolated:
    """The methods of one evaluation. One that cannot be sent to another process runs in the caller's."""

    def __init__(self, methods: dict[str, Method], timeout: float | None) -> None:
        self.methods, self.timeout, self.token = methods, timeout, uuid.uuid4()
        self.packed: dict[str, bytes] = {}
        self.unsendable: dict[str, str] = {}
        for name, method in methods.items():
            try:
                self.packed[name] = _pack(method)
            except _Unsendable as error:
                self.unsendable[name] = str(error)

    def attempt(self, name: str, problem: Problem, warn: Warn) -> Attempt:
        if name not in self.unsendable:
            try:
                return _attempt_in_worker(self, name, _pack(problem), warn)
            except _Unsendable as error:
                cause = str(error)
        else:
            cause = self.unsendable[name]
        if self.timeout:
            return Attempt(failure=f"ValueError: a timeout needs a method that can be pickled ({cause})")
        return call(self.methods[name], problem, warn)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """cloudpickle drops a function's file name, which its tracebacks need."""
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _pack(value: Any) -> bytes:
    """The user's modules go by value, so the worker runs them as they are here, not as their files have them."""
    with _lock:
        theirs = cloudpickle.list_registry_pickle_by_value()
        modules = {sys.modules[name] for name in own_modules()}
        modules = {each for each in modules if each.__name__ not in theirs and each.__name__ in sys.modules}
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Pickler(packed := io.BytesIO()).dump(value)
            return packed.getvalue()
        except Exception as error:  # each library has its own way to refuse
            raise _Unsendable(error) from None
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def _attempt_in_worker(methods: Isolated, name: str, problem: bytes, warn: Warn) -> Attempt:
    worker = _take()
    try:
        kind, value = worker.ask(methods, name, problem, warn)
    except BaseException:
        worker.close()
        raise
    if kind == "ended":
        worker.close()
        return value
    with _lock:
        _idle[worker] = timer = threading.Timer(_IDLE_SECONDS, _retire, [worker])
        timer.daemon = True
        timer.start()
    if kind == "unloadable":
        raise _Unsendable(value)
    if kind == "interrupted":
        raise KeyboardInterrupt
    try:
        return cloudpickle.loads(value)
    except Exception as error:
        return failed(error)


def _take() -> "_Worker":
    with _lock:
        while _idle:
            worker, timer = _idle.popitem()
            timer.cancel()
            if worker.parent == os.getpid():  # a fork must leave its parent's workers alone
                if worker.process.poll() is None:
                    return worker
                worker.close()
    return _Worker()


def _retire(worker: "_Worker") -> None:
    with _lock:
        if _idle.pop(worker, None) and worker.parent == os.getpid():
            worker.close()


@atexit.register
def _retire_all() -> None:
    for worker in list(_idle):
        _retire(worker)


class _Worker:
    def __init__(self) -> None:
        handle, name = tempfile.mkstemp(prefix="oracle-crash-")
        os.close(handle)
        self.crash_log, self.parent = Path(name), os.getpid()
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, name, *map(str, sys.path), str(Path(__file__).parents[2])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin, receive(self.process.stdout)
        self.token: uuid.UUID | None = None
        self.loaded: set[str] = set()

    def ask(self, methods: Isolated, name: str, problem: bytes, warn: Warn) -> tuple[str, Any]:
        """The worker's last message about this call, or "ended" and a failed attempt."""
        surroundings = None
        if self.token != methods.token:
            self.token, self.loaded = methods.token, set()
            surroundings = os.getcwd(), sys.path, sys.argv, dict(os.environ)
        method = None if name in self.loaded else methods.packed[name]
        with suppress(OSError):  # it has ended, which the answers will show
            cloudpickle.dump((surroundings, name, method, problem, methods.timeout), self.requests)
            self.requests.flush()
        start = time.perf_counter()
        while message := self._next():
            kind, value = message
            if kind == "started":
                self.loaded.add(name)
                start = time.perf_counter()
            elif kind == "warning":
                warn(value)
            else:
                return message
        return "ended", self._cause_of_end(time.perf_counter() - start, methods.timeout)

    def _next(self) -> Any:
        """None once the process has ended, even if one that it started still holds the pipe open."""
        while True:
            has_ended = self.process.poll() is not None
            with suppress(queue.Empty):
                return self.answers.get(timeout=0.2)
            if has_ended:
                return None

    def _cause_of_end(self, seconds: float, timeout: float | None) -> Attempt:
        status, trace = self.process.wait(), self.crash_log.read_text(errors="replace")
        trace = trace.partition("Extension modules:")[0]
        if trace.startswith("Timeout"):
            failure = f"TimeoutError: the method was stopped at its timeout of {timeout:g} s"
        elif status < 0:
            failure = (
                f"Crash: the method's process was ended by signal {-status} ({signal.strsignal(-status)})"
            )
        else:
            failure = f"Crash: the method's process ended with status {status}"
        return Attempt(None, seconds, failure, trace or None)

    def close(self) -> None:
        """End it, with any processes that its methods started."""
        with suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.requests.close()
        self.crash_log.unlink(missing_ok=True)
