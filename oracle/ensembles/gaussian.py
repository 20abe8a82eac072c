"""The split of an ensemble of Gaussians, with the entropy of their actual mixture."""

import math
import warnings
from typing import Any

import numpy as np

from oracle.ensembles import finite, terms
from oracle.ensembles.finite import EnsembleSplit
from oracle.ensembles.labels import log_mean_exp
from oracle.ensembles.layout import Arranged, as_array, in_blocks, parse
from oracle.numerics import Array
from oracle.results import check_measure

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(20)
_REACH = 8.5  # standard deviations; 2e-17 of a member's mass lies beyond
_LARGEST_MEAN = 1e150  # so that a squared distance is a float
_BLOCK = 2**16  # values


def decompose_gaussian_ensemble(
    means: Any,
    variances: Any,
    layout: str,
    measure: str = "entropy",
    *,
    jackknife: bool = False,
    labels: Any = None,
) -> EnsembleSplit:
    """Split each item's uncertainty under an equal mixture of Gaussians, in nats.

    means, variances: arrays of one shape; a single variance serves for all.
    layout: the axes in order, such as "member item". Either word may repeat; the results keep the item axes.
    measure, jackknife: as for `decompose_ensemble`.
    labels: the observed value for each item. Gives `log_loss`.
    """
    check_measure(measure)
    centres, spreads = _arrange(means, variances, layout)
    observed = None if labels is None else _observed(labels, centres)
    members = centres.members
    jackknife = jackknife and members >= finite.FEWEST_FOR_JACKKNIFE
    names = (
        ["within", "between"] + ["bias", "standard_error"] * jackknife + ["log_loss"] * (labels is not None)
    )
    columns = {name: np.empty(centres.items) for name in names}

    @np.errstate(over="ignore", under="ignore")
    def work(items: slice) -> None:
        mean = _checked(centres, items, "means", -_LARGEST_MEAN, _LARGEST_MEAN, "finite, within ±1e150")
        variance = _checked(spreads, items, "variances", math.ulp(0), 1e300, "positive, up to 1e300")
        log_scale = (math.log(2 * math.pi) + np.log(variance)) / 2
        drifts = None
        if measure == "entropy":
            shares, drifts = _integrate(mean, np.sqrt(variance), jackknife)
        else:
            gap = mean - terms.mean_row(mean)
            shares = gap**2 if measure == "variance" else _pairwise(gap, variance)
        columns["within"][items] = (variance if measure == "variance" else log_scale + 0.5).mean(axis=0)
        columns["between"][items] = shares.mean(axis=0)
        if jackknife:
            columns["bias"][items], columns["standard_error"][items] = finite.jackknife(shares, drifts)
        if observed is not None:
            logs = -((observed[items] - mean) ** 2) / variance / 2 - log_scale
            columns["log_loss"][items] = -log_mean_exp(logs)

    in_blocks(work, centres.items, max(1, _BLOCK // (20 * members)))
    ceiling = finite.ceiling(measure, members, bounded=False)
    np.clip(columns["between"], 0, ceiling, out=columns["between"])
    columns["total"] = columns["within"] + columns["between"]
    if members == 1:
        warnings.warn(finite.ONE_MEMBER, stacklevel=2)
    return EnsembleSplit(
        **{name: centres.shaped(values) for name, values in columns.items()},
        measure=measure,
        method="Gauss–Legendre quadrature of the mixture" if measure == "entropy" else "closed form",
        members=members,
        ceiling=ceiling,
        notes=(finite.ONE_MEMBER,) if members == 1 else (),
    )


def _arrange(means: Any, variances: Any, layout: str) -> tuple[Arranged, Arranged]:
    names = parse(layout, ("member", "item"))
    means, variances = as_array(means, "means"), as_array(variances, "variances")
    # Broadcasting a shorter shape would guess which axis was meant.
    fits = variances.ndim == means.ndim and all(
        own in (1, full) for own, full in zip(variances.shape, means.shape, strict=True)
    )
    if variances.ndim and not fits:
        raise ValueError(
            f"variances must be one number or have the shape of means, {means.shape}, not {variances.shape}"
        )
    return Arranged(means, names), Arranged(np.broadcast_to(variances, means.shape), names)


def _observed(labels: Any, centres: Arranged) -> Array:
    observed = as_array(labels, "labels")
    if observed.shape != centres.item_shape:
        raise ValueError(f"labels must have the items' shape {centres.item_shape}, not {observed.shape}")
    observed = observed.astype(float).ravel()
    if (bad := ~np.isfinite(observed)).any():
        raise ValueError(f"labels must be finite, but that of item {np.argmax(bad)} is {observed[bad][0]}")
    return observed


def _checked(source: Arranged, items: slice, name: str, low: float, high: float, wanted: str) -> Array:
    block = source.read(items)[..., 0].astype(float)
    if (bad := ~((block >= low) & (block <= high))).any():
        item, member = map(int, np.argwhere(bad.T)[0])
        value = "NaN" if np.isnan(block[member, item]) else f"{block[member, item]:g}"
        place = source.place(member, items.start + item)
        raise ValueError(f"{name} must be {wanted}, but the value at {place} is {value}")
    return block


def _pairwise(gap: Array, variance: Array) -> Array:
    """Each member's (η − mean η)·(T − mean T), in natural parameters η and moments T, (member, item).

    Its mean is the mean KL over all ordered pairs.
    """
    scale = terms.mean_row(variance)
    with np.errstate(invalid="ignore"):
        slope, precision, moment = gap / variance, scale / variance, (gap**2 + variance) / scale
        shares = (slope - terms.mean_row(slope)) * gap - (precision - terms.mean_row(precision)) * (
            moment - terms.mean_row(moment)
        ) / 2
    return np.where(np.isfinite(shares), shares, np.inf)


def _panels(mean: Array, deviation: Array) -> tuple[Array, Array, Array]:
    """Intervals no wider than 2σ of any member with mass there: their items, left ends and widths.

    Each member marks multiples of a power of two, so members of like width share their marks. A mark is the
    exact sum of two floats, as a member may be narrower than the spacing of floats at its mean. The pair is
    held as a complex number because those sort by the real part, then the imaginary.
    """
    step = np.ldexp(1.0, np.frexp(deviation)[1]).T[..., None]
    base = mean.T[..., None] - np.fmod(mean.T[..., None], step)
    reach = np.ceil(_REACH * deviation.T[..., None] / step) + 1
    offset = np.clip(np.arange(-10, 11), -reach, reach) * step
    high = base + offset
    taken = high - base
    low = (base - (high - taken)) + (offset - taken)  # Knuth's two-sum
    marks = np.sort((high + 1j * low).reshape(mean.shape[1], -1), axis=1)
    gaps = np.diff(marks, axis=1)
    widths = gaps.real + gaps.imag
    item, index = np.nonzero(widths > 0)
    return item, marks[item, index], widths[item, index]


def _integrate(mean: Array, deviation: Array, jackknife: bool) -> tuple[Array, Array | None]:
    """KL(member ‖ mixture), and how far leaving each member out moves the mixture: (member, item).

    The quadrature's nodes play the part of classes.
    """
    owners, lefts, widths = _panels(mean, deviation)
    shares, drifts = np.zeros(mean.shape), np.zeros(mean.shape)
    step = max(1, _BLOCK // (len(mean) * len(_NODES)))
    for start in range(0, len(owners), step):
        item, left, width = (each[start : start + step] for each in (owners, lefts, widths))
        scale = deviation[:, item, None]
        distance = ((left.real - mean[:, item]) + left.imag)[..., None] + width[:, None] * (_NODES + 1) / 2
        masses = np.exp(-0.5 * np.square(distance / scale))
        # Where the cap applies the member has no mass, and the cap keeps 0 × ∞ away.
        masses *= np.minimum(width[:, None] / scale, 1e6)
        masses *= _WEIGHTS / math.sqrt(8 * math.pi)
        mixture = terms.mean_row(masses)
        np.add.at(shares.T, item, terms.divergences(masses, mixture).T)
        if jackknife:
            np.add.at(drifts.T, item, terms.drifts(masses, mixture).T)
    return shares, drifts if jackknife else None
