"""`uncertainty-oracle testbed`: grade methods, in Python or through a folder of problems."""

import argparse
import os
import pkgutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oracle.commands.output import add_measure, clear_bar, print_json
from oracle.messages import listed, quoted

if TYPE_CHECKING:
    from oracle.testbed import Evaluation, Task

_FIGURES = (".pdf", ".svg", ".png")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", dest="action", metavar="ACTION", required=True)

    def action(name: str, summary: str) -> argparse.ArgumentParser:
        return actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    run = action("run", "grade Python functions")
    export = action("export", "write the problems, without their truths, for a method outside Python")
    score = action("score", "grade the predictions that were put beside exported problems")
    leaderboard = action("leaderboard", "grade all the baselines, and print Markdown")
    run.add_argument(
        "methods", nargs="+", metavar="METHOD", help="package.module:function, or a baseline's name"
    )
    for each in (export, score):
        each.add_argument("folder", type=Path, metavar="FOLDER")
    score.add_argument(
        "--tasks", nargs="+", metavar="TASK", help="tasks of your own, as they were given to export"
    )
    for each in (run, export, leaderboard):
        add = each.add_argument
        add(
            "--tasks", nargs="+", metavar="TASK", help="built-in names, or package.module:task (default: all)"
        )
        add("--kind", choices=("regression", "classification"), help="only the tasks of this kind")
        add(
            "--sizes",
            nargs="+",
            type=int,
            default=[10, 100],
            metavar="N",
            help="training points (default: 10 100)",
        )
        add("--seeds", type=int, default=10, metavar="N", help="worlds for each task (default: 10)")
    for each in (run, leaderboard):
        each.add_argument("--store", metavar="FOLDER", help="keep finished rows here, and resume from them")
    for each in (run, score, leaderboard):
        add = each.add_argument
        add_measure(each)
        add(
            "--jobs",
            type=int,
            default=-1 if each is leaderboard else 1,
            metavar="N",
            help="processes; -1: one a core",
        )
        add("--runs", type=Path, metavar="FILE", help="write every run as CSV")
        add("--latex", type=Path, metavar="FILE", help="write the table as LaTeX")
        add("--plot", type=Path, metavar="FILE", help=f"write the figure as {', '.join(_FIGURES)}")
        add("--json", action="store_true", help="print the runs, the summary and its sentences as JSON")


def run(args: argparse.Namespace) -> int:
    from oracle.testbed import baselines, evaluate, exchange, leaderboard

    tasks = _tasks(args.tasks, getattr(args, "kind", None))
    if args.action == "export":
        count = exchange.export(args.folder, tasks, args.sizes, args.seeds)
        print(f"Wrote {count} problems. {args.folder / 'README.txt'} says where the predictions go.")
        return 0
    if args.plot and args.plot.suffix not in _FIGURES:
        raise ValueError(f"--plot takes a file that ends in {', '.join(_FIGURES)}")
    for path in filter(None, (args.runs, args.latex, args.plot)):
        if path.is_dir() or not path.parent.is_dir():  # better now than after the work
            raise ValueError(f"{path} must be a file in a folder that exists")
    if args.action == "score":
        result = exchange.score(args.folder, tasks, args.measure, args.jobs)
    else:
        result = evaluate(
            _methods(args.methods) if args.action == "run" else baselines.ALL,
            tasks=tasks if args.tasks or args.kind else None, sizes=args.sizes, seeds=args.seeds,
            measure=args.measure, store=args.store, n_jobs=args.jobs, progress=False,
        )  # fmt: skip
    _save(result, args)
    if args.json:
        summary = result.summary()
        tables = {"runs": result.runs.to_dict("records"), "summary": summary.table.to_dict("records")}
        print_json(tables | {"sentences": summary.sentences, "notes": summary.notes})
    else:
        clear_bar()
        print(leaderboard.markdown(result) if args.action == "leaderboard" else result.summary())
    return 0 if result.runs["failure"].isna().any() else 1


def _save(result: "Evaluation", args: argparse.Namespace) -> None:
    from oracle.io.download import to_csv

    if args.runs:
        args.runs.write_text(to_csv(result.runs), encoding="utf-8")
    if args.latex:
        args.latex.write_text(result.to_latex(), encoding="utf-8")
    if args.plot:
        result.plot().save(args.plot, ppi=200)


def _methods(names: list[str]) -> dict[str, Any]:
    """Each by its function's name, unless two share one."""
    from oracle.testbed.baselines import ALL

    for name in names:
        if ":" not in name and name not in ALL:
            raise ValueError(
                f"{quoted(name)} is neither package.module:function nor one of {listed(list(ALL))}"
            )
    short = [name.rpartition(":")[2] for name in names]
    return {
        last if short.count(last) == 1 else name: ALL.get(name) or _imported(name)
        for name, last in zip(names, short, strict=True)
    }


def _tasks(names: list[str] | None, kind: str | None) -> list["Task"]:
    from oracle.testbed import Task, tasks

    chosen = [] if names else tasks()
    for name in names or ():
        found = _imported(name) if ":" in name else tasks(name)
        found = list(found) if isinstance(found, list | tuple) else [found]
        if not all(isinstance(task, Task) for task in found):
            raise ValueError(f"{quoted(name)} is neither a Task nor a list of them")
        chosen += found
    if not (chosen := [task for task in chosen if kind is None or task.kind == kind]):
        raise ValueError(f"none of these tasks is a {kind}")
    return chosen


def _imported(name: str) -> Any:
    """As under `python -m`, the current folder is searched first."""
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:  # the user's module may raise anything
        raise ValueError(f"cannot import {quoted(name, 200)}: {type(error).__name__}: {error}") from None
