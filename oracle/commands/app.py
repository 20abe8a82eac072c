"""Open the app on this machine."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path


def script() -> Path:
    """app.py, which a wheel carries inside the package and a checkout beside it."""
    package = Path(__file__).parents[1]
    packed = package / "app" / "app.py"
    return packed if packed.exists() else package.parent / "app.py"


def run(flags: Sequence[str]) -> int:
    from streamlit.web.cli import main

    # Streamlit would listen on every interface. Of two flags the later wins, so the user's own overrides this.
    address = os.environ.get("STREAMLIT_SERVER_ADDRESS", "127.0.0.1")
    sys.argv = ["streamlit", "run", str(script()), "--server.address", address, *flags]
    return main(prog_name="streamlit")
