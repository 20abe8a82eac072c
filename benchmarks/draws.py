"""Draws beside the plain SciPy grid: time, and peak memory as the items grow. Run: python -m benchmarks.draws"""

import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import special, stats

from benchmarks.timing import best_times, verdict
from oracle import Draws

CHAINS, DRAWS = 4, 1000


def rates(items: int, typical: float = 7) -> Any:
    random = np.random.default_rng(0)
    return typical * np.exp(random.normal(0, 0.7, items) + random.normal(0, 0.15, (CHAINS, DRAWS, items)))


def oracle(family: Callable[[Any], Any], means: Any) -> Any:
    return Draws(family(means), "chain draw item").decompose().between


def grid(family: Callable[[Any], Any], means: Any) -> Any:
    """An item at a time, on the counts that hold all but 1e-10 of each draw. It gives no standard error."""
    found = []
    for column in means.reshape(CHAINS * DRAWS, -1).T:
        p = family(column[:, None]).pmf(np.arange(family(column.max()).isf(1e-10) + 1))
        found.append(special.entr(p.mean(axis=0)).sum() - special.entr(p).sum(axis=1).mean())
    return np.array(found)


def negative_binomial(mean: Any) -> Any:
    return stats.nbinom(5, 5 / (5 + mean))


def peak(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return megabytes


def main() -> None:
    print(
        "| 4,000 draws | Items | Draws (s) | SciPy grid (s) | Times as fast | Largest difference |\n"
        + "|---" * 6
        + "|"
    )
    ratios = []
    for title, family, means in (
        ("Poisson, rates near 7", stats.poisson, rates(1000)),
        ("Poisson, rates near 700", stats.poisson, rates(20, 700)),
        ("Negative binomial, means near 7", negative_binomial, rates(50)),
    ):
        sides = [partial(side, family, means) for side in (oracle, grid)]
        gap = np.abs(oracle(family, means[..., :5]) - grid(family, means[..., :5])).max()
        own, plain = best_times(*sides, rounds=2)
        ratios.append(plain / own)
        print(
            f"| {title} | {means.shape[-1]:,} | {own:.2f} | {plain:.2f} | {plain / own:.1f} | {gap:.0e} |",
            flush=True,
        )

    print(
        "\n| Poisson | Items | Parameters (MB) | Peak to build (MB) | Peak to split (MB) |\n"
        + "|---" * 5
        + "|"
    )
    peaks = []
    for items, typical in ((100, 7), (1000, 7), (100, 70), (20, 7000)):
        members = stats.poisson(means := rates(items, typical))
        build = partial(Draws, members, "chain draw item")
        peaks.append(peak(build().decompose))
        print(
            f"| rates near {typical:,} | {items:,} | {means.nbytes / 1e6:.1f} | {peak(build):.1f} | {peaks[-1]:.1f} |"
        )
    print()
    verdict("Poisson draws, times as fast as the grid", ratios[0], at_least=3)
    verdict("Peak to split, with ten times the items", peaks[1] / peaks[0], at_most=1.5)


if __name__ == "__main__":
    main()
