"""Use the package as installed in an environment, from another folder: installed.py ENVIRONMENT FOLDER [--extras]."""

import re
import subprocess
import sys
from pathlib import Path

from benchmarks.serving import ROOT, chromium, serve, settled

programs, folder, extras = Path(sys.argv[1]) / "bin", Path(sys.argv[2]), "--extras" in sys.argv
command = str(programs / "uncertainty-oracle")


def printed(source: str) -> list[str]:
    return subprocess.check_output([programs / "python", "-c", source], cwd=folder, text=True).splitlines()


assert not Path(printed("import oracle; print(oracle.__file__)")[0]).is_relative_to(ROOT)
assert printed(
    "import oracle, pathlib; print(pathlib.Path(oracle.__file__).with_name('py.typed').exists())"
) == ["True"]
for name in ("README.md", "docs/tutorial.md"):
    text = (ROOT / name).read_text(encoding="utf-8")
    source = "\n".join(re.findall(r"^```python\n(.*?)^```", text, re.M | re.S))
    assert printed(source) == re.findall(r"^print\(.*\)  # (.*)", source, re.M), name
network = "import oracle; oracle.BayesianNetwork(hidden=(2,), classes=2).update([[0], [1]], [0, 1]).at([[2]])"
sampled = subprocess.run([programs / "python", "-c", network], cwd=folder, capture_output=True, text=True)
assert sampled.returncode == 0 if extras else 'pip install ".[networks]"' in sampled.stderr, sampled.stderr
(method,) = printed(
    "import numpy as np, oracle; members = np.full((4, 2**20, 4), 0.25, np.float32);"
    "print(oracle.Ensemble(members, 'member item class').decompose().method)"
)
assert ("Numba" in method) == extras, method
print(f"The installed wheel runs the README and the tutorial, and splits a large ensemble by {method}.")

if not extras:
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
