"""What can be set: a family or a typed pair, its values, the measure and the digits."""

from oracle.experiments.base import Preset
from oracle.io.formulas.syntax import LONGEST
from oracle.io.formulas.typed import TypedPair
from oracle.measures import MEASURES
from oracle.models.families import FAMILIES, Family
from oracle.scenarios.families import FAMILY_OPTIONS
from oracle.scenarios.fields import Choice, Number, Option, Text
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import UNIT
from oracle.symbolic import DERIVATIONS

TYPED = "typed"
_GAMMA = "b^a * t^(a-1) * exp(-b*t) / gamma(a)"
_TEXTS = (
    Text("likelihood", "Likelihood", "t * y * exp(-t*y^2/2)", most=LONGEST),
    Text("outcome", "Outcome", "y in [0, inf)", most=LONGEST),
    Text("prior", "Prior", _GAMMA, most=LONGEST),
    Text("parameter", "Parameter", "t in (0, inf)", most=LONGEST),
    Text("values", "Values", "a = 3, b = 2", most=LONGEST, help="Decimals or fractions, taken exactly."),
)

MODEL = Choice(
    "model",
    "Family, or a pair of your own",
    "gamma-exponential",
    FAMILY_OPTIONS | {TYPED: Option("Type a pair…", _TEXTS)},
)
FIELDS = (
    MODEL,
    Choice(
        "measure",
        "Measure",
        "entropy",
        {measure.name: Option(measure.title) for measure in DERIVATIONS},
        help="Variance is split by the law of total variance. Pairwise KL puts the mean divergence between "
        "two hypotheses in the place of mutual information, and derives reverse mutual information too. "
        "The Brier score, 1 − Σ p², is for classes and counts.",
    ),
    Number("digits", "Digits", 20, 1, 100, whole=True, help="Significant digits of the exact values."),
    UNIT,
)

PRESETS = (
    Preset(
        "Waiting times: all in closed form",
        "Mutual information depends on the shape alone, which counts the observations: "
        "what was observed does not enter.",
        {"model": "gamma-exponential", "model.shape": 3, "model.rate": 2},
    ),
    Preset(
        "Counts: an exact series",
        "The entropy of a count rarely has a closed form. It stays a series, summed to every digit shown.",
        {"model": "gamma-poisson", "model.shape": 3, "model.rate": 2, "digits": 30},
    ),
    Preset(
        "Classes: pairwise KL",
        "For a Dirichlet, the expected KL between two hypotheses is mutual information plus its reverse.",
        {"model": "dirichlet-categorical", "model.alpha": (1, 2, 3), "measure": "pairwise"},
    ),
    Preset(
        "Coin flips: the Brier score",
        "Another scoring rule gives another split of the same beliefs. The share between hypotheses is "
        "1/(α + β + 1), whatever was observed.",
        {"model": "beta-bernoulli", "model.alpha": 3, "model.beta": 2, "measure": "brier"},
    ),
    Preset(
        "Typed: Rayleigh",
        "A pair that is none of the families. The engine finds the change of variable.",
        {"model": TYPED},
    ),
    Preset(
        "Typed: Pareto, finite only sometimes",
        "The entropies need a > 1, while mutual information is finite for every a. Try a = 1.",
        {"model": TYPED, "model.likelihood": "t * y^(-t-1)", "model.outcome": "y in [1, inf)"},
    ),
    Preset(
        "Typed: negative binomial",
        "Failures before the r-th success. The series has a power-law tail, which is summed too.",
        {
            "model": TYPED,
            "model.likelihood": "binomial(y+r-1, y) * t^r * (1-t)^y",
            "model.outcome": "y in 0..inf",
            "model.prior": "t^(a-1) * (1-t)^(b-1) / beta(a, b)",
            "model.parameter": "t in (0, 1)",
            "model.values": "a = 3, b = 2, r = 4",
        },
    ),
)


def model_of(scenario: Scenario) -> Family:
    return FAMILIES[scenario["model"]](**scenario.under("model"))


def typed_pair(scenario: Scenario) -> TypedPair:
    return TypedPair(**{name: text for name, text in scenario.under("model").items() if name != "values"})


def in_bits(scenario: Scenario) -> bool:
    return scenario["unit"] == "bits" and MEASURES[scenario["measure"]].in_nats
