"""The headline numbers of the amortised networks, and the sentences that read them out."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import number

CLOSE = 0.005
"""In nats: the real error below which a network is said to match the exact predictive."""


def quantities(tables: Mapping[str, pd.DataFrame], largest: int) -> dict[str, float]:
    sizes = tables["sizes"].pivot(index="n", columns="quantity", values="mean")
    within = sizes.loc[:largest]
    last = tables["recovery"].groupby("quantity")["mean"].last()
    values = {
        "error_in_range": within.network_error.max(),
        "total_gap_in_range": (within.network_total - within.total).abs().max(),
        "error_without_data": sizes.network_error[0],
        "prior_error_without_data": sizes.prior_error[0],
        "error_beyond_range": sizes.network_error.iloc[-1],
        "disagreement_without_data": sizes.disagreement[0],
        "mutual_information_without_data": sizes.mutual_information[0],
        "disagreement_beyond_range": sizes.disagreement.iloc[-1],
        "mutual_information_beyond_range": sizes.mutual_information.iloc[-1],
        "recovered": last["recovered"],
        "recoverable": last["recoverable"],
        "mutual_information": last["mutual_information"],
    }
    return {name: float(value) for name, value in values.items()}


def findings(
    values: Mapping[str, Any],
    tables: Mapping[str, pd.DataFrame],
    scenario: Scenario,
    trained: tuple[float, float],
    tested: tuple[float, float],
) -> dict[str, str]:
    unit, settings = scenario.unit, scenario.under("study")
    shown = {name: f"{number(value)} {unit.name}" for name, value in values.items() if value is not None}
    largest, most = settings["largest"], tables["sizes"].n.max()
    seen, steps = settings["ones"] + settings["zeros"], settings["imagined"]
    verdict = "matches" if values["error_in_range"] < unit.convert(CLOSE) else "misses"
    possible = tables["splits"].mutual_information
    error = values["recovered_standard_error"]
    recovered = (
        f"{number(values['recovered'])} ± {number(error, 2)} {unit.name}"
        if error is not None
        else f"{shown['recovered']}, from paths too rare for a reliable error"
    )
    found = {
        "answer": (
            f"At the sizes tested up to {largest} flips, the network {verdict} the exact predictive: its "
            f"real error reaches {shown['error_in_range']}, and its total is within "
            f"{shown['total_gap_in_range']} of the exact total. At {most:,} flips, more than it was trained "
            f"on, its real error is {shown['error_beyond_range']}."
        ),
        "disagreement": (
            f"With no data, {settings['members']} such networks disagree by "
            f"{shown['disagreement_without_data']}, and the exact mutual information is "
            f"{shown['mutual_information_without_data']}. At {most:,} flips they disagree by "
            f"{shown['disagreement_beyond_range']}, and it is {shown['mutual_information_beyond_range']}."
        ),
        "split": (
            f"After {settings['ones']} of {seen} flips came up 1, the first seed's network returns "
            f"one number, {number(values['prediction'])}, and no θ. Each belief below makes that same "
            f"prediction, with mutual information anywhere from {number(possible.min())} to "
            f"{number(possible.max())} {unit.name}."
        ),
        "recovery": (
            f"Imagining {steps} more, the network recovers {recovered}. The exact predictive, fed "
            f"in the same way, gives {shown['recoverable']}, on its way to the exact mutual information "
            f"under the training prior, {shown['mutual_information']}. The network's mean prediction drifts "
            f"by {number(values['drift'], 2)} ± {number(values['drift_standard_error'], 1)}; an exact one would not drift."
        ),
        "tests": _tests(tables["tests"], seen, largest),
    }
    if seen + steps > largest:
        found["recovery"] += f" The imagined data sets grow to {seen + steps} flips, past its training range."
    if tested != trained:
        found["prior"] = (
            f"It was trained under Beta({trained[0]:g}, {trained[1]:g}) and is tested under "
            f"Beta({tested[0]:g}, {tested[1]:g}). With no data its real error is "
            f"{shown['error_without_data']}; exact inference from the training prior would have "
            f"{shown['prior_error_without_data']}."
        )
    return found


def _tests(tests: pd.DataFrame, seen: int, largest: int) -> str:
    passed, count = tests["coherent"].sum(), len(tests)
    who = (
        f"all {count}"
        if passed == count
        else f"none of the {count}"
        if not passed
        else f"{passed} of the {count}"
    )
    ratios = tests["drift"] / tests["tolerance"]
    sentence = (
        f"After {seen} {'flip' if seen == 1 else 'flips'}, {who} repeats' networks {'passes' if passed < 2 else 'pass'} "
        f"the three tests of a Bayesian learner. Their drift is {number(ratios.min(), 2)} to "
        f"{number(ratios.max(), 2)} times what the tests tolerate."
    )
    if seen >= largest:
        sentence += f" They were trained on at most {largest} flips, and the tests ask after {seen + 1}."
    return sentence
