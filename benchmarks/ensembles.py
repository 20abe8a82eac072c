"""`decompose_ensemble` beside torch-uncertainty, baal and the plain formula; with --audit, their audits.

The peers are not dependencies. Install them beside the project:

    pip install torch torchmetrics baal
    pip install --no-deps torch-uncertainty
"""

import argparse
import runpy
import tracemalloc
from functools import partial
from importlib.metadata import distribution, version

import numpy as np
import scipy.special
import torch
from baal.active.heuristics import BALD

import oracle
from benchmarks.timing import best_times, verdict

MEMBERS, ITEMS, CLASSES = 10, 50_000, 100
# The package's __init__ imports torchvision and Lightning, which this one file does not need.
_METRIC = "torch_uncertainty/metrics/classification/mutual_information.py"
MutualInformation = runpy.run_path(distribution("torch-uncertainty").locate_file(_METRIC))[
    "MutualInformation"
]


def torch_uncertainty(probabilities):
    metric = MutualInformation(reduction="none")
    metric.update(torch.from_numpy(probabilities))
    return metric.compute().numpy()


def plain(probabilities):
    mean = probabilities.mean(axis=0)
    return (probabilities * np.log(probabilities)).sum(axis=2).mean(axis=0) - (mean * np.log(mean)).sum(
        axis=1
    )


def ours(probabilities):
    return oracle.decompose_ensemble(probabilities, "member item class").mutual_information


PEERS = {
    f"torch-uncertainty {version('torch-uncertainty')}": (torch_uncertainty, "item member class"),
    f"baal {version('baal')}": (BALD().get_uncertainties, "item class member"),
    "plain NumPy": (plain, "member item class"),
}


def ensemble(shared, own, items=ITEMS):
    """Softmax of normal logits: a part that all members share, with sd `shared`, and one of their own."""
    rng = np.random.default_rng(0)
    logits = own * rng.standard_normal((MEMBERS, items, CLASSES), np.float32)
    logits += shared * rng.standard_normal((items, CLASSES), np.float32)
    return scipy.special.softmax(logits, axis=2)


def race(title, probabilities):
    """Each peer gets a contiguous array in its own layout, prepared outside the timing."""
    runs = {"oracle": partial(ours, probabilities)}
    for name, (function, layout) in PEERS.items():
        axes = [["member", "item", "class"].index(word) for word in layout.split()]
        runs[name] = partial(function, np.ascontiguousarray(probabilities.transpose(axes)))
    times = best_times(*runs.values())
    rows = probabilities[:, :500].astype(float)
    rows /= rows.sum(axis=2, keepdims=True)
    exact = scipy.special.kl_div(rows, rows.mean(axis=0)).sum(axis=2).mean(axis=0)
    print(f"\n{title}: median mutual information {np.median(exact):.2g} nats")
    for (name, run), seconds in zip(runs.items(), times, strict=True):
        error = np.abs(run()[:500] / exact - 1).max()
        print(f"  {name:26}{seconds * 1000:6.0f} ms   worst relative error of 500 items {error:.1e}")
    verdict("  time over the fastest peer's", times[0] / min(times[1:]), at_most=1)

    tracemalloc.start()
    ours(probabilities)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    verdict("  extra memory over the input's size", peak / probabilities.nbytes, at_most=0.25)


def speed():
    print(f"{MEMBERS} × {ITEMS:,} × {CLASSES} float32; torch {torch.__version__}", end="")
    print(f" on {torch.get_num_threads()} threads; NumPy {np.__version__}")
    independent = ensemble(0, 2)
    race("Independent members", independent)
    race("Members that agree to 10%", ensemble(2, 0.1))
    race("Members that agree to 0.01%", ensemble(2, 1e-4))
    small, large = best_times(partial(ours, independent), partial(ours, np.tile(independent, (1, 10, 1))))
    verdict("\ntime for ten times the items", large / small, at_most=11)


def audits():
    print(f"torch {torch.__version__}, NumPy {np.__version__}, SciPy {version('scipy')}")
    for name, (function, layout) in PEERS.items():
        print(f"\n{name}\n{oracle.audit(function, layout=layout)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--audit", action="store_true", help="audit the peers instead of timing them")
    audits() if parser.parse_args().audit else speed()
