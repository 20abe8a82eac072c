"""Timing that treats both sides alike, and one way to print a ratio."""

import time
from collections.abc import Callable


def best_times(*functions: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each function's best time in seconds. They take turns, so a busy machine slows all of them."""
    best = [float("inf")] * len(functions)
    for _ in range(rounds):
        for index, function in enumerate(functions):
            start = time.perf_counter()
            function()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def verdict(what: str, value: float, *, at_most: float | None = None, at_least: float | None = None) -> None:
    met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
    target = f"at most {at_most:g}" if at_least is None else f"at least {at_least:g}"
    print(f"{what}: {value:.3g} (target {target}): {'met' if met else 'MISSED'}", flush=True)
