"""A lecture hall: 30 visitors change controls for two minutes, against a server on loopback.

The visitors run no browser, as 30 browsers would take the cores from the server. Each opens a
page, moves a slider or picks a preset every 2 to 6 seconds, and goes to another page after 8 changes.
"""

import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import psutil
from websockets.sync.client import connect

from benchmarks.serving import ROOT, serve, streamlit
from benchmarks.timing import verdict
from benchmarks.visitor import Visitor
from oracle.ui.frame import PAGES

VISITORS, SECONDS = 30, 120
NAMES = ["" if file == "app.py" else Path(file).stem for group in PAGES.values() for file in group]
QUEUED = {"Active_learning", "Networks", "Derivations", "Checks", "Reducible", "Testbed"}


def _visit(url: str, seed: int, names: list[str], end: float) -> tuple[list[tuple[str, float]], int]:
    times = []
    with connect(
        url.replace("http", "ws") + "/_stcore/stream", max_size=None, proxy=None, ping_interval=None
    ) as socket:
        visitor = Visitor(socket, url, seed)
        while (due := time.monotonic() + visitor.random.uniform(2, 6)) < end:
            visitor.rest(due)
            turn, step = divmod(len(times), 9)
            if step:
                visitor.change()
            else:
                visitor.open(names[(seed + 5 * turn) % len(names)])
            times.append((visitor.page, time.monotonic() - due))
    return times, visitor.errors


def _memory(server: psutil.Process) -> int:
    """The server with the processes that derive typed formulas."""
    total = 0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def _hall(command: list[str], names: list[str], seconds: float) -> tuple[list[tuple[str, float]], int, int]:
    with serve(command) as server, ThreadPoolExecutor(VISITORS) as pool:
        end, peak = time.monotonic() + seconds, 0
        visits = [pool.submit(_visit, server.url, seed, names, end) for seed in range(VISITORS)]
        while wait(visits, timeout=0.2).not_done:
            peak = max(peak, _memory(psutil.Process(server.pid)))
        times, errors = zip(*(visit.result() for visit in visits), strict=True)
        if "Traceback" in server.log():
            print(server.log(), file=sys.stderr)
        return [each for some in times for each in some], sum(errors) + server.log().count("Traceback"), peak


def _responses(what: str, seconds: list[float], bare: float) -> None:
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(
        f"{what} ({len(seconds)}): median {median:.2f} s ({median / bare:.1f} times bare), 95th percentile {slow:.2f} s"
    )


def main() -> None:
    peer = [seconds for _, seconds in _hall(streamlit(ROOT / "benchmarks/bare/three_charts.py"), [""], 30)[0]]
    times, errors, peak = _hall(streamlit(), NAMES, SECONDS)
    for what, seconds in (
        ("Bare page of three charts", peer),
        ("All pages", [seconds for _, seconds in times]),
        ("Pages with no queue", [seconds for page, seconds in times if page not in QUEUED]),
        ("Pages that queue heavy work", [seconds for page, seconds in times if page in QUEUED]),
    ):
        _responses(what, seconds, statistics.median(peer))
    verdict("Errors", errors, at_most=0)
    verdict("Peak memory, GB", peak / 1e9, at_most=1)


if __name__ == "__main__":
    main()
