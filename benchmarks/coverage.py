"""How often the standard error of `between` covers, and how often chains are refused. Run: python -m benchmarks.coverage"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy import signal, special, stats

import oracle
from oracle.numerics import Array, chains

RANDOM = np.random.default_rng(0)
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(150)


def autoregression(correlation: float, shape: tuple[int, ...]) -> Array:
    """Stationary draws of a standard Normal, (chain, draw, ...)."""
    noise = RANDOM.standard_normal(shape)
    noise[:, 1:] *= np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], noise, axis=1)


def cases(z: Array, layout: str, weights: Array | None) -> Iterator[tuple[str, oracle.Posterior, str, float]]:
    """Posteriors from standard Normal draws, each with a measure and its exact `between`."""
    yield "Normal means, variance", oracle.Draws(stats.norm(z), layout, weights), "variance", 1
    levels = np.linspace(-7, 7, 3000)
    rates = np.interp(z, levels, stats.gamma.ppf(special.ndtr(levels), 12) / 4)
    exact = oracle.GammaPoisson(shape=12, rate=4).decompose().between
    yield "Poisson rates", oracle.Draws(stats.poisson(rates), layout, weights), "entropy", exact
    for mean, scale in (0, 1), (3, 1), (8, 1), (8, 2):
        exact = oracle.Ensemble(mean + scale * NODES, "member", "logits", WEIGHTS).decompose().between
        yield (
            f"Logits {mean} ± {scale}",
            oracle.Ensemble(mean + scale * z, layout, "logits", weights),
            "entropy",
            exact,
        )


def coverage(title: str, z: Array, layout: str, weights: Array | None = None) -> None:
    cells = []
    for _, posterior, measure, exact in cases(z, layout, weights):
        split = posterior.decompose(measure)
        error = np.nan + split.between if split.standard_error is None else split.standard_error
        given, covers = np.isfinite(error), np.abs(split.between - exact) <= 1.96 * error
        cells.append(f"{covers[given].mean():.0%} of {given.mean():.0%}" if given.any() else "withheld")
    print("|", " | ".join([title, *cells]), "|", flush=True)


def main(items: int = 2000, runs: int = 100) -> None:
    print("Share that cover, of the share of items that have a standard error\n")
    names = [name for name, *_ in cases(NODES, "member", None)]
    print("| Members |", " | ".join(names), "|\n" + "|---" * (len(names) + 1) + "|")
    for members in (30, 100, 300, 1000, 4000):
        coverage(f"{members} independent", RANDOM.standard_normal((members, items)), "member item")
    for correlation, draws in (0, 100), (0.5, 100), (0.9, 250), (0.9, 500), (0.9, 1000):
        z = autoregression(correlation, (4, draws, items))
        coverage(f"4 × {draws}, correlation {correlation}", z, "chain draw item")

    print(
        "\n| Chains × draws | Correlation | Items | Sound runs refused | With one stray chain |\n"
        + "|---" * 5
        + "|"
    )
    for shape, correlation, count in product(
        [(1, 200), (4, 20), (4, 100), (4, 1000)], (0, 0.5, 0.9), (1, 50)
    ):
        refused = np.zeros(2)
        for _ in range(runs):
            z = autoregression(correlation, (*shape, count))
            refused[0] += chains.disagreement(np.exp(z), count).any()
            z[0, : None if shape[0] > 1 else shape[1] // 2, 0] += 8
            refused[1] += chains.disagreement(z[..., :1], count).any()
        sound, stray = refused / runs
        print(
            f"| {shape[0]} × {shape[1]} | {correlation} | {count} | {sound:.1%} | {stray:.0%} |", flush=True
        )


if __name__ == "__main__":
    main()
