"""What a model promises that more data will remove, beside what they do remove."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from oracle.experiments.base import Experiment, Preset, Report
from oracle.experiments.explorer import settings
from oracle.experiments.explorer.simulated import truth_of
from oracle.models.families import FAMILIES, Family
from oracle.scenarios import catalogue
from oracle.scenarios.fields import SEED, Number
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import UNIT, Unit, after, in_words, number
from oracle.truths import Comparison, Prepared, compare
from oracle.truths.reduction import Reduction, reduction

MORE = Number("more", "More observations, m", 100, 0, 10_000, log=True, whole=True)
FIELDS = (
    MORE,
    *(field for field in settings.FIELDS if field.name in ("truth", "model")),
    Number(
        "n",
        "Observations so far, n",
        0,
        0,
        10_000,
        log=True,
        whole=True,
        help="The model makes its promise after these.",
    ),
    SEED,
    UNIT,
)
PRESETS = (
    Preset(
        "A right model: the promise is kept",
        "This coin is about as noisy as the model expects a coin to be. Change its bias to see that even a right "
        "model keeps its promise only on average over its own hypotheses.",
        {
            "truth": "bernoulli",
            "truth.probability": 0.2,
            "model": "beta-bernoulli",
            "model.alpha": 1,
            "model.beta": 1,
        },
    ),
    Preset(
        "A wrong model: uncertainty grows",
        "The Normal has not yet met the far values of a long tail. Each one that arrives widens it.",
        {"truth": "lognormal", "truth.median": 1, "truth.sigma": 1, "n": 10, "more": 1000}
        | {
            "model": "normal-inverse-gamma",
            "model.mean": 0,
            "model.kappa": 1,
            "model.shape": 2,
            "model.scale": 2,
        },
    ),
    Preset(
        "A confident, wrong prior",
        "The prior is sure that the rate is 2, and says that there is almost nothing to learn. The rate is 6.",
        {"truth": "poisson", "truth.mean": 6, "more": 1000}
        | {"model": "gamma-poisson", "model.shape": 1000, "model.rate": 500},
    ),
)
_RUNS = 200
_ROUNDING = 1e-9


def _mismatch(model: Family, truth: Prepared) -> str | None:
    """In words, what the truth gives that this model cannot produce."""
    is_constant = truth.support[0] == truth.support[1]  # which counts as a real number too
    if truth.discrete != model.declaration.discrete and not is_constant:
        return "counts" if truth.discrete else "real numbers"
    return truth.impossible_under(model)


def other_models(scenario: Scenario) -> dict[str, str]:
    """If the model cannot produce the truth's values: the titles, by name, of the models that can."""
    try:
        truth = truth_of(scenario)
    except ValueError:  # which `run` reports
        return {}
    if not _mismatch(settings.prior_of(scenario), truth):
        return {}
    return {
        name: family.declaration.title
        for name, family in FAMILIES.items()
        if name != scenario["model"] and not _mismatch(family.typical(), truth)
    }


def posterior(scenario: Scenario) -> Family:
    """The model that makes the promise."""
    prior, truth = settings.prior_of(scenario), truth_of(scenario)
    if values := _mismatch(prior, truth):
        raise ValueError(
            f"This truth gives {values}. The {prior.title} model cannot produce those, so no posterior follows. "
            f"Choose another truth, or one of these models: {'; '.join(other_models(scenario).values())}."
        )
    return prior.update(truth.sample(scenario["n"], scenario["seed"]))


@lru_cache(maxsize=32)
def _curve(model: Family, truth: Prepared, amounts: tuple[float, ...], seed: int) -> Reduction:
    """It stands while the slider moves."""
    return reduction(model, amounts, truth, runs=_RUNS, seed=seed)


def _moves(fall: float, error: float, unit: Unit) -> str:
    """Such as 'rises by 0.25 ± 0.01 nats'."""
    if np.isnan(error):
        return f"{'falls' if fall > 0 else 'rises'} by {number(abs(fall), 2)} {unit.name} in these runs (± unknown)"
    if abs(fall) <= 2 * error + 1e-15:
        return (
            f"moves by less than the simulation can tell (± {number(2 * error, 2)} {unit.name})"
            if error
            else "stays"
        )
    margin = f" ± {number(2 * error, 2)}" if error > _ROUNDING else ""
    return f"{'falls' if fall > 0 else 'rises'} by {number(abs(fall))}{margin} {unit.name}"


def _observations(more: int) -> str:
    return "1 more observation" if more == 1 else f"{more:,} more observations"


def _answer(row: dict[str, Any], unit: Unit) -> str:
    more, promised, whole = row["more"], row["promised"], row["mutual_information"]
    if not more:
        return f"Mutual information is {number(whole)} {unit.name}: what the model promises that endless data will remove."
    real = (
        f"the real error {_moves(row['divergence_fall'], row['divergence_standard_error'], unit)}"
        if "divergence_fall" in row
        else "the real error is infinite"
    )
    return (
        f"The model promises that {_observations(more)} will remove {number(promised)} "
        f"{unit.name}, of a mutual information of {number(whole)}. With data from the truth, total entropy "
        f"{_moves(row['delivered'], row['standard_error'], unit)} on average, and {real}."
    )


def _verdict(row: dict[str, Any]) -> str:
    """Whether the promise is kept, after the row's amount of data."""
    if not (more := row["more"]):
        return "With no more observations, nothing is promised and nothing delivered."
    promised, delivered, margin = row["promised"], row["delivered"], 2 * row["standard_error"]
    if np.isnan(margin):
        kept = "the truth's tail is too heavy for the simulation to tell the delivery from the promise"
    elif abs(delivered - promised) + margin <= 0.05 * promised + 1e-15:
        kept = "the promise is kept, to within 5%"
    elif abs(delivered - promised) <= margin:
        kept = "the simulation cannot tell the delivery from the promise"
    elif delivered < -margin:
        kept = "the model is less sure than it is now, although it promised the opposite"
    else:
        kept = f"the data have removed {'more' if delivered > promised else 'less'} than was promised"
    fall, margin = row.get("divergence_fall", 0), 2 * row.get("divergence_standard_error", 0)
    if fall - margin > 2 * row["mutual_information"] > 0:
        kept += (
            f". The real error falls by {in_words(fall / row['mutual_information'])} times the whole mutual "
            "information, so there was more to learn than the model knew"
        )
    elif fall < -margin - _ROUNDING:
        kept += ". Its forecasts have become worse"
    return f"After {_observations(more)}, {kept}."


def _ends(n: int, now: Comparison, unit: Unit) -> str:
    # Enough digits to show the gap.
    digits = int(np.clip(2 + np.log10(1 + abs(now.total) / max(now.between, 1e-12)), 3, 8))
    limit = now.limit_entropy
    ending = (
        "" if limit is None else f" With endless data from the truth it ends at {unit.show(limit, digits)}."
    )
    return (
        f"{after(n)}, total entropy is {unit.show(now.total, digits)}. The model expects it to end, on average, at "
        f"its expected entropy of {unit.show(now.within, digits)}.{ending}"
    )


def _run(scenario: Scenario) -> Report:
    model, truth, unit = posterior(scenario), truth_of(scenario), scenario.unit
    amounts = tuple(sorted({*MORE.stops(), scenario["more"]}))
    found, now = _curve(model, truth, amounts, scenario["seed"]), compare(model, truth)
    columns = {name: unit.convert(values) for name, values in found.columns().items() if name != "amount"}
    curve = pd.DataFrame({"more": amounts, **columns})
    rows = curve.to_dict("records")
    quantities = {"n": scenario["n"], "divergence_fall": None, "divergence_standard_error": None}
    place = amounts.index(scenario["more"])
    quantities |= {name: None if np.isnan(value) else value for name, value in rows[place].items()}
    for name in ("total", "expected_entropy", "true_entropy", "divergence"):
        quantities[name] = curve[name] = unit.convert(getattr(now, name))
    for name, error in (("delivered", "standard_error"), ("divergence_fall", "divergence_standard_error")):
        fall, margin = curve.get(name, np.nan), 2 * curve.get(error, np.nan)
        curve[name], curve[f"{name}_low"], curve[f"{name}_high"] = fall, fall - margin, fall + margin
    for name in ("promised", "delivered", "delivered_low", "delivered_high"):
        curve[f"total_{name}"] = curve["total"] - curve[name]

    answers = [_answer(row, unit) for row in rows]
    is_withheld = curve.filter(like="standard_error").isna().any(axis=None)
    withheld = (
        " They are left out where the truth's tail is too heavy for them to be trusted."
        if is_withheld
        else ""
    )
    findings = {
        "answer": answers[place],
        "verdict": _verdict(rows[place]),
        "now": _ends(scenario["n"], now, unit),
        "method": "All the values are exact."
        if found.method == "exact"
        else f"{found.method.capitalize()}. Bands and ± are two standard errors.{withheld}",
    }
    return Report(
        quantities, findings, {"curve": curve, "answers": pd.DataFrame({"more": amounts, "answer": answers})}
    )


def _snippet(scenario: Scenario) -> str:
    model = posterior(scenario)
    arguments = ", ".join(f"{name}={np.asarray(value).tolist()}" for name, value in model.arguments().items())
    lines = [
        "import oracle\nimport scipy.stats\n",
        f"# The prior, updated on the page's {scenario['n']:,} observations:",
        f"model = oracle.{type(model).__name__}({arguments})",
        f"truth = {catalogue.source(scenario['truth'], scenario.under('truth'))}",
        f"found = oracle.reduction(model, {scenario['more']}, truth, runs={_RUNS}, seed={scenario['seed']})",
    ]
    names = ("mutual_information", "promised", "delivered", "standard_error")
    return (
        "\n".join(lines + [f'print("{name} =", found.{name}{scenario.unit.in_code})' for name in names])
        + "\n"
    )


EXPERIMENT = Experiment("reducible", FIELDS, PRESETS, _run, queue=lambda _: "short", snippet=_snippet)
