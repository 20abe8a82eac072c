"""What is wrong with a method's terms on one task at one size, judged over the seeds.

A method is held to the posterior of its own prior if it declares one, and otherwise to the task's. Sizes are in
the measure's unit, so that findings can be ordered. benchmarks/diagnoses.py measures how often they are right.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from oracle.measures import Measure
from oracle.numerics import Array
from oracle.testbed.columns import SCORES, terms
from oracle.testbed.paired import interval, sign

_LEVEL = 0.98  # 1% on each side: stricter than for rankings, as a summary makes dozens of these tests
_NEGLIGIBLE, _NOTABLE = 0.05, 0.2  # shares of the right term between hypotheses
_ALIKE = 5  # opposite shifts within this factor are one amount, booked under the wrong term
_NEGLIGIBLE_OFFSET = 0.1  # in squared posterior deviations

TOO_FEW_MEMBERS = "too few members"
OVERCONFIDENT = "overconfident"
UNDERCONFIDENT = "underconfident"
NOISE_AS_IGNORANCE = "noise booked as ignorance"
IGNORANCE_AS_NOISE = "ignorance booked as noise"
NOISE_OVERSTATED = "noise overstated"
NOISE_UNDERSTATED = "noise understated"
MISPLACED = "uncertainty at the wrong inputs"
OFF_CENTRE = "predictions off centre"
DIFFERENT_PRIOR = "a different prior"
UNCLEAR = "errors of no clear kind"
CANNOT_TELL = "cannot tell"
NO_FAULT = "no fault shown"


class Finding(NamedTuple):
    fault: str
    size: float
    evidence: str
    """The term and the numbers behind it, as a clause."""


class Diagnosis(NamedTuple):
    name: str
    """The worst fault, or why there is none."""
    findings: tuple[Finding, ...] = ()


@np.errstate(invalid="ignore", divide="ignore")
def diagnose(runs: pd.DataFrame, measure: Measure) -> Diagnosis:
    """Every fault that the seeds show, worst first, given one method's successful runs."""
    if len(runs) < 2:
        return Diagnosis(CANNOT_TELL)
    seeds = _Seeds(runs, measure)
    found = [*seeds.shifts(), *seeds.misplacements()] if seeds.has_terms else [*seeds.total_shift()]
    unexplained = [] if found or not seeds.has_terms else list(seeds.unexplained())
    is_undecided = not found and (None in unexplained or seeds.may_hide_a_twofold_fault())
    if seeds.has_terms and None not in unexplained:
        found += [*filter(None, unexplained[:1]), *seeds.too_few_members(has_other_faults=bool(found))]
    found += [*seeds.offset(), *seeds.prior_gap()]
    if not found:
        return Diagnosis(CANNOT_TELL if is_undecided else NO_FAULT)
    found.sort(key=lambda finding: -finding.size)
    return Diagnosis(found[0].fault, tuple(found))


class _Seeds:
    """One method's columns, each with a value for each seed, and a test for each kind of fault."""

    def __init__(self, runs: pd.DataFrame, measure: Measure) -> None:
        self.run = run = dict(zip(SCORES, runs[list(SCORES)].to_numpy(float).T, strict=True))
        self.words = terms(measure)
        self.has_terms = not np.isnan(run["between"]).any()
        self.has_members = not np.isnan(run["members"]).any()
        self.has_prior = not np.isnan(run["prior_gap"]).any()
        if self.has_prior:
            self.right = {"within": run["own_within"], "between": run["own_between"]}
            self.errors = {"within": run["own_within_error"], "between": run["inference_error"]}
        else:
            self.right = {"within": run["exact_within"], "between": run["exact_between"]}
            self.errors = {"within": run["within_error"], "between": run["between_error"]}
        self.controls = {
            "within": np.nan_to_num(run["control_within_error"]),
            "between": np.nan_to_num(run["control_error"]),
        }
        # Exact draws fall short of the right value too, and that is a matter of members.
        self.expected = run["control_between"] if self.has_members else self.right["between"]
        self.source = "under its own prior" if self.has_prior and run["prior_gap"].any() else "exact"
        self.scale = float(self.right["between"].mean())
        self.doubt = self._doubt("own_reference_error" if self.has_prior else "reference_error")

    def shifts(self) -> Iterator[Finding]:
        """Terms that are too high or too low on average."""
        run, right = self.run, self.right
        within, between = (float(np.mean(run[term] - right[term])) for term in ("within", "between"))
        pair = (run["between"], self.expected) if between > 0 else (self.expected, run["between"])
        is_shifted = self._matters(abs(between)) and self._exceeds(*pair)
        # One member has no `between`, even if it is an exact draw. But an exact draw's `within` is right.
        is_lost = not run["between"].any()
        # Once one term is shown to be wrong, the other needs less proof, as it only names the fault.
        is_significant = sign(run["within"], right["within"], 0.8 if is_shifted else _LEVEL)
        noise = 0 if is_shifted or is_lost else self.controls["within"].mean() / math.sqrt(len(run["within"]))
        if not (is_significant and self._matters(abs(within)) and abs(within) > noise):
            within = 0.0
        if (is_shifted or is_lost) and within * between < 0 and 1 / _ALIKE < abs(within / between) < _ALIKE:
            fault = NOISE_AS_IGNORANCE if between > 0 else IGNORANCE_AS_NOISE
            yield Finding(fault, abs(within) + abs(between), self._values("within", "between"))
            return
        between = between if is_shifted else 0.0
        if within * between < 0:
            yield Finding(
                UNDERCONFIDENT if between > 0 else OVERCONFIDENT, abs(between), self._values("between")
            )
            yield Finding(
                NOISE_OVERSTATED if within > 0 else NOISE_UNDERSTATED, abs(within), self._values("within")
            )
        elif within or between:
            shifted = [term for term, shift in (("within", within), ("between", between)) if shift]
            fault = UNDERCONFIDENT if within + between > 0 else OVERCONFIDENT
            yield Finding(fault, abs(within + between), self._values(*shifted))

    def total_shift(self) -> Iterator[Finding]:
        """A bare forecast has no terms, but its total may be wrong."""
        shifts = self.run["total_shift"]
        if sign(shifts, 0 * shifts, _LEVEL) and self._matters(abs(shift := float(shifts.mean()))):
            fault, side = (UNDERCONFIDENT, "above") if shift > 0 else (OVERCONFIDENT, "below")
            evidence = f"its forecast's total uncertainty is {abs(shift):.3g} {side} the posterior's"
            yield Finding(fault, abs(shift), evidence)

    def misplacements(self) -> Iterator[Finding]:
        """The wrong order of the inputs, or errors that no shift of a term's mean explains."""
        run, found = self.run, {}
        for term, error in self.errors.items():
            left, allowed = error - np.abs(run[term] - self.right[term]), 1.5 * self.controls[term]
            if left.mean() > error.mean() / 2 and self._exceeds(left, allowed, _NOTABLE / 2):
                evidence = f"its {self.words[term]} errs by {left.mean():.2g} more than the shift of its mean explains"
                found[term] = float(np.mean(left - allowed)), evidence
        error, allowed = run["placement_error"], np.nan_to_num(run["control_placement_error"])
        # A large excess that is the same at all inputs hides their order in the members' noise.
        is_hidden = np.mean(error - allowed) < np.mean(run["between"] - self.right["between"]) / 6
        if self._exceeds(error, allowed, _NOTABLE / 2) and not (self.has_members and is_hidden):
            rank = run["between_rank"].mean() if self.source == "exact" else math.nan
            correlation = "" if math.isnan(rank) else f" (rank correlation: {rank:.2f})"
            evidence = (
                f"its {self.words['between']} puts the inputs in the wrong order{correlation}, which alone errs by "
                f"{error.mean():.2g}"
            )
            found["between"] = float(np.mean(error - allowed)), evidence
        if found:
            sizes, clauses = zip(*found.values(), strict=True)
            yield Finding(MISPLACED, sum(sizes), ", and ".join(clauses))

    def unexplained(self) -> Iterator[Finding | None]:
        """Errors well beyond those of exact draws. None for one that may be chance."""
        for term, error in self.errors.items():
            allowed = 1.5 * self.controls[term]
            if self._matters(excess := float(np.mean(error - allowed)), _NOTABLE):
                evidence = (
                    f"input by input its {self.words[term]} errs by {error.mean():.2g}, where the value averages "
                    f"{self.right[term].mean():.2g} ({self.source})"
                )
                yield Finding(UNCLEAR, excess, evidence) if self._exceeds(error, allowed) else None

    def may_hide_a_twofold_fault(self) -> bool:
        if not self.has_terms:
            low, high = interval(self.run["total_shift"])
        else:
            low, high = interval(self.run["between"] - self.expected)
        return low < -self.scale / 2 or high > self.scale

    def too_few_members(self, has_other_faults: bool) -> Iterator[Finding]:
        error, control = self.errors["between"].mean(), self.controls["between"].mean()
        size = min(error, control)
        if has_other_faults:  # members that are too close together have less noise for more of them to cure
            size *= min(np.nan_to_num(self.run["between"].mean() / self.expected.mean()), 1)
        if self._matters(size, _NOTABLE) and control > error / 2:
            evidence = (
                f"its {self.words['between']} errs by {error:.2g} where the value is {self.scale:.2g} "
                f"({self.source}), and as many exact draws ({self.run['members'].mean():.0f}) err by {control:.2g}"
            )
            yield Finding(TOO_FEW_MEMBERS, size, evidence)

    def offset(self) -> Iterator[Finding]:
        run = self.run
        if np.isnan(run["mean_offset"]).any():  # runs of version 1 know only the risk
            excess = run["posterior_risk"] - run["exact_between"]
            if not self.has_prior and self._exceeds(excess, run["exact_between"] + sum(self.errors.values())):
                evidence = (
                    f"its {self.words['between']} is {run['between'].mean():.3g}, but it should expect an error of "
                    f"{run['posterior_risk'].mean():.3g}"
                )
                yield Finding(OFF_CENTRE, float(excess.mean()), evidence)
            return
        # The mean of M members has 1/M of their variance.
        spread = np.fmax(run["between"].mean() / run["control_between"].mean(), 1) if self.has_members else 0
        allowed = np.nan_to_num(np.nan_to_num(spread, posinf=1) / run["members"])
        if _is_larger(run["mean_offset"], allowed + _NEGLIGIBLE_OFFSET):
            offset, error = run["mean_offset"].mean(), run["forecast_error"].mean()
            evidence = (
                f"its mean is off by {math.sqrt(offset):.2g} posterior deviations, and its real error is "
                f"{run['divergence'].mean():.3g} (exact: {run['exact_divergence'].mean():.3g})"
            )
            yield Finding(OFF_CENTRE, min(error, (offset - allowed.mean()) * self.scale), evidence)

    def prior_gap(self) -> Iterator[Finding]:
        if not self.has_prior:
            return
        run = self.run
        gap, noise_gap = run["prior_gap"].mean(), abs(np.mean(run["own_within"] - run["exact_within"]))
        least = max(_NEGLIGIBLE * run["exact_between"].mean(), self.doubt + self._doubt("reference_error"))
        clauses = (
            [f"its prior moves the {self.words['between']} by {gap:.2g} input by input"]
            if gap > least
            else []
        )
        if noise_gap > least and sign(run["own_within"], run["exact_within"], _LEVEL):
            clauses.append(f"its prior moves the {self.words['within']} by {noise_gap:.2g} on average")
        if clauses:
            error = (
                f", while its inference errs by {run['inference_error'].mean():.2g}" if self.has_terms else ""
            )
            yield Finding(DIFFERENT_PRIOR, max(gap, noise_gap), " and ".join(clauses) + error)

    def _doubt(self, column: str) -> float:
        """What a sampled reference may be off by."""
        return 2 * float(np.nan_to_num(self.run[column]).mean())

    def _matters(self, difference: float, share: float = _NEGLIGIBLE) -> bool:
        return bool(difference > max(share * self.scale, self.doubt, 1e-12))

    def _exceeds(self, first: Array, second: Array, share: float = _NEGLIGIBLE) -> bool:
        return self._matters(np.mean(first - second), share) and _is_larger(first, second)

    def _values(self, *names: str) -> str:
        return " and ".join(
            f"its {self.words[term]} is {self.run[term].mean():.3g} ({self.source}: {self.right[term].mean():.3g})"
            for term in names
        )


def _is_larger(first: Array, second: Array) -> bool:
    """Beyond chance. Worlds differ in scale, so positive values are compared by their ratios."""
    if (first > 0).all() and (second > 0).all():
        first, second = np.log(first), np.log(second)
    return sign(first, second, _LEVEL) > 0
