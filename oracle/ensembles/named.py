"""Arrays that name their axes or entries, as pandas' and xarray's do: matched by those names, never by position."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from oracle.arrays import as_array
from oracle.ensembles.layout import AXES, SAMPLER_AXES, MemberArray, role
from oracle.messages import Refusal, listed, quoted
from oracle.numerics import Array


class Named(NamedTuple):
    values: Array
    dims: tuple[Hashable, ...]
    """Each axis's own name, or None."""
    coordinates: tuple[Any, ...]
    """Each axis's pandas index, or None."""
    by_dims: bool = False
    """Whether its axes are matched by name, as xarray's are, and not by position."""

    def name(self, source: MemberArray) -> None:
        """Gives these names to values under a layout."""
        source.index, source.member_outline = (
            self._item_index(source.names),
            self._member_outline(source.names),
        )
        if "class" in source.names and (classes := self.names_along(source.names.index("class"))) is not None:
            source.class_names = tuple(classes.tolist())

    def _item_index(self, names: Sequence[str]) -> Any:
        """The items' names under this layout, as one pandas index; None if they have none."""
        axes = [axis for axis, name in enumerate(names) if name == "item"]
        if not (self.by_dims and axes) and all(self.names_along(axis) is None for axis in axes):
            return None
        import pandas as pd

        indexes = [
            pd.RangeIndex(self.values.shape[axis], name=self.dims[axis])
            if self.coordinates[axis] is None
            else self.coordinates[axis]
            for axis in axes
        ]
        if len(axes) == 1:
            return indexes[0]
        return pd.MultiIndex.from_product(
            [each.to_flat_index() for each in indexes], names=[self.dims[axis] for axis in axes]
        )

    def _member_outline(self, names: Sequence[str]) -> "Named":
        """The names of the member axes alone. Those that have none are called as the layout calls them."""
        axes = [axis for axis, name in enumerate(names) if role(name) == "member"]
        dims = tuple(self.dims[axis] or names[axis] for axis in axes)
        return Named(np.empty(()), dims, tuple(map(self.names_along, axes)), True)

    def names_along(self, axis: int) -> Any:
        """None where there are none, or only pandas' default numbers."""
        index = self.coordinates[axis]
        return None if index is None or (index.name is None and index.equals(_numbers(len(index)))) else index


def _numbers(count: int) -> Any:
    import pandas as pd

    return pd.RangeIndex(count)


def _has_names(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return not set(map(type, given)) <= {float, int} and any(map(_has_names, given))
    return hasattr(given, "iloc") or hasattr(given, "coords")


def read(given: Any, name: str) -> Named:
    """The parts of a list, such as a DataFrame for each member, are put in the order of the first with names."""
    if not (_has_names(given) and isinstance(given, list | tuple)):
        values = as_array(given, name)
        if hasattr(given, "iloc"):
            return Named(values, tuple(axis.name for axis in given.axes), tuple(given.axes))
        if hasattr(given, "coords"):
            return Named(values, given.dims, tuple(map(given.indexes.get, given.dims)), True)
        return Named(values, (None,) * values.ndim, (None,) * values.ndim)
    parts = [read(each, name) for each in given]
    first = parts[next(at for at, each in enumerate(given) if _has_names(each))]
    ordered = [_like(first, each, f"Part {at} of {name}") for at, each in enumerate(parts)]
    if not all(map(_has_names, given)) and not all(
        np.array_equal(own, each.values, equal_nan=True) for own, each in zip(ordered, parts, strict=True)
    ):
        raise ValueError(
            f"the parts of {name} that have names differ in order, so the others' order is unknown"
        )
    return Named(as_array(ordered, name), (None, *first.dims), (None, *first.coordinates), first.by_dims)


def _like(model: Named, given: Named, name: str) -> Array:
    """The values of `given` in the order of `model`, with an axis of length 1 for each that it lacks by name."""
    values, axes = given.values, _matching_axes(model, given, name)
    if axes is None:
        return values
    for own, axis in enumerate(axes):
        index, wanted = given.coordinates[own], model.coordinates[axis]
        if index is None or wanted is None or index.equals(wanted):
            continue
        if not _same_names(index, wanted):
            raise ValueError(
                f"{name} has other coordinates than the rest, or repeated ones: {listed(index[:6].tolist(), 5)} "
                f"for {listed(wanted[:6].tolist(), 5)}. Give them the same names, or give plain arrays to match "
                "them by position"
            )
        values = values.take(index.get_indexer(wanted), axis=own)
    lacking = [axis for axis in range(len(model.dims)) if axis not in axes]
    return np.expand_dims(values.transpose(np.argsort(axes)), lacking)


def _same_names(index: Any, other: Any) -> bool:
    return len(index) == len(other) and index.is_unique and other.is_unique and index.isin(other).all()


def _matching_axes(model: Named, given: Named, name: str) -> list[int] | None:
    """The axis of `model` for each of `given`, or None if no names say."""
    if given.by_dims and model.by_dims:
        if lacking := [dim for dim in given.dims if dim not in model.dims]:
            raise ValueError(f"{name} has the dimension {quoted(lacking[0])}, which the rest have not")
        return [model.dims.index(dim) for dim in given.dims]
    if len(given.dims) == len(model.dims):
        return list(range(len(model.dims)))
    if len(given.dims) == 1 and given.coordinates[0] is not None:  # a Series beside a DataFrame
        known = [(axis, index) for axis, index in enumerate(model.coordinates) if index is not None]
        fits = [axis for axis, index in known if _same_names(given.coordinates[0], index)]
        if not fits and given.names_along(0) is not None:
            raise ValueError(f"{name} has other coordinates than any axis of the rest")
        return fits if len(fits) == 1 else None
    return None


def aligned(parameters: Mapping[str, Any], names: Sequence[str]) -> tuple[dict[str, Array], Named]:
    """Several arrays in one order, that of the one with most named axes; and an outline with those names."""
    given = {key: read(each, key) for key, each in parameters.items()}
    widest_first = sorted(
        (given[key] for key, each in parameters.items() if _has_names(each)), key=lambda each: -len(each.dims)
    )
    model = widest_first[0] if widest_first else None
    if model and model.by_dims and None not in model.dims:
        sizes: dict[Hashable, int] = {}
        indexes: dict[Hashable, Any] = {}
        for each in reversed([each for each in widest_first if each.by_dims]):
            sizes |= dict(zip(each.dims, each.values.shape, strict=True))
            indexes |= {
                dim: at for dim, at in zip(each.dims, each.coordinates, strict=True) if at is not None
            }
        dims = tuple(dict.fromkeys(dim for each in widest_first if each.by_dims for dim in each.dims))
        outline = np.broadcast_to(False, [sizes[dim] for dim in dims])
        model = Named(outline, dims, tuple(map(indexes.get, dims)), True)
    arrays = {key: _like(model, each, key) if model else each.values for key, each in given.items()}
    if model is None or not model.dims or (len(model.dims) != len(names) and not model.by_dims):
        return arrays, Named(np.empty(()), (None,) * len(names), (None,) * len(names))
    _check_dimensions(model, names)
    return arrays, model


def per_member(given: Any, name: str, source: MemberArray) -> Array:
    """One float for each member, from an array in their shape or a flat one. Any names it has decide the order."""
    own, model = read(given, name), source.member_outline
    if len(own.dims) == len(source.member_shape):
        model = model or Named(own.values, source.member_names, (None,) * len(own.dims), True)
        coordinates = tuple(map(own.names_along, range(len(own.dims))))
        by_dims = own.by_dims and set(own.dims) == set(model.dims)
        own = own._replace(values=_like(model, Named(own.values, own.dims, coordinates, by_dims), name))
    elif len(own.dims) == 1 and (index := own.names_along(0)) is not None:
        same_axes = index.nlevels == 1 or tuple(index.names) == source.member_names
        if not (same_axes and index.is_monotonic_increasing):
            raise ValueError(
                f"{name} is flat, and its index is not in the members' order. Give it their axes"
            )
    if own.values.shape not in (source.member_shape, (source.members,)):
        raise ValueError(f"{name} must have the members' shape {source.member_shape}, not {own.values.shape}")
    return own.values.astype(float).ravel()


def _check_dimensions(given: Named, names: Sequence[str]) -> None:
    """The layout must not contradict the axes' own names."""

    def allowed(dim: Hashable, index: Any) -> tuple[str, ...]:
        if isinstance(dim, str) and dim in (*AXES, *SAMPLER_AXES):
            return (dim, role(dim), *SAMPLER_AXES) if dim == "member" else (dim, role(dim))
        if index is not None and "draw" in index.names:  # ArviZ's stacked samples
            return "member", "draw"
        return AXES[1:] if set(SAMPLER_AXES) <= set(given.dims) else (*AXES[1:], "member", *SAMPLER_AXES)

    options = list(map(allowed, given.dims, given.coordinates))
    if len(options) != len(names) or any(name not in own for name, own in zip(names, options, strict=True)):
        likely = [own[0] for own in options]
        raise Refusal(
            f"The layout {' '.join(names)!r} does not fit the values' own dimensions, {quoted(given.dims)}.",
            layout=" ".join(likely) if "member" in map(role, likely) and "class" not in names else ...,
        )


def refuse_ambiguous_axes(arrays: Mapping[str, Array], names: Sequence[str]) -> None:
    """NumPy would put a shorter shape on the last axes, even where it fits others as well."""
    try:
        full = np.broadcast_shapes(*(each.shape for each in arrays.values()))
    except ValueError:  # the distribution says so, with the shapes
        return
    if len(full) != len(names):
        return
    members = {axis for axis, name in enumerate(names) if role(name) == "member" and full[axis] > 1}
    for key, each in arrays.items():
        last = tuple(range(len(full) - each.ndim, len(full)))
        varying = [at for at, size in enumerate(each.shape) if size > 1]
        for axes in combinations(range(len(full)), each.ndim):
            used = {axes[at] for at in varying}
            fits = all(each.shape[at] == full[axes[at]] for at in varying)
            # No parameter varies by chain and not by draw.
            if fits and used != {last[at] for at in varying} and (members <= used or not members & used):
                readings = " or ".join(
                    f"{key}[{', '.join(':' if axis in own else 'None' for axis in range(len(full)))}] "
                    f"to vary by {' and '.join(names[own[at]] for at in varying)}"
                    for own in (axes, last)
                )
                raise ValueError(
                    f"{key} has shape {each.shape}, which fits more than one axis of {full}. Write {readings}"
                )
