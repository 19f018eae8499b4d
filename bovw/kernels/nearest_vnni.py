"""The nearest byte centre on processors with AVX-512 VNNI, in exact integers and with no distance matrix.

The instruction multiplies unsigned bytes by signed ones, so centres are stored less 128:

    ‖x − c‖² = Σ x·(x − 256) + odd − 2·score,    score = x·(c − 128) − ‖c‖² // 2,    odd = ‖c‖² % 2

The first term belongs to the point alone, so the nearest centre has the highest score. Halving ‖c‖² drops
its last bit, which only matters between equal scores. Storing even centres before odd ones, and keeping the
first of equal scores, restores the exact order, with true ties going to the lowest index.

Points lie across the lanes: 64 points × 6 centres fill 24 of the 32 registers, each point's best score stays
in its own lane, and the centres stream past in order.
"""

from typing import Any

import numpy as np
from numba import int32, int64

from bovw.kernels.jit import given, kernel, subroutine
from bovw.kernels.simd import aligned_empty, dot_bytes, fill, load, maximum, store, where

FEATURE = "avx512vnni"
#: Up to here, 255² × dimensions fits in 32 bits.
MAX_DIMENSIONS = 32_768

_POINTS, _CENTRES = 64, 6
_MINUS_128 = np.int32(-0x7F7F7F80)  # in each of four bytes
_LOWEST = np.int32(-(2**31))


class ByteQuantizer:
    """Finds the nearest of `centres`, (k, d) uint8. Safe to call from many threads."""

    def __init__(self, centres: np.ndarray) -> None:
        norms = np.einsum("ij,ij->i", centres, centres, dtype=np.int32)
        order = np.argsort(norms & 1, kind="stable").astype(np.int32)
        # Copies of the last centre fill the last tile. They never win, since they never come first.
        self._order = np.pad(order, (0, -len(order) % _CENTRES), mode="edge")
        self._norms = norms[self._order]
        quads = _as_quads(centres[self._order] ^ 128)
        self._tiles = np.ascontiguousarray(quads.reshape(-1, _CENTRES, quads.shape[1]).transpose(0, 2, 1))

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The index of each point's nearest centre, int32, and the squared distance to it, int64."""
        quads = _as_quads(points)
        labels, distances = np.empty(len(points), np.int32), np.empty(len(points), np.int64)
        lanes = aligned_empty((quads.shape[1] + 2, _POINTS), np.int32)
        _nearest(quads, self._tiles, self._norms, self._order, lanes, labels, distances)
        return labels, distances


def _as_quads(rows: np.ndarray) -> np.ndarray:
    """Bytes as int32s of four dimensions each, padded with zeros."""
    if rows.shape[1] % 4:
        rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)))
    return np.require(np.ascontiguousarray(rows).view(np.int32), requirements="A")


@subroutine
def _best_scores(lanes: Any, tiles: Any, norms: Any) -> Any:
    """The highest score of each of 64 points, and the stored position of the centre that has it."""
    best, winner = fill(_LOWEST, 64), fill(int32(0), 64)
    for tile in range(len(tiles)):
        at = tile * _CENTRES
        a = fill(int32(-(norms[at] >> 1)), 64)
        b = fill(int32(-(norms[at + 1] >> 1)), 64)
        c = fill(int32(-(norms[at + 2] >> 1)), 64)
        d = fill(int32(-(norms[at + 3] >> 1)), 64)
        e = fill(int32(-(norms[at + 4] >> 1)), 64)
        f = fill(int32(-(norms[at + 5] >> 1)), 64)
        for quad in range(tiles.shape[1]):
            x = load(lanes, quad * _POINTS, 64)
            a = dot_bytes(a, x, tiles[tile, quad, 0])
            b = dot_bytes(b, x, tiles[tile, quad, 1])
            c = dot_bytes(c, x, tiles[tile, quad, 2])
            d = dot_bytes(d, x, tiles[tile, quad, 3])
            e = dot_bytes(e, x, tiles[tile, quad, 4])
            f = dot_bytes(f, x, tiles[tile, quad, 5])
        winner, best = where(a > best, at, winner), maximum(a, best)
        winner, best = where(b > best, at + 1, winner), maximum(b, best)
        winner, best = where(c > best, at + 2, winner), maximum(c, best)
        winner, best = where(d > best, at + 3, winner), maximum(d, best)
        winner, best = where(e > best, at + 4, winner), maximum(e, best)
        winner, best = where(f > best, at + 5, winner), maximum(f, best)
    return best, winner


@kernel(
    given(int32, 2), given(int32, 3), given(int32, 1), given(int32, 1), int32[:, ::1], int32[::1], int64[::1]
)
def _nearest(
    points: Any, tiles: Any, norms: Any, order: Any, lanes: Any, labels: Any, distances: Any
) -> None:
    """`lanes` is scratch: a row for each quad of the 64 points in hand, then two rows for their results."""
    count, quads = points.shape
    for start in range(0, count, _POINTS):
        used = min(_POINTS, count - start)
        for lane in range(used):
            for quad in range(quads):
                lanes[quad, lane] = points[start + lane, quad]

        best, winner = _best_scores(lanes, tiles, norms)
        own = fill(int32(0), 64)  # Σ x·(x − 256), as x·(x − 128) + x·(−128)
        for quad in range(quads):
            x = load(lanes, quad * _POINTS, 64)
            own = dot_bytes(dot_bytes(own, x, x ^ _MINUS_128), x, _MINUS_128)
        store(lanes, quads * _POINTS, winner)
        store(lanes, (quads + 1) * _POINTS, own - best - best)

        for lane in range(used):
            position = lanes[quads, lane]
            labels[start + lane] = order[position]
            distances[start + lane] = lanes[quads + 1, lane] + (norms[position] & 1)
