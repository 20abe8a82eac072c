"""Tells the user's own code, which may change between two calls, from that of installed libraries."""

import sys
import sysconfig
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


@cache
def is_own_file(file: str) -> bool:
    """Whether it lies outside Python, its installed packages and this one. A notebook's cell does."""
    path = Path(file)
    return not (
        file.startswith("<frozen")
        or {"site-packages", "dist-packages"} & set(path.parts)
        or any(path.is_relative_to(folder) for folder in (sysconfig.get_path("stdlib"), _PACKAGE))
    )


def is_own_module(module: object) -> bool:
    # Not by getattr, which makes some lazy modules import or raise.
    file = getattr(module, "__dict__", {}).get("__file__")
    return isinstance(file, str) and file.endswith(".py") and is_own_file(file)


def own_modules() -> list[str]:
    """The names of those that are loaded, but for the main script, which cannot be imported again."""
    return [name for name, module in sys.modules.copy().items() if name[:2] != "__" and is_own_module(module)]
