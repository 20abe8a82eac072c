"""Nats and bits, and how numbers are written in a sentence."""

import math
from dataclasses import dataclass
from typing import Any

from oracle.scenarios.fields import Choice, options

UNIT = Choice("unit", "Unit", "nats", options({"nats": "nats", "bits": "bits"}), help="1 bit is log 2 nats.")


def number(value: float | None, digits: int = 3) -> str:
    """`value` to `digits` significant figures (whole numbers below a million in full)."""
    if value is None or math.isnan(value):
        return "undefined"
    if math.isinf(value):
        text = "∞" if value > 0 else "-∞"
    elif value == 0:
        text = "0"
    elif 10 ** (digits - 1) - 0.5 <= abs(value) < 1e6:
        text = f"{value:,.0f}"
    else:
        mantissa, _, exponent = f"{value:#.{digits}g}".partition("e")
        text = mantissa.removesuffix(".") + (f"e{int(exponent)}" if exponent else "")
    return text.replace("-", "−")


def in_words(ratio: float) -> str:
    """A large ratio to two figures, such as '1.4 million'."""
    rounded = float(f"{ratio:.2g}")
    for power, word in ((12, "trillion"), (9, "billion"), (6, "million")):
        if rounded >= 10**power:
            return f"{rounded / 10**power:,g} {word}" if rounded < 1e15 else "over a quadrillion"
    return number(ratio, 2)


def after(n: float) -> str:
    """How a sentence names the amount of data."""
    return "Before any data" if n == 0 else f"After {n:,.0f} observation{'s' * (n != 1)}"


@dataclass(frozen=True)
class Unit:
    """The unit that results are reported in. The library itself works in nats."""

    name: str = "nats"

    def convert(self, nats: Any) -> Any:
        return nats / math.log(2) if self.name == "bits" and nats is not None else nats

    @property
    def in_code(self) -> str:
        """What follows a value in nats in a script, to convert it."""
        return " / math.log(2)" if self.name == "bits" else ""

    def show(self, nats: float | None, digits: int = 3) -> str:
        """Such as '0.693 nats'."""
        text = number(self.convert(nats), digits)
        return text if text == "undefined" else f"{text} {self.name}"
