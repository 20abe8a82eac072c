"""The refusal of a sampler's chains that never moved, or that plainly disagree."""

import numpy as np

from oracle.ensembles.layout import role
from oracle.ensembles.likelihoods import Likelihoods
from oracle.ensembles.predictions import Predictions
from oracle.messages import Refusal, quoted
from oracle.numerics import Array, chains

_BLOCK = 2**16  # values
_SURELY_MOVES = 50  # draws; a sound Metropolis chain may reject fewer proposals in a row


def stuck_chains(source: Predictions | Likelihoods) -> str:
    """Which chains never moved at any item, in words; "" if all did. One item alone may well be constant."""
    if not source.chain_length or not source.items:
        return ""
    still = np.ones(source.members // source.chain_length, bool)
    for start in range(0, source.items, step := source.step(_BLOCK)):
        for trace in map(source.by_chain, source.traces(slice(start, start + step))):
            still = still & (trace == trace[:, :1]).all(axis=(1, 2))
        if not still.any():
            return ""
    if still.all():
        return "No draw moved"
    return (
        f"{still.sum()} of the {still.size} chains never moved"
        if source.chain_length >= _SURELY_MOVES
        else ""
    )


def require_agreement(source: Predictions | Likelihoods, traces: list[Array], first: int) -> None:
    """`traces` are those of a block of items, which starts at item `first`."""
    for trace in traces:
        r_hat = chains.disagreement(source.by_chain(trace), source.items * len(traces))
        if r_hat.any():
            item = int(np.flatnonzero(r_hat)[0])
            name = first + item if source.index is None else quoted(source.index[first + item])
            where = f" at item {name}" if source.items > 1 else ""
            raise refusal(
                source, f"The chains, or the halves of a chain, disagree{where}: R-hat is {r_hat[item]:.2f}"
            )


def refusal(source: Predictions | Likelihoods, cause: str) -> Refusal:
    return Refusal(
        f"{cause}. The sampler has not converged, so these draws would not give the posterior's terms. Leave "
        "out the warm-up or run it for longer. Naming the axes 'member' splits the draws as they are.",
        layout=" ".join(map(role, source.names)),
    )
