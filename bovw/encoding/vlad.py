"""VLAD (Jégou et al., CVPR 2010): for each word, the sum of its descriptors' offsets from it.

Where a histogram says how many descriptors fell near a word, this says to which side. That is the step that
k-means would take on this image alone, so the same kernels compute it.
"""

import numpy as np

from bovw.encoding.cells import cells_of, count_cells, join_evenly, pool
from bovw.encoding.nearest import NearestWord
from bovw.kernels.batch import Array, DescriptorBatch


class Vlad(NearestWord):
    """Unit vectors that run by cell, then word, then dimension."""

    @property
    def dimensions(self) -> int:
        return count_cells(self.grids) * self.centres.size

    def from_words(self, batch: DescriptorBatch, labels: Array) -> Array:
        spans = enumerate(batch.spans())
        return self.device.xp.concatenate([self._encode(batch.image(n), labels[span]) for n, span in spans])

    def _encode(self, image: DescriptorBatch, labels: Array) -> Array:
        xp, points, (words, width) = self.device.xp, image.descriptors, self.centres.shape

        def offsets(rows: int, columns: int) -> Array:
            bins = (cells_of(xp, image, rows, columns) * words + labels).astype(np.int32)
            counts = xp.zeros(rows * columns * words, np.int64)
            sums = xp.zeros((len(counts), width), np.int64 if points.dtype == np.uint8 else np.float64)
            self.device.move_points(points, xp.full_like(bins, -1), bins, sums, counts)
            moved = sums.reshape(-1, words, width) - counts.reshape(-1, words, 1) * self.centres
            return moved.astype(np.float32).reshape(1, rows * columns, -1)

        return join_evenly(xp, pool(self.grids, offsets), roots=self.roots)
