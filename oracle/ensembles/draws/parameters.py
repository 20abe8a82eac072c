"""Somebody's parameters against a layout: arrays with named dimensions, and Gaussians' means and variances."""

import math
from typing import Any

import numpy as np

from oracle.ensembles.layout import SAMPLER_AXES, Arranged, as_array, parse, role
from oracle.messages import Refusal, quoted
from oracle.numerics import Array

WORDS = ("member", "item")
_LARGEST_MEAN = 1e150  # so that a squared distance is a float
_ROLES = {"chain": "member", "draw": "member", "member": "member", "sample": "member", "item": "item"}


def aligned(parameters: dict[str, Any], names: tuple[str, ...]) -> tuple[dict[str, Array], Any]:
    """The parameters as arrays, and the items' coordinates as a pandas index if they have any.

    Those with named dimensions, such as xarray's, are matched by name, in the order of the one that has most.
    """
    arrays = {key: as_array(each, key) for key, each in parameters.items()}
    named = {
        key: each for key, each in parameters.items() if hasattr(each, "dims") and hasattr(each, "coords")
    }
    if not any(each.dims for each in named.values()):
        return arrays, None
    widest_first = sorted(named.values(), key=lambda each: -len(each.dims))
    dims = tuple(dict.fromkeys(dim for each in widest_first for dim in each.dims))
    _check_dimensions(dims, names)
    sizes: dict[str, int] = {}
    labels: dict[str, Any] = {}
    for key, each in named.items():
        for dim, size in zip(each.dims, arrays[key].shape, strict=True):
            own = each.indexes.get(dim)
            if sizes.setdefault(dim, size) != size or (
                own is not None and not labels.setdefault(dim, own).equals(own)
            ):
                raise ValueError(f"{key} has other coordinates along {quoted(dim)} than the other parameters")
        ordered = arrays[key].transpose([each.dims.index(dim) for dim in dims if dim in each.dims])
        arrays[key] = ordered.reshape([sizes[dim] if dim in each.dims else 1 for dim in dims])
    items = [dim for dim, name in zip(dims, names, strict=True) if name == "item"]
    if not items:
        return arrays, None
    import pandas as pd

    axes = [labels.get(dim, pd.RangeIndex(sizes[dim], name=dim)) for dim in items]
    index = (
        axes[0]
        if len(axes) == 1
        else pd.MultiIndex.from_product([a.to_flat_index() for a in axes], names=items)
    )
    return arrays, index


def _check_dimensions(dims: tuple[str, ...], names: tuple[str, ...]) -> None:
    def fits(dim: str, name: str) -> bool:
        if dim in SAMPLER_AXES:
            return dim == name
        # Beside a sampler's own axes, any other counts items.
        return _ROLES.get(dim, "item" if "draw" in dims else role(name)) == role(name)

    if len(dims) != len(names) or not all(map(fits, dims, names)):
        likely = [dim if dim in SAMPLER_AXES else _ROLES.get(dim, "item") for dim in dims]
        raise Refusal(
            f"The layout {' '.join(names)!r} does not fit the parameters, whose dimensions are {quoted(dims)}.",
            layout=" ".join(likely) if set(likely) != {"item"} else ...,
        )


def means_and_variances(means: Any, variances: Any, layout: str) -> tuple[Arranged, Arranged]:
    """The variances may be one number, one for each member, or shaped as the means."""
    names = parse(layout, WORDS)
    centres, spreads = Arranged(as_array(means, "means"), names), as_array(variances, "variances")
    shape = centres.array.shape
    if spreads.ndim != len(shape) and spreads.shape == centres.member_shape != centres.item_shape:
        spreads = spreads.reshape(
            [1 if name == "item" else size for name, size in zip(names, shape, strict=True)]
        )
    # Broadcasting any other shorter shape would guess which axis was meant.
    fits = spreads.ndim == len(shape) and all(
        own in (1, full) for own, full in zip(spreads.shape, shape, strict=True)
    )
    if spreads.ndim and not fits:
        unclear = " With as many members as items, give the other axes a length of 1." * (
            spreads.shape == centres.member_shape
        )
        raise ValueError(
            f"variances must be one number, one for each member, or have the shape of means, {shape}, "
            f"not {spreads.shape}.{unclear}"
        )
    return centres, Arranged(np.broadcast_to(spreads, shape), names)


def read_means(centres: Arranged, items: slice) -> Array:
    return _checked(centres, items, "means", -_LARGEST_MEAN, _LARGEST_MEAN, "finite, within ±1e150")


def read_variances(spreads: Arranged, items: slice, *, density: bool) -> Array:
    if density:
        wanted = (
            "positive and up to 1e300 for the members to have a density (0 will do for the variance or CRPS)"
        )
        return _checked(spreads, items, "variances", math.ulp(0), 1e300, wanted)
    return _checked(spreads, items, "variances", 0, 1e300, "from 0 to 1e300")


def _checked(source: Arranged, items: slice, name: str, low: float, high: float, wanted: str) -> Array:
    block = source.read(items)[..., 0].astype(float)
    if (bad := ~((block >= low) & (block <= high))).any():
        item, member = map(int, np.argwhere(bad.T)[0])
        value = "NaN" if np.isnan(block[member, item]) else f"{block[member, item]:g}"
        place = source.place(member, items.start + item)
        raise ValueError(f"{name} must be {wanted}, but the value at {place} is {value}")
    return block


def observed(labels: Any, shape: tuple[int, ...]) -> Array:
    """One finite outcome for each item."""
    values = as_array(labels, "labels").astype(float)
    if values.shape != shape:
        raise ValueError(f"labels must have the items' shape {shape}, not {values.shape}")
    if (bad := ~np.isfinite(values)).any():
        raise ValueError(f"labels must be finite, but that of item {np.argmax(bad)} is {values[bad][0]}")
    return values
