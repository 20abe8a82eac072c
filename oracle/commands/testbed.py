"""`uncertainty-oracle testbed`: grade methods, in Python or through a folder of problems."""

import argparse
import os
import pkgutil
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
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
        add(
            "--suite",
            choices=("default", "networks"),
            help='all its tasks; grading on networks needs pip install ".[networks]"',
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
        each.add_argument("--timeout", type=float, metavar="SECONDS", help="for one method on one problem")
    for each in (run, score):
        each.add_argument(
            "--prior",
            action="append",
            default=[],
            metavar="METHOD=PRIOR",
            help="a method's own model, or a function from a problem to it, as package.module:name",
        )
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
        add("--label", metavar="TEXT", help="the LaTeX table's label")
        add("--plot", type=Path, metavar="FILE", help=f"write the figure as {', '.join(_FIGURES)}")
        add("--json", action="store_true", help="print the runs, the summary and its sentences as JSON")


def run(args: argparse.Namespace) -> int:
    from oracle.testbed import exchange, leaderboard

    if args.action == "export":
        with redirect_stdout(sys.stderr):
            count = exchange.export(args.folder, _tasks(args), args.sizes, args.seeds)
        print(f"Wrote {count} problems. {args.folder / 'README.txt'} says where the predictions go.")
        return 0
    _check_outputs(args)  # better now than after the work
    with redirect_stdout(sys.stderr):  # the user's code may print, if only on being imported
        result = _graded(args)
    _save(result, args)
    if args.json:
        summary = result.summary()
        tables = {"runs": result.runs.to_dict("records"), "summary": summary.table.to_dict("records")}
        print_json(tables | {"sentences": summary.sentences, "notes": summary.notes})
    else:
        clear_bar()
        print(leaderboard.markdown(result) if args.action == "leaderboard" else result.summary())
    return 0 if result.runs["failure"].isna().any() else 1


def _check_outputs(args: argparse.Namespace) -> None:
    from oracle.testbed.latex import check_label

    if args.plot and args.plot.suffix not in _FIGURES:
        raise ValueError(f"--plot takes a file that ends in {', '.join(_FIGURES)}")
    for path in filter(None, (args.runs, args.latex, args.plot)):
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"{path} must be a file in a folder that exists")
    if args.label is not None and not args.latex:
        raise ValueError("--label names the table that --latex writes, so it needs that too")
    check_label(args.label)


def _graded(args: argparse.Namespace) -> "Evaluation":
    from oracle.testbed import baselines, evaluate, exchange

    priors = {}
    for given in getattr(args, "prior", ()):
        method, _, prior = given.rpartition("=")
        if not method:
            raise ValueError(f"--prior takes METHOD=package.module:name, not {quoted(given)}")
        priors[method] = _imported(prior)
    if args.action == "score":
        return exchange.score(args.folder, _named(args.tasks or ()), args.measure, priors, args.jobs)
    return evaluate(
        _methods(args.methods) if args.action == "run" else baselines.ALL,
        tasks=_tasks(args) if args.tasks or args.kind or args.suite else None, sizes=args.sizes,
        seeds=args.seeds, measure=args.measure, priors=priors, timeout=args.timeout, store=args.store,
        n_jobs=args.jobs, progress=False,
    )  # fmt: skip


def _save(result: "Evaluation", args: argparse.Namespace) -> None:
    from oracle.io.download import to_csv

    if args.runs:
        args.runs.write_text(to_csv(result.runs), encoding="utf-8")
    if args.latex:
        args.latex.write_text(result.to_latex(label=args.label), encoding="utf-8")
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


def _tasks(args: argparse.Namespace) -> list["Task"]:
    from oracle.testbed import tasks

    if args.tasks and args.suite:
        raise ValueError("give --tasks or --suite, not both: a task is found by its name in any suite")
    chosen = _named(args.tasks) if args.tasks else tasks(suite=args.suite or "default")
    if not (chosen := [task for task in chosen if args.kind in (None, task.kind)]):
        raise ValueError(f"none of these tasks is a {args.kind}")
    return chosen


def _named(names: Sequence[str]) -> list["Task"]:
    from oracle.testbed import Task, tasks

    chosen: list[Task] = []
    for name in names:
        found = _imported(name) if ":" in name else tasks(name)
        found = list(found) if isinstance(found, list | tuple) else [found]
        if not all(isinstance(task, Task) for task in found):
            raise ValueError(f"{quoted(name)} is neither a Task nor a list of them")
        chosen += found
    return chosen


def _imported(name: str) -> Any:
    """As under `python -m`, the current folder is searched first."""
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        return pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:  # the user's module may raise anything
        raise ValueError(f"cannot import {quoted(name, 200)}: {type(error).__name__}: {error}") from None
