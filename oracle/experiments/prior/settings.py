"""What a visitor can set on the Prior page."""

from collections.abc import Callable
from dataclasses import dataclass

from scipy import special

from oracle.experiments.base import Preset
from oracle.measures import MEASURES
from oracle.numerics import Array
from oracle.scenarios.fields import SEED, Choice, Field, Number, Option, options
from oracle.scenarios.units import UNIT

PRIORS = ("a", "b", "c")
N = Number("n", "Amount of data, n", 0, 0, 1_000_000, log=True, whole=True)
SHARE = Number(
    "share", "Mutual information's share of the total", 0.5, 1e-9, 1 - 1e-9, span=(0.01, 0.99),
    help="Type an exact value to go nearer to 0 or 1.",
)  # fmt: skip


@dataclass(frozen=True)
class Setup:
    """A family with two parameters, and the true process that it holds: only the prior can be at fault."""

    title: str
    law: str
    parameters: dict[str, str]
    """The constructor's arguments, with their labels."""
    defaults: tuple[tuple[float, float], ...]
    truth: str
    theta: Number
    theta_label: str
    theta_limit: Callable[[float], float]
    """How far the chart of θ goes, given the true θ."""
    cdf: Callable[[Array, Array, Array], Array]
    """Of θ, given the two parameters."""
    mean: Callable[[Array, Array], Array]

    def option(self) -> Option:
        fields = [
            Number(
                f"{prior}_{name}",
                f"Prior {prior.upper()}: {label}",
                value,
                1e-3,
                1e5,
                span=(0.01, 1e4),
                log=True,
            )
            for prior, values in zip(PRIORS, self.defaults, strict=True)
            for (name, label), value in zip(self.parameters.items(), values, strict=True)
        ]
        return Option(self.title, (self.theta, *fields))


SETUPS = {
    "beta-bernoulli": Setup(
        title="Coin flips",
        law="Beta",
        parameters={"alpha": "α", "beta": "β"},
        defaults=((0.01, 0.01), (1, 1), (100, 100)),
        truth="bernoulli",
        theta=Number("probability", "True probability of 1", 0.7, 0, 1),
        theta_label="Probability of 1",
        theta_limit=lambda _: 1.0,
        cdf=special.betainc,
        mean=lambda alpha, beta: alpha / (alpha + beta),
    ),
    "gamma-poisson": Setup(
        title="Poisson counts",
        law="Gamma",
        parameters={"shape": "shape", "rate": "rate"},
        defaults=((0.5, 0.1), (5, 1), (500, 100)),
        truth="poisson",
        theta=Number("mean", "True mean count", 5, 0.01, 100, span=(0.1, 100), log=True),
        theta_label="Mean count",
        theta_limit=lambda mean: 3 * mean,
        cdf=lambda shape, rate, theta: special.gammainc(shape, rate * theta),
        mean=lambda shape, rate: shape / rate,
    ),
}

TERMS = {"between": "Between hypotheses", "within": "Within hypotheses", "total": "Total"}
_WIDENING = (
    Choice("measure", "Measure", "entropy", options({name: each.title for name, each in MEASURES.items()})),
    Choice("truth", "The truth", "geometric", options({"geometric": "Geometric counts", "poisson": "Poisson counts"})),
    Number("mean", "True mean count", 5, 0.1, 30, log=True, help="Both priors expect this mean too."),
    Number(
        "weight", "Prior probability of the Poisson family", 0.5, 0.01, 0.99,
        help="The rest stays with the geometric family.",
    ),
)  # fmt: skip

FIELDS: tuple[Field, ...] = (
    Choice(
        "view", "Show", "split",
        options({"split": "Three priors", "growth": "As data grow", "dial": "The dial"}) | {
            "measures": Option("By each measure", (Choice("term", "Rank by the part", "between", options(TERMS)),)),
            "wider": Option("A wider class", _WIDENING),
        },
    ),
    N,
    Choice(
        "model", "Data", "beta-bernoulli", {name: setup.option() for name, setup in SETUPS.items()},
        help="Beta(α, β) counts as α ones and β zeros seen before. Gamma(shape, rate) counts as that many "
        "events in that many observations.",
    ),
    Number(
        "tolerance", "The priors agree within (%)", 10, 0.1, 50, log=True,
        help="Of the largest value, in expected entropy, mutual information and the predictive's mean alike.",
    ),
    SHARE,
    Number("forecast", "The predictive's probability of 1", 0.5, 0.001, 0.999, span=(0.01, 0.99)),
    SEED,
    UNIT,
)  # fmt: skip


def _priors(*pairs: tuple[float, float]) -> dict[str, float]:
    return {
        f"model.{prior}_{name}": value
        for prior, pair in zip(PRIORS, pairs, strict=True)
        for name, value in zip(("alpha", "beta"), pair, strict=True)
    }


PRESETS = (
    Preset(
        "The same predictive, opposite splits",
        "Beta(ε, ε) and Beta(1/ε, 1/ε), here with ε = 0.01, both call the next flip fifty-fifty. One says "
        "the coin is rigged but not which way; the other is sure that it is fair.",
        {},
    ),
    Preset(
        "Dial any split you like",
        "Hold the predictive fixed and name the mutual information you want. Some Beta prior gives it.",
        {"view": "dial"},
    ),
    Preset(
        "Confident and wrong",
        "Prior C is sure that ones are rare, and they are common. Its mutual information is the smallest of "
        "the three, and its real error by far the largest.",
        {"view": "growth", "n": 50, "model.probability": 0.8, **_priors((1, 1), (7, 3), (100, 1000))},
    ),
    Preset(
        "How much data until the priors agree?",
        "A prior that counts as 200 observations takes about ten times that many to be forgotten.",
        {"view": "growth", "n": 2000},
    ),
    Preset(
        "Counts: one mean, three splits",
        "All three priors expect a mean count of 5, and all are right. They differ in how sure they are.",
        {"model": "gamma-poisson"},
    ),
    Preset(
        "The measures disagree",
        "Posterior A is unsure how rare a rare event is, and B whether a coin is quite fair. Entropy cares "
        "about ratios of probabilities and variance about differences, so they rank the two oppositely.",
        {"view": "measures", "n": 5, "model.probability": 0.05, **_priors((0.2, 0.2), (10, 5), (20, 100))},
    ),
    Preset(
        "Widen the class",
        "Scattered counts are noise if they are geometric, and ignorance of the rate if they are Poisson. Allow "
        "both, and some of what was noise becomes ignorance. Drag n up, and the data decide.",
        {"view": "wider", "n": 3, "seed": 5},
    ),
)
