"""One call of a method, and the process that makes such calls for `isolation`."""

import faulthandler
import io
import math
import os
import queue
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import invalidate_caches
from typing import IO, Any, NamedTuple

import cloudpickle

from oracle.progress import listening
from oracle.testbed.own_code import own_modules
from oracle.testbed.task import Problem

Method = Callable[[Problem], Any]
Warn = Callable[[str], object]


class Attempt(NamedTuple):
    """What a method returned, or why it did not."""

    returned: Any = None
    seconds: float = math.nan
    failure: str | None = None
    traceback: str | None = None


def failed(error: BaseException, seconds: float = math.nan) -> Attempt:
    cause = f"the method called sys.exit({error.code!r})" if isinstance(error, SystemExit) else error
    frames = error.__traceback__ and error.__traceback__.tb_next  # the first is the testbed's own
    trace = "".join(traceback.format_exception(type(error), error, frames))
    return Attempt(None, seconds, f"{type(error).__name__}: {cause}", trace)


def call(method: Method, problem: Problem, warn: Warn) -> Attempt:
    """In this process. `warn` gets the text of each warning."""
    start = time.perf_counter()
    try:
        # A step's own progress would send the bar back to 0.
        with _warnings_to(warn), listening(lambda *_: None):
            return Attempt(method(problem), time.perf_counter() - start)
    except (Exception, SystemExit) as error:
        if isinstance(error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        return failed(error, time.perf_counter() - start)


@contextmanager
def _warnings_to(warn: Warn) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # the handler is shared by all threads
        yield
        return
    with warnings.catch_warnings():
        # scikit-learn's networks answer Ctrl-C with a warning and a half-trained fit, which must not be graded.
        warnings.filterwarnings("error", "Training interrupted by user")
        warnings.showwarning = lambda message, category, *_: warn(f"{category.__name__}: {message}")  # type: ignore[assignment]
        yield


def receive(stream: IO[bytes], at_end: Callable[[], object] = lambda: None) -> "queue.SimpleQueue[Any]":
    """A queue that a thread fills with the stream's messages, and with None once it has ended."""
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def read() -> None:
        with stream, suppress(Exception):  # a process may end in the middle of a message
            while True:
                messages.put(cloudpickle.load(stream))
        at_end()
        messages.put(None)

    threading.Thread(target=read, daemon=True).start()
    return messages


def serve(crash_log: str) -> None:
    """Answer requests from standard input until it closes. What methods print goes to standard error."""

    def end() -> None:
        """The caller is gone, so even a method that is still running must end."""
        with suppress(OSError):
            os.remove(crash_log)
        os._exit(0)

    requests = receive(os.fdopen(os.dup(0), "rb"), at_end=end)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    log = io.FileIO(crash_log, "a")
    faulthandler.enable(log, all_threads=False)
    methods: dict[str, Method] = {}
    sending = threading.Lock()  # a method's threads may warn

    def send(kind: str, value: Any = None) -> None:
        with sending:
            cloudpickle.dump((kind, value), answers)
            answers.flush()

    while request := requests.get():
        surroundings, name, packed_method, packed_problem, timeout = request
        try:
            if surroundings:
                methods.clear()
                _enter(*surroundings)
            if packed_method:
                methods[name] = cloudpickle.loads(packed_method)
            method, problem = methods[name], cloudpickle.loads(packed_problem)
        except (Exception, SystemExit) as error:
            send("unloadable", f"{type(error).__name__}: {error}")
            continue
        send("started")
        if timeout:
            # Its watchdog needs no interpreter lock, so it ends a method that is stuck in compiled code too.
            faulthandler.dump_traceback_later(timeout, file=log, exit=True)
        try:
            attempt = call(method, problem, lambda text: send("warning", text))
        except KeyboardInterrupt:
            send("interrupted")
            continue
        finally:
            faulthandler.cancel_dump_traceback_later()
        try:
            send("finished", cloudpickle.dumps(attempt))
        except Exception as error:
            cause = f"what the method returned cannot leave its process ({error}): pass isolate=False"
            send("finished", cloudpickle.dumps(failed(ValueError(cause), attempt.seconds)))


def _enter(folder: str, path: list[str], arguments: list[str], environment: dict[str, str]) -> None:
    """Become like the caller, and forget the user's modules, which may have been edited since they were loaded."""
    os.chdir(folder)
    sys.path[:], sys.argv[:] = path, arguments
    os.environ.clear()
    os.environ.update(environment)
    for name in own_modules():
        del sys.modules[name]
    invalidate_caches()
