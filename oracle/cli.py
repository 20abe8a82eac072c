"""The `uncertainty-oracle` command."""

import argparse
import io
import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

from oracle import progress
from oracle.commands import app
from oracle.messages import Question, Refusal

_COMMANDS = {
    "decompose": ("decompose", "split a model's entropy, given data or against a truth"),
    "run": ("scenario", "compute a scenario file that the app saved"),
    "derive": ("derive", "show a family's derivation"),
    "check": ("check", "check the numerics against the symbolic results"),
    "ensemble": ("ensemble", "split your own ensemble's predictions"),
    "draws": ("draws", "split a sampler's draws under a likelihood"),
    "testbed": ("testbed", "grade a method's uncertainty against exact answers"),
}
_DELAY = 0.5  # seconds of work before a bar appears


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def _dispatch(words: list[str]) -> int:
    if not words or (words[0].startswith("--") and words[0] != "--help"):
        return app.run(words)
    if words[0] not in _COMMANDS:
        parser = _Parser(
            prog="uncertainty-oracle",
            description="Exact expected entropy and mutual information. With no command it opens the app, "
            "and passes Streamlit's flags, such as --server.port 8600, through.",
        )
        commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
        for name, (_, summary) in _COMMANDS.items():
            commands.add_parser(name, help=summary)
        parser.parse_args(words)  # prints the help, or names the unknown command
    module, summary = _COMMANDS[words[0]]
    command = import_module(f"oracle.commands.{module}")
    parser = _Parser(prog=f"uncertainty-oracle {words[0]}", description=summary, allow_abbrev=False)
    command.add_arguments(parser)
    # Where a command takes any number of words, its flags may stand among them.
    args = (parser.parse_intermixed_args if words[0] in ("decompose", "draws") else parser.parse_args)(
        words[1:]
    )
    try:
        with _progress_bar():
            return command.run(args)
    except Question as question:
        lines = [
            f"\n  {reading}: "
            + " ".join(filter(None, (_flag(*each, vars(args)) for each in options.items())))
            for reading, options in question.answers.items()
        ]
        raise ValueError(str(question) + "".join(lines)) from None
    except Refusal as refusal:
        flags = [flag for remedy in refusal.remedy.items() if (flag := _flag(*remedy, vars(args)))]
        raise ValueError(str(refusal) + f" (Use {' or '.join(flags)}.)" * bool(flags)) from None
    except MemoryError:
        advice = " With --output, a .npy of class predictions is split a part at a time."
        streamable = words[0] == "ensemble" and not (args.output or args.csv)
        raise ValueError("There is not enough memory for this input." + advice * streamable) from None


def _flag(name: str, value: object, options: dict[str, object]) -> str | None:
    """A remedy as this command spells it, if it can. A value such as "logits" may be a flag of its own."""
    if name not in options:
        return f"--{value}" if value in options else None
    if isinstance(value, list):
        return " ".join(filter(None, (_flag(name, each, options) for each in value)))
    shown = f"{value:g}" if isinstance(value, float) else shlex.quote(str(value))
    return f"--{name.replace('_', '-')}" + f" {shown}" * (value is not ...)


@contextmanager
def _progress_bar() -> Iterator[None]:
    """A bar on stderr for work that reports its progress and takes a while. It goes when the work is done."""
    bar: Any = None

    def show(fraction: float, doing: str) -> None:
        nonlocal bar
        if bar is None and fraction < 1:
            from tqdm import tqdm

            look, interval = "{l_bar}{bar}| {elapsed}<{remaining}", 0.1 if sys.stderr.isatty() else 1
            bar = tqdm(total=1, bar_format=look, delay=_DELAY, mininterval=interval, miniters=0, leave=False)
        if fraction < 1:
            bar.set_description(doing, refresh=False)
            bar.update(fraction - bar.n)
        elif bar is not None:
            bar = bar.close()

    try:
        with progress.listening(show):
            yield
    finally:
        show(1, "")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for bad input, with one message on stderr."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # results hold ψ and −, whatever the locale
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # else the final flush fails again
        return 1
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except ValueError as error:
        message = str(error)
    except KeyboardInterrupt:
        return 130
    print(f"uncertainty-oracle: {message}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
