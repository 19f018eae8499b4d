"""A mixture of Gaussians with diagonal covariances, by expectation maximisation.

It is k-means made soft: each point is shared among the Gaussians by how likely each is to have made it, and
each Gaussian then takes the weight, mean and variance of its share.
"""

import numpy as np

from bovw.kernels.batch import Array
from bovw.kernels.device import Device, to_host
from bovw.kernels.gaussians import Mixture, MomentSums, split_moments
from bovw.runtime.progress import stage
from bovw.runtime.workers import parallel_map, slices
from bovw.vocabulary.words import learn_words

#: No variance falls below this share of the data's, or a Gaussian could collapse onto repeated points.
VARIANCE_FLOOR = 1e-3
_KMEANS_ITERATIONS, _KMEANS_POINTS_A_WORD = 10, 256


def start_mixture(points: np.ndarray, words: int, *, seed: int, device: Device, jobs: int | None) -> Mixture:
    """Equal Gaussians on the centres of a short k-means, as wide as its clusters."""
    subset = np.ascontiguousarray(points[:: max(1, len(points) // (_KMEANS_POINTS_A_WORD * words))])
    means = learn_words(device.partition(subset, words, jobs), iterations=_KMEANS_ITERATIONS, seed=seed)
    labels = to_host(device.quantizer(means, subset.dtype)(device.to_device(subset))[0])
    variances = np.maximum(((subset - means[labels]) ** 2).mean(axis=0), variance_floor(points))
    return Mixture(np.full(words, 1 / words), means, np.tile(variances, (words, 1)))


def improve_mixture(
    points: np.ndarray, mixture: Mixture, *, iterations: int, device: Device, jobs: int | None
) -> Mixture:
    """Run EM on `points`, (n, d) float32 with a mean near zero. Returns float32 arrays."""
    floor, placed = variance_floor(points), device.place(points)
    chunks = slices(len(points), device.chunk_rows(points, len(mixture.priors)))
    with stage("Gaussian mixture", iterations) as advance:
        for _ in range(iterations):
            counts, first, second = split_moments(_sum_moments(placed, chunks, mixture, device, jobs))
            alive, counts = counts > 1e-3, np.maximum(counts, 1e-3)  # one with no share stays where it is
            means = np.where(alive, first / counts, mixture.means)
            variances = np.where(alive, np.maximum(second / counts - means**2, floor), mixture.variances)
            mixture = Mixture(counts[:, 0] / counts.sum(), means, variances)
            advance(1)
    return Mixture(*(array.astype(np.float32) for array in mixture))


def _sum_moments(
    points: Array, chunks: list[slice], mixture: Mixture, device: Device, jobs: int | None
) -> np.ndarray:
    moments = MomentSums(device, mixture)

    def of_chunk(rows: slice) -> np.ndarray:
        chunk = device.to_device(points[rows])
        return to_host(moments(chunk, device.xp.zeros(len(chunk), np.int64), 1)[0][0]).astype(np.float64)

    return np.asarray(sum(parallel_map(of_chunk, chunks, jobs)))


def variance_floor(points: np.ndarray) -> np.ndarray:
    variances = points[:: len(points) // 20_000 + 1].var(axis=0, dtype=np.float64)
    return VARIANCE_FLOOR * np.maximum(variances, 1e-3 * variances.mean() or 1)
