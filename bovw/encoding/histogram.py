"""The bag of words: count how often each word is the nearest one, in each cell.

Counts are divided by the image's total and weighted by grid, so a vector adds up to 1. Its square roots then
have unit length, and their dot product is the Hellinger kernel, under which one word repeated many times
(sky, a carpet) no longer drowns the rest.
"""

from typing import Any

import numpy as np

from bovw.encoding.cells import Grids, count_cells, pool, pyramid_weights
from bovw.encoding.nearest import NearestWord
from bovw.kernels.batch import Array, DescriptorBatch


class Histogram(NearestWord):
    """Vectors run by grid, then cell (row by row), then word. An image with no descriptor gets zeros."""

    @property
    def dimensions(self) -> int:
        return count_cells(self.grids) * len(self.centres)

    def from_words(self, batch: DescriptorBatch, labels: Array) -> Array:
        counts = pool(
            self.grids, lambda *grid: self.device.count_words(batch, labels, len(self.centres), *grid)
        )
        return as_pyramid(self.device.xp, counts, self.grids, roots=self.roots)


def as_pyramid(xp: Any, counts: list[Array], grids: Grids, *, roots: bool) -> Array:
    """Each grid's counts, (images, cells, words), as one vector an image."""
    flat = [grid.reshape(len(grid), -1).astype(np.float32) for grid in counts]
    shares = 1 / xp.maximum(flat[0].sum(axis=1, keepdims=True), np.float32(1))
    weighted = [grid * (weight * shares) for grid, weight in zip(flat, pyramid_weights(grids), strict=True)]
    vectors = xp.concatenate(weighted, axis=1)
    return xp.sqrt(vectors, out=vectors) if roots else vectors
