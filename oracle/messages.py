"""Pieces of messages to the user."""

from collections.abc import Mapping, Sequence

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


class Question(ValueError):
    """Input that can be read in several ways, of which neither the input nor the user has chosen one.

    `answers` holds each reading in words, with the options that select it. An option's value is `...` where the
    user must supply it, and a list where the option is repeated. A traceback shows the options as keywords, the
    command line as flags, and a page as a control.
    """

    def __init__(self, message: str, answers: Mapping[str, Mapping[str, object]] | None = None) -> None:
        super().__init__(message)
        self.answers = dict(answers or {})
        for words, options in self.answers.items():
            keywords = (f"{name}={'…' if value is ... else repr(value)}" for name, value in options.items())
            self.add_note(f"{words}: pass {', '.join(keywords)}.")
