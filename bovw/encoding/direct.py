"""Encoders for features that need no vocabulary."""

import numpy as np

from bovw.encoding.cells import Grids, cells_of, count_cells, pool, unit_length
from bovw.encoding.histogram import as_pyramid
from bovw.kernels.batch import Array, DescriptorBatch
from bovw.kernels.device import Device


class Counts:
    """For uint8 descriptors that are counts already: their sums in each cell, laid out as `Histogram`."""

    def __init__(self, device: Device, channels: int, grids: Grids, *, roots: bool) -> None:
        self.device, self.grids, self.roots = device, grids, roots
        self.descriptor_dimensions, self.dimensions = channels, count_cells(grids) * channels

    def __call__(self, batch: DescriptorBatch) -> Array:
        xp = self.device.xp

        def count(rows: int, columns: int) -> Array:
            cells = cells_of(xp, batch, rows, columns).astype(np.int32)
            sums = xp.zeros((len(batch) * rows * columns, self.descriptor_dimensions), np.int64)
            self.device.move_points(
                batch.descriptors, xp.full_like(cells, -1), cells, sums, xp.zeros(len(sums), np.int64)
            )
            return sums.reshape(len(batch), rows * columns, -1)

        return as_pyramid(xp, pool(self.grids, count), self.grids, roots=self.roots)


class Whole:
    """For one descriptor an image: that descriptor less `origin`, at unit length."""

    def __init__(self, device: Device, origin: np.ndarray) -> None:
        self.device, self._origin = device, device.to_device(origin.astype(np.float32))
        self.descriptor_dimensions = self.dimensions = len(origin)

    def __call__(self, batch: DescriptorBatch) -> Array:
        return unit_length(self.device.xp, batch.descriptors - self._origin)
