"""What `evaluate` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from oracle.measures import Measure, resolve
from oracle.messages import listed, quoted
from oracle.testbed.columns import COLUMNS, KEYS, SCORES, ranked
from oracle.testbed.store import Row
from oracle.testbed.summary import Summary, summarise


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The rows of a run, and their summary, figure and table.

    runs: a row for each method, task, size and seed. It may be any choice of rows from one or more runs under
        the same measure, or such a table read back from CSV.
    measure: needed only if it is your own.

    >>> from oracle.testbed import Evaluation, baselines
    >>> runs = oracle.evaluate({"exact": baselines.exact}, tasks="linear", seeds=2, progress=False).runs
    >>> len(Evaluation(runs[runs["size"] == 100]).summary().table)
    1
    """

    runs: pd.DataFrame
    measure: Any = None

    def __post_init__(self) -> None:
        runs = self.runs
        if missing := [column for column in COLUMNS if column not in runs]:
            raise ValueError(f"this is not a table of runs: it lacks the columns {listed(missing)}")
        if not len(runs):
            raise ValueError("the table of runs has no rows")
        if len(repeated := runs.loc[runs.duplicated(list(KEYS)), list(KEYS)]):
            raise ValueError(
                f"the runs repeat the method, task, size and seed {listed(list(repeated.iloc[0]))}"
            )
        names = list(runs["measure"].unique())
        measure = resolve(self.measure or names[0])
        if names != [measure.name]:
            raise ValueError(
                f"the runs must all be under the measure {quoted(measure.name)}, not {listed(names)}"
            )
        vars(self)["measure"] = measure

    @classmethod
    def of(
        cls,
        rows: list[Row],
        methods: Sequence[str],
        tasks: Sequence[str],
        sizes: Sequence[int],
        seeds: Sequence[int],
        measure: Measure,
    ) -> Self:
        """From rows in any order."""
        places = [{value: i for i, value in enumerate(values)} for values in (methods, tasks, sizes, seeds)]
        rows = sorted(
            rows, key=lambda row: [place[row[key]] for key, place in zip(KEYS, places, strict=True)]
        )
        types = dict.fromkeys(SCORES, float) | {"failure": object}
        return cls(pd.DataFrame(rows, columns=list(COLUMNS)).astype(types), measure)

    def summary(self) -> Summary:
        """Means with standard errors over seeds, and a sentence on what is wrong with each method."""
        return summarise(self.runs, self.measure)

    def plot(self, scores: Sequence[str] | str = ("within_error", "between_error")) -> Any:
        """An Altair chart of these scores against the size, with a panel for each task. `.save("a.pdf")` saves it."""
        from oracle.testbed.figure import figure

        return figure(self.summary().table, ranked(scores), self.measure)

    def to_latex(self, scores: Sequence[str] | str = ("within_error", "between_error", "divergence")) -> str:
        """A booktabs table of these scores, with its caption. The best and its ties are in bold."""
        from oracle.testbed.latex import tables

        return tables(self.runs, ranked(scores), self.measure)

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()
