"""The bag of words: count how often each word is the nearest one, in each cell.

Counts are divided by the image's number of descriptors and weighted by grid, so a vector adds up to 1. Its
square roots then have unit length, and their dot product is the Hellinger kernel, under which one word
repeated many times (sky, a carpet) no longer drowns the rest.
"""

import numpy as np

from bovw.encoding.cells import Grids, count_cells, pyramid_weights
from bovw.kernels.batch import Array, DescriptorBatch
from bovw.kernels.device import Device


class Histogram:
    """Vectors run by grid, then cell (row by row), then word. An image with no descriptor gets zeros."""

    def __init__(self, device: Device, centres: np.ndarray, grids: Grids, *, roots: bool) -> None:
        self.device, self.centres, self.grids, self.roots = device, centres, grids, roots
        self.descriptor_dimensions = centres.shape[1]
        self.dimensions = count_cells(grids) * len(centres)
        self.quantize = device.quantizer(centres, centres.dtype)

    def __call__(self, batch: DescriptorBatch) -> Array:
        """(images, dimensions) float32."""
        xp = self.device.xp
        shares = xp.asarray(1 / np.maximum(np.diff(batch.starts), 1).astype(np.float32)[:, None])
        parts = [
            counts.reshape(len(batch), -1).astype(np.float32) * (weight * shares)
            for counts, weight in zip(self.count(batch), pyramid_weights(self.grids), strict=True)
        ]
        vectors = xp.concatenate(parts, axis=1)
        return xp.sqrt(vectors, out=vectors) if self.roots else vectors

    def count(self, batch: DescriptorBatch) -> list[Array]:
        """Each grid's counts: by image, then cell, then word. Cells made of finer ones are their sums."""
        labels, _ = self.quantize(batch.descriptors)
        words, (rows, columns) = len(self.centres), self.grids[-1]
        finest = self.device.count_words(batch, labels, words, rows, columns)
        return [
            self.device.count_words(batch, labels, words, r, c)
            if rows % r or columns % c
            else finest.reshape(len(batch), r, rows // r, c, columns // c, words).sum(
                axis=(2, 4), dtype=np.int32
            )
            for r, c in self.grids[:-1]
        ] + [finest]
