"""The six distributions over a coin's bias in Figure 2 of Wimmer, Sale, Hofman, Bischl and Hüllermeier,
"Quantifying aleatoric and epistemic uncertainty in machine learning" (UAI 2023)."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

from oracle.checks.result import TERMS, planted
from oracle.ensembles import decompose_ensemble
from oracle.models.families import BetaBernoulli
from oracle.results import Split

_MEMBERS = 200_000
_BETAS = {"Uniform on [0, 1]": (1, 1), "Beta(8, 2)": (8, 2)}
BELIEFS = {
    "Uniform on [0, 1]": stats.uniform(0, 1),
    "Normal, mean 0.5 and variance 0.01, cut to [0, 1]": stats.truncnorm(-5, 5, 0.5, 0.1),
    "Beta(8, 2)": stats.beta(8, 2),
    "Uniform on [0.3, 0.7]": stats.uniform(0.3, 0.4),
    "Uniform on [0.45, 0.85]": stats.uniform(0.45, 0.4),
    "Half at 0 and half at 1": stats.bernoulli(0.5),
}


@cache
def splits() -> dict[str, Split]:
    """In nats: by the oracle for a Beta, and otherwise as an ensemble of evenly spaced quantiles."""
    levels = (np.arange(_MEMBERS) + 0.5) / _MEMBERS
    return {
        name: BetaBernoulli(alpha=_BETAS[name][0], beta=_BETAS[name][1]).decompose()
        if name in _BETAS
        else _of_members(belief.ppf(levels))
        for name, belief in BELIEFS.items()
    }


def _of_members(p: np.ndarray) -> Split:
    split = decompose_ensemble(p[:, None], layout="member item")
    return Split(**{term: getattr(split, term).item() for term in TERMS})


@cache
def table(fault: bool) -> pd.DataFrame:
    """In bits, as in the paper."""
    rows = {name: planted(split, fault) for name, split in splits().items()}
    columns = {
        label: [getattr(split, term) / np.log(2) for split in rows.values()] for term, label in TERMS.items()
    }
    return pd.DataFrame({"Distribution of p": list(rows)} | columns)
