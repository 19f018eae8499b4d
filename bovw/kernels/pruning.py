"""k-means steps that skip most centres and still find the exact nearest one.

After the first steps, points are sorted by cluster, so the 64 points of a block are close together and the
same few centres compete for them. For each block and centre we keep a *slack*: every point of the block is at
least that much farther from this centre than from its own. When centres move, the triangle inequality says
that the slack falls by at most this centre's drift plus the largest drift among the block's own centres.
While any slack is left the centre cannot win or tie, and the kernel skips it. Otherwise the kernel scores it
and renews the slack: if squared distances differ by at least g and no point is farther than r from its own
centre, distances differ by at least √(r² + g) − r.

This is Elkan's bound, kept for a block so that the vector lanes stay full. On SIFT it skips half of the
products at 100 words and two thirds at 2,000.
"""

import numpy as np

from bovw.kernels.device import Device
from bovw.kernels.nearest_vnni import BLOCK, BOUND_SCALE, ByteQuantizer, to_blocks
from bovw.kernels.partition import Partition
from bovw.runtime.workers import parallel_map, slices

#: Past this size for the bounds, every centre is scored.
MAX_BOUND_BYTES = 2**29
#: The first step's clusters, around random centres, say too little about which points are close.
_PLAIN_STEPS = 2


class PrunedPartition(Partition):
    """A partition of byte points for processors with AVX-512 VNNI. Holds a second, sorted copy of them."""

    def __init__(self, device: Device, points: np.ndarray, clusters: int, jobs: int | None) -> None:
        super().__init__(device, points, clusters, jobs)
        self._steps = 0
        self._chunks: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []  # blocks, rows, slack

    def assign_and_sum(self, centres: np.ndarray) -> int:
        self._steps += 1
        too_large = len(self.points) // BLOCK * len(centres) * 2 > MAX_BOUND_BYTES
        if self._steps <= _PLAIN_STEPS or centres.dtype != np.uint8 or too_large:
            self._chunks = []
            return super().assign_and_sum(centres)
        if not self._chunks:
            self._sort(len(centres))
            self._centres = centres

        moves = centres.astype(np.int32) - self._centres
        drift = np.ceil(BOUND_SCALE * np.sqrt(np.einsum("ij,ij->i", moves, moves))).astype(np.int32)
        self._centres, old = centres.copy(), self.labels.copy()
        search = ByteQuantizer(centres).search
        tasks = parallel_map(
            lambda c: search(c[0], c[1], self.labels, self.distances, c[2], drift), self._chunks, self.jobs
        )
        list(tasks)
        self.device.move_points(self.points, old, self.labels, self.sums, self.counts)
        return int(np.count_nonzero(old != self.labels))

    def _sort(self, clusters: int) -> None:
        # Within a cluster, points at a like distance go together, which keeps r close to each one's own.
        rank = self.distances * 256 // (self.distances.max() + 1)
        order = np.sort((self.labels.astype(np.int64) << 8 | rank) << 32 | np.arange(len(rank))) & (2**32 - 1)

        def prepare(part: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            blocks = to_blocks(self.points, order[part])
            return blocks, order[part], np.zeros((len(blocks), clusters), np.int16)

        parts = slices(len(order), self.device.chunk_rows(self.points, max(1, clusters // 4)))
        self._chunks = list(parallel_map(prepare, parts, self.jobs))
