"""Split a sampler's draws under a likelihood."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from oracle.commands import items, reading
from oracle.io.predictions.options import MATCHES
from oracle.messages import Refusal, listed


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        metavar="FILE",
        help="CmdStan's CSV files or a table of draws, ArviZ's .nc, or a .npz",
    )
    add(
        "--likelihood",
        help="SciPy's or Stan's, such as 'poisson(mu=lambda)' or 'normal(alpha + beta[1]*x, sigma)'",
    )
    add(
        "--inputs",
        metavar="FILE",
        help="a table of covariates that the likelihood names, with a row for each item",
    )
    add(
        "--match-inputs",
        choices=MATCHES,
        help="pair inputs and items as the files list them, or sorted by id",
    )
    add("--layout", help="the axes of the arrays in a .npz, such as 'chain draw item'")
    add("--indices-from", type=int, choices=(0, 1), help="the index of an array's first entry, in a .npz")
    add("--warmup", type=int, metavar="N", help="leave out the first N draws of each chain")
    add("--thin", type=int, default=1, metavar="N", help="keep one draw in N")
    add(
        "--log-prior",
        default="",
        metavar="VARIABLE",
        help="such as lprior: shows what the split owes to the prior",
    )
    reading.add_arguments(parser)
    items.add_arguments(parser)


def run(args: Namespace) -> int:
    from oracle.io.predictions.draws import load_draws, variables

    files, labels = reading.files(args, args.files, args.inputs)
    if len({path.resolve() for path in map(Path, args.files)}) < len(files):
        raise ValueError("A file is given twice, which would count its draws twice.")
    if args.likelihood is None:
        known = listed(list(variables(files)), 20)
        raise Refusal(
            f"Name a likelihood, such as 'poisson(mu=lambda)'. The variables are {known}.", likelihood=...
        )
    inputs = reading.file(args, args.inputs, "inputs") if args.inputs else None
    items.report(
        load_draws(files, args.likelihood, args.layout, reading.options(args), labels=labels, inputs=inputs),
        args,
    )
    return 0
