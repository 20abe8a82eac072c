"""A verdict on a million items beside their split, and the CRPS of many repeats. Run: python -m benchmarks.verdict"""

from functools import partial

import numpy as np

import oracle
from benchmarks.draws import peak
from benchmarks.timing import best_times, verdict
from oracle.numerics import Array

MEMBERS, ITEMS, CLASSES = 10, 1_000_000, 10


def data(items: int) -> tuple[oracle.Ensemble, Array]:
    """Float32 probabilities, and two votes an item."""
    random = np.random.default_rng(0)
    rows = random.standard_exponential((MEMBERS, items, CLASSES), np.float32)
    rows /= rows.sum(axis=-1, keepdims=True)
    return oracle.Ensemble(rows, "member item class"), random.integers(CLASSES, size=(items, 2))


def judge(posterior: oracle.Posterior, values: Array, measure: str) -> object:
    return oracle.compare(posterior, oracle.Outcomes(values), measure).summary().table


def main() -> None:
    ensemble, votes = data(ITEMS)
    for measure in ("brier", "entropy"):
        split, compared, judged = best_times(
            partial(ensemble.decompose, measure),
            partial(oracle.compare, ensemble, oracle.Outcomes(votes), measure),
            partial(judge, ensemble, votes, measure),
            rounds=3,
        )
        print(f"{measure}: split {split:.2f} s, compare {compared:.2f} s, with the verdict {judged:.2f} s")
        verdict(f"{measure}: compare over the split", compared / split, at_most=5)
        verdict(f"{measure}: compare and summary over the split", judged / split, at_most=5)
    half = data(ITEMS // 2)
    more, fewer = (peak(partial(judge, *each, "brier")) for each in ((ensemble, votes), half))
    # The predictions take 400 bytes an item, and their mean in float64 would take 80 more.
    verdict("bytes of peak memory for each further item", (more - fewer) * 1e6 / (ITEMS // 2), at_most=160)

    model, values = (
        oracle.NormalNormal(mean=0, variance=1, noise_variance=1),
        np.random.default_rng(0).normal(size=(1, 10**6)),
    )
    small, large = best_times(
        *(partial(oracle.compare, model, oracle.Outcomes(values[:, :n]), "crps") for n in (10**5, 10**6))
    )
    verdict(
        "CRPS: time for ten times the repeats (n log n gives 12, all pairs 100)", large / small, at_most=20
    )


if __name__ == "__main__":
    main()
