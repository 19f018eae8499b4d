"""The "assign and sum" step of k-means, spread over a cluster's workers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from bovw.kernels.choice import choose_device
from bovw.kernels.device import to_host
from bovw.kernels.partition import Partition
from bovw.runtime.workers import Workers, slices


class SpreadPartition(Partition):
    """Each worker keeps a piece of the points and answers with that piece's whole sums.

    An answer depends only on the piece and the centres, so any worker can take over from a lost one.
    """

    def __init__(self, points: np.ndarray, clusters: int, pieces: list[Any], run: Callable[..., Any]) -> None:
        super().__init__(choose_device("cpu"), points, clusters, 1)
        self._pieces, self._run = pieces, run

    def assign_and_sum(self, centres: np.ndarray) -> int:
        self._centres = centres.copy()
        moved, self.sums, self.counts, self._inertia = map(sum, zip(*self._ask(False), strict=True))
        return int(moved)

    def distances(self) -> np.ndarray:
        return np.concatenate(list(self._ask(True)))

    def inertia(self) -> float:
        return float(self._inertia)

    def _ask(self, for_distances: bool) -> Iterator[Any]:
        return self._run((n, piece, self._centres, for_distances) for n, piece in enumerate(self._pieces))


@contextmanager
def spread(points: np.ndarray, clusters: int, workers: Workers, device: str) -> Iterator[Partition]:
    """`device` is chosen on each worker."""
    partitions: dict[int, Partition] = {}  # each worker fills its own copy

    def step(item: tuple[int, np.ndarray, np.ndarray, bool]) -> Any:
        number, piece, centres, for_distances = item
        part = partitions.pop(number, None) or choose_device(device).partition(piece, clusters, 1)
        moved = part.assign_and_sum(part.device.to_device(centres))
        sums = moved, to_host(part.sums).copy(), to_host(part.counts).copy(), part.inertia()
        answer = to_host(part.distances()) if for_distances else sums
        partitions[number] = part
        return answer

    pieces = [points[rows] for rows in slices(len(points), -(-len(points) // workers.count))]
    with workers.sharing(step) as run:
        yield SpreadPartition(points, clusters, workers.place(pieces), run)
