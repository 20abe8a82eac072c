"""`decompose_ensemble` under each measure beside its plain NumPy formula, `compare` beside a split, and the Explorer.

For the entropy, torch-uncertainty and baal race too if they are installed. With --audit, they are audited instead:

    pip install torch torchmetrics structlog
    pip install --no-deps torch-uncertainty baal
"""

import argparse
import math
import runpy
import time
import tracemalloc
from contextlib import nullcontext
from functools import partial
from importlib.metadata import distribution, version
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np
from scipy import special

import oracle
from benchmarks.timing import best_times, verdict
from oracle import experiments
from oracle.ensembles import routes

MEMBERS, ITEMS, CLASSES = 10, 50_000, 100
LAYOUT = "member item class"
ENTROPIES = {
    "entropy": lambda p, axis: -(p * np.log(p)).sum(axis),
    "brier": lambda p, axis: 1 - (p**2).sum(axis),
    "zero-one": lambda p, axis: 1 - p.max(axis),
    "spherical": lambda p, axis: 1 - np.sqrt((p**2).sum(axis)),
    "crps": lambda p, axis: ((below := p.cumsum(axis)) * (1 - below)).sum(axis),
}


def plain(p, measure="entropy", axis=-1):
    """`between`, as one would write it. The variance is the Brier score on classes."""
    if measure == "pairwise":
        logs = np.log(p)
        return (p * logs).sum(axis).mean(axis=0) - (p.mean(axis=0) * logs.mean(axis=0)).sum(axis)
    return ENTROPIES[measure](p.mean(axis=0), axis) - ENTROPIES[measure](p, axis).mean(axis=0)


def libraries():
    """Those installed, each as its function and the layout that it takes."""
    found = {}
    if find_spec("torch_uncertainty"):
        import torch

        # The package's __init__ imports torchvision and Lightning, which this one file does not need.
        file = "torch_uncertainty/metrics/classification/mutual_information.py"
        kind = runpy.run_path(distribution("torch-uncertainty").locate_file(file))["MutualInformation"]

        def torch_uncertainty(probabilities):
            metric = kind(reduction="none")
            metric.update(torch.from_numpy(probabilities))
            return metric.compute().numpy()

        found[f"torch-uncertainty {version('torch-uncertainty')}"] = torch_uncertainty, "item member class"
    if find_spec("baal"):
        from baal.active.heuristics import BALD

        found[f"baal {version('baal')}"] = BALD().get_uncertainties, "item class member"
    return found


def on_route(compiled, function, *arguments):
    with nullcontext() if compiled else patch.object(routes, "COMPILED_FROM", math.inf):
        return function(*arguments)


def ours(*arguments):
    return oracle.decompose_ensemble(*arguments).between


def logits(shared, own, classes=CLASSES):
    """Normal: a part that all members share, with sd `shared`, and one of their own."""
    rng, shape = np.random.default_rng(0), (ITEMS * CLASSES // classes, classes)
    values = rng.standard_normal((MEMBERS, *shape), np.float32)
    values *= own
    values += shared * rng.standard_normal(shape, np.float32)
    return values


def arranged(values, layout):
    return np.ascontiguousarray(values.transpose([LAYOUT.split().index(word) for word in layout.split()]))


def extra_memory(run):
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def ratio(value, aim):
    if aim is None:
        return f"{value:.1f}"
    return f"{value:.1f} (aim {aim}{', **missed**' if value < aim else ''})"


def race(
    title, values, aims=(None, None), measure="entropy", layout=LAYOUT, kind="probabilities", others=None
):
    """Each peer gets a contiguous array in its own layout, prepared outside the timing. Logits cost it a softmax."""
    given, axis = arranged(values, layout), layout.split().index("class") - 3
    softmax = partial(special.softmax, axis=axis) if kind == "logits" else np.asarray
    rivals = {"plain NumPy": lambda: plain(softmax(given), measure, axis)}
    rivals |= {
        name: partial(function, arranged(values, wanted))
        for name, (function, wanted) in (others or {}).items()
    }
    own = [partial(on_route, compiled, ours, given, layout, kind, measure) for compiled in (True, False)]
    rows = values[:, :500].astype(np.longdouble)
    rows = special.softmax(rows, axis=2) if kind == "logits" else rows / rows.sum(axis=2, keepdims=True)
    exact = plain(rows, measure)
    errors = [np.abs(run()[:500] / exact - 1)[exact > 1e-15].max() for run in (*own, rivals["plain NumPy"])]

    fastest = min(rivals, key=lambda name: best_times(rivals[name], rounds=1)) if others else "plain NumPy"
    peer, *seconds = best_times(rivals[fastest], *own)
    cells = [
        measure, title, f"{fastest}, {peer * 1000:.0f} ms",
        *(ratio(peer / each, aim) for each, aim in zip(seconds, aims, strict=True)),
        " / ".join(f"{extra_memory(run) / given.nbytes:.3f}" for run in own), f"{max(errors[:2]):.0e}", f"{errors[2]:.0e}",
    ]  # fmt: skip
    print(f"| {' | '.join(cells)} |", flush=True)


def splits():
    print(
        f"{MEMBERS} × {ITEMS:,} × {CLASSES} float32, unless stated. Numba {version('numba')}, NumPy {np.__version__}.\n"
    )
    print(
        "| Measure | Members | Fastest peer | Times as fast, with `[fast]` | Without "
        "| Extra memory over the input, with / without (aim 0.1) | Worst relative error | Plain NumPy's |"
    )
    print("|---" * 8 + "|")
    softmax, others = partial(special.softmax, axis=2), libraries()
    apart = softmax(logits(0, 2))
    race("Far apart", apart, (5, 1), others=others)
    race("Agree to 10%", softmax(logits(2, 0.1)), (5, 1), others=others)
    race("Agree to 0.01%", softmax(logits(2, 1e-4)), (5, 1), others=others)
    race("Far apart, float64", apart.astype(float))
    race("Far apart, logits", logits(0, 2), kind="logits")
    race("Far apart, 20 classes before the items", softmax(logits(0, 2, 20)), layout="member class item")
    for measure in ("brier", "zero-one", "spherical", "crps", "pairwise"):
        race("Far apart", apart, (2, 1), measure)
    print()
    ensemble, truth = oracle.Ensemble(apart, LAYOUT), apart[:2].mean(axis=0)
    for measure in ("entropy", "brier"):
        for compiled in (True, False):
            split, against = best_times(
                partial(on_route, compiled, ensemble.decompose, measure),
                partial(on_route, compiled, oracle.compare, ensemble, truth, measure),
            )
            verdict(
                f"compare over a split, {measure}, {'with' if compiled else 'without'} [fast]",
                against / split,
                at_most=2,
            )


def explorer():
    """One run each, as the page keeps its curves."""
    experiment = experiments.find("explorer")
    for measure in ("zero-one", "crps"):
        settings = {
            "truth": "binomial",
            "truth.trials": 10_000,
            "model": "beta-binomial",
            "model.trials": 10_000,
        }
        start = time.perf_counter()
        experiment.run(experiment.scenario(settings | {"measure": measure}))
        verdict(f"Explorer at 10,000 trials, {measure}, seconds", time.perf_counter() - start, at_most=2)


def audits():
    print(f"NumPy {np.__version__}, SciPy {version('scipy')}")
    for name, (function, layout) in (libraries() | {"plain NumPy": (plain, LAYOUT)}).items():
        print(f"\n{name}\n{oracle.audit(function, layout=layout)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--audit", action="store_true", help="audit the peers instead of timing them")
    if parser.parse_args().audit:
        audits()
    else:
        splits()
        explorer()
