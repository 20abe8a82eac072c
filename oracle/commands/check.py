"""Check the numerics against the symbolic results."""

from argparse import ArgumentParser, Namespace
from itertools import groupby

from oracle.commands.output import clear_bar, print_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--plant-fault", action="store_true", help="plant a fault, to see the checks fail")


def run(args: Namespace) -> int:
    from oracle.checks.suite import run_all

    checks = run_all(fault=args.plant_fault)
    failed = sum(not check.passed for check in checks)
    if args.json:
        print_json({"passed": not failed, "failures": failed, "checks": [check.row() for check in checks]})
    else:
        clear_bar()
        for group, members in groupby(checks, lambda check: check.group):
            print(f"\n{group}\n        residual tolerance")
            for check in members:
                verdict = "ok" if check.passed else "FAIL"
                print(f"  {verdict:<4} {check.residual:9.1e} {check.tolerance:9.1e}  {check.name}")
        print(f"\n{len(checks) - failed} checks hold, {failed} fail.")
    return 1 if failed else 0
