"""Set up .venv beside this file if need be, then open the app or run the tests.

python3 run.py app [Streamlit's flags]
python3 run.py test [--all] [pytest's flags]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
COMMANDS = {"app": ["oracle"], "test": ["pytest", "-n", "auto"]}
PACKAGES = {"app": ".", "test": ".[test]", "test-all": ".[test-all]"}


def install(purpose: str) -> None:
    """Install what `purpose` needs, unless the same requirements were installed before."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    stamp = VENV / f"installed-for-{purpose}"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing into .venv; the first time takes a minute or two.", flush=True)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", PACKAGES[purpose]], cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_bytes(wanted)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Uncertainty Oracle needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    install("test-all" if sys.argv[1] == "test" and "--all" in sys.argv else sys.argv[1])
    try:
        return subprocess.call([str(PYTHON), "-m", *COMMANDS[sys.argv[1]], *sys.argv[2:]], cwd=ROOT)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
