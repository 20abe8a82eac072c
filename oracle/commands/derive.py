"""Show a family's derivation."""

import textwrap
from argparse import ArgumentParser, Namespace

from oracle.commands.output import add_measure
from oracle.models.families import FAMILIES


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("family", choices=FAMILIES, metavar="FAMILY", help=f"one of {', '.join(FAMILIES)}")
    add_measure(parser)
    form = parser.add_mutually_exclusive_group()
    for name, what in (
        ("latex", "the steps as a LaTeX document"),
        ("numpy", "a standalone NumPy and SciPy function"),
        ("mpmath", "a standalone mpmath function"),
    ):
        form.add_argument(f"--{name}", dest="form", action="store_const", const=name, help=f"print {what}")


def run(args: Namespace) -> int:
    from oracle.symbolic import derive_pair
    from oracle.symbolic.export.worksheet import exports
    from oracle.symbolic.printing.printers import plain

    derivation = derive_pair(FAMILIES[args.family].pair(), args.measure)
    if args.form:
        example = {each.name: each.typical for each in FAMILIES[args.family].declaration.parameters}
        print(exports(derivation, example)[args.form], end="")
        return 0
    print(f"Likelihood\n    {plain(derivation.pair.likelihood)}\n\nPrior\n    {plain(derivation.pair.prior)}")
    for step in derivation.steps:
        print(f"\n{textwrap.fill(f'{step.title}. {step.rule}', 100)}")
        if step.title != "Identity" or step.expression == 0:  # else it is all three series again
            print(f"    {plain(step.expression)}")
    if derivation.conditions:
        print(f"\nThe conditions for finite terms: {', '.join(map(plain, derivation.conditions))}.")
    return 0
