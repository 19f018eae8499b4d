"""The "assign and sum" step of k-means, on any device."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from bovw.kernels.batch import Array
from bovw.runtime.workers import parallel_map, slices

if TYPE_CHECKING:
    from bovw.kernels.device import Device


class Partition:
    """Points, (n, d), divided among clusters.

    Sums are kept from one step to the next, so a step adds and subtracts only the points that moved. Byte
    points have integer sums, which no order of addition can change.
    """

    def __init__(self, device: "Device", points: Array, clusters: int, jobs: int | None) -> None:
        xp, total = device.xp, np.int64 if points.dtype == np.uint8 else np.float64
        self.device, self.jobs = device, jobs
        self.points = device.place(points)
        self.labels = xp.full(len(points), -1, np.int32)
        self._distances: list[Array] = []
        self.sums = xp.zeros((clusters, points.shape[1]), total)
        self.counts = xp.zeros(clusters, np.int64)

    def search(self, centres: Array) -> Iterator[tuple[slice, Array, Array, Array]]:
        """For each chunk: its rows, its points, their nearest centres and the squared distances to those."""
        device = self.device
        quantize = device.quantizer(centres, self.points.dtype)

        def assign(rows: slice) -> tuple[slice, Array, Array, Array]:
            chunk = device.to_device(self.points[rows])
            return rows, chunk, *quantize(chunk)

        return self._map(assign, slices(len(self.points), device.chunk_rows(self.points, len(centres))))

    def assign_and_sum(self, centres: Array) -> int:
        """Move every point to its nearest centre. Returns how many changed cluster."""
        moved, distances = 0, []
        for rows, chunk, labels, chunk_distances in self.search(centres):
            moved += self._relabel(chunk, self.labels[rows], labels, chunk_distances)
            distances.append(chunk_distances)
        self._distances = distances
        return int(moved)

    def distances(self) -> Array:
        """(n,): each point's squared distance to its centre."""
        return self.device.xp.concatenate(self._distances)

    def inertia(self) -> float:
        """The sum of those distances."""
        return float(sum(chunk.sum() for chunk in self._distances))

    def _map(self, task: Callable[[slice], Any], chunks: list[slice]) -> Iterator[Any]:
        return parallel_map(task, chunks, self.jobs)

    def _relabel(self, points: Array, labels: Array, nearest: Array, distances: Array) -> Array:
        """Give one chunk's `labels` their new values, and update the sums. Returns how many changed."""
        self.device.move_points(points, labels, nearest, self.sums, self.counts)
        moved = self.device.xp.count_nonzero(labels != nearest)
        labels[:] = nearest
        return moved
