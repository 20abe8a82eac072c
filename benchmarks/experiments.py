"""Active learning by rank-one updates beside refitting from scratch, and each Networks preset's training."""

import time

import numpy as np

import oracle
from benchmarks.timing import best_times, verdict
from oracle.experiments import active_learning, networks
from oracle.experiments.active_learning.learners import acquire
from oracle.experiments.active_learning.tasks import regression
from oracle.models.regression import kernels

SEEDS, PICKS, CANDIDATES, TARGETS = 20, 100, 500, 50
ACQUISITIONS = ("bald", "total", "epig", "random")
TASK = regression({"truth": "wave", "model": "rbf", "model.length": 0.3, "noise": 0.1})


def rank_one(pool, targets, labels, acquisition):
    acquire(TASK.learner(pool, targets, targets[:0], PICKS), acquisition, labels, PICKS)


def refitting(pool, targets, labels, acquisition):
    prior, chosen = oracle.GaussianProcess(kernel=kernels.rbf(0.3), noise_variance=0.01), []
    for step in range(PICKS):
        model = prior.update(pool[chosen], labels[chosen])
        model.at(targets)
        if acquisition == "random":
            chosen.append(step)
            continue
        scores = np.array(model.epig(pool, targets) if acquisition == "epig" else model.at(pool).variance)
        scores[chosen] = -np.inf
        chosen.append(int(np.argmax(scores)))


def one_seed(method):
    random = np.random.default_rng(0)
    pool, targets = random.uniform(-1, 1, CANDIDATES), random.uniform(-1, 1, TARGETS)
    labels = TASK.truth.sample(pool, random)
    for acquisition in ACQUISITIONS:
        method(pool, targets, labels, acquisition)


def whole_page():
    active_learning._slots.cache_clear()
    settings = {"seeds": SEEDS, "picks": PICKS, "candidates": CANDIDATES, "targets": TARGETS}
    active_learning.EXPERIMENT.run(active_learning.EXPERIMENT.scenario(settings))


def main():
    page, ours, peer = best_times(
        whole_page, lambda: one_seed(rank_one), lambda: one_seed(refitting), rounds=3
    )
    task = f"{SEEDS} seeds × {len(ACQUISITIONS)} rules × {PICKS} picks, {CANDIDATES} candidates, {TARGETS} targets"
    verdict(f"Active learning, {task}, seconds", page, at_most=3)
    print(f"One seed: rank-one {ours:.3g} s, refitting {peer:.3g} s, {peer / ours:.1f} times as long")

    for preset in networks.PRESETS:
        networks.deep_ensemble.member_logits.cache_clear()
        networks.amortised.train.cache_clear()
        start = time.perf_counter()
        networks.EXPERIMENT.run(networks.EXPERIMENT.scenario(preset.settings))
        verdict(f"Networks, {preset.title}, seconds", time.perf_counter() - start, at_most=20)


if __name__ == "__main__":
    main()
