"""The true processes that the app offers, in parameters that a reader can picture."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from oracle.scenarios.fields import Choice, Field, Number, Numbers, Option
from oracle.truths.kinds import Mixture, Named, PointMass


@dataclass(frozen=True)
class _Kind:
    label: str
    fields: tuple[Field, ...]
    make: Callable[..., Any]


def _rate(default: float, name: str = "mean", label: str = "Mean", help: str = "") -> Number:
    return Number(name, label, default, 0.001, 10_000, span=(0.1, 100), log=True, help=help)


def _place(name: str, label: str, default: float = 0) -> Number:
    return Number(name, label, default, -1e6, 1e6, span=(-10, 10))


def _width(name: str, label: str, default: float = 1) -> Number:
    return Number(name, label, default, 1e-6, 1e6, span=(0.1, 10), log=True)


def _share(name: str, label: str, default: float, help: str = "") -> Number:
    return Number(name, label, default, 0, 1, help=help)


def _shape(name: str, label: str, default: float, low: float = 0.1, help: str = "") -> Number:
    return Number(name, label, default, low, 1000, span=(0.5, 30), log=True, help=help)


def _trials(default: int) -> Number:
    return Number("trials", "Trials", default, 1, 10_000, span=(1, 50), whole=True)


def _pair(first: Any, second: Any, weight: float) -> Mixture:
    return Mixture([first, second], [1 - weight, weight])


def _categorical(weights: tuple[float, ...]) -> Mixture:
    if not (total := sum(weights)):
        raise ValueError("At least one class of the truth needs a weight above 0.")
    return Mixture([PointMass(k) for k in range(len(weights))], [weight / total for weight in weights])


def _beta_binomial(trials: int, probability: float, correlation: float) -> Named:
    strength = 1 / correlation - 1
    return Named("betabinom", n=trials, a=probability * strength, b=(1 - probability) * strength)


_SECOND = _share("weight", "Share of the second", 0.5)

_COUNTS = {
    "poisson": _Kind("Poisson counts", (_rate(6),), lambda mean: Named("poisson", mu=mean)),
    "negative-binomial": _Kind(
        "Overdispersed counts",
        (
            _rate(6),
            Number("dispersion", "Dispersion", 4, 1.01, 1000, span=(1.1, 30), log=True,
                   help="The negative binomial's variance over its mean. Poisson counts have 1."),
        ),
        lambda mean, dispersion: Named("nbinom", n=mean / (dispersion - 1), p=1 / dispersion),
    ),
    "binomial": _Kind(
        "Underdispersed (binomial)",
        (_trials(8), _share("probability", "Probability of success", 0.75)),
        lambda trials, probability: Named("binom", n=trials, p=probability),
    ),
    "beta-binomial": _Kind(
        "Correlated trials",
        (
            _trials(12),
            Number("probability", "Probability of success", 0.4, 0.01, 0.99),
            Number("correlation", "Correlation between trials", 0.2, 0.01, 0.99,
                   help="The counts are beta-binomial. Near 0 they are binomial."),
        ),
        _beta_binomial,
    ),
    "zero-inflated-poisson": _Kind(
        "Zero-inflated counts",
        (_rate(6, label="Mean of the Poisson part"), _share("zeros", "Share of extra zeros", 0.3)),
        lambda mean, zeros: _pair(Named("poisson", mu=mean), PointMass(0), zeros),
    ),
    "two-poissons": _Kind(
        "Counts with two modes",
        (_rate(2, label="First mean"), _rate(15, "second_mean", "Second mean"), _SECOND),
        lambda mean, second_mean, weight: _pair(
            Named("poisson", mu=mean), Named("poisson", mu=second_mean), weight
        ),
    ),
    "geometric": _Kind(
        "Geometric counts",
        (_rate(3, help="The mean number of failures before the first success."),),
        lambda mean: Named("nbinom", n=1, p=1 / (1 + mean)),
    ),
    "zipf": _Kind(
        "Heavy-tailed counts (Zipf)",
        (
            Number("exponent", "Exponent", 2.5, 1.5, 20, span=(1.5, 6),
                   help="P(y) goes as (y + 1) to minus this power. Up to 2 there is no mean."),
        ),
        lambda exponent: Named("zipf", a=exponent, loc=-1),
    ),
    "uniform-counts": _Kind(
        "Equally likely counts",
        (Number("highest", "Highest count", 10, 0, 10_000, span=(0, 50), whole=True),),
        lambda highest: Named("randint", low=0, high=highest + 1),
    ),
    "constant": _Kind(
        "No noise at all",
        (Number("value", "Value", 5, 0, 10_000, span=(0, 50), whole=True),),
        PointMass,
    ),
    "bernoulli": _Kind(
        "Coin flips (Bernoulli)",
        (_share("probability", "Probability of 1", 0.7),),
        lambda probability: Named("binom", n=1, p=probability),
    ),
    "categorical": _Kind(
        "Classes (categorical)",
        (
            Numbers("weights", "Weights of the classes", (0.6, 0.3, 0.1), 0, 1e6, fewest=2, most=20,
                    help="One for each class, from class 0. They are scaled to add up to 1."),
        ),
        _categorical,
    ),
}  # fmt: skip

_DENSITIES = {
    "normal": _Kind(
        "Normal",
        (_place("mean", "Mean"), _width("sd", "Standard deviation")),
        lambda mean, sd: Named("norm", loc=mean, scale=sd),
    ),
    "student-t": _Kind(
        "Heavy tails (Student's t)",
        (
            _shape("df", "Degrees of freedom", 3, 0.5, "Fewer give heavier tails: up to 2, no variance."),
            _place("location", "Location"),
            _width("scale", "Scale"),
        ),
        lambda df, location, scale: Named("t", df=df, loc=location, scale=scale),
    ),
    "cauchy": _Kind(
        "No mean at all (Cauchy)",
        (_place("location", "Location"), _width("scale", "Scale")),
        lambda location, scale: Named("cauchy", loc=location, scale=scale),
    ),
    "laplace": _Kind(
        "Sharp peak (Laplace)",
        (_place("mean", "Mean"), _width("scale", "Scale")),
        lambda mean, scale: Named("laplace", loc=mean, scale=scale),
    ),
    "skew-normal": _Kind(
        "Skewed (skew normal)",
        (
            Number("skew", "Skew", 5, -100, 100, span=(-10, 10), help="The shape α. At 0 it is a Normal."),
            _place("location", "Location"),
            _width("scale", "Scale"),
        ),
        lambda skew, location, scale: Named("skewnorm", a=skew, loc=location, scale=scale),
    ),
    "two-normals": _Kind(
        "Two modes (two Normals)",
        (
            _place("mean", "First mean", -2),
            _place("second_mean", "Second mean", 2),
            _width("sd", "Standard deviation of each", 0.5),
            _SECOND,
        ),
        lambda mean, second_mean, sd, weight: _pair(
            Named("norm", loc=mean, scale=sd), Named("norm", loc=second_mean, scale=sd), weight
        ),
    ),
    "uniform": _Kind(
        "Bounded and flat (uniform)",
        (_place("low", "Lowest value"), _width("width", "Width")),
        lambda low, width: Named("uniform", loc=low, scale=width),
    ),
    "beta": _Kind(
        "Between 0 and 1 (beta)",
        (_shape("alpha", "α", 2), _shape("beta", "β", 5)),
        lambda alpha, beta: Named("beta", a=alpha, b=beta),
    ),
    "exponential": _Kind(
        "Waiting times (exponential)", (_width("mean", "Mean", 2),), lambda mean: Named("expon", scale=mean)
    ),
    "gamma": _Kind(
        "Waiting times (gamma)",
        (
            _width("mean", "Mean", 2),
            _shape("shape", "Shape", 4, help="1 is exponential; above is more regular, below more bursty."),
        ),
        lambda mean, shape: Named("gamma", a=shape, scale=mean / shape),
    ),
    "lognormal": _Kind(
        "Skewed (log-normal)",
        (
            _width("median", "Median"),
            Number("sigma", "Standard deviation of log y", 1, 0.01, 5, span=(0.1, 3), log=True),
        ),
        lambda median, sigma: Named("lognorm", s=sigma, scale=median),
    ),
    "pareto": _Kind(
        "Heavy tail (Pareto)",
        (
            _shape("index", "Tail index", 2.5, 0.5, "Up to 1 there is no mean, and up to 2 no variance."),
            _width("scale", "Scale"),
        ),
        lambda index, scale: Named("lomax", c=index, scale=scale),
    ),
}  # fmt: skip

_KINDS = _COUNTS | _DENSITIES
DENSITIES = tuple(_DENSITIES)
TRUTH = Choice(
    "truth",
    "True process",
    "negative-binomial",
    {key: Option(kind.label, kind.fields) for key, kind in _KINDS.items()},
    help="What really makes the data. The model never sees it.",
)


def build(kind: str, settings: Mapping[str, Any]) -> Any:
    """The truth of this kind, which is hashable. Settings left out take their defaults."""
    chosen = _KINDS[TRUTH.read(kind)]
    return chosen.make(**({field.name: field.default for field in chosen.fields} | dict(settings)))


def source(kind: str, settings: Mapping[str, Any]) -> str:
    """Python for the same truth, after `import oracle, scipy.stats`."""
    return _source(build(kind, settings))


def _source(truth: Any) -> str:
    if isinstance(truth, Mixture):
        return f"oracle.Mixture([{', '.join(map(_source, truth.components))}], weights={[*truth.weights]})"
    if isinstance(truth, PointMass):
        return f"oracle.PointMass({truth.value:.17g})"
    return f"scipy.stats.{truth.name}({', '.join(f'{key}={value!r}' for key, value in truth.arguments)})"
