"""Split a sampler's draws under a likelihood."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from oracle.commands import items
from oracle.messages import Refusal, listed


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="CmdStan's CSV output, a file for each chain, or a .npz")
    add("--likelihood", help="SciPy's or Stan's, such as 'poisson(mu=lambda)' or 'normal(mu, sigma)'")
    add("--layout", help="the axes of the arrays in a .npz, such as 'chain draw item'")
    add("--labels", metavar="FILE", help="the value that was observed for each item, for the log loss")
    items.add_arguments(parser)


def run(args: Namespace) -> int:
    from oracle.io.predictions.draws import load_draws, variables

    files, labels = items.files(args, args.files, args.labels)
    if len({path.resolve() for path in map(Path, args.files)}) < len(files):
        raise ValueError("A file is given twice, which would count its draws twice.")
    if args.likelihood is None:
        known = listed(list(variables(files)), 20)
        raise Refusal(
            f"Name a likelihood, such as 'poisson(mu=lambda)'. The variables are {known}.", likelihood=...
        )
    items.report(load_draws(files, args.likelihood, args.layout, labels=labels), args)
    return 0
