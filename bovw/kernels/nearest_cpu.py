"""The nearest centre on x86 processors, by scoring every one, with no distance matrix.

    ‖x − c‖² = ‖x‖² + odd − 2·score,    score = x·c − ‖c‖² // 2,    odd = ‖c‖² % 2

The first term belongs to the point alone, so the nearest centre has the highest score. For bytes all of it is
exact integers. Halving ‖c‖² drops its last bit, which only matters between equal scores. Storing even centres
before odd ones, and keeping the first of equal scores, restores the exact order, with true ties going to the
lowest index. Floats lose no bit, and are measured from the centres' mean. `portable.Quantizer` is the twin.
"""

from typing import Any

import numpy as np
from numba import float32, float64, int32, int64, uint8

from bovw.kernels.jit import by_types, given, kernel
from bovw.kernels.simd import aligned_empty, fill, store
from bovw.kernels.tiles_cpu import (
    BLOCK,
    OFFSET,
    as_groups,
    four_from,
    keep_best,
    padded,
    tile,
    turn,
    whole_tiles,
)


def suits(centres: np.ndarray, dtype: Any) -> bool:
    """Whether `Quantizer` takes these centres, for points of `dtype`."""
    if centres.dtype == np.uint8:
        return dtype == np.uint8 and centres.shape[1] <= 32_768  # 255² × that fits in 32 bits
    return centres.dtype == np.float32 and dtype != np.float64 and centres.shape[1] >= 16  # a square's side


class Quantizer:
    """Finds the nearest of `centres`, (k, d) uint8 or float32. Safe to call from many threads."""

    def __init__(self, centres: np.ndarray) -> None:
        self._is_bytes = centres.dtype == np.uint8
        if self._is_bytes:
            norms = np.einsum("ij,ij->i", centres, centres, dtype=np.int32)
            self._origin, order = np.empty(0, np.int32), np.argsort(norms & 1, kind="stable")
            groups, starts, odd = (
                as_groups(padded(centres).astype(np.int16) - OFFSET),
                -(norms >> 1),
                norms & 1,
            )
        else:
            self._origin, order = centres.mean(axis=0), np.arange(len(centres))
            groups, odd = centres - self._origin, np.zeros(len(centres), np.int32)
            starts = np.einsum("ij,ij->i", groups, groups) / -2
        order = whole_tiles(order.astype(np.int32))
        #: The centres as the kernels read them: groups, −‖c‖²/2, the odd bit, and the index of each.
        self.arrays = np.ascontiguousarray(groups[order]), starts[order], odd[order], order

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The index of each point's nearest centre, int32, and the squared distance, int64 or float64."""
        points = padded(points) if self._is_bytes else np.ascontiguousarray(points, np.float32)
        labels = np.empty(len(points) + BLOCK, np.int32)
        distances = np.empty(len(points), np.int64 if self._is_bytes else np.float64)
        scratch = aligned_empty((256 + self.arrays[0].shape[1] * BLOCK,), self._origin.dtype)
        square, block = scratch[:256], scratch[256:].reshape(-1, BLOCK)
        _SEARCHES[self._is_bytes](points, self._origin, *self.arrays, square, block, labels, distances)
        return labels[: len(points)], distances


def _search(
    points: Any, origin: Any, centres: Any, starts: Any, odd: Any, order: Any,
    square: Any, block: Any, labels: Any, distances: Any,
) -> None:  # fmt: skip
    lowest = block.dtype.type(_lowest(block))
    for first in range(0, len(points), BLOCK):
        own = turn(points, first, origin, square, block)
        best, winner = fill(lowest, BLOCK), fill(int32(0), BLOCK)
        for at in range(0, len(centres), 4):
            a, b, c, d = tile(block, 0, len(block), centres, starts, four_from(at))
            winner, best = keep_best(a, at, winner, best)
            winner, best = keep_best(b, at + 1, winner, best)
            winner, best = keep_best(c, at + 2, winner, best)
            winner, best = keep_best(d, at + 3, winner, best)
        store(labels, first, winner)
        store(square, 0, own - best - best)
        for point in range(first, min(first + BLOCK, len(points))):
            position = labels[point]
            labels[point], distances[point] = order[position], max(square[point - first] + odd[position], 0)


@by_types
def _lowest(block: Any) -> Any:
    lowest = -np.inf if block.dtype == float32 else -(2**31)
    return lambda block: lowest


_SEARCHES = {
    point == uint8: kernel(
        *(given(point, 2), given(lane, 1), given(lane, 2), given(lane, 1), given(int32, 1), given(int32, 1)),
        *(lane[::1], lane[:, ::1], int32[::1], distance[::1]),
    )(_search)
    for point, lane, distance in ((uint8, int32, int64), (float32, float32, float64))
}
