"""A pass over a posterior's predictive and the outcomes, a block of items at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oracle.distributions import Distribution
from oracle.ensembles import routes
from oracle.ensembles.layout import in_blocks
from oracle.ensembles.members import Members
from oracle.ensembles.predictions import Predictions
from oracle.numerics import Array
from oracle.outcomes import Matched, Tally
from oracle.posterior import Posterior

_BLOCK = 2**21  # values of the members
_MOST_HELD = 2**24  # likewise, in a subset of the items that is fitted on or simulated
_FEWEST_HELD = 100  # items


@dataclass(frozen=True)
class Items:
    """Some items, each with its entry of the posterior and its outcomes."""

    posterior: Posterior
    entries: Array
    """Each item's position in the posterior's flattened batch, in ascending order."""
    matched: Matched
    chosen: Array
    """Each item's position among the matched ones."""

    def __len__(self) -> int:
        return len(self.chosen)

    @property
    def members(self) -> float:
        """The effective number; infinite for a posterior that is no finite sample."""
        if not isinstance(self.posterior, Members):
            return math.inf
        weights = self.posterior.weights
        return self.posterior.count if weights is None else float(1 / np.square(weights).sum())

    def affordable(self, wanted: int) -> int:
        """So many items, or fewer if their members would fill too much memory."""
        return max(min(wanted, _MOST_HELD // self._values_each), _FEWEST_HELD)

    def read(self, some: Array) -> tuple[Distribution, Tally]:
        """The predictive and the outcomes of the items at these ascending places."""
        return self._predictive(self.entries[some]), self.matched.tally(self.chosen[some])

    def each_block(self, work: Callable[[Array, Distribution, Tally], None]) -> None:
        """Calls `work` on threads, with some items' places and what `read` gives for them."""

        @np.errstate(all="ignore")
        def on_block(block: slice) -> None:
            some = np.arange(block.start, block.stop)
            work(some, *self.read(some))

        step = min(self.matched.step, max(_BLOCK // self._values_each, 1))
        in_blocks(on_block, len(self), step, "Scoring the outcomes" if len(self) > 8 * step else "")

    @property
    def _values_each(self) -> int:
        members = self.posterior.count if isinstance(self.posterior, Members) else 1
        return members * max(self.matched.classes, 1)

    @cached_property
    def _predictive(self) -> Callable[[Array], Distribution]:
        posterior = self.posterior
        if not (isinstance(posterior, Members) and isinstance(source := posterior.source, Predictions)):
            return lambda entries: posterior.take(entries).predictive
        mean_rows = routes.mean_rows(source, posterior.weights)

        def of_ensemble(entries: Array) -> Distribution:
            """Items that lie close together are read in place, by the compiled kernel if there is one."""
            span = slice(int(entries[0]), int(entries[-1]) + 1)
            if span.stop - span.start > 2 * len(entries):
                return posterior.take(entries).predictive
            return source.mixture(posterior.weights, span, mean_rows(span)).take(entries - span.start)

        return of_ensemble
