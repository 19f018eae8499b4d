"""Sums of points under a mixture of diagonal Gaussians: the E step of EM, and the heart of a Fisher vector.

A Gaussian's log density is linear in (x, x², 1). So one matrix product scores every Gaussian, and the sums of
those same three, weighted by the posteriors, are all that EM and the Fisher vector need.
"""

from typing import NamedTuple

import numpy as np

from bovw.kernels.batch import Array
from bovw.kernels.device import Device
from bovw.runtime.workers import slices


class Mixture(NamedTuple):
    priors: np.ndarray  #: (k,)
    means: np.ndarray  #: (k, d)
    variances: np.ndarray  #: (k, d)


class MomentSums:
    def __init__(self, device: Device, mixture: Mixture) -> None:
        priors, means, variances = (array.astype(np.float64) for array in mixture)
        constant = 0.5 * (means**2 / variances + np.log(2 * np.pi * variances)).sum(axis=1) - np.log(priors)
        costs = np.vstack([-(means / variances).T, 0.5 / variances.T, constant])
        self._device, self._costs = device, device.to_device(costs.astype(np.float32))

    def __call__(self, points: Array, cells: Array, count: int) -> tuple[Array, float]:
        """Sums for each of `count` cells, (count, k, 2d + 1) float32, and the points' log likelihood.

        The last axis holds Σ p·x, Σ p·x² and Σ p, where p is the Gaussian's posterior.
        """
        xp, (width, words), half = self._device.xp, self._costs.shape, points.shape[1]
        sums, likelihood = xp.zeros((count, words, width), np.float32), 0.0
        for rows in slices(len(points), max(256, self._device.block // words)):
            moments = xp.empty((rows.stop - rows.start, width), np.float32)
            moments[:, :half], moments[:, half:-1], moments[:, -1] = points[rows], xp.square(points[rows]), 1
            likelihood += self._device.soft_sums(moments @ self._costs, moments, cells[rows], sums)
        return sums, likelihood


def split_moments(sums: Array) -> tuple[Array, Array, Array]:
    """Σ p, with a last axis of 1, then Σ p·x and Σ p·x²."""
    half = sums.shape[-1] // 2
    return sums[..., -1:], sums[..., :half], sums[..., half:-1]
