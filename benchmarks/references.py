"""Sampled references: the time to make one at 100 points, how often NUTS is compiled, and the time to load one."""

import logging
import os
import tempfile
import time

import jax

import oracle
from benchmarks.timing import best_times, verdict
from oracle.testbed import baselines


class Compilations(logging.Handler):
    count = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.count += "XLA compilation" in record.getMessage()


def measure(task: oracle.Task, compilations: Compilations) -> None:
    for seed, what in enumerate(["First reference, with compiling", "Second reference"]):
        world, compilations.count, start = task.world(100, seed), 0, time.process_time()
        with jax.log_compiles():
            world.reference()
        verdict(f"{task.name}: {what}, in seconds of one core", time.process_time() - start, at_most=60)
    verdict(f"{task.name}: Compilations for the second", compilations.count, at_most=0)
    load, fit = best_times(world.reference, lambda: baselines.random_forest(world.problem))
    verdict(f"{task.name}: Loading a stored one over fitting a 100-tree forest", load / fit, at_most=1)


def main() -> None:
    logger, compilations = logging.getLogger("jax"), Compilations()
    logger.handlers, logger.propagate = [compilations], False
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        for task in oracle.tasks(suite="networks"):
            measure(task, compilations)


if __name__ == "__main__":
    main()
