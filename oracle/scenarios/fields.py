"""Declared settings. One declaration drives a control, a link, a scenario file and a command's argument."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from oracle.messages import quoted


def _limit(value: float) -> str:
    return f"{value:,.10g}".replace("e+", "e")


def _finite(raw: object) -> float | None:
    if isinstance(raw, bool) or not isinstance(raw, str | int | float):
        return None
    try:
        value = float(raw)
    except (ValueError, OverflowError):
        return None
    return value if math.isfinite(value) else None


@dataclass(frozen=True, kw_only=True)
class Setting:
    help: str = ""
    since: int = 1
    """The format version that brought the setting."""
    before: Any = None
    """What scenarios of earlier versions meant."""

    def __post_init__(self) -> None:
        if self.since > 1 and self.before is None:
            raise TypeError("a setting that came after version 1 must say what older scenarios meant")


@dataclass(frozen=True)
class Number(Setting):
    """A number from `low` to `high`. The slider covers `span`, if that is narrower."""

    name: str
    label: str
    default: float
    low: float
    high: float
    _: KW_ONLY
    span: tuple[float, float] | None = None
    log: bool = False
    whole: bool = False

    def read(self, raw: object) -> float:
        value = _finite(raw)
        if value is None or not self.low <= value <= self.high or (self.whole and value % 1):
            kind = "a whole number" if self.whole else "a number"
            raise ValueError(
                f"must be {kind} from {_limit(self.low)} to {_limit(self.high)}, not {quoted(raw)}"
            )
        return int(value) if self.whole else value

    def stops(self) -> tuple[float, ...]:
        """Round values for a slider to rest on."""
        low, high = self.span or (self.low, self.high)
        if self.log:
            first = math.floor(math.log10(low)) if low > 0 else 0 if self.whole else -4
            powers = range(first, math.ceil(math.log10(high)) + 1)
            grid = [float(f"{digits}e{power}") for power in powers for digits in (1, 1.5, 2, 3, 5, 7)]
        else:
            power = math.floor(math.log10((high - low) / 100 or 1))
            digit = next(d for d in (1, 2, 5, 10) if (high - low) / (d * 10.0**power) <= 120)
            digit, power = (1, 0) if self.whole and digit * 10.0**power < 1 else (digit, power)
            step = digit * 10.0**power
            grid = [float(f"{i * digit}e{power}") for i in range(int(low / step), int(high / step) + 1)]
        inside = (value for value in grid if low < value < high and not (self.whole and value % 1))
        return tuple(map(self.read, sorted({low, high, *inside})))


@dataclass(frozen=True)
class Numbers(Setting):
    """From `fewest` to `most` numbers, each from `low` to `high`. As text, they are separated by commas."""

    name: str
    label: str
    default: tuple[float, ...]
    low: float
    high: float
    _: KW_ONLY
    fewest: int = 0
    most: int = 100

    def read(self, raw: object) -> tuple[float, ...]:
        items = raw.replace(",", " ").split() if isinstance(raw, str) else raw
        if not isinstance(items, list | tuple) or not self.fewest <= len(items) <= self.most:
            raise ValueError(f"must be a list of {self.fewest} to {self.most:,} numbers, not {quoted(raw)}")
        values = []
        for item in items:
            value = _finite(item)
            if value is None or not self.low <= value <= self.high:
                raise ValueError(
                    f"must hold numbers from {_limit(self.low)} to {_limit(self.high)}, not {quoted(item)}"
                )
            values.append(value)
        return tuple(values)


@dataclass(frozen=True)
class Flag(Setting):
    name: str
    label: str
    default: bool = False

    def read(self, raw: object) -> bool:
        if str(raw).lower() not in ("true", "false"):
            raise ValueError(f"must be true or false, not {quoted(raw)}")
        return str(raw).lower() == "true"


@dataclass(frozen=True)
class Text(Setting):
    name: str
    label: str
    default: str = ""
    _: KW_ONLY
    most: int = 200

    def read(self, raw: object) -> str:
        if not isinstance(raw, str) or len(raw) > self.most:
            raise ValueError(f"must be text of at most {self.most} characters, not {quoted(raw)}")
        return raw


@dataclass(frozen=True)
class Option:
    """One answer to a `Choice`, with the settings that exist only under it."""

    label: str
    fields: tuple["Field", ...] = ()


@dataclass(frozen=True)
class Choice(Setting):
    """One of `options`. Their keys are stored in links and files, so they never change; labels may."""

    name: str
    label: str
    default: str
    options: Mapping[str, Option] = field(hash=False)

    def read(self, raw: object) -> str:
        if not isinstance(raw, str) or raw not in self.options:
            raise ValueError(f"must be one of {', '.join(self.options)}, not {quoted(raw)}")
        return raw


Field = Number | Numbers | Flag | Text | Choice


def options(labels: Mapping[str, str]) -> dict[str, Option]:
    """Options that bring no settings of their own."""
    return {key: Option(label) for key, label in labels.items()}


def as_text(value: Any) -> str:
    """The shortest text that a field reads back as exactly `value`."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return ",".join(map(as_text, value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


SEED = Number(
    "seed", "Seed", 0, 0, 2**32 - 1, span=(0, 100), whole=True, help="Another seed draws another data set."
)
