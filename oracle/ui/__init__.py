"""What pages are built from."""

# ruff: noqa: F401
from oracle.ui import preload

# isort: split
from oracle.colours import SERIES
from oracle.ui.charts import chart, download
from oracle.ui.colours import tex
from oracle.ui.controls import Entry, controls
from oracle.ui.frame import link, page
from oracle.ui.marks import Axis, Band, Bars, Heat, Line, Mark, Points, ReferenceLine, Steps
from oracle.ui.questions import ask
from oracle.ui.running import run
from oracle.ui.scene import columns, place, text
from oracle.ui.state import change, current
from oracle.ui.words import caption, error, finding, heading, note, numbers, prose, sentence, values, warning
from oracle.ui.your_data import YourData, YourTable
