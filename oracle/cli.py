"""The `uncertainty-oracle` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from oracle.commands import app

_COMMANDS = {
    "decompose": ("decompose", "split a model's entropy, given data or against a truth"),
    "run": ("scenario", "compute a scenario file that the app saved"),
    "derive": ("derive", "show a family's derivation"),
    "check": ("check", "check the numerics against the symbolic results"),
    "ensemble": ("ensemble", "split your own ensemble's predictions"),
    "testbed": ("testbed", "grade a method's uncertainty against exact answers"),
}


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
    return command.run(parser.parse_intermixed_args(words[1:]))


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
