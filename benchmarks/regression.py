"""The Gaussian process beside scikit-learn's, and linear regression's time as the rows grow."""

from functools import partial

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

import oracle
from benchmarks.timing import best_times, verdict
from oracle.models.regression import bases

NEW = np.linspace(-4, 4, 500)[:, None]


def sample(rows: int) -> tuple[np.ndarray, np.ndarray]:
    generator = np.random.default_rng(0)
    x = generator.uniform(-3, 3, (rows, 1))
    return x, np.sin(x[:, 0]) + 0.3 * generator.standard_normal(rows)


def ours(x: np.ndarray, y: np.ndarray) -> object:
    return oracle.GaussianProcess(kernel=RBF(), noise_variance=0.1).update(x, y).at(NEW)


def theirs(x: np.ndarray, y: np.ndarray) -> object:
    return GaussianProcessRegressor(RBF(), alpha=0.1, optimizer=None).fit(x, y).predict(NEW, return_std=True)


def main() -> None:
    for rows, rounds in ((100, 50), (1000, 7), (5000, 2)):
        data = sample(rows)
        mine, peer = best_times(partial(ours, *data), partial(theirs, *data), rounds=rounds)
        what = f"GP on {rows:,} rows and {len(NEW)} new inputs ({mine:.3g} s), times scikit-learn's"
        verdict(what, mine / peer, at_most=1)

    line = oracle.LinearRegression(basis=bases.polynomial(9), prior_variance=1, noise_prior=(2, 1))
    small, large = best_times(*(partial(line.update, *sample(rows)) for rows in (10**5, 10**6)))
    what = f"Linear regression with 10 weights, time a row at 1e6 rows ({large:.3g} s) over that at 1e5"
    verdict(what, large / small / 10, at_most=1.25)


if __name__ == "__main__":
    main()
