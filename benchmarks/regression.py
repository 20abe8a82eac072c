"""The Gaussian process beside scikit-learn's, linear regression as the rows grow, and logistic regression."""

from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

import oracle
from benchmarks.timing import best_times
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


def logistic(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> object:
    model = oracle.LogisticRegression(basis=lambda x: np.column_stack([x, np.ones(len(x))]), prior_variance=1)
    return model.update(x, y).at(new).decompose()


def forest(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> object:
    return RandomForestClassifier(random_state=0).fit(x, y).predict_proba(new)


def row(what: str, mine: float, peer: str, other: float, aim: str = "") -> None:
    print(f"| {what} | {mine:.3g} s | {peer} | {mine / other:.2f} | {aim} |", flush=True)


def main() -> None:
    print("| Work | Time | Beside | Ratio | Aim |\n|---|---|---|---|---|")
    for rows, rounds in ((100, 50), (1000, 7), (5000, 2)):
        data = sample(rows)
        mine, peer = best_times(partial(ours, *data), partial(theirs, *data), rounds=rounds)
        row(f"Gaussian process, {rows:,} rows, {len(NEW)} inputs", mine, "scikit-learn's", peer, "at most 1")

    line = oracle.LinearRegression(basis=bases.polynomial(9), prior_variance=1, noise_prior=(2, 1))
    small, large = best_times(*(partial(line.update, *sample(rows)) for rows in (10**5, 10**6)))
    row("Linear regression, 10 weights, 1e6 rows", large, "ten times 1e5 rows", 10 * small, "at most 1.25")

    generator = np.random.default_rng(0)
    for weights in (2, 3, 6):
        for rows in (10, 1000):
            x, new = np.split(generator.standard_normal((rows + 100, weights - 1)), [rows])
            problem = x, generator.logistic(size=rows) < x.sum(axis=1), new
            mine, peer = best_times(partial(logistic, *problem), partial(forest, *problem), rounds=3)
            what = f"Logistic regression, {weights} weights, {rows:,} rows, 100 inputs split"
            row(what, mine, "a 100-tree forest", peer)


if __name__ == "__main__":
    main()
