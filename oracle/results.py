"""What a decomposition returns."""

from dataclasses import dataclass
from typing import Any

MEASURES = ("entropy", "variance", "pairwise")


def check_measure(measure: str) -> None:
    if measure not in MEASURES:
        raise ValueError(f"measure must be one of {', '.join(map(repr, MEASURES))}, not {measure!r}")


@dataclass(frozen=True, kw_only=True)
class Split:
    """A total, and its parts within and between hypotheses: floats, arrays, mpmath numbers or expressions."""

    total: Any
    within: Any
    between: Any
    measure: str = "entropy"
    method: str = ""
    """How the values were obtained, in words."""

    @property
    def expected_entropy(self) -> Any:
        self._require("expected_entropy", "within", ("entropy", "pairwise"))
        return self.within

    @property
    def mutual_information(self) -> Any:
        self._require("mutual_information", "between", ("entropy",))
        return self.between

    def _require(self, name: str, instead: str, measures: tuple[str, ...]) -> None:
        if self.measure not in measures:
            raise AttributeError(f"a split by measure={self.measure!r} has no {name}; use .{instead}")
