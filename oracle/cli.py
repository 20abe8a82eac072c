"""The `uncertainty-oracle` command."""

import argparse
import io
import os
import re
import shlex
import sys
from collections.abc import Collection, Mapping, Sequence
from importlib import import_module
from typing import NoReturn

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
        with progress.bar():
            return command.run(args)
    except Question as question:
        answers = {reading: _flags(options, vars(args)) for reading, options in question.answers.items()}
        lines = (f"\n  {reading}: {' '.join(flags)}" for reading, flags in answers.items() if flags)
        raise ValueError(str(question) + "".join(lines)) from None
    except Refusal as refusal:
        flags = " or ".join(_flags(refusal.remedy, vars(args), placeholder=""))
        raise ValueError(f"{refusal} (Use {flags}.)" if flags else str(refusal)) from None
    except MemoryError:
        streamable = words[0] == "ensemble" and not (args.output or args.csv)
        advice = (
            " With --output, a .npy of class predictions is split a part at a time." if streamable else ""
        )
        raise ValueError("There is not enough memory for this input." + advice) from None


def _flags(options: Mapping[str, object], known: Collection[str], placeholder: str = " …") -> list[str]:
    """The options as this command spells them, where it can. A value such as "logits" may be a flag of its own."""
    flags = []
    for name, given in options.items():
        flag = name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if name not in known:
                flags += [f"--{value}"] if value in known else []
            elif isinstance(value, bool):
                flags.append(f"--{flag}" if value else f"--no-{flag}")
            elif value is ...:
                flags.append(f"--{flag}{placeholder}")
            else:
                text = f"{value:g}" if isinstance(value, float) else shlex.quote(str(value))
                # argparse would take -1,1 for a flag.
                flags.append(f"--{flag}{'=' if re.match(r'-(?![0-9.]+$)', str(value)) else ' '}{text}")
    return flags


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
    except (ValueError, ImportError) as error:  # the second names an extra to install
        message = str(error)
    except KeyboardInterrupt:
        return 130
    print(f"uncertainty-oracle: {message}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
