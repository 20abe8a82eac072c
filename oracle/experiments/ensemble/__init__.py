"""A finite ensemble: the built-in one, a visitor's own, or one drawn from a known posterior."""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from oracle.ensembles.predictions import Predictions
from oracle.experiments.base import Experiment, Preset, Queue, Report
from oracle.experiments.ensemble import known, motorcycle, own, sampling, study
from oracle.experiments.measure import MEASURE
from oracle.io.predictions.files import File, Loaded, load
from oracle.measures import MEASURES
from oracle.numerics import Array
from oracle.scenarios.fields import SEED, Choice, Option
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import UNIT

_EXAMPLES = {
    "digits": Option("Handwritten digits"),
    "known": Option("A known truth", known.FIELDS),
    "motorcycle": Option("Motorcycle crash"),
}
_VIEWS = {
    "digits": Option(
        "Example", (Choice("example", "The data are", "digits", _EXAMPLES, since=3, before="digits"),)
    ),
    "file": Option("Your file", own.FIELDS),
    "sampling": Option("Convergence"),
}


def run(scenario: Scenario) -> Report:
    if scenario["view"] == "sampling":
        return sampling.run(scenario)
    if scenario["view"] == "file":
        raise ValueError("A scenario does not hold your file. Run `uncertainty-oracle ensemble FILE` on it.")
    if scenario["view.example"] != "digits":
        return (known if scenario["view.example"] == "known" else motorcycle).run(scenario)
    measure = scenario["measure"]
    return study.study(_example(), scenario, _smaller(measure, scenario["seed"]), _analysis(measure))


@cache
def _example() -> Loaded:
    from oracle.experiments.ensemble.digits import FILE

    return load(File(FILE.name, FILE, study.LARGEST_ARRAY), "member item class", None)


@cache
def _analysis(measure: str) -> study.Analysis:
    return study.split(_example(), measure)


@lru_cache(maxsize=256)  # ten numbers each
def _smaller(measure: str, seed: int) -> tuple[Array, Array]:
    predictions = _example().posterior.source
    assert isinstance(predictions, Predictions)
    return study.against_size(predictions, measure, np.random.default_rng(seed))


def _queue(scenario: Scenario) -> Queue:
    if scenario.get("view.kind") in ("means", "draws"):
        return "long"
    if scenario.get("view.example") == "known":
        return "short"
    return "short" if (scenario["view"], scenario["posterior"]) == ("sampling", "normal") else None


def snippet(scenario: Scenario) -> str | None:
    if scenario.get("view.example", "digits") != "digits":
        return None
    if scenario["view"] == "sampling":
        return sampling.snippet(scenario)
    measure = scenario["measure"]
    if scenario["view"] == "file":
        if (
            scenario["view.kind"] in ("means", "draws")
            or not scenario["view.layout"]
            or any(scenario[f"view.{name}"] for name in ("array", "role", "members", "items"))
        ):
            return own.snippet(scenario)
        start = 'import numpy as np\nimport oracle\n\narray = np.load("predictions.npy")  # your file\n'
        arguments = f"{scenario['view.layout']!r}, kind={scenario['view.kind']!r}"
    else:
        start = (
            "from importlib.resources import files\n\nimport numpy as np\nimport oracle\n\n"
            'array = np.load(files("oracle.experiments.ensemble") / "digits.npz")["probabilities"]\n'
        )
        arguments = "'member item class'"
    in_unit = scenario.unit.in_code * MEASURES[measure].in_nats
    return (
        f"{start}result = oracle.decompose_ensemble(array, {arguments}, measure={measure!r})\n"
    ) + "".join(f'print("{name} =", np.mean(result.{name}){in_unit})\n' for name in MEASURES[measure].keys)


EXPERIMENT = Experiment(
    "ensemble",
    (
        Choice("view", "Show", "digits", _VIEWS),
        MEASURE,
        sampling.POSTERIOR,
        sampling.MEMBERS,
        replace(SEED, help="Another seed draws other members, or other subsets of them."),
        UNIT,
    ),
    (
        Preset(
            "Networks on handwritten digits",
            "An ensemble is several models, its members, that predict the same items. Expected entropy is "
            "how unsure each member is; mutual information is how much they disagree.",
            {"view": "digits"},
        ),
        Preset(
            "Two outcomes measure the noise",
            "Here the truth is known. One outcome an item only bounds the true noise; two measure it without bias. "
            "Drag the slider to see the estimates close on the true values.",
            {"view": "digits", "view.example": "known", "measure": "brier"},
        ),
        Preset(
            "Real repeats: a motorcycle crash",
            "Some times were measured more than once. The repeats test a regression that never saw them.",
            {"view": "digits", "view.example": "motorcycle", "measure": "variance"},
        ),
        Preset(
            "Few members fall short",
            "Here the members are draws from a posterior whose mutual information the oracle knows exactly. "
            "A finite ensemble underestimates it on average.",
            {"view": "sampling"},
        ),
        Preset(
            "The ceiling, log M",
            "Confident members that choose among many classes disagree more than a small ensemble can show.",
            {"view": "sampling", "posterior.classes": 100, "posterior.concentration": 0.003},
        ),
        Preset(
            "Gaussian members",
            "For regression the total is the entropy of the members' mixture, found by quadrature.",
            {"view": "sampling", "posterior": "normal", "posterior.variance": 3},
        ),
    ),
    run,
    queue=_queue,
    snippet=snippet,
)
