"""All that any of the families needs to know of a data set."""

from dataclasses import dataclass

import numpy as np

from oracle.numerics import Array, Values


@dataclass(frozen=True, eq=False)
class SufficientStatistics:
    """Each field may be an array, with one entry for each of several data sets."""

    n: Values
    mean: Values
    squares: Values
    """The sum of squared deviations from the mean."""
    classes: Array | None = None
    """How often each class was seen, on the last axis."""
    exact_sum: Array | None = None
    """The sum of the values, where it is known: n × mean rounds, and counts should stay full."""
    size: Values | None = None
    """The sum of the exposures or numbers of trials, if the observations have their own."""

    @property
    def sum(self) -> Values:
        return self.n * self.mean if self.exact_sum is None else self.exact_sum


def summarise(values: Array, counts: Array, sizes: Array | None = None) -> SufficientStatistics:
    """The summary of `values`, each seen `counts` times."""
    size = None if sizes is None else (counts * sizes).sum()
    values, counts = values[counts > 0], counts[counts > 0]
    n, total = counts.sum(), (counts * values).sum()
    if n == 0:
        return SufficientStatistics(n, n, n, exact_sum=n)
    # A second pass takes out the first one's rounding, which would pass for spread in data far from 0.
    mean = total / n + (counts * (values - total / n)).sum() / n
    return SufficientStatistics(n, mean, (counts * (values - mean) ** 2).sum(), exact_sum=total, size=size)


def summarise_without_each(values: Array, counts: Array, sizes: Array | None = None) -> SufficientStatistics:
    """For each of `values`, the summary of all the data but one copy of it."""
    full, taken = summarise(values, counts), np.minimum(counts, 1)
    n, deviation = full.n - taken, taken * (values - full.mean)
    mean = full.mean - deviation / np.maximum(n, 1)
    squares = np.maximum(full.squares - deviation**2 * full.n / np.maximum(n, 1), 0)
    total = full.sum - taken * values
    # Taking away the one value that dominates the sums would leave only their rounding errors.
    if deviation.size:
        far = np.argmax(np.abs(deviation))
        rest = summarise(values, counts - taken * (np.arange(len(values)) == far))
        mean[far], squares[far], total[far] = rest.mean, rest.squares, rest.sum
    size = None if sizes is None else summarise_without_each(sizes, counts).sum
    return SufficientStatistics(n, mean, squares, exact_sum=total, size=size)
