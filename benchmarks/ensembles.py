"""`decompose_ensemble` beside torch-uncertainty, baal and the plain formula; with --audit, their audits.

The peers are not dependencies. Install them beside the project:

    pip install numba torch torchmetrics structlog
    pip install --no-deps torch-uncertainty baal
"""

import argparse
import math
import runpy
import tracemalloc
from functools import partial
from importlib.metadata import distribution, version
from unittest.mock import patch

import numpy as np
import scipy.special
import torch
from baal.active.heuristics import BALD

import oracle
from benchmarks.timing import best_times
from oracle.ensembles import routes

MEMBERS, ITEMS, CLASSES = 10, 50_000, 100
LAYOUT = "member item class"
# The package's __init__ imports torchvision and Lightning, which this one file does not need.
_METRIC = "torch_uncertainty/metrics/classification/mutual_information.py"
MutualInformation = runpy.run_path(distribution("torch-uncertainty").locate_file(_METRIC))[
    "MutualInformation"
]


def torch_uncertainty(probabilities):
    metric = MutualInformation(reduction="none")
    metric.update(torch.from_numpy(probabilities))
    return metric.compute().numpy()


def plain(p, axis=2):
    mean = p.mean(axis=0)
    return (p * np.log(p)).sum(axis=axis).mean(axis=0) - (mean * np.log(mean)).sum(axis=axis - 1)


def ours(values, layout=LAYOUT, kind="probabilities"):
    return oracle.decompose_ensemble(values, layout, kind).mutual_information


def without_numba(*arguments):
    with patch.object(routes, "COMPILED_FROM", math.inf):
        return ours(*arguments)


PEERS = {
    f"torch-uncertainty {version('torch-uncertainty')}": (torch_uncertainty, "item member class"),
    f"baal {version('baal')}": (BALD().get_uncertainties, "item class member"),
    "plain NumPy": (plain, "member item class"),
}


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


def race(title, values, aim=None, layout=LAYOUT, kind="probabilities", peers=tuple(PEERS)):
    """Each peer gets a contiguous array in its own layout, prepared outside the timing. Logits cost it a softmax."""
    given = arranged(values, layout)
    own = {
        "compiled": partial(ours, given, layout, kind),
        "NumPy": partial(without_numba, given, layout, kind),
    }
    rivals = {}
    for name in peers:
        function, wanted = PEERS[name]
        if function is plain:  # it takes the classes on any axis
            function, wanted = partial(plain, axis=layout.split().index("class")), layout
        if kind == "logits":
            function = partial(after_softmax, function, wanted.split().index("class"))
        rivals[name] = partial(function, arranged(values, wanted))
    rows = values[:, :500].astype(float)
    rows = scipy.special.softmax(rows, axis=2) if kind == "logits" else rows / rows.sum(axis=2, keepdims=True)
    exact = scipy.special.kl_div(rows, rows.mean(axis=0)).sum(axis=2).mean(axis=0)
    errors = {name: np.abs(run()[:500] / exact - 1).max() for name, run in (own | rivals).items()}

    times = dict(zip(rivals, best_times(*rivals.values(), rounds=1), strict=True))
    fastest = min(times, key=times.get)
    peer, read, *seconds = best_times(rivals[fastest], given.max, *own.values())
    for name, time in zip(own, seconds, strict=True):
        ratio, target = peer / time, aim if name == "compiled" else None
        verdict = f" (aim {target}{', **missed**' * (ratio < target)})" if target else ""
        cells = [
            title, name, f"{time * 1000:.0f} ms", f"{ratio:.1f}{verdict}", f"{fastest}, {peer * 1000:.0f} ms",
            f"{time / read:.1f}", f"{extra_memory(own[name]) / given.nbytes:.3f}", f"{errors[name]:.0e}",
            f"{min(errors[each] for each in rivals):.0e}",
        ]  # fmt: skip
        print(f"| {' | '.join(cells)} |", flush=True)


def after_softmax(function, axis, values):
    return function(torch.softmax(torch.from_numpy(values), axis).numpy())


def speed():
    print(f"{MEMBERS} × {ITEMS:,} × {CLASSES} float32, unless stated. Numba {version('numba')},")
    print(
        f"NumPy {np.__version__}, torch {torch.__version__} on {torch.get_num_threads()} threads; {', '.join(PEERS)}.\n"
    )
    print(
        "| Members | Route | Time | Times as fast as the fastest peer | That peer | Time over one read of the array "
        "| Extra memory over the input, results included | Worst relative error | The best peer's |"
    )
    print("|---" * 9 + "|")
    softmax, quickest = partial(scipy.special.softmax, axis=2), ("plain NumPy",)
    race("Far apart", softmax(logits(0, 2)), aim=5)
    race("Agree to 10%", softmax(logits(2, 0.1)), aim=3)
    race("Agree to 0.01%", softmax(logits(2, 1e-4)), aim=3)
    race("Far apart, float64", softmax(logits(0, 2)).astype(float), peers=quickest)
    race("Far apart, logits", logits(0, 2), kind="logits", peers=quickest)
    race(
        "Far apart, 20 classes before the items",
        softmax(logits(0, 2, 20)),
        layout="member class item",
        peers=quickest,
    )


def audits():
    print(f"torch {torch.__version__}, NumPy {np.__version__}, SciPy {version('scipy')}")
    for name, (function, layout) in PEERS.items():
        print(f"\n{name}\n{oracle.audit(function, layout=layout)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--audit", action="store_true", help="audit the peers instead of timing them")
    audits() if parser.parse_args().audit else speed()
