"""Members that predict counts or real numbers, under a layout: SciPy's distributions, or means and variances."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oracle.distributions import Distribution, Kind, Normal
from oracle.distributions.mixture import MemberMixture
from oracle.distributions.scipy import Frozen, adapt, from_family, invalid, is_frozen, parameters_of
from oracle.ensembles import named
from oracle.ensembles.layout import MemberArray, parse, positions
from oracle.numerics import Array

_WORDS = ("member", "item")
_LARGEST_MEAN = 1e150  # so that a squared distance is a float
_BLOCK = 2**16  # values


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
        self.pass_names(subset, index)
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
        names = parse(layout, _WORDS)
        arrays, outline = named.aligned({"means": means, "variances": variances}, names)
        MemberArray.__init__(self, arrays["means"], names)
        outline.name(self)
        given, shape = arrays["variances"], self.array.shape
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
    names, outline = parse(layout, _WORDS), None
    if is_frozen(given):
        if given.dist.name == "vonmises":
            raise ValueError("stats.vonmises is for angles; outcomes here are counts or lie on a line")
        arrays, outline = named.aligned(parameters_of(given), names)
        named.refuse_ambiguous_axes(arrays, names)
        given = from_family(given.dist, arrays)
    source = Likelihoods(adapt(given), names)
    if outline:
        outline.name(source)
    return source
