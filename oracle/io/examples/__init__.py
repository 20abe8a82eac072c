"""Published measurements to try the models on."""

from dataclasses import dataclass
from importlib.resources import files

from oracle.io.tables.readers import read_table
from oracle.io.tables.table import Observations, Table


@dataclass(frozen=True)
class Example:
    title: str
    credit: str
    file: str
    column: str
    counts: str | None = None
    """The column of counts, if this is a frequency table. Such a table has no order."""
    x: str | None = None
    """The column of inputs, if this is a regression."""

    def table(self) -> Table:
        return read_table(files(__name__).joinpath(self.file).read_bytes(), self.file)

    def observations(self) -> Observations:
        return self.table().observations(self.column, self.counts)


EXAMPLES = {
    "horse-kicks": Example(
        "Deaths by horse kick, per Prussian army corps and year",
        "von Bortkiewicz (1898)",
        "horse_kicks.csv",
        "deaths",
        counts="corps_years",
    ),
    "doctor-visits": Example(
        "Visits to a doctor, per person and year",
        "RAND Health Insurance Experiment (public domain)",
        "doctor_visits.csv",
        "visits",
        counts="person_years",
    ),
    "saxony": Example(
        "Boys in Saxon families of 12 children",
        "Geissler, as given by Sokal and Rohlf (1969)",
        "saxony.csv",
        "boys",
        counts="families",
    ),
    "newcomb": Example(
        "Newcomb's passage times of light",
        "Newcomb (1882), as given by Stigler (1977)",
        "newcomb.csv",
        "deviation_ns",
    ),
    "coal-intervals": Example(
        "Days between explosions in coal mines", "Jarrett (1979)", "coal_intervals.csv", "interval_days"
    ),
    "mcycle": Example(
        "Head acceleration in a simulated motorcycle crash",
        "Silverman (1985)",
        "mcycle.csv",
        "accel_g",
        x="time_ms",
    ),
}
