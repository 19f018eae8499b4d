"""k-means steps that skip most centres and still find the exact nearest one.

After the first steps, points are sorted by cluster, so the points of a block are close together and the
same few centres compete for them. For each block and centre we keep a *slack*: every point of the block is at
least that much farther from this centre than from its own. When centres move, the triangle inequality says
that the slack falls by at most this centre's drift plus the largest drift among the block's own centres.
While any slack is left the centre cannot win or tie, and the kernel skips it. Otherwise the kernel scores it
and renews the slack: if squared distances differ by at least g and no point is farther than r from its own
centre, distances differ by at least √(r² + g) − r.

This is Elkan's bound, kept for a block so that the vector lanes stay full. On SIFT it skips at least half
of the products.
"""

from typing import NamedTuple

import numpy as np

from bovw.kernels.device import Device
from bovw.kernels.nearest_cpu import Quantizer
from bovw.kernels.partition import Partition
from bovw.kernels.pruning_cpu import BOUND_SCALE, fill_blocks, search
from bovw.kernels.simd import aligned_empty
from bovw.kernels.tiles_cpu import BLOCK, padded
from bovw.runtime.workers import parallel_map, slices

#: Past this size for the bounds, every centre is scored.
MAX_BOUND_BYTES = 2**29
#: The first step's clusters, around random centres, say too little about which points are close.
_PLAIN_STEPS = 2


class _Chunk(NamedTuple):
    """One task's share of the sorted points."""

    rows: np.ndarray
    blocks: np.ndarray
    own: np.ndarray
    slack: np.ndarray
    labels: np.ndarray
    distances: np.ndarray


class PrunedPartition(Partition):
    """A partition of byte points for the fused kernel. Holds a second, sorted copy of them."""

    def __init__(self, device: Device, points: np.ndarray, clusters: int, jobs: int | None) -> None:
        super().__init__(device, points, clusters, jobs)
        self._steps = 0
        self._chunks: list[_Chunk] = []

    def assign_and_sum(self, centres: np.ndarray) -> int:
        self._steps += 1
        too_large = len(self.points) // BLOCK * len(centres) * 2 > MAX_BOUND_BYTES
        if self._steps <= _PLAIN_STEPS or centres.dtype != np.uint8 or too_large:
            self._chunks = []
            return super().assign_and_sum(centres)
        if not self._chunks:
            self._sort()
            self._centres = centres

        moves = centres.astype(np.int32) - self._centres
        drift = np.ceil(BOUND_SCALE * np.sqrt(np.einsum("ij,ij->i", moves, moves))).astype(np.int32)
        self._centres = centres.copy()
        quantizer = Quantizer(centres)

        def assign(chunk: _Chunk) -> tuple[np.ndarray, ...]:
            old = chunk.labels.copy()
            search(quantizer, drift, chunk.blocks, chunk.own, chunk.slack, chunk.labels, chunk.distances)
            changed = np.flatnonzero(old != chunk.labels)
            rows = chunk.rows[changed]
            return rows, self.points.take(rows, axis=0), old[changed], chunk.labels[changed]

        moved = 0
        for rows, points, old, new in parallel_map(assign, self._chunks, self.jobs):
            self.device.move_points(points, old, new, self.sums, self.counts)
            self.labels[rows] = new
            moved += len(rows)
        return moved

    def distances(self) -> np.ndarray:
        distances = super().distances()
        for chunk in self._chunks:
            distances[chunk.rows] = chunk.distances
        return distances

    def _sort(self) -> None:
        # Within a cluster, points at a like distance go together, which keeps r close to each one's own.
        distances, clusters = self.distances(), len(self.counts)
        keys = self.labels.astype(np.int64) << 8 | distances // (distances.max() // 256 + 1)
        order = np.sort(keys << 32 | np.arange(len(keys))) & (2**32 - 1)  # far quicker than argsort

        points, count = padded(self.points), -(-len(order) // BLOCK)
        # In one piece, which the system hands out in large pages.
        blocks = aligned_empty((count, BLOCK * points.shape[1]), np.uint8)
        own, slack = np.empty((count, BLOCK), np.int32), np.zeros((count, clusters), np.int16)

        def prepare(part: slice) -> _Chunk:
            rows, its = order[part], slice(part.start // BLOCK, -(-part.stop // BLOCK))
            fill_blocks(points, rows, blocks[its], own[its])
            return _Chunk(rows, blocks[its], own[its], slack[its], self.labels[rows], distances[part])

        parts = slices(len(order), self.device.chunk_rows(self.points, max(1, clusters // 4)))
        self._chunks = list(parallel_map(prepare, parts, self.jobs))
        self._distances = [chunk.distances for chunk in self._chunks]
