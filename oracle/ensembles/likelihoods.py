"""Members that predict counts or real numbers, under a layout: SciPy's distributions, or means and variances."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oracle.arrays import as_array
from oracle.distributions import Distribution, Kind, Normal
from oracle.distributions.mixture import MemberMixture
from oracle.distributions.scipy import Frozen, adapt, from_family, invalid, is_frozen, parameters_of
from oracle.ensembles.layout import SAMPLER_AXES, MemberArray, parse, positions, role
from oracle.messages import Refusal, quoted
from oracle.numerics import Array

_WORDS = ("member", "item")
_LARGEST_MEAN = 1e150  # so that a squared distance is a float
_BLOCK = 2**16  # values
_ROLES = {"chain": "member", "draw": "member", "member": "member", "sample": "member", "item": "item"}


class Likelihoods(MemberArray):
    """A distribution of y for each member and item. `array` has their shape, and holds no values."""

    outcome_kind: Kind = "reals"

    def __init__(self, given: Distribution, names: tuple[str, ...]) -> None:
        super().__init__(np.broadcast_to(False, given.batch_shape), names)
        order = np.argsort([name == "item" for name in names], kind="stable")
        places = positions(given.batch_shape).transpose(order).reshape(self.members, *self.item_shape)
        self._whole, self.outcome_kind = given.take(places), given.kind
        if (bad := invalid(self._whole)).any():
            place = self.place(*divmod(int(bad.argmax()), self.items))
            raise ValueError(f"a parameter at {place} is NaN or outside the distribution's range")

    def distribution(self, items: slice | None = None) -> Distribution:
        """A range of items, with batch shape (member, item); by default all, with (member, *items)."""
        if items is None:
            return self._whole
        numbers = np.arange(*items.indices(self.items))
        return self._whole.take(np.add.outer(np.arange(self.members) * self.items, numbers))

    def _gathered(self, index: Array) -> Distribution:
        """The items with these numbers: the member axes, then those of `index`."""
        return self._whole.take(np.add.outer(positions(self.member_shape) * self.items, index))

    def subset(self, index: Array) -> "Likelihoods":
        """A copy of the items with these numbers, in the shape of `index`."""
        subset = Likelihoods(self._gathered(index), self.member_names + ("item",) * np.ndim(index))
        subset.index = None if self.index is None else self.index[np.ravel(index)]
        return subset

    def mixture(
        self, weights: Array | None, items: slice | None = None, mean: Array | None = None
    ) -> MemberMixture:
        """The predictive of a range of items, or of all in their shape."""
        return MemberMixture(self.distribution(items), weights)

    def traces(self, items: slice) -> list[Array]:
        """What chains should agree on, (member, item): the parameters or, where SciPy hides them, the CDF."""
        members = self.distribution(items)
        shape = members.batch_shape
        if isinstance(members, Normal):
            return [members.location, members.scale]
        if isinstance(members, Frozen):
            return [np.broadcast_to(each, shape) for each in members.parameters.values() if each.ndim]
        knots = members.take(positions(shape)[0]).knots()
        return [members.cdf(y) for y in np.quantile(knots, [0.5, 0.6], axis=-1)]

    @cached_property
    def point_forecast(self) -> str:
        """The place of the first member with a variance of 0, or "" if there is none."""
        for start in range(0, self.items, step := self.step(_BLOCK)):
            members = self.distribution(slice(start, start + step))
            if not isinstance(members, Normal):
                break
            if not members.scale.all():
                item, member = map(int, np.argwhere(members.scale.T == 0)[0])
                return self.place(member, start + item)
        return ""

    @property
    def has_density(self) -> bool:
        """Or a probability for each count."""
        return not self.point_forecast


class Gaussians(Likelihoods):
    """Normal members, read from the caller's own means and variances a block at a time. `array` holds the means."""

    def __init__(self, means: ArrayLike, variances: ArrayLike, layout: str) -> None:
        MemberArray.__init__(self, as_array(means, "means"), parse(layout, _WORDS))
        given, shape = as_array(variances, "variances"), self.array.shape
        if given.ndim != len(shape) and given.shape == self.member_shape != self.item_shape:
            given = np.expand_dims(given, [axis for axis, name in enumerate(self.names) if name == "item"])
        # Broadcasting any other shorter shape would guess which axis was meant.
        if given.ndim and not (
            given.ndim == len(shape)
            and all(own in (1, full) for own, full in zip(given.shape, shape, strict=True))
        ):
            message = "variances must be one number, one for each member, or have the shape of means, "
            message += f"{shape}, not {given.shape}."
            if given.shape == self.member_shape:
                message += " With as many members as items, give the other axes a length of 1."
            raise ValueError(message)
        self._variances = MemberArray(np.broadcast_to(given, shape), self.names)
        _check_range(self, "means", -_LARGEST_MEAN, _LARGEST_MEAN)
        _check_range(self._variances, "variances", 0, 1e300)

    def distribution(self, items: slice | None = None) -> Normal:
        shape, items = (self.item_shape, slice(None)) if items is None else ((-1,), items)
        means, variances = (
            each.read(items).reshape(self.members, *shape) for each in (self, self._variances)
        )
        return Normal(means.astype(float), np.sqrt(variances, dtype=float))

    def _gathered(self, index: Array) -> Normal:
        return Normal(self.gather(index).astype(float), np.sqrt(self._variances.gather(index), dtype=float))


def _check_range(values: MemberArray, name: str, low: float, high: float) -> None:
    if not values.items or low <= float(values.array.min()) <= float(values.array.max()) <= high:
        return
    for start in range(0, values.items, step := values.step(_BLOCK)):
        block = values.read(slice(start, start + step))[..., 0].astype(float)
        if (bad := ~((block >= low) & (block <= high))).any():
            item, member = map(int, np.argwhere(bad.T)[0])
            value = "NaN" if np.isnan(block[member, item]) else f"{block[member, item]:g}"
            place = values.place(member, start + item)
            raise ValueError(f"{name} must be from {low:g} to {high:g}, but the value at {place} is {value}")


def from_distribution(given: Any, layout: str) -> Likelihoods:
    """From one of SciPy's distributions, or one of ours, whose batch axes the layout names."""
    names, index = parse(layout, _WORDS), None
    if is_frozen(given):
        if given.dist.name == "vonmises":
            raise ValueError("stats.vonmises is for angles; outcomes here are counts or lie on a line")
        arrays, index = _aligned(parameters_of(given), names)
        given = from_family(given.dist, arrays)
    source = Likelihoods(adapt(given), names)
    source.index = index
    return source


def _aligned(parameters: dict[str, Any], names: tuple[str, ...]) -> tuple[dict[str, Array], Any]:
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
