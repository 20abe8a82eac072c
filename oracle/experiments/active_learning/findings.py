"""Which acquisition function is ahead after so many labels, in numbers and in sentences."""

from typing import Any

import numpy as np
from scipy.special import bdtr

from oracle.experiments.active_learning.simulation import BUDGET, Simulation
from oracle.numerics import Array
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import Unit

_NEAR = 0.02


def versus(errors: Array, others: Array) -> tuple[str, int]:
    """A verdict on two acquisition functions' errors on the same seeds, and how many seeds the first won.

    A verdict needs both a two-sided sign test at 5% and a mean that points the same way.
    """
    # The same labels bought in another order give the same posterior, up to rounding.
    gaps = np.where(np.abs(errors - others) <= 1e-6 * others, 0, errors - others)
    wins, losses = int(np.sum(gaps < 0)), int(np.sum(gaps > 0))
    if bdtr(min(wins, losses), wins + losses, 0.5) < 0.025 and (wins > losses) == (gaps.mean() < 0):
        return ("beats" if wins > losses else "loses to"), wins
    return "is not clearly better or worse than", wins


def answer(simulation: Simulation, picks: int, unit: Unit) -> str:
    bald, random, epig = (
        simulation.errors[acquisition][:, picks] for acquisition in ("bald", "random", "epig")
    )
    if (batch := simulation.batch) > 1:
        joint = simulation.errors["batchbald"][:, picks]
        verdict, wins = versus(joint, bald)
        return (
            f"After {picks} label{'s' * (picks > 1)}, bought {batch} at a time, BatchBALD {verdict} the top "
            f"{batch} by BALD: its real error is {unit.show(joint.mean())} against {unit.show(bald.mean())}, "
            f"and is the lower in {wins} of {len(bald)} seeds. Random choice, with "
            f"{unit.show(random.mean())}, {versus(random, bald)[0]} the top {batch}."
        )
    verdict, wins = versus(bald, random)
    return (
        f"After {picks} label{'s' * (picks > 1)}, BALD {verdict} random choice: its real error is "
        f"{unit.show(bald.mean())} against {unit.show(random.mean())}, and is the lower in {wins} of "
        f"{len(bald)} seeds. EPIG, with {unit.show(epig.mean())}, {versus(epig, bald)[0]} BALD."
    )


def quantities(simulation: Simulation, picks: int, unit: Unit) -> dict[str, Any]:
    unmoved = (simulation.blind_inputs == simulation.inputs["bald"]).all(axis=1)
    return (
        {
            f"{acquisition}_divergence": float(unit.convert(simulation.errors[acquisition][:, picks].mean()))
            for acquisition in simulation.errors
        }
        | {
            f"{acquisition}_outlier_share": float(np.mean(abs(simulation.inputs[acquisition][:, :picks]) > 1))
            for acquisition in simulation.errors
        }
        | {"seeds_with_same_picks": int(unmoved.sum())}
    )


def _repeats(simulation: Simulation, acquisition: str, picks: int) -> float:
    """The share of picks that all but repeat an earlier one of their batch."""
    x, batches = simulation.inputs[acquisition][:, :picks], np.arange(picks) // simulation.batch
    earlier = np.tril(batches[:, None] == batches, -1)
    return float(np.mean(((abs(x[:, :, None] - x[:, None]) < _NEAR) & earlier).any(axis=2)))


def findings(simulation: Simulation, scenario: Scenario, values: dict[str, Any]) -> dict[str, str]:
    picks, unit = scenario["picks"], scenario.unit
    found = {"answer": answer(simulation, picks, unit)}
    same = (
        f"BALD makes the same {BUDGET} picks in the same order in "
        f"{values['seeds_with_same_picks']} of {scenario['seeds']} seeds."
    )
    if scenario["task"] == "regression":
        found["total"] = (
            "With constant Gaussian noise, total entropy is mutual information plus a constant, so the "
            "largest total picks just what BALD picks."
        )
        found["labels"] = (
            f"With every label replaced by noise of standard deviation 100, {same} With known Gaussian "
            "noise, mutual information depends on where the labels were taken, never on what they said."
        )
    else:
        total, bald = (simulation.errors[acquisition][:, picks] for acquisition in ("total", "bald"))
        found["total"] = (
            f"The largest total entropy, with {unit.show(total.mean())}, {versus(total, bald)[0]} BALD."
        )
        found["labels"] = (
            f"With every label replaced by a coin flip, {same} A classifier's mutual information can depend "
            "on what the labels said."
        )
    if simulation.batch > 1:
        top, joint, random = (_repeats(simulation, name, picks) for name in ("bald", "batchbald", "random"))
        found["batches"] = (
            f"Of the top {simulation.batch} by BALD, {top:.0%} lie within {_NEAR:g} of an earlier pick of the "
            f"same batch. For BatchBALD that share is {joint:.0%}, and for random choice {random:.0%}."
        )
    if scenario["outliers"]:
        bald, epig, random = (
            values[f"{acquisition}_outlier_share"] for acquisition in ("bald", "epig", "random")
        )
        found["outliers"] = (
            f"BALD spends {bald:.0%} of its labels on outliers, EPIG {epig:.0%} and random choice "
            f"{random:.0%}."
        )
    return found
