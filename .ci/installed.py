"""Use an installed `uncertainty-oracle` from another folder: installed.py COMMAND FOLDER."""

import subprocess
import sys
from pathlib import Path

from benchmarks.serving import chromium, serve, settled

command, folder = sys.argv[1], Path(sys.argv[2])
subprocess.run([command, "check"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
with serve([command], folder) as server, chromium() as browser:
    page = browser.new_page()
    for address in ("Regression", "Derivations", ""):
        page.goto(f"{server.url}/{address}")
        settled(page)
        assert page.locator(".stVegaLiteChart, .katex").count(), address
        assert not page.locator('[data-testid="stSidebarNav"]').count(), (
            "the packaged configuration was not read"
        )
    assert "Traceback" not in server.log(), server.log()
print("The installed wheel passes its checks and serves its pages.")
