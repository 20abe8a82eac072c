"""Pieces of messages to the user."""

from collections.abc import Sequence

NEGATIVE_ENTROPY = (
    "The entropy of a density can be negative: it is so when the density is narrow beside one unit of y, and it "
    "moves with that unit. Mutual information does neither."
)


def quoted(raw: object, most: int = 40) -> str:
    """Somebody's input, short enough for a message."""
    text = str(raw)
    return repr(text if len(text) <= most else text[:most] + "…")


def listed(names: Sequence[object], most: int = 10) -> str:
    """The first few of somebody's names, quoted."""
    return ", ".join(map(quoted, names[:most])) + (", …" if len(names) > most else "")


class Refusal(ValueError):
    """Bad input that an option would cure.

    The message names no keyword or flag, so it suits a page. `remedy` holds the option, with `...` for a
    value that the user must choose: a traceback shows it as a keyword, and the command line as a flag.
    """

    def __init__(self, message: str, **remedy: object) -> None:
        super().__init__(message)
        self.remedy = remedy
        for name, value in remedy.items():
            self.add_note(f"Pass {name}={'…' if value is ... else repr(value)}.")
