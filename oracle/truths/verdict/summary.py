"""The verdict: is the claimed noise the true noise, and the claimed ignorance the real error?"""

import html
import math
import textwrap
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from oracle.numerics import Array
from oracle.truths.verdict import sentences, worlds
from oracle.truths.verdict.evidence import Evidence, Sample, gather
from oracle.truths.verdict.intervals import FEWEST, Interval
from oracle.truths.verdict.sentences import Term

if TYPE_CHECKING:
    import pandas

_MOST_BINS = 8
_DIGITS = "{:.4g}".format


@dataclass(frozen=True, repr=False)
class Verdict:
    """A model's two terms against what held-out outcomes show, as means over one set of items."""

    unit: str
    noise: Term
    error: Term
    cross_entropy: Interval
    sample: Sample
    evidence: Evidence
    scale: float = 1.0
    """From the library's unit to `unit`."""

    @property
    def items(self) -> int:
        """How many the means are over: those with repeats if there are any, or else those with an outcome."""
        return len(self.sample)

    @property
    def findings(self) -> tuple[str, ...]:
        """Each fault that is shown: the "noise" or the "error" is "understated" or "overstated"."""
        terms = {"noise": self.noise, "error": self.error}
        return tuple(f"{name} {term.fault}" for name, term in terms.items() if term.fault)

    @property
    def sentences(self) -> tuple[str, ...]:
        """The answer on the noise, the answer on the real error, and then what they rest on.

        A learner that is not coherent is called so before them.
        """
        return sentences.describe(self.noise, self.error, self.sample, self.evidence, self.scale, self.unit)

    @cached_property
    def table(self) -> "pandas.DataFrame":
        """The `estimate` and `standard_error` of each mean, and its 95% interval from `low` to `high`.

        Where there are only bounds, the estimate is missing, and the interval holds the bounds and their sampling
        error. A limit that cannot be had is infinite. The model's own terms have no sampling error on these items.
        """
        import pandas as pd

        within, between = (
            Interval(each.claimed, 0.0, each.claimed, each.claimed) for each in (self.noise, self.error)
        )
        rows = {
            "within": within,
            "true_entropy": self.noise.measured,
            "between": between,
            "divergence": self.error.measured,
            "cross_entropy": self.cross_entropy,
        }
        table = pd.DataFrame(rows.values(), list(rows)) * self.scale
        table.attrs = {"measure": self.sample.measure.name, "unit": self.unit, "items": self.items}
        return table

    @np.errstate(all="ignore")
    def bins(self) -> "pandas.DataFrame":
        """For each `term`, the items in bins of their claim: the mean `claimed`, and the measured mean as in `table`."""
        import pandas as pd

        rows = []
        count = min(max(self.items // FEWEST, 1), _MOST_BINS, max(math.isqrt(self.items // 25), 2))
        for term, claims in (("true_entropy", self.sample.within), ("divergence", self.sample.between)):
            edges = np.quantile(claims, np.arange(1, count) / count, method="lower")
            places = np.searchsorted(edges, claims)  # equal claims share a bin
            for place in np.unique(places):
                some = np.flatnonzero(places == place)
                values = np.array([claims[some].mean(), *self.evidence.subset(some).intervals()[term]])
                rows.append([term, len(some), *values * self.scale])
        return pd.DataFrame(rows, columns=["term", "items", "claimed", *Interval._fields])

    def in_unit(self, unit: str, scale: float) -> Self:
        """The same in another unit, of which `scale` make one of the library's."""
        return replace(self, unit=unit, scale=scale)

    def __repr__(self) -> str:
        table = self.table.to_string(float_format=_DIGITS, na_rep="")
        return "\n\n".join([*(textwrap.fill(each, 100) for each in self.sentences), table])

    def _repr_html_(self) -> str:
        words = "".join(f"<p>{html.escape(each)}</p>" for each in self.sentences)
        return words + self.table.to_html(float_format=_DIGITS, na_rep="")


def judge(sample: Sample, cross_entropy: Array, unbiased: Array | None, unit: str) -> Verdict:
    """From each item's mean score, and the unbiased estimate of its noise if there is one."""
    generator = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        evidence = gather(sample, cross_entropy, unbiased, generator)
        found = evidence.intervals()
        noise = Term(float(sample.within.mean()), found["true_entropy"])
        error = Term(float(sample.between.mean()), found["divergence"])
        # The simulation can only acquit, so it is needed only where an interval leaves out the claim.
        if noise.differs or error.differs:
            usual_noise, usual_error = worlds.usual_gaps(sample, unbiased is not None, generator)
            noise, error = noise._replace(usual=usual_noise), error._replace(usual=usual_error)
    return Verdict(unit, noise, error, found["cross_entropy"], sample, evidence)
