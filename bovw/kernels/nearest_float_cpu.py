"""The nearest float32 centre, with no distance matrix. `portable.Quantizer` is its twin.

As in `nearest_cpu`, a block of points lies across the lanes and the centres stream past, six at a time. The
score is x·c − ‖c‖²/2, with both measured from the centres' mean.
"""

from typing import Any

import numpy as np
from numba import float32, float64, int32, uint32

from bovw.kernels.jit import given, kernel
from bovw.kernels.nearest_cpu import BLOCK
from bovw.kernels.simd import aligned_empty, fill, load, maximum, prefetch, store, transpose, where

#: Points are turned 16 dimensions at a time.
MIN_DIMENSIONS = 16


class FloatQuantizer:
    """Finds the nearest of `centres`, (k, d) float32. Safe to call from many threads."""

    def __init__(self, centres: np.ndarray) -> None:
        self._origin = centres.mean(axis=0)
        self._centres = np.ascontiguousarray(centres - self._origin)
        self._starts = np.einsum("ij,ij->i", self._centres, self._centres) / -2

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The index of each point's nearest centre, int32, and the squared distance to it, float64."""
        points = np.ascontiguousarray(points, np.float32)
        labels, distances = np.empty(len(points) + BLOCK, np.int32), np.empty(len(points), np.float64)
        scratch = (aligned_empty(shape, np.float32) for shape in ((16, 16), (len(self._origin), BLOCK)))
        _search(points, self._origin, self._centres, self._starts, *scratch, labels, distances)
        return labels[: len(points)], distances


@kernel(
    *(given(float32, 2), given(float32, 1), given(float32, 2), given(float32, 1)),
    *(float32[:, ::1], float32[:, ::1], int32[::1], float64[::1]),
)
def _search(
    points: Any, origin: Any, centres: Any, starts: Any, square: Any, block: Any, labels: Any, distances: Any
) -> None:
    (count, width), last = points.shape, len(centres) - 1
    for first in range(0, count, BLOCK):
        for lanes in range(0, BLOCK, 16):
            for start in range(0, width, 16):
                at = min(start, width - 16)  # the last square overlaps the one before
                for lane in range(16):
                    source = min(first + lanes + lane, count - 1) * width + at
                    prefetch(points, source + 16 * width)
                    store(square, lane * 16, load(points, source, 16) - load(origin, at, 16))
                store(square, 0, transpose(load(square, 0, 256)))
                for row in range(16):
                    store(block, (at + row) * BLOCK + lanes, load(square, row * 16, 16))

        best, winner = fill(float32(-np.inf), BLOCK), fill(int32(0), BLOCK)
        for at in range(0, len(centres), 6):  # the last centre fills the last tile
            i, j, k = uint32(at), uint32(min(at + 1, last)), uint32(min(at + 2, last))
            m, n, o = uint32(min(at + 3, last)), uint32(min(at + 4, last)), uint32(min(at + 5, last))
            a, b, c = fill(starts[i], BLOCK), fill(starts[j], BLOCK), fill(starts[k], BLOCK)
            d, e, f = fill(starts[m], BLOCK), fill(starts[n], BLOCK), fill(starts[o], BLOCK)
            for row in range(width):
                x = load(block, row * BLOCK, BLOCK)
                a, b, c = a + x * centres[i, row], b + x * centres[j, row], c + x * centres[k, row]
                d, e, f = d + x * centres[m, row], e + x * centres[n, row], f + x * centres[o, row]
            for centre, scores in (i, a), (j, b), (k, c), (m, d), (n, e), (o, f):
                winner, best = where(scores > best, centre, winner), maximum(scores, best)

        squares = best * -2
        for row in range(width):
            x = load(block, row * BLOCK, BLOCK)
            squares += x * x
        store(labels, first, winner)
        store(square, 0, squares)
        for lane in range(min(BLOCK, count - first)):
            distances[first + lane] = max(square.flat[lane], 0)
