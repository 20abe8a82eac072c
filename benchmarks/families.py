"""`decompose` beside the routes that SciPy offers. Run: python -m benchmarks.families"""

import numpy as np
from scipy import special, stats

import oracle
from benchmarks.timing import best_times, verdict


def gamma_poisson_curve() -> None:
    """The posterior after n counts of mean 3, at 200 values of n."""
    n = np.geomspace(1, 1e4, 200)
    shape, rate = 1 + 3 * n, 1 + n
    found = {}

    def ours() -> None:
        split = oracle.GammaPoisson(shape=shape, rate=rate).decompose()
        found["ours"] = np.column_stack([split.total, split.expected_entropy])

    def scipys() -> None:
        found["scipy"] = []
        for a, b in zip(shape, rate, strict=True):
            belief = stats.gamma(a, scale=1 / b)
            # Without these bounds, `expect` misses the mass of a narrow posterior.
            within = belief.expect(stats.poisson.entropy, lb=belief.ppf(1e-12), ub=belief.isf(1e-12))
            found["scipy"].append((stats.nbinom(a, b / (b + 1)).entropy(), within))

    (slow,), (fast,) = best_times(scipys, rounds=1), best_times(ours)
    gap = np.abs(found["ours"] - found["scipy"]).max()
    print(f"200-point Gamma-Poisson curve: {fast * 1e3:.2f} ms, SciPy {slow:.1f} s; they differ by {gap:.0e}")
    verdict("  times faster than SciPy", slow / fast, at_least=500)


def million_coins(name: str, alpha: np.ndarray, beta: np.ndarray) -> None:
    def naive() -> np.ndarray:
        size = alpha + beta
        p, q = alpha / size, beta / size
        within = special.psi(size + 1) - p * special.psi(alpha + 1) - q * special.psi(beta + 1)
        return special.entr(p) + special.entr(q) - within

    ours, theirs = best_times(lambda: oracle.BetaBernoulli(alpha=alpha, beta=beta).decompose(), naive)
    print(f"A million Beta-Bernoulli posteriors, {name}: {ours * 1e3:.0f} ms, naive {theirs * 1e3:.0f} ms")
    verdict("  times the naive formula", ours / theirs, at_most=4)


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    million_coins("parameters from 0.5 to 100", *generator.uniform(0.5, 100, (2, 10**6)))
    million_coins("parameters from 1e-4 to 1e15", *10 ** generator.uniform(-4, 15, (2, 10**6)))
    gamma_poisson_curve()
