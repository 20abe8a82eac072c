"""What a visitor can set on the page of labels, and its lessons."""

from oracle.experiments.base import Preset
from oracle.scenarios.fields import SEED, Choice, Number, Option
from oracle.scenarios.units import UNIT

CELLS = Number(
    "cells", "Cells", 5, 1, 1000, span=(1, 300), log=True, whole=True,
    help="The inputs are cut into this many equal cells. The model knows only which cell x is in.",
)  # fmt: skip
N = Number("n", "Amount of data, n", 200, 0, 100_000, log=True, whole=True)
_STRIPES = Number("count", "Stripes", 10, 1, 100, whole=True, help="The classes take turns, a stripe each.")
_WAVES = (
    Number(
        "count", "Waves", 1, 1, 10, whole=True, help="How often each class has its turn as the likeliest."
    ),
    Number("sharpness", "Sharpness", 2, 0, 20, help="At 0, the label does not depend on x."),
)
_TRUTHS = {"stripes": Option("Stripes", (_STRIPES,)), "waves": Option("Smooth waves", _WAVES)}
FIELDS = (
    CELLS,
    Number(
        "concentration", "Prior concentration, α", 0.1, 0.001, 100, log=True,
        help="Each cell's Dirichlet prior counts as α labels of each class. A small α expects cells to be "
        "pure.",
    ),
    Choice("truth", "True labels", "stripes", _TRUTHS),
    Number("classes", "Classes", 2, 2, 5, whole=True),
    Number("noise", "Label noise", 0, 0, 1, help="The chance that a label is replaced by a random class."),
    N,
    SEED,
    UNIT,
)  # fmt: skip

PRESETS = (
    Preset(
        "Noise that is not there",
        "Each label is a function of x, so the true entropy is 0. Each cell holds two classes evenly, so "
        "expected entropy goes to log 2. Drag to more cells, and the “irreducible” noise goes away.",
        {},
    ),
    Preset(
        "More cells: it becomes mutual information",
        "The same points. No cell holds two classes now, but many hold no point, and most of what was booked "
        "as noise is booked as ignorance.",
        {"cells": 300},
    ),
    Preset(
        "More data: it becomes nothing",
        "The same cells, filled with points. Both terms are all but gone, and the labels never changed.",
        {"cells": 300, "n": 30_000},
    ),
    Preset(
        "Noise that is there",
        "The usual story: the cells match the stripes, and some labels really are random. Expected entropy "
        "goes to the true entropy.",
        {"truth.count": 5, "classes": 5, "noise": 0.3, "cells": 5, "n": 3000, "concentration": 1},
    ),
    Preset(
        "Three overlapping classes",
        "Wide cells blur the classes together, and narrow ones have too few points. The real error is least "
        "in between, which mutual information alone does not show.",
        {"truth": "waves", "classes": 3, "cells": 3, "n": 1000, "concentration": 1},
    ),
)
