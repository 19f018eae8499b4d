"""The search of `nearest_cpu` for blocks of points that skip some centres. `pruning` explains the bounds."""

import math
from typing import Any

import numpy as np
from numba import int16, int32, int64, intp, uint8

from bovw.kernels.jit import given, kernel
from bovw.kernels.nearest_cpu import Quantizer
from bovw.kernels.simd import aligned_empty, concatenate, fill, least, load, prefetch, store
from bovw.kernels.tiles_cpu import BLOCK, GROUP, as_bytes, keep_best, load_groups, tile, turn

#: Bounds are whole eighths of a unit of distance.
BOUND_SCALE = 8


def fill_blocks(points: np.ndarray, rows: np.ndarray, blocks: np.ndarray, own: np.ndarray) -> None:
    """Lay `points[rows]` across `blocks`, (blocks, BLOCK × width) uint8, and write their own terms."""
    width = points.shape[1]
    scratch = [aligned_empty(shape, np.int32) for shape in ((16, 16), (width // GROUP, BLOCK))]
    _fill(points, rows, aligned_empty((BLOCK, width), np.uint8), *scratch, blocks, own)


def search(
    centres: Quantizer, drift: np.ndarray, blocks: np.ndarray, own: np.ndarray,
    slack: np.ndarray, labels: np.ndarray, distances: np.ndarray,
) -> None:  # fmt: skip
    """Bring the `slack`, `labels` and `distances` of points in `blocks` up to date."""
    count = len(drift) + 4
    scratch = np.empty(count, np.int32), aligned_empty((count + 2, BLOCK), np.int32)
    _search(*centres.arrays, drift, *scratch, blocks, own, slack, labels, distances)


@kernel(
    given(uint8, 2), given(intp, 1), uint8[:, ::1], int32[:, ::1], int32[:, ::1], uint8[:, ::1], int32[:, ::1]
)
def _fill(points: Any, rows: Any, gathered: Any, square: Any, block: Any, blocks: Any, own: Any) -> None:
    width, last = points.shape[1], len(rows) - 1
    for index in range(len(blocks)):
        for lane in range(BLOCK):  # copies fill the last block
            row, later = rows[min(index * BLOCK + lane, last)], rows[min((index + 1) * BLOCK + lane, last)]
            for at in range(0, width, 16 * GROUP):
                prefetch(points, later * width + at)
                store(gathered, lane * width + at, as_bytes(load_groups(points, row * width + at, 16)))
            prefetch(points, later * width + width - 1)
        store(own, index * BLOCK, turn(gathered, 0, square, square, block))
        for group in range(len(block)):
            store(
                blocks, (index * width + group * GROUP) * BLOCK, as_bytes(load(block, group * BLOCK, BLOCK))
            )


@kernel(
    *(given(int32, 2), given(int32, 1), given(int32, 1), given(int32, 1), given(int32, 1)),
    *(int32[::1], int32[:, ::1], given(uint8, 2), given(int32, 2), int16[:, ::1], int32[::1], int64[::1]),
)
def _search(
    centres: Any, starts: Any, odd: Any, order: Any, drift: Any,
    candidates: Any, scores: Any, blocks: Any, own: Any, slack: Any, labels: Any, distances: Any,
) -> None:  # fmt: skip
    """`scores` has rows for each candidate's scores, and two for a block's labels and distances."""
    groups = centres.shape[1]
    for index in range(len(blocks)):
        first, last = index * BLOCK, min((index + 1) * BLOCK, len(labels))
        own_drift = count = 0
        for point in range(first, last):
            own_drift = max(own_drift, drift[np.uint32(labels[point])])
        for centre in range(len(drift)):
            slack[index, centre] = max(slack[index, centre] - drift[centre] - own_drift, 0)
        for place in range(len(drift)):
            candidates[np.uint32(count)] = place
            count += slack[index, np.uint32(order[place])] == 0
        for at in range(count, count + 4):  # copies fill the last tile, and never come first
            candidates[at] = candidates[count - 1]

        best, winner = fill(int32(-(2**31)), BLOCK), fill(int32(0), BLOCK)
        # The next block is fetched at an even pace, so that memory works while we multiply.
        upcoming, pace = (index + 1) * blocks.shape[1], min(4 * BLOCK * GROUP // count + 1, 64)
        for at in range(0, count, 4):
            i, j, k, m = candidates[at], candidates[at + 1], candidates[at + 2], candidates[at + 3]
            a, b, c, d = tile(
                blocks, index * groups * BLOCK, groups, centres, starts, (i, j, k, m), upcoming, pace
            )
            upcoming += groups * pace
            winner, best = keep_best(a, i, winner, best)
            winner, best = keep_best(b, j, winner, best)
            winner, best = keep_best(c, k, winner, best)
            winner, best = keep_best(d, m, winner, best)
            store(scores, (at + 2) * BLOCK, concatenate((a, b, c, d)))

        store(scores, 0, concatenate((winner, load(own, first, BLOCK) - best - best)))
        farthest = 0
        for lane in range(last - first):
            won = np.uint32(scores[0, lane])
            labels[first + lane], distances[first + lane] = order[won], scores[1, lane] + odd[won]
            farthest = max(farthest, scores[1, lane] + 1)

        radius = math.sqrt(farthest)
        for at in range(count):
            gap = 2 * least(best - load(scores, (at + 2) * BLOCK, BLOCK)) - 1  # −1 for the odd bit
            margin = math.sqrt(farthest + max(gap, 0)) - radius
            slack[index, np.uint32(order[np.uint32(candidates[at])])] = min(
                int(BOUND_SCALE * margin), 2**15 - 1
            )
