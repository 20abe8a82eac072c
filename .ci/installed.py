"""Use the package as installed in an environment, from another folder: installed.py ENVIRONMENT FOLDER [--fast]."""

import re
import subprocess
import sys
from pathlib import Path

from benchmarks.serving import ROOT, chromium, serve, settled

programs, folder, fast = Path(sys.argv[1]) / "bin", Path(sys.argv[2]), "--fast" in sys.argv
command = str(programs / "uncertainty-oracle")


def printed(source: str) -> list[str]:
    return subprocess.check_output([programs / "python", "-c", source], cwd=folder, text=True).splitlines()


assert not Path(printed("import oracle; print(oracle.__file__)")[0]).is_relative_to(ROOT)
text = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
tutorial = "\n".join(re.findall(r"^```python\n(.*?)^```", text, re.M | re.S))
assert printed(tutorial) == re.findall(r"^print\(.*\)  # (.*)", tutorial, re.M)
(method,) = printed(
    "import numpy as np, oracle; members = np.full((4, 2**20, 4), 0.25, np.float32);"
    "print(oracle.Ensemble(members, 'member item class').decompose().method)"
)
assert ("Numba" in method) == fast, method
print(f"The installed wheel runs the tutorial, and splits a large ensemble by {method}.")

if not fast:
    subprocess.run([command, "check"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    with serve([command], folder) as server, chromium() as browser:
        page = browser.new_page()
        for address in ("Regression", "Derivations", "Testbed", ""):
            page.goto(f"{server.url}/{address}")
            settled(page)
            assert page.locator(".plot > svg, .katex").count(), address
            assert not page.locator('[data-testid="stSidebarNav"]').count(), (
                "the packaged configuration was not read"
            )
        assert "Traceback" not in server.log(), server.log()
    print("It passes its checks and serves its pages.")
