"""The charts of the regression page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from oracle.experiments.base import Report
from oracle.experiments.regression.fitting import DRAWS, MOST_DRAWN
from oracle.experiments.regression.settings import MOST_ADDED
from oracle.scenarios.scenario import Scenario
from oracle.ui.charts import chart
from oracle.ui.marks import Axis, Band, Bars, Line, Mark, Points, ReferenceLine

_TITLES = {"simulated": ("Input, x", "Outcome, y"), "mcycle": ("Time (ms)", "Acceleration (g)")}


@dataclass(frozen=True)
class RegressionCharts:
    scenario: Scenario
    report: Report

    @property
    def _known(self) -> bool:
        return self.scenario["source"] == "simulated"

    @property
    def _frame(self) -> str | None:
        return "n" if self._known else None

    def _span(self, name: str) -> tuple[float, float]:
        values = self.report.tables["canvas"][name].to_numpy()
        return values.min(), values.max()

    def _axis(self, name: str) -> Axis:
        titles = _TITLES.get(self.scenario["source"])
        title = titles["xy".index(name)] if titles else self.scenario[f"source.{name}_name"]
        return Axis(title, domain=self._span(name))

    def _curve(self, column: str, colour: str, label: str = "", **style: Any) -> Line:
        return Line(self.report.tables["curves"], "x", column, colour, label, frame=self._frame, **style)

    def _along_x(self, title: str, marks: list[Mark], y: Axis, caption: str, **rest: Any) -> None:
        chart(title, marks, x=self._axis("x"), y=y, caption=caption, frame=self.scenario["n"], **rest)

    def _limit(self, column: str, colour: str) -> ReferenceLine:
        return ReferenceLine(self.report.tables["limits"], None, column, colour, dashed=True, size=1.2)

    def _gaps(self) -> list[Mark]:
        if not self._known:
            return []
        return [Bars(self.report.tables["gaps"], "x", None, "truth", x2="end", opacity=0.09)]

    def fit(self, on_click: Callable[[float, float], object]) -> None:
        tables = self.report.tables
        marks = [
            *self._gaps(),
            Band(tables["curves"], "x", "low", "total", y2="high", frame=self._frame),
            Points(
                tables["points"],
                "x",
                "y",
                "data",
                "Data",
                frame=self._frame,
                up_to=True,
                size=22,
                opacity=0.8,
            ),
            *(
                self._curve(draw, "mutual_information", "Posterior draws", size=1, opacity=0.7)
                for draw in DRAWS
            ),
            self._curve("mean", "total", "Predictive"),
        ]
        room = len(tables["added"]) < MOST_ADDED
        caption = "Click to add a point, shown in red." if room else f"You can add up to {MOST_ADDED} points."
        caption += " The green band holds 95% of the predictive."
        if self._known:
            marks += [
                Line(tables["truth"], "x", edge, "truth", group="branch", size=0.8)
                for edge in ("low", "high")
            ]
            marks.append(Line(tables["truth"], "x", "mean", "truth", "Truth", group="branch"))
            caption += " Thin dashed lines hold 95% of the true noise. No inputs fall in the grey stretches."
        if self.report.quantities["n"] > MOST_DRAWN:
            caption += f" Only {MOST_DRAWN:,} of the points are drawn."
        if not tables["points"]["y"].between(*self._span("y")).all():
            caption += " As n grows, some points fall beyond the chart's edge."
        marks.append(Points(tables["added"], "x", "y", "d", size=90, opacity=1))
        self._along_x(
            "The data and the fit",
            marks,
            self._axis("y"),
            caption,
            height=290,
            heading=False,
            on_click=on_click if room else None,
        )

    def entropy(self) -> None:
        tables = self.report.tables
        marks = [*self._gaps(), self._curve("expected_entropy", "expected_entropy", "Expected entropy")]
        if self._known:
            title = "Expected entropy against the true entropy"
            caption = "If the orange line were the noise, it would lie on the grey one."
            marks.append(self._curve("true_entropy", "truth", "True entropy"))
            marks.append(self._limit("limit_entropy", "expected_entropy"))
            if self.report.quantities["limit_entropy"] is not None:
                caption += " Thin orange dashes mark its limit as data grow."
            marks.append(ReferenceLine(tables["poles"], "x", None, "data", size=1))
            if len(tables["poles"]):
                caption += " At each upright line, the true entropy is −∞."
        else:
            title = "Expected entropy against the residuals"
            caption = "Each dashed stretch is the entropy of Normal noise as large as the residuals there."
            marks.append(
                ReferenceLine(tables["stretches"], "x", "entropy", "truth", "Residuals (estimate)", x2="end")
            )
        self._along_x(
            title, marks, Axis(f"Entropy ({self.scenario.unit.name})", zero=self._known), caption, height=190
        )

    def _information(self, *columns: str) -> Axis:
        """A log axis over the decades that any frame reaches, so that it stands still during a drag."""
        values = np.concatenate([self.report.tables["curves"][name] for name in columns])
        decades = np.log10(np.maximum(values[np.isfinite(values)], 1e-7))
        domain = 10 ** np.floor(decades.min()), 10 ** np.floor(decades.max() + 1)
        return Axis(f"Information ({self.scenario.unit.name})", scale="log", domain=domain)

    def error(self) -> None:
        marks = [*self._gaps(), self._curve("mutual_information", "mutual_information", "Mutual information")]
        caption = "Mutual information is how much the hypotheses still in play disagree about y at x."
        if self._known:
            self._along_x(
                "Mutual information against the real error",
                [*marks, self._curve("divergence", "error", "Real error")],
                self._information("mutual_information", "divergence"),
                f"{caption} The real error is KL(truth ‖ predictive) there: the log loss above the least "
                "possible.",
                height=210,
            )
        else:
            self._along_x(
                "Mutual information", marks, self._information("mutual_information"), caption, height=210
            )

    def growth(self) -> None:
        growth, marks = self.report.tables["growth"].drop(columns="finding"), []
        for column, colour, label in (
            ("mutual_information", "mutual_information", "Mutual information"),
            ("divergence", "error", "Real error"),
        ):
            marks += [
                Line(growth, "n", column, colour, label),
                Points(growth, "n", column, colour, frame="n", size=110),
            ]
        caption = "Averages over the inputs. Dots mark your n."
        marks.append(self._limit("misspecification", "error"))
        if self.report.quantities["misspecification"]:
            caption += (
                " The thin dashed line is the real error of the class's nearest member, one curve for all x."
            )
        chart(
            "As data grow", marks, x=Axis("Observations, n", scale="count"), caption=caption, height=210,
            y=Axis(f"Information ({self.scenario.unit.name})", scale="log"), frame=self.scenario["n"],
        )  # fmt: skip
