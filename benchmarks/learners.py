"""Our own share of predictive resampling: its time, less that spent in the learner."""

import time

import numpy as np
from scipy import stats

import oracle
from benchmarks.timing import best_times, verdict


def classes(y: np.ndarray) -> np.ndarray:
    ones = (y.sum(axis=1) + 1) / (y.shape[1] + 2)
    return np.column_stack([1 - ones, ones])


def reals(y: np.ndarray) -> object:
    return stats.norm(y.sum(axis=1) / (y.shape[1] + 1), np.sqrt(1 + 1 / (y.shape[1] + 1)))


def measure(predict) -> None:
    spent = []

    def timed(y: np.ndarray) -> object:
        start = time.perf_counter()
        answer = predict(y)
        spent[-1] += time.perf_counter() - start
        return answer

    def resample() -> None:
        spent.append(0.0)
        oracle.Learner(timed, batched=True).update([0, 1, 1]).resample(horizon=100, rollouts=1000)

    own = best_times(resample)[0] - min(spent)
    what = (
        f"1,000 rollouts of 100 {predict.__name__}: our seconds ({own / min(spent):.1f} times the learner's)"
    )
    verdict(what, own, at_most=1)


if __name__ == "__main__":
    measure(classes)
    measure(reals)
