"""What every experiment declares: scenario in, report out."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from oracle.scenarios.fields import Field
from oracle.scenarios.scenario import Scenario, settle

Queue = Literal["short", "long"] | None
"""Where work waits its turn in the app: by whether it takes a second or two, or longer. Quick work has none."""


@dataclass(frozen=True)
class Report:
    """All that a page shows and `run` prints, in the scenario's unit. Cached and shared, so never changed."""

    quantities: Mapping[str, Any]
    """Headline values: numbers (infinite perhaps, never NaN), booleans, text, or None where undefined."""
    findings: Mapping[str, str]
    """Plain-text sentences computed from the numbers. The first answers the page's question."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """What the charts draw and their downloads hold."""


@dataclass(frozen=True)
class Preset:
    """Settings that teach one thing. The lesson is shown only while they stand unchanged."""

    title: str
    lesson: str
    settings: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Experiment:
    name: str
    fields: tuple[Field, ...]
    presets: tuple[Preset, ...]
    """The first is what a new visitor sees."""
    run: Callable[[Scenario], Report]
    """Raises ValueError, naming the cause, for settings that cannot go together."""
    queue: Callable[[Scenario], Queue] = lambda _: None
    snippet: Callable[[Scenario], str | None] | None = None
    """A script on the public API that prints some of the quantities, each as `name = value`."""

    def scenario(self, settings: Mapping[str, Any] | None = None) -> Scenario:
        """These settings over the fields' defaults; without any, the first preset."""
        given = self.presets[0].settings if settings is None else settings
        return settle(self.name, self.fields, given, strict=True)[0]

    def script(self, scenario: Scenario) -> str:
        """Python that reproduces the page's numbers: the snippet, or else a call of the command line."""
        with suppress(ValueError):  # settings that cannot go together: the command will say why
            if snippet := self.snippet and self.snippet(scenario):
                return "import math\n" * ("math.log(2)" in snippet) + snippet
        return (
            f"from oracle.cli import main\n\n# Save the scenario file in this folder first.\n"
            f'main(["run", "{self.name}.json", "--json"])\n'
        )
