"""What a model promises that more data will remove from its uncertainty, and what they do remove."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from oracle.messages import quoted
from oracle.models.families import Family
from oracle.models.families.declaration import Domain
from oracle.numerics.special import is_count
from oracle.posterior import whole_number
from oracle.results import Result
from oracle.truths.reduction.delivery import deliver
from oracle.truths.reduction.promise import promise

if TYPE_CHECKING:
    import altair

_AMOUNT = Domain("a whole number from 0 to 1e9, or an array of them", lambda x: is_count(x) & (x <= 1e9))


@dataclass(frozen=True, kw_only=True)
class Reduction(Result):
    """Falls in nats from `amount` more observations. q is the predictive now, q′ that after them, and p* the truth."""

    amount: Any
    promised: Any
    """H(q) − E H(q′), with the observations drawn from the model."""
    mutual_information: Any
    """The model's now, which is what `promised` rises to."""
    delivered: Any = None
    """H(q) − E H(q′), with the observations drawn from the truth. It can be negative."""
    standard_error: Any = None
    """Of `delivered`: 0 where that is exact, and NaN where it would mislead, with the cause in `notes`."""
    divergence_fall: Any = None
    """KL(p* ‖ q) − E KL(p* ‖ q′), the fall in real error. None if the real error is infinite."""
    divergence_standard_error: Any = None

    def plot(self) -> "altair.LayerChart":
        """An Altair chart of the falls against the amount."""
        from oracle import plots

        return plots.reduction(self.to_frame())


def reduction(
    model: Family, amount: ArrayLike, truth: object = None, *, runs: int | None = None, seed: int = 0
) -> Reduction:
    """How far `amount` more observations lower the predictive's entropy: H(q) − E H(q after them), in nats.

    `promised` draws the observations from the model itself, and rises to its mutual information. `delivered` draws
    them from `truth`, which is as for `compare`. `amount` may be an array, and without a truth so may the model's
    parameters. The promise is exact. So is the delivery for classes, and for counts with a light tail.

    runs: the data sets to simulate otherwise, from `seed`. By default 1,000, falling to 100 as the amount grows.

    >>> found = oracle.reduction(oracle.GammaPoisson(shape=31, rate=6), 100, truth=stats.nbinom(2, 0.25))
    >>> round(found.promised, 6), round(found.delivered, 6), found.standard_error
    (0.071997, -0.008626, 0.0)
    """
    if not isinstance(model, Family):
        raise ValueError(f"model must be a conjugate family, such as GammaPoisson, not {quoted(model)}")
    amount, seed = _AMOUNT.read("amount", amount), whole_number("seed", seed, 0)
    runs = None if runs is None else whole_number("runs", runs, 2)
    if not amount.size:
        raise ValueError("amount is empty")
    try:
        shape = np.broadcast_shapes(amount.shape, model.batch_shape)
    except ValueError:
        raise ValueError(
            f"amount has shape {amount.shape}, which does not broadcast with the model's {model.batch_shape}"
        ) from None
    values: dict[str, Any] = {"amount": amount.astype(int)}
    about: dict[str, Any] = {"method": "exact"}
    with np.errstate(all="ignore"):
        if truth is not None:
            model.require_single("a truth")
            amounts, place = np.unique(values["amount"], return_inverse=True)
            found, about["method"], about["notes"] = deliver(model, amounts, truth, runs, seed)
            values |= {name: column[place.reshape(shape)] for name, column in found.items()}
        information = model.decompose().between
        values |= {"mutual_information": information, "promised": promise(model, amount, information)}
    for name, each in values.items():
        values[name] = np.broadcast_to(each, shape).copy() if shape else np.asarray(each).item()
    return Reduction(**values, **about)
