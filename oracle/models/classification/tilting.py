"""Importance sampling of Gaussian logits, so that a class far behind the favourite is still seen to catch up.

With a gap g between their mean logits and a deviation s of that gap, the class's probability p is about log-normal.
Its mean comes from draws s deviations out, the mean of p² from 2s, and the chance that it leads from g/s. Plain draws
miss these, and so would their standard error. Half the draws are therefore moved to those places.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oracle.models.classification.logits import REPLICATES, VALUES, Block
from oracle.numerics import Array
from oracle.numerics.sobol import normal_points

POINTS = 1024  # in a replicate
_WITHIN_REACH = 2.5  # deviations: plain draws see this far


def principal_axes(covariance: Array) -> Array:
    """A root of it whose columns are the principal axes, longest first: there a Sobol sequence is most even."""
    values, vectors = np.linalg.eigh(covariance)
    return (vectors * np.sqrt(np.maximum(values, 0))[..., None, :])[..., ::-1]


@dataclass(frozen=True, eq=False)
class TiltedSample:
    mean: Array
    """(entry, class)."""
    covariance: Array
    """(entry, class, class)."""

    def replicates(self) -> Iterator[Iterator[Block]]:
        classes = self.mean.shape[1]
        # Each point of a replicate's second half has a move: one of three distances, for one class.
        moves = np.arange(REPLICATES * POINTS // 2) * 3 * classes // (REPLICATES * POINTS // 2)
        shares = np.bincount(moves).reshape(3, classes, 1, 1) / len(moves) / 2
        for number, z in enumerate(normal_points(REPLICATES, POINTS, classes - 1)):
            yield self._blocks(z, np.append(np.full(POINTS // 2, -1), moves[number::REPLICATES]), shares)

    def _blocks(self, z: Array, moves: Array, shares: Array) -> Iterator[Block]:
        (tilts, variances), step = self._tilts, max(VALUES // self.mean.size, 1)
        entries, favourite = np.arange(len(self.mean)), self.mean.argmax(axis=1)
        for start in range(0, len(z), step):
            noise, move = (
                z[start : start + step] @ self._root,
                moves[start : start + step],
            )  # (class, point, entry)
            weights = np.ones(noise.shape[1:])
            if tilts.any():
                distance, k = np.divmod(move, len(noise))
                direction = self.covariance[:, :, k] - self.covariance[entries, :, favourite][..., None]
                noise += direction.transpose(1, 2, 0) * tilts[distance, k] * (move >= 0)[:, None]
                ahead = noise - noise[favourite, :, entries].T
                with np.errstate(over="ignore"):
                    ratios = np.exp(tilts[:, :, None] * (ahead - (tilts * variances / 2)[:, :, None]))
                weights = 1 / (0.5 + (shares * ratios).sum(axis=(0, 1)))
            yield np.moveaxis(self.mean.T[:, None] + noise, 0, -1), weights

    @cached_property
    def _tilts(self) -> tuple[Array, Array]:
        """Each move's distance over s, (3, class, entry), and s², (class, entry)."""
        entries, favourite = np.arange(len(self.mean)), self.mean.argmax(axis=1)
        own, shared = self.covariance.diagonal(axis1=1, axis2=2), self.covariance[entries, favourite]
        variances = np.maximum(own - 2 * shared + own[entries, favourite, None], 0).T
        with np.errstate(all="ignore"):
            tilts = np.minimum.outer([1, 2, np.inf], (self.mean.max(axis=1) - self.mean.T) / variances)
            distances = tilts * np.sqrt(variances)
        # Beyond 38 deviations the density underflows.
        return np.where((distances > _WITHIN_REACH) & (distances < 38), tilts, 0), variances

    @cached_property
    def _root(self) -> Array:
        """Of the covariance of the logits less their mean, which is all that softmax sees: (class, axis, entry)."""
        classes = self.mean.shape[1]
        centring = np.eye(classes) - 1 / classes
        axes = principal_axes(centring @ self.covariance @ centring)
        return np.ascontiguousarray(axes[..., :-1].transpose(1, 2, 0))
