"""An ensemble whose truth is known, so that the estimates from its outcomes can be seen closing on the true values."""

from functools import lru_cache

import numpy as np
import pandas as pd

from oracle import progress
from oracle.ensembles import Ensemble
from oracle.experiments.base import Report
from oracle.experiments.ensemble.judging import in_unit, joined, verdict_report
from oracle.experiments.ensemble.summary import parts
from oracle.numerics import Array
from oracle.outcomes import Outcomes
from oracle.scenarios.fields import Choice, Number, options
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import number
from oracle.truths import compare
from oracle.truths.verdict import Verdict

ITEMS, CLASSES, MEMBERS, TRAINING_LABELS = 400, 3, 10, 5
_WEIGHT_OF_A_LABEL = {"overconfident": 10, "exact": 1}
OUTCOMES = Number("outcomes", "Outcomes per item", 2, 1, 100, log=True, whole=True)
FIELDS = (
    OUTCOMES,
    Choice(
        "model",
        "The members are",
        "overconfident",
        options({"overconfident": "Overconfident", "exact": "Exact draws"}),
        help="Exact draws come from the right posterior. Overconfident ones count each training label ten times.",
    ),
)
CREDIT = (
    f"Each of {ITEMS} simulated items has its own probabilities for {CLASSES} classes. The {MEMBERS} members are "
    f"drawn from a Dirichlet posterior after {TRAINING_LABELS} training labels an item. The outcomes are fresh ones."
)


@lru_cache(maxsize=8)
def _world(model: str, seed: int) -> tuple[Array, Ensemble, Array]:
    """The truth, the ensemble, and the longest row of outcomes that the slider can ask for."""
    random = np.random.default_rng(seed)
    truth = random.dirichlet(np.ones(CLASSES), ITEMS)
    outcomes = random.multinomial(1, truth, (int(OUTCOMES.high), ITEMS)).argmax(axis=-1).T
    alpha = 1 + _WEIGHT_OF_A_LABEL[model] * random.multinomial(TRAINING_LABELS, truth)
    members = random.gamma(alpha, size=(MEMBERS, ITEMS, CLASSES))
    return truth, Ensemble(members / members.sum(axis=-1, keepdims=True), "member item class"), outcomes


@lru_cache(maxsize=128)
def _verdict(model: str, seed: int, measure: str, repeats: int) -> Verdict:
    _, ensemble, outcomes = _world(model, seed)
    return compare(ensemble, Outcomes(outcomes[:, :repeats]), measure).summary()


def run(scenario: Scenario) -> Report:
    model, chosen = scenario["view.example.model"], scenario["view.example.outcomes"]
    seed, measure, named = scenario["seed"], scenario["measure"], parts(scenario["measure"], scenario.unit)
    truth, ensemble, _ = _world(model, seed)
    exact = compare(ensemble, truth, measure)
    true = {
        name: float(np.mean(getattr(exact, name))) * named.scale for name in ("true_entropy", "divergence")
    }
    stops, rows, answers = sorted({chosen, *map(int, OUTCOMES.stops())}), [], []
    for at, repeats in enumerate(stops):
        progress.report(at / len(stops), f"Judging by {repeats} outcomes an item")
        verdict = in_unit(_verdict(model, seed, measure, repeats), named)
        answers.append(" ".join(verdict.sentences[:2]))
        for term, claim in (("true_entropy", "within"), ("divergence", "between")):
            measured = verdict.table.loc[term, ["estimate", "low", "high"]]
            claimed = verdict.table.loc[claim, "estimate"]
            rows.append(
                {"term": term, "outcomes": repeats, "claimed": claimed, "exact": true[term], **measured}
            )
    now = _verdict(model, seed, measure, chosen)
    truth_said = (
        f"Here the truth is known: the true noise is {number(true['true_entropy'])}{named.suffix}, and the real "
        f"error {number(true['divergence'])}."
    )
    own = Report(
        {named.within: now.noise.claimed * named.scale, named.between: now.error.claimed * named.scale}
        | {f"exact_{name}": value for name, value in true.items()},
        {"truth": truth_said},
        {"closing": pd.DataFrame(rows), "answers": pd.DataFrame({"outcomes": stops, "answer": answers})},
    )
    return joined(verdict_report(now, named), own)
