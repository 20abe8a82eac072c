"""First imports, one visitor at a time.

Each visitor has a thread, and Python locks each module apart. Two threads that enter a package by different
modules, as Altair and scikit-learn enter Narwhals, then deadlock or meet a module that is half made.
"""

import importlib
import sys
import threading
from typing import Any

_PATIENCE = 60  # seconds; an import that began before the lock existed could else be awaited for ever


def take_turns() -> None:
    """Both `import` and `import_module` load through this one function, which has no public counterpart."""
    machinery: Any = importlib.import_module("importlib._bootstrap")
    load, lock = machinery._find_and_load, threading.RLock()

    def load_in_turn(name: str, *others: object) -> object:
        locked = name not in sys.modules and lock.acquire(timeout=_PATIENCE)
        try:
            return load(name, *others)
        finally:
            if locked:
                lock.release()

    machinery._find_and_load = load_in_turn
