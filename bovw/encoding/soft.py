"""Soft assignment: a descriptor's vote is shared among the words by a Gaussian of its distance to them.

A descriptor halfway between two words then counts for both, instead of for whichever noise favours. This is
the "codeword uncertainty" of van Gemert et al., "Kernel Codebooks for Scene Categorization", ECCV 2008.
"""

import numpy as np

from bovw.encoding.cells import Grids, cells_of, count_cells, pool
from bovw.encoding.distances import Distances
from bovw.encoding.histogram import as_pyramid
from bovw.kernels.batch import Array, DescriptorBatch
from bovw.kernels.device import Device


class SoftHistogram:
    """Laid out as `Histogram`. `variance` is the Gaussian's."""

    def __init__(
        self, device: Device, centres: np.ndarray, variance: float, grids: Grids, *, roots: bool
    ) -> None:
        self.device, self.words, self.variance, self.grids, self.roots = (
            device,
            len(centres),
            variance,
            grids,
            roots,
        )
        self.descriptor_dimensions = centres.shape[1]
        self.dimensions = count_cells(grids) * len(centres)
        self._distances = Distances(device, centres)

    def __call__(self, batch: DescriptorBatch) -> Array:
        xp = self.device.xp

        def count(*grid: int) -> Array:
            cells = cells_of(xp, batch, *grid)
            votes = xp.zeros((len(batch) * grid[0] * grid[1], self.words, 1), np.float32)
            for rows, squares in self._distances(batch.descriptors):
                squares *= 0.5 / self.variance
                self.device.soft_sums(squares, xp.ones((len(squares), 1), np.float32), cells[rows], votes)
            return votes.reshape(len(batch), -1, self.words)

        return as_pyramid(xp, pool(self.grids, count), self.grids, roots=self.roots)
