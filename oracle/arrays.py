"""The one way in which a caller's numbers become a NumPy array."""

from typing import Any

import numpy as np

from oracle.messages import quoted
from oracle.numerics import Array


def as_array(given: Any, name: str, *, gaps: bool = False) -> Array:
    """Real numbers as a NumPy array, which keeps their type and shares their memory where it can.

    It takes numbers, arrays, pandas and xarray objects, PyTorch and JAX tensors, and lists of these. bfloat16
    becomes float32. Masked and missing entries are refused, or with `gaps` become NaN.
    """
    refuse_torch_distribution(given, name)
    try:
        array = np.asarray(_plain(given, gaps))
        if array.dtype == object:
            array = _from_objects(array, gaps)
    except _Gap:
        raise ValueError(
            f"{name} has masked or missing entries; fill them or leave their items out"
        ) from None
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers on the CPU: {error}") from None
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, not {quoted(given)}")
    return array


def as_floats(given: Any, name: str, *, gaps: bool = False) -> Array:
    """`as_array` in float64. It may share memory with the caller's array."""
    return as_array(given, name, gaps=gaps).astype(float, copy=False)


def refuse_torch_distribution(given: Any, name: str) -> None:
    if any(each.__module__.startswith("torch.distributions") for each in type(given).__mro__):
        raise ValueError(
            f"{name} is a torch.distributions object. Give its probabilities, or a SciPy distribution with its "
            "parameters, such as stats.norm(d.loc.detach(), d.scale.detach())"
        )


class _Gap(Exception):
    """An entry is masked or missing."""


def _plain(given: Any, gaps: bool) -> Any:
    """Without gradients, masks and bfloat16. Lists are searched too, since NumPy drops the masks inside them."""
    if isinstance(given, list | tuple) and not set(map(type, given)) <= {float, int}:
        return [_plain(each, gaps) for each in given]
    if np.ma.is_masked(given):
        if not gaps:
            raise _Gap
        return given.astype(float).filled(np.nan)
    is_bfloat = "bfloat16" in str(getattr(given, "dtype", ""))
    if hasattr(given, "detach"):
        return given.detach().float() if is_bfloat else given.detach()
    return np.asarray(given, np.float32) if is_bfloat else given


def _from_objects(array: Array, gaps: bool) -> Array:
    """Fractions, very large integers and the entries of pandas' nullable types, as floats."""
    missing = np.zeros(array.shape, bool)
    for at, entry in np.ndenumerate(array):
        if isinstance(entry, str | bytes):
            raise TypeError(f"it holds the text {quoted(entry)}")
        missing[at] = entry is None or type(entry).__name__ == "NAType"
    if missing.any() and not gaps:
        raise _Gap
    return np.where(missing, np.nan, array).astype(float)
