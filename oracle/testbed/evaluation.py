"""What `evaluate` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from oracle.measures import Measure, resolve
from oracle.messages import listed, quoted
from oracle.testbed import latex
from oracle.testbed.columns import COLUMNS, ITEM_SCORES, KEYS, REQUIRED, SCORES, TEXTS, VERSION, Row, ranked
from oracle.testbed.summary import Summary, summarise


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The rows of a run, and their summary, figure and table.

    runs: a row for each method, task, size and seed. It may be any choice of rows from one or more runs under
        the same measure, or such a table read back from CSV.
    measure: needed only if it is your own.
    rows: what `items` is made from. `evaluate` gives it.

    >>> from oracle.testbed import Evaluation, baselines
    >>> runs = oracle.evaluate({"exact": baselines.exact}, tasks="linear", seeds=2, progress=False).runs
    >>> len(Evaluation(runs[runs["size"] == 100]).summary().table)
    1
    """

    runs: pd.DataFrame
    measure: Any = None
    rows: Sequence[Row] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        runs = self.runs
        if missing := [column for column in REQUIRED if column not in runs]:
            raise ValueError(f"this is not a table of runs: it lacks the columns {listed(missing)}")
        if not len(runs):
            raise ValueError("the table of runs has no rows")
        if "version" in runs and (unknown := set(runs["version"].dropna()) - {1, VERSION}):
            raise ValueError(
                f"the runs have format version {listed(list(unknown))}, and this release reads up to {VERSION}"
            )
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
        # Version 1 lacks the later columns, and is otherwise the same.
        runs = runs.assign(**{name: np.nan for name in COLUMNS if name not in runs} | {"version": VERSION})
        vars(self).update(runs=runs.astype(dict.fromkeys(TEXTS, object)), measure=measure)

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
        runs = pd.DataFrame(
            [{name: value for name, value in row.items() if value is not None} for row in rows],
            columns=list(COLUMNS),
        )
        return cls(
            runs.astype(dict.fromkeys(SCORES, float)), measure, rows=[row for row in rows if "items" in row]
        )

    @cached_property
    def items(self) -> pd.DataFrame:
        """A row for each run and test input, with the values whose means are in `runs`.

        `item` is the input's row in `problem.x_test`, and `shifted` says whether the task shifted it. Failed runs
        have no rows here, and nor have those that came from a table or from a store of version 1.
        """
        frames = [
            pd.DataFrame({key: row[key] for key in KEYS} | {"shifted": False} | row["items"]).reset_index(
                names="item"
            )
            for row in self.rows
        ]
        items = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
        return items.reindex(columns=[*KEYS, "item", "shifted", *ITEM_SCORES])

    def summary(self) -> Summary:
        """Means with standard errors over seeds, and a sentence on what is wrong with each method."""
        return summarise(self.runs, self.measure)

    def plot(self, scores: Sequence[str] | str = ("within_error", "between_error")) -> Any:
        """An Altair chart of these scores against the size, with a panel for each task. `.save("a.pdf")` saves it."""
        from oracle.testbed.figure import figure

        return figure(self.summary().table, ranked(scores), self.measure)

    def to_latex(
        self,
        scores: Sequence[str] | str = ("within_error", "between_error", "divergence"),
        label: str | None = None,
    ) -> str:
        """A booktabs table of these scores under the exact values, with its caption. The best and its ties are bold.

        label: for `\\ref`. If the table is split to fit the page, the later parts get `label-2` and so on.
        """
        return latex.tables(self.runs, ranked(scores), self.measure, label)

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()
