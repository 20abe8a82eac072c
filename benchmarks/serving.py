"""A Streamlit server on loopback and a browser to look at it, for the benchmarks and the tests."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

ROOT = Path(__file__).parents[1]
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")  # the lightest first
CHROMIUM = next(filter(None, map(shutil.which, (os.environ.get("CHROMIUM", ""), *_NAMES))), None)
PATIENCE = 1000 * int(os.environ.get("ORACLE_PATIENCE", "180"))  # for a page to settle
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# Streamlit logs this if a browser leaves while it is being sent something. Nobody is there to be harmed.
_HUNG_UP = re.compile(
    r"Exception in ASGI application\nTraceback.*\n(?: .*\n)+\S+: WebSocket is not connected.*\n"
    r'\nDuring handling.*\n\nTraceback.*\n(?: .*\n)+\S+: Cannot call "send" once a close message.*\n'
)


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    output: IO[bytes]

    def log(self) -> str:
        """What the server has printed, but for browsers that hung up."""
        return _HUNG_UP.sub("", Path(self.output.name).read_text(encoding="utf-8"))


def streamlit(script: Path | str = ROOT / "app.py", python: str = sys.executable) -> list[str]:
    return [python, "-m", "streamlit", "run", str(script)]


@contextmanager
def serve(command: Sequence[str], folder: Path = ROOT, port: int = 0) -> Iterator[Server]:
    """Start `command` on this port or a free one, and stop it afterwards."""
    if not port:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
    flags = ["--server.address", "127.0.0.1", "--server.port", str(port), "--server.headless", "true"]
    with (
        tempfile.NamedTemporaryFile() as output,
        subprocess.Popen([*command, *flags], cwd=folder, stdout=output, stderr=output) as process,
    ):
        server = Server(f"http://127.0.0.1:{port}", process.pid, output)
        try:
            for _ in range(1200):
                with suppress(OSError), _DIRECT.open(f"{server.url}/_stcore/health", timeout=5):
                    break
                if process.poll() is not None:
                    raise RuntimeError(f"The server stopped:\n{server.log()}")
                time.sleep(0.05)
            yield server
        finally:
            process.kill()


def launch_chromium(playwright: Any) -> Any:
    flags = [
        "--disable-background-networking",
        "--disable-gpu",
    ]  # an emulated graphics card is slower than none
    return playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@contextmanager
def chromium() -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


SETTLED = """(before) => {
    if (document.querySelector('.stException')) throw new Error('The page raised an exception.');
    const {figures, run} = document.documentElement.dataset;
    return figures === 'whole' && run && +run > +(before ?? 0)
        && document.querySelector('[data-test-script-state="notRunning"]')
        && !document.querySelector('[data-testid="stSkeleton"]');
}"""


def settled(page: Any, before: str | None = None) -> None:
    """Wait until the script has finished and the page shows a whole frame, of a later run than `before`."""
    page.wait_for_function(SETTLED, arg=before, timeout=PATIENCE)


@contextmanager
def redrawn(page: Any) -> Iterator[None]:
    """Wait, after the actions inside, for the frame that answers them.

    A run is stamped by this machine's clock. A busy browser may not yet have shown the answer to an earlier request,
    and that must not pass for this one.
    """
    settled(page)
    before = str(time.time_ns() // 1000)
    yield
    settled(page, before)


def fetched(page: Any) -> None:
    """Wait until the browser has every frame that it asks for beforehand."""
    page.wait_for_selector('html[data-lacking="false"]', state="attached", timeout=PATIENCE)
    settled(page)
