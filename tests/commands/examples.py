"""The files that the commands in the documentation read."""

import re
from pathlib import Path

import numpy as np

FORMATS = Path(__file__).parents[2] / "docs" / "formats.md"


def stan_csv(columns, warmup=0, marked=True, **settings):
    """A chain as CmdStan writes it. The first `warmup` rows of the columns are warm-up."""
    settings = {
        "method": "sample (Default)",
        "num_warmup": warmup,
        "save_warmup": "true" if warmup else "false",
    } | settings
    rows = [
        ",".join(["-7.5", "0", *(f"{value:.8g}" for value in row)])
        for row in zip(*columns.values(), strict=True)
    ]
    adaptation = [
        "# Adaptation terminated",
        "# Step size = 0.9",
        "# Diagonal elements of inverse mass matrix:",
        "# 0.4, 0.5",
    ]
    lines = ["# stan_version_major = 2", *(f"#   {name} = {value}" for name, value in settings.items())]
    lines += [
        ",".join(["lp__", "divergent__", *columns]),
        *rows[:warmup],
        *adaptation * marked,
        *rows[warmup:],
    ]
    return "\n".join([*lines, "# ", "#  Elapsed Time: 0.01 seconds (Warm-up)", ""])


def prepare(folder):
    rng = np.random.default_rng(0)
    texts = {
        "kicks.csv": "deaths,years\n0,109\n1,65\n2,22\n3,3\n4,1\n",
        "claims.csv": "claims,years\n3,1.5\n0,0.5\n7,4\n",
        "germination.csv": "sprouted,sown\n3,10\n8,20\n",
        "series.csv": "0\n5\n3\n7\n",
        "members.csv": "item,forest,network,boosting,outcome\nA,0.9,0.6,0.8,1\nB,0.2,0.4,0.1,0\n",
        "gaussian.csv": "member,item,mean,variance\n0,A,1,0.5\n1,A,1.5,0.4\n2,A,2.5,0.6\n",
        "sites.csv": "site,area\nnorth,1.5\nmill,4\n",
        "explorer.json": re.findall(r"```json\n(.*?)```", FORMATS.read_text(encoding="utf-8"), re.S)[0],
    }
    for chain in (1, 2):
        columns = {f"lambda.{item}": rng.gamma(20 * item, 0.1, 50) for item in (1, 2, 3)}
        texts[f"chain-{chain}.csv"] = stan_csv(
            columns | {"phi": rng.gamma(50, 0.1, 50), "lprior": -columns["lambda.1"]}
        )
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    np.save(folder / "predictions.npy", rng.dirichlet([1, 1, 1], (4, 5)))
    np.save(folder / "labels.npy", [0, 1, 2, 0, 1])
    np.savez(folder / "fit.npz", mu=rng.normal(0, 0.3, (2, 50, 3)), sigma=rng.gamma(50, 0.02, (2, 50)))
