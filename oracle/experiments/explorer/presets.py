"""The Explorer's lessons. A test pins what each one claims."""

from typing import Any

from oracle.experiments.base import Preset


def _chosen(choice: str, option: str, **settings: Any) -> dict[str, Any]:
    return {choice: option} | {f"{choice}.{name}": value for name, value in settings.items()}


def _example(name: str) -> dict[str, Any]:
    return _chosen("source", "example", example=name)


_POISSON = _chosen("model", "gamma-poisson", shape=1, rate=1)
_NORMAL = _chosen("model", "normal-inverse-gamma", mean=0, kappa=1, shape=2, scale=2)

PRESETS = (
    Preset(
        "Overdispersed counts: noise understated",
        "A Poisson's variance must equal its mean, so the model cannot see the extra noise.",
        _chosen("truth", "negative-binomial", mean=6, dispersion=4) | _POISSON,
    ),
    Preset(
        "Well specified: the labels come true",
        "The truth is one of the model's hypotheses. Only then must expected entropy end at the true entropy.",
        _chosen("truth", "poisson", mean=6) | _POISSON,
    ),
    Preset(
        "No noise at all: noise invented",
        "Every observation is 5. No Poisson can say that, so the model reports noise that is not there.",
        _chosen("truth", "constant", value=5) | _POISSON,
    ),
    Preset(
        "Fixed noise: the assumption comes back",
        "With the noise variance fixed in advance, no data can move expected entropy at all.",
        _chosen("truth", "normal", mean=0, sd=2)
        | _chosen("model", "normal-normal", mean=0, variance=1, noise_variance=0.25),
    ),
    Preset(
        "Two modes: structure booked as noise",
        "One bell must cover both modes. In the limit it overstates the noise by exactly its own error.",
        _chosen("truth", "two-normals", mean=-3, second_mean=3, sd=0.5, weight=0.5) | _NORMAL,
    ),
    Preset(
        "Heavy tails: rare values set the noise",
        "A few far values widen the Normal, and its entropy with it.",
        _chosen("truth", "student-t", df=3, location=0, scale=1) | _NORMAL,
    ),
    Preset(
        "A confident, wrong prior",
        "The model is well specified, yet mutual information is tiny long before the real error is.",
        _chosen("truth", "normal", mean=3, sd=1)
        | _chosen("model", "normal-normal", mean=0, variance=0.001, noise_variance=1)
        | {"n": 20},
    ),
    Preset(
        "Regular waiting times: noise overstated",
        "The exponential has the most entropy that its mean allows, so in the limit it can only overstate.",
        _chosen("truth", "gamma", mean=2, shape=5) | _chosen("model", "gamma-exponential", shape=1, rate=1),
    ),
    Preset(
        "Real data: horse kicks",
        "A Poisson fits these counts, and so the label is about right.",
        _example("horse-kicks") | _POISSON,
    ),
    Preset(
        "Real data: doctor visits",
        "The variance is seven times the mean. The model is sure of itself, and wrong about the noise.",
        _example("doctor-visits") | _POISSON,
    ),
    Preset(
        "Real data: boys in families of 12",
        "Families differ a little, which one binomial for all of them cannot express.",
        _example("saxony") | _chosen("model", "beta-binomial", trials=12, alpha=1, beta=1),
    ),
    Preset(
        "Real data: the passage time of light",
        "Two outliers stretch the Normal well beyond the other 64 measurements.",
        _example("newcomb") | _chosen("model", "normal-inverse-gamma", mean=0, kappa=0.01, shape=1, scale=1),
    ),
    Preset(
        "Real data: days between mine explosions",
        "The exponential takes one rate to hold for all time, and reports the entropy of that assumption.",
        _example("coal-intervals") | _chosen("model", "gamma-exponential", shape=1, rate=100),
    ),
)
