"""VLAD (Jégou et al., CVPR 2010): for each word, the sum of its descriptors' offsets from it.

Where a histogram says how many descriptors fell near a word, this says to which side. That is the step that
k-means would take on this image alone, so the same kernels compute it.
"""

import numpy as np

from bovw.encoding.cells import Grids, cells_of, count_cells, join_evenly, pool
from bovw.kernels.batch import Array, DescriptorBatch
from bovw.kernels.device import Device


class Vlad:
    """Unit vectors that run by cell, then word, then dimension."""

    def __init__(self, device: Device, centres: np.ndarray, grids: Grids, *, roots: bool) -> None:
        self.device, self.grids, self.roots = device, grids, roots
        self.descriptor_dimensions = centres.shape[1]
        self.dimensions = count_cells(grids) * centres.size
        self._centres = device.to_device(centres)
        self._quantize = device.quantizer(centres, centres.dtype)

    def __call__(self, batch: DescriptorBatch) -> Array:
        return self.device.xp.concatenate([self._encode(batch.image(index)) for index in range(len(batch))])

    def _encode(self, image: DescriptorBatch) -> Array:
        xp, points, (words, width) = self.device.xp, image.descriptors, self._centres.shape
        labels, _ = self._quantize(points)

        def offsets(rows: int, columns: int) -> Array:
            bins = (cells_of(xp, image, rows, columns) * words + labels).astype(np.int32)
            counts = xp.zeros(rows * columns * words, np.int64)
            sums = xp.zeros((len(counts), width), np.int64 if points.dtype == np.uint8 else np.float64)
            self.device.move_points(points, xp.full_like(bins, -1), bins, sums, counts)
            moved = sums.reshape(-1, words, width) - counts.reshape(-1, words, 1) * self._centres
            return moved.astype(np.float32).reshape(1, rows * columns, -1)

        return join_evenly(xp, pool(self.grids, offsets), roots=self.roots)
