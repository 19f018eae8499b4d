"""Improved Fisher vectors (Perronnin, Sánchez and Mensink, ECCV 2010).

The vocabulary is a mixture of Gaussians, and the vector says how each one's mean and variance would have to
change to fit this image. With p a descriptor's posterior and z = (x − μ)/σ, a Gaussian of prior π gives

    u = Σ p·z / √π        v = Σ p·(z² − 1) / √(2π)

followed by signed square roots and unit length. Descriptors are first projected by PCA, and their position is
appended, so that Gaussians can specialise in, say, horizontal edges near the top.
"""

from typing import Any

import numpy as np

from bovw.encoding.cells import Grids, cells_of, count_cells, join_evenly, pool
from bovw.features.mirroring import face_one_way
from bovw.kernels.batch import Array, DescriptorBatch
from bovw.kernels.device import Device
from bovw.kernels.gaussians import Mixture, MomentSums, split_moments
from bovw.runtime.arrays import Arrays
from bovw.runtime.workers import slices


def project(xp: Any, descriptors: Array, positions: Array, projection: Arrays) -> Array:
    """(n, axes + 2) float32. Positions run from 0 to 1, and are scaled to weigh like the descriptor."""
    points = xp.empty((len(descriptors), projection["axes"].shape[1] + 2), np.float32)
    for rows in slices(len(points), 4096 if xp is np else 2**20):
        points[rows, :-2] = (descriptors[rows] - projection["origin"]) @ projection["axes"]
    points[:, -2:] = (positions - np.float32(0.5)) * projection["spread"]
    return points


class Fisher:
    """Unit vectors that run by cell, then u for every Gaussian, then v."""

    def __init__(
        self,
        device: Device,
        projection: Arrays,
        mixture: Mixture,
        grids: Grids,
        *,
        roots: bool,
        mirror: bool = False,
    ) -> None:
        self.device, self.grids, self.roots, self.mirror = device, grids, roots, mirror
        self.descriptor_dimensions = len(projection["origin"])
        self.dimensions = count_cells(grids) * 2 * mixture.means.size
        self._projection = {name: device.to_device(array) for name, array in projection.items()}
        self._moments = MomentSums(device, mixture)
        priors, means, variances = mixture.priors[:, None], mixture.means, mixture.variances
        factors = means, variances, (priors * variances) ** -0.5, (2 * priors) ** -0.5 / variances
        self._factors = [device.to_device(array.astype(np.float32)) for array in factors]

    def __call__(self, batch: DescriptorBatch) -> Array:
        return self.device.xp.concatenate([self._encode(batch.image(index)) for index in range(len(batch))])

    def _encode(self, image: DescriptorBatch) -> Array:
        xp, (means, variances, for_u, for_v) = self.device.xp, self._factors
        positions = (image.xy + np.float32(0.5)) / self.device.to_device(image.sizes)
        local = (
            face_one_way(xp, image.descriptors, positions) if self.mirror else (image.descriptors, positions)
        )
        points = project(xp, *local, self._projection)

        def gradients(rows: int, columns: int) -> Array:
            sums, _ = self._moments(points, cells_of(xp, image, rows, columns), rows * columns)
            counts, first, second = split_moments(sums)
            offsets = first - counts * means
            squares = second - means * (first + offsets)
            both = xp.stack([offsets * for_u, (squares - counts * variances) * for_v], axis=1)
            return both.reshape(1, rows * columns, -1)

        return join_evenly(xp, pool(self.grids, gradients), roots=self.roots)
