"""From the audit's verdicts to their likely causes, each confirmed by reproducing the function's numbers."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations

import numpy as np
from scipy import special

from oracle.ensembles.cases import Case
from oracle.ensembles.categorical import Ensemble
from oracle.ensembles.finite import EnsembleSplit
from oracle.ensembles.verdicts import Function, Verdict, agrees, judge
from oracle.numerics import Array


def _split(case: Case, measure: str = "entropy") -> EnsembleSplit:
    return Ensemble(case.probabilities, "member item class").split(measure)


def _factor(of: Callable[[int, int], float]) -> Callable[[Case], Array]:
    return lambda case: of(len(case.probabilities), case.probabilities.shape[2]) * case.exact


_MISTAKES: dict[str, Callable[[Case], Array]] = {
    "It returns bits, not nats: every value is 1/log 2 = 1.4427 times the exact one. Use natural logarithms, "
    "or multiply by log 2.": _factor(lambda m, k: 1 / math.log(2)),
    "It is off by a constant factor of 0.4343, which is 1/log 10: it takes logarithms to base 10.": _factor(
        lambda m, k: 1 / math.log(10)
    ),
    "Its sign is wrong: it returns the negative of mutual information.": _factor(lambda m, k: -1),
    "It is off by a factor of 1/K, for K classes: it averages over classes where it should sum.": _factor(
        lambda m, k: 1 / k
    ),
    "It is off by a factor of 1/log K, for K classes: it is normalised by the largest entropy.": _factor(
        lambda m, k: 1 / math.log(k)
    ),
    "It is off by a factor of M, for M members: it sums over members where it should average.": _factor(
        lambda m, k: m
    ),
    "It is off by a factor of M/(M − 1), for M members, as if it were a sample variance.": _factor(
        lambda m, k: m / (m - 1)
    ),
    "It returns the total entropy, not mutual information.": lambda case: _split(case).total,
    "It returns the expected entropy, not mutual information.": lambda case: _split(case).within,
    "It returns the pairwise KL, not mutual information.": lambda case: _split(case, "pairwise").between,
    "It returns the reverse mutual information, KL(mean ‖ member).": lambda case: (
        _split(case, "pairwise").between - case.exact
    ),
    "It returns the variance between members.": lambda case: _split(case, "variance").between,
    "It applies a softmax, so it expects logits. Give it the logarithm of its argument.": lambda case: (
        Ensemble(special.softmax(case.probabilities, axis=2), "member item class").split().between
    ),
}


def diagnose(function: Function, names: tuple[str, ...], cases: list[Case], verdicts: list[Verdict]) -> str:
    """One line for each cause found."""
    drawn = [verdict for verdict in verdicts if verdict.infinite is not None]
    cause = None
    if all(verdict.status == "fail" for verdict in drawn):
        if layout := _working_layout(function, names, cases):
            return (
                f"It takes a wrong axis for this layout, but gives the right values with layout={layout!r}."
            )
        cause = _systematic(drawn)
    lines = [cause] if cause else []
    lines += _symptoms([v for v in verdicts if not (cause and v.problem in ("wrong value", "lost digits"))])
    return "\n".join(lines) or "No fault found."


def _working_layout(function: Function, names: tuple[str, ...], cases: list[Case]) -> str | None:
    drawn = [case for case in cases if case.infinite is not None]
    for other in permutations(names):
        if other != names and all(judge(function, other, case).status == "pass" for case in drawn):
            return " ".join(other)
    return None


def _systematic(drawn: list[Verdict]) -> str | None:
    answers = [(v, v.returned) for v in drawn if v.returned is not None and v.problem != "shape"]
    if len(answers) < 2:
        return None
    for words, mistaken in _MISTAKES.items():
        if all(agrees(returned, mistaken(case)) for case, returned in answers):
            return words
    factor = float(answers[0][1][0] / answers[0][0].exact[0])
    if math.isfinite(factor) and all(agrees(returned, factor * case.exact) for case, returned in answers):
        return (
            f"It is off by a constant factor of {factor:.5g}." if factor else "It returns 0 for everything."
        )
    return None


def _symptoms(verdicts: Sequence[Verdict]) -> Iterator[str]:
    for problem in dict.fromkeys(verdict.problem for verdict in verdicts if verdict.problem):
        found = [verdict for verdict in verdicts if verdict.problem == problem]
        where = "every case" if len(found) == len(verdicts) else ", ".join(verdict.name for verdict in found)
        values = np.concatenate([[]] + [v.returned.ravel() for v in found if v.returned is not None])
        if problem == "crash":
            yield f"It crashed on {where}. The first error was {found[0].detail}"
        elif problem == "shape":
            yield (
                f"It does not give one number an item on {where}: it returned {found[0].detail}."
                + (" It may reduce over a wrong axis." if found[0].returned is not None else "")
            )
        elif problem == "not finite":
            what = "NaN" if np.isnan(values).any() else "an infinity"
            if all((verdict.probabilities == 0).any() for verdict in found):
                yield f"It returns {what} at zeros ({where}). Take 0 log 0 as 0, as scipy.special.entr does."
            else:
                yield f"It returns {what} on {where}."
        elif problem == "negative":
            advice = " That is the size of rounding: clamp at 0." if values.min() > -1e-5 else ""
            yield f"It returns negative values, down to {values.min():.2g}, on {where}.{advice}"
        else:
            error = max(np.abs(verdict.returned - verdict.exact).max() for verdict in found)
            if problem == "lost digits":
                yield f"Warning: it loses digits on {where}, though by no more than {error:.1g} nats."
            else:
                yield (
                    f"Its values are wrong on {where}, by up to {error:.2g} nats. Look for a sum over "
                    "a wrong axis, or a large ε inside a logarithm."
                )
