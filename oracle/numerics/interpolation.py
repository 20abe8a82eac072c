"""Lagrange interpolation on evenly spaced nodes, through the eight nearest."""

import numpy as np

from oracle.numerics import Array

_OFFSETS = np.arange(-3, 5)
_POWERS = np.linalg.inv(np.vander(_OFFSETS - 0.5, increasing=True))


def stencil(fraction: Array) -> Array:
    """The nodes' weights, on a new last axis, at this fraction of the way from one node to the next."""
    powers = np.vander(np.ravel(fraction) - 0.5, len(_OFFSETS), increasing=True)
    return (powers @ _POWERS).reshape(*np.shape(fraction), -1)


def windows(table: Array) -> Array:
    """For (rows, nodes), the values that each node's stencil weighs: (rows, 8, nodes). The ends are mirrored oddly."""
    padded = np.pad(table, ((0, 0), (-_OFFSETS[0], _OFFSETS[-1])), mode="reflect", reflect_type="odd")
    return np.lib.stride_tricks.sliding_window_view(padded, table.shape[1], axis=1).copy()


def interpolate(table: Array, rows: Array, at: Array) -> Array:
    """table[rows, at] between the nodes, and −∞ beyond them."""
    inside = np.clip(at, 0, table.shape[1] - 1)
    whole = inside.astype(int)
    values = np.einsum("...i,...i", stencil(inside - whole), windows(table)[rows, :, whole])
    return np.where(np.abs(at - inside) < 1e-9, values, -np.inf)
