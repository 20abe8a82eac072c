"""Calls of the released API, and what they return as plain data.

`python tests/saved/released.py > FILE`, run in a checkout of a release, records that release's answers.
"""

import contextlib
import io
import json
import shlex
from functools import partial

import numpy as np
from scipy import stats
from sklearn.gaussian_process.kernels import RBF

import oracle
from oracle import experiments
from oracle.cli import main

MEASURES = ("entropy", "variance", "pairwise")
FAMILIES = {
    "BetaBernoulli": ({"alpha": 2, "beta": 3}, stats.bernoulli(0.3)),
    "BetaBinomial": ({"trials": 12, "alpha": 2, "beta": 3}, stats.betabinom(12, 4, 4)),
    "BetaGeometric": ({"alpha": 4, "beta": 3}, stats.poisson(2)),
    "DirichletCategorical": ({"alpha": [1, 2, 0.5]}, stats.binom(2, 0.4)),
    "GammaExponential": ({"shape": 3, "rate": 2}, stats.gamma(2)),
    "GammaPoisson": ({"shape": 3, "rate": 2}, stats.nbinom(2, 0.25)),
    "NormalNormal": ({"mean": 1, "variance": 2, "noise_variance": 0.5}, stats.t(5)),
    "NormalInverseGamma": ({"mean": 1, "kappa": 2, "shape": 3, "scale": 2}, stats.laplace()),
}
COMPARED = "true_entropy aleatoric_gap cross_entropy divergence limit_entropy misspecification well_specified"
COMMANDS = (
    "decompose gamma-poisson shape=60 rate=11 --truth 'nbinom(n=2, p=0.25)' --json",
    "decompose dirichlet-categorical alpha=1,2,3 --measure pairwise --json",
)


def read(result, names="total within between"):
    return {name: np.asarray(getattr(result, name)).tolist() for name in names.split()}


def family(name):
    arguments, truth = FAMILIES[name]
    model = getattr(oracle, name)(**arguments).update([0, 1], counts=[2, 3])
    return {measure: read(model.decompose(measure)) for measure in MEASURES} | {
        "posterior": read(model, " ".join(arguments)),
        "compare": read(oracle.compare(model, truth), COMPARED),
        "sample": model.sample(2, seed=0).tolist(),
        "rvs": model.predictive.rvs(3, random_state=0).tolist(),
        "cdf": model.predictive.cdf([0, 1]).tolist(),
    }


def regression():
    x, y, basis = [0, 1, 2], [0.1, 0.9, 2.1], lambda x: np.vander(x, 2)
    known = oracle.LinearRegression(basis=basis, prior_variance=1, noise_variance=0.1).update(x, y)
    unknown = oracle.LinearRegression(basis=basis, prior_variance=1, noise_prior=(2, 1)).update(x, y)
    process = oracle.GaussianProcess(kernel=RBF(1), noise_variance=0.1).update(x, y)
    return [read(model.at([1, 10]).decompose()) for model in (known, unknown, process)] + [
        model.epig([0.5, 3], [1, 2]).tolist() for model in (known, process)
    ]


def ensembles(measure):
    rows = np.arange(1, 37).reshape(4, 3, 3) % 7 + 0.5
    shares, names = rows / rows.sum(axis=2, keepdims=True), "total within between members ceiling"
    split = partial(oracle.decompose_ensemble, layout="member item class", measure=measure)
    votes = [[0, 1, 1], [2, 2, -1], [0, 1, 2]]
    return [
        read(split(shares, jackknife=True, labels=[0, 2, 1]), names + " bias standard_error log_loss"),
        read(split(rows, kind="logits", labels=votes), names + " log_loss vote_entropy vote_bias"),
        read(oracle.decompose_gaussian_ensemble(rows[..., 0], rows[..., 1], "member item", measure), names),
    ]


def command(line):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        main(shlex.split(line))
    return {key: value for key, value in json.loads(printed.getvalue()).items() if key != "method"}


def report(name, settings):
    experiment = experiments.find(name)
    found = experiment.run(experiment.scenario(settings))
    return {
        "quantities": {
            key: np.asarray(value).tolist()
            for key, value in found.quantities.items()
            if not isinstance(value, str)
        },
        "findings": dict.fromkeys(found.findings),
        "tables": {key: dict.fromkeys(map(str, table)) for key, table in found.tables.items()},
    }


CALLS = {
    **{name: partial(family, name) for name in FAMILIES},
    "regression": regression,
    **{f"ensembles by {measure}": partial(ensembles, measure) for measure in MEASURES},
    **{line: partial(command, line) for line in COMMANDS},
}

if __name__ == "__main__":
    presets = [
        {"experiment": name, "settings": dict(preset.settings), "report": report(name, preset.settings)}
        for name in experiments.NAMES
        if name != "networks"  # training follows the processor's rounding
        for preset in experiments.find(name).presets
    ]
    calls = ",\n".join(f"{json.dumps(name)}: {json.dumps(call())}" for name, call in CALLS.items())
    print(f'{{"calls": {{\n{calls}\n}}, "presets": [', ",\n".join(map(json.dumps, presets)), "]}", sep="\n")
