"""Locality-constrained linear coding (Wang et al., CVPR 2010), in its fast form.

Each descriptor is rebuilt from its five nearest words, with weights that add up to 1. A cell keeps each
word's largest weight, so it records whether a pattern occurs and not how often.
"""

import numpy as np

from bovw.encoding.cells import Grids, cells_of, count_cells, pool, unit_length
from bovw.encoding.distances import Distances
from bovw.kernels.batch import Array, DescriptorBatch
from bovw.kernels.device import Device

NEIGHBOURS = 5
#: The distances between all words are kept: 256 MB for this many.
MAX_WORDS = 8192
#: Times the trace, added to the diagonal, since a descriptor may equal a word.
_RIDGE = 1e-4


class Llc:
    """Laid out as `Histogram`, with unit length."""

    def __init__(self, device: Device, centres: np.ndarray, grids: Grids) -> None:
        self.device, self.words, self.grids = device, len(centres), grids
        self.descriptor_dimensions = centres.shape[1]
        self.dimensions = count_cells(grids) * len(centres)
        self._distances = Distances(device, centres)
        self._between = device.xp.concatenate(
            [part for _, part in self._distances(device.to_device(centres))]
        )

    def __call__(self, batch: DescriptorBatch) -> Array:
        xp, count = self.device.xp, min(NEIGHBOURS, self.words)
        words = xp.empty((len(batch.descriptors), count), np.int64)
        weights = xp.empty(words.shape, np.float32)
        for rows, squares in self._distances(batch.descriptors):
            words[rows], weights[rows] = self._code(squares, count)

        def largest(*grid: int) -> Array:
            pooled = xp.zeros(len(batch) * grid[0] * grid[1] * self.words, np.float32)
            xp.maximum.at(
                pooled, (cells_of(xp, batch, *grid)[:, None] * self.words + words).ravel(), weights.ravel()
            )
            return pooled.reshape(len(batch), -1, self.words)

        return unit_length(
            xp, xp.concatenate(pool(self.grids, largest, "max"), axis=1).reshape(len(batch), -1)
        )

    def _code(self, squares: Array, count: int) -> tuple[Array, Array]:
        xp, each = self.device.xp, self.device.xp.arange(len(squares))
        words, near = xp.empty((len(squares), count), np.int64), xp.empty((len(squares), count), np.float64)
        for rank in range(count):  # for so few, quicker than a partial sort
            words[:, rank] = nearest = squares.argmin(axis=1)
            near[:, rank] = xp.maximum(squares[each, nearest], 0)
            squares[each, nearest] = np.inf
        # (a − x)·(b − x), from the three distances between a, b and x.
        products = (
            near[:, :, None] + near[:, None, :] - self._between[words[:, :, None], words[:, None, :]]
        ) / 2
        products += xp.eye(count) * (_RIDGE * near.sum(axis=1) + 1e-12)[:, None, None]
        weights = xp.linalg.solve(products, xp.ones((len(squares), count, 1)))[..., 0]
        return words, weights / weights.sum(axis=1, keepdims=True)
