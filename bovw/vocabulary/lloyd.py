"""Lloyd's k-means: assign each point to its nearest centre, move each centre to its points' mean, repeat.

Byte points get byte centres: each mean is rounded. Distances and sums are then exact integers, so the same
points and starting centres give the same result, bit for bit, on any device and thread count. Rounding moves
a centre by at most half a unit a dimension, which is nothing against SIFT's spread but ruins, say, zeros and
ones. The loop measures that cost at each step and changes to float centres when it is too high.
"""

import time
from typing import NamedTuple

import numpy as np

from bovw.kernels.batch import Array
from bovw.kernels.device import to_host
from bovw.kernels.partition import Partition
from bovw.runtime.progress import stage
from bovw.runtime.workers import blas_on_one_thread, slices

#: The largest share that rounding may add to the inertia of a fixed assignment.
MAX_ROUNDING_COST = 0.002


class Iteration(NamedTuple):
    """What one iteration did."""

    inertia: float  #: the sum of squared distances, before the centres moved
    moved: int  #: points that changed cluster
    empty: int  #: clusters left with no point
    shift: float  #: the sum of squared moves of the centres
    seconds: float


def lloyd(
    partition: Partition, centres: Array, *, max_iter: int, tol: float = 0
) -> tuple[Array, list[Iteration]]:
    """Improve `centres`, (k, d). Returns them, on the partition's device, and the record of each iteration.

    Stops early when the shift is at most `tol` times the mean variance of the dimensions. The partition is
    left as it was before the last move of the centres.
    """
    device, xp = partition.device, partition.device.xp
    centres = device.to_device(centres)
    rounding = partition.points.dtype == np.uint8
    float_type = np.float32 if rounding else partition.points.dtype
    least_shift = tol * _mean_variance(partition.points) if tol else 0
    history: list[Iteration] = []
    with stage("k-means", max_iter) as advance, blas_on_one_thread:  # once, and not at every step
        for _ in range(max_iter):
            start = time.perf_counter()
            moved = partition.assign_and_sum(centres)
            inertia = partition.inertia()

            old, sums, counts = centres, partition.sums, partition.counts
            if rounding:
                centres, (gain, cost, shift, empty) = device.round_means(sums, counts, old)
                rounding = cost <= MAX_ROUNDING_COST * max(inertia - gain - cost, 0)
            if not rounding:
                means = sums / xp.maximum(counts, 1)[:, None]
                centres = xp.where(counts[:, None] > 0, means, old).astype(float_type)
            if not rounding or empty:
                empty = _refill_empty(partition, centres)
                shift = float(xp.square(centres - old.astype(np.float64)).sum())

            history.append(Iteration(inertia, moved, empty, shift, time.perf_counter() - start))
            advance(1)
            if shift <= least_shift:
                break
    return centres, history


def _refill_empty(partition: Partition, centres: Array) -> int:
    """Move the centres of empty clusters onto the worst-served points. Returns how many were empty."""
    empty = partition.device.xp.flatnonzero(partition.counts == 0)
    if len(empty):
        xp, distances = partition.device.xp, partition.distances()
        bar = xp.partition(distances, len(distances) - len(empty))[-len(empty)]
        far = xp.flatnonzero((distances >= bar) & (distances > 0))
        far = to_host(far)[np.argsort(-to_host(distances[far]), kind="stable")[: len(empty)]]
        centres[empty[: len(far)]] = partition.device.to_device(partition.points[far])
    return len(empty)


def _mean_variance(points: Array) -> float:
    mean = points.mean(axis=0, dtype=np.float64)
    return sum(float(((points[rows] - mean) ** 2).sum()) for rows in slices(len(points), 8192)) / points.size
