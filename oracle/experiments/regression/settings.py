"""What can be set."""

from oracle.scenarios.fields import SEED, Choice, Flag, Number, Numbers, Option, Text
from oracle.scenarios.units import UNIT

REACH = 5.0
"""Inputs lie within this distance of 0."""
SHOWN = 6.0
"""The charts go this far, to show a little extrapolation."""
MOST_ROWS = 20_000
MOST_ROWS_FOR_A_PROCESS = 2_000
MOST_ADDED = 100
LONGEST_NAME = 40
LARGEST = 1e15

N = Number("n", "Amount of data, n", 200, 0, 100_000, span=(0, 1000), log=True, whole=True)

ADDED = tuple(
    Numbers(f"added_{axis}", f"Added points, {axis}", (), -2 * LARGEST, 2 * LARGEST, most=MOST_ADDED)
    for axis in "xy"
)
_OWN = tuple(Numbers(axis, f"Your {axis}", (), -LARGEST, LARGEST, most=MOST_ROWS) for axis in "xy")
_NAMES = tuple(Text(f"{axis}_name", f"Name of {axis}", axis, most=LONGEST_NAME) for axis in "xy")
OWN = _OWN + _NAMES
BULK = [f"source.{field.name}" for field in OWN + ADDED]
"""The settings that uploads and clicks make, and that have no control."""
_SOURCE = Choice(
    "source",
    "The data come from",
    "simulated",
    {
        "simulated": Option("A true process", ADDED),
        "mcycle": Option("Motorcycle crash", ADDED),
        "own": Option("Your own data", OWN + ADDED),
    },
)

_AMPLITUDE = Number("amplitude", "Amplitude, a", 2, 0, 10)
_MEAN = Choice(
    "mean",
    "True mean",
    "sine",
    {
        "line": Option("Line: a x/5", (_AMPLITUDE,)),
        "parabola": Option("Parabola: a (x/5)²", (_AMPLITUDE,)),
        "sine": Option("Sine: a sin ωx", (_AMPLITUDE, Number("frequency", "Frequency, ω", 1, 0.1, 3))),
        "step": Option("Step: a sign x", (_AMPLITUDE,)),
    },
)

_SCALE = Number("scale", "Noise scale, s", 0.3, 0.1, 5, log=True, help="ε is a standard Normal draw.")
_DEGREES = Number(
    "df", "Degrees of freedom", 3, 1.5, 30, log=True,
    help="Fewer give heavier tails. Up to 2, the variance is infinite."
)  # fmt: skip
_SHIFT = Number(
    "shift", "Shift of the second branch, in π", 0.5, 0, 1,
    help="Half of the points follow the mean at x plus this shift. A shift of π/2 turns sin into cos.",
)  # fmt: skip
_NOISE = Choice(
    "noise",
    "True noise",
    "constant",
    {
        "constant": Option("Constant: s ε", (_SCALE,)),
        "growing": Option("Growing: s exp(x/4) ε", (_SCALE,)),
        "pinched": Option("Pinched: s |cos(x/2)| ε", (_SCALE,)),
        "heavy-tailed": Option("Heavy-tailed: s Student's t", (_SCALE, _DEGREES)),
        "two-branched": Option("Two branches: s ε on each", (_SCALE, _SHIFT)),
    },
)

_INPUTS = Choice(
    "inputs",
    "Where inputs fall",
    "even",
    {
        "even": Option("Evenly", (Number("reach", "Out to ±", REACH, 1, REACH),)),
        "gap": Option(
            "With a gap",
            (Number("centre", "Centre of the gap", 0, -4, 4), Number("width", "Width of the gap", 3, 0.5, 8)),
        ),
        "clusters": Option("In three clusters", (Number("width", "Width of a cluster", 1, 0.2, 2),)),
    },
)

_BUMPS = (
    Number("count", "Bumps", 12, 2, 30, whole=True, help="Gaussian bumps, spread evenly from −5 to 5."),
    Number("width", "Width, in spacings", 1, 0.4, 2),
)
_WAVES = (Number("harmonics", "Harmonics", 4, 1, 12, whole=True), Number("period", "Period", 12, 4, 20))
_LENGTH = Number(
    "length", "Length scale", 1, 0.3, 10, log=True, help="Of the squared-exponential (RBF) kernel."
)
_MODEL = Choice(
    "model",
    "Hypothesis class",
    "polynomial",
    {
        "polynomial": Option("Polynomials", (Number("degree", "Degree", 1, 0, 12, whole=True),)),
        "bumps": Option("Local bumps", _BUMPS),
        "fourier": Option("Fourier series", _WAVES),
        "gaussian-process": Option("Gaussian process", (_LENGTH,)),
    },
)

FIELDS = (
    _SOURCE,
    N,
    _MEAN,
    _NOISE,
    _INPUTS,
    _MODEL,
    Flag(
        "learn_noise", "Learn the noise level", True,
        help="One level for all x, with an inverse-gamma prior.",
    ),
    Number(
        "noise_sd", "Assumed noise, σ", 1, 0.02, 10, log=True,
        help="The standard deviation of the model's Normal noise. If it is learned, this is the prior's "
        "guess.",
    ),
    Number(
        "prior_sd", "Prior width", 5, 0.1, 100, log=True,
        help="The prior standard deviation of each weight, or of the Gaussian process.",
    ),
    SEED,
    UNIT,
)  # fmt: skip
