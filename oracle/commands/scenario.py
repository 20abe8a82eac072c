"""Compute a scenario file that the app saved."""

from argparse import ArgumentParser, Namespace

from oracle.commands.output import print_json, print_result, read_file


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="SCENARIO.json")
    parser.add_argument("--json", action="store_true", help="print one JSON object, with the charts' tables")


def run(args: Namespace) -> int:
    from oracle import experiments
    from oracle.scenarios.scenario import LARGEST_FILE

    scenario, _ = experiments.load(read_file(args.file, LARGEST_FILE), strict=True)
    report = experiments.find(scenario.experiment).run(scenario)
    quantities = {"experiment": scenario.experiment, "unit": scenario.unit.name, **report.quantities}
    if args.json:
        tables = {name: table.to_dict("list") for name, table in report.tables.items()}
        print_json(quantities | {"findings": report.findings, "tables": tables})
    else:
        print_result(quantities, report.findings.values())
    return 0
