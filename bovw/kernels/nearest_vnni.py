"""The nearest byte centre on processors with AVX-512 VNNI, in exact integers and with no distance matrix.

The instruction multiplies unsigned bytes by signed ones, so centres are stored less 128:

    ‖x − c‖² = Σ x·(x − 256) + odd − 2·score,    score = x·(c − 128) − ‖c‖² // 2,    odd = ‖c‖² % 2

The first term belongs to the point alone, so the nearest centre has the highest score. Halving ‖c‖² drops
its last bit, which only matters between equal scores. Storing even centres before odd ones, and keeping the
first of equal scores, restores the exact order, with true ties going to the lowest index.

Points lie across the lanes: a block of 64 points × 6 centres fills 24 of the 32 registers, each point's best
score stays in its own lane, and the centres stream past. `pruning` explains the optional bounds.
"""

import math
from typing import Any

import numpy as np
from numba import int16, int32, int64, intp, uint32

from bovw.kernels.jit import given, kernel, subroutine
from bovw.kernels.simd import (
    aligned_empty,
    concatenate,
    dot_bytes,
    fill,
    least,
    load,
    maximum,
    prefetch,
    store,
    transpose,
    where,
)
from bovw.runtime.workers import slices

FEATURE = "avx512vnni"
#: Up to here, 255² × dimensions fits in 32 bits.
MAX_DIMENSIONS = 32_768
#: Points in a block.
BLOCK = 64
#: Bounds are whole eighths of a unit of distance.
BOUND_SCALE = 8

_TILE = 6
_MINUS_128 = np.int32(-0x7F7F7F80)  # in each of four bytes
_LOWEST = np.int32(-(2**31))
_NO_SLACK, _NO_DRIFT = np.empty((0, 0), np.int16), np.empty(0, np.int32)


class ByteQuantizer:
    """Finds the nearest of `centres`, (k, d) uint8. Safe to call from many threads."""

    def __init__(self, centres: np.ndarray) -> None:
        self._norms = np.einsum("ij,ij->i", centres, centres, dtype=np.int32)
        self._order = np.argsort(self._norms & 1, kind="stable").astype(np.int32)
        self._centres = _as_quads(centres ^ 128, multiple=1)

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The index of each point's nearest centre, int32, and the squared distance to it, int64."""
        labels, distances = np.empty(len(points), np.int32), np.empty(len(points), np.int64)
        for part in slices(len(points), 64 * BLOCK):  # the blocks stay in cache
            self.search(
                to_blocks(points[part], np.arange(part.stop - part.start)), labels[part], distances[part]
            )
        return labels, distances

    def search(
        self,
        blocks: np.ndarray,
        labels: np.ndarray,
        distances: np.ndarray,
        slack: np.ndarray = _NO_SLACK,
        drift: np.ndarray = _NO_DRIFT,
    ) -> None:
        """Write the labels and distances of points in blocks. With `slack`, `labels` holds the last ones."""
        candidates = np.empty(len(self._order) + _TILE, np.int32)
        scratch = aligned_empty((2 + (len(candidates) if len(slack) else 0), BLOCK), np.int32)
        centres = self._centres, self._norms, self._order
        _search(blocks, *centres, slack, drift, candidates, scratch, labels, distances)


def to_blocks(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`points[rows]` as the kernel reads them: (blocks, 4, quads, 16), with 16 points side by side."""
    quads = _as_quads(points, multiple=16)
    blocks = aligned_empty((-(-len(rows) // BLOCK), 4, quads.shape[1], 16), np.int32)
    _interleave(quads, rows, blocks)
    return blocks


def _as_quads(rows: np.ndarray, multiple: int) -> np.ndarray:
    """Bytes as int32s of four dimensions each, padded with zeros to a multiple of so many."""
    if padding := -rows.shape[1] % (4 * multiple):
        rows = np.pad(rows, ((0, 0), (0, padding)))
    return np.require(np.ascontiguousarray(rows).view(np.int32), requirements="A")


@kernel(given(int32, 2), given(intp, 1), int32[:, :, :, ::1])
def _interleave(points: Any, rows: Any, blocks: Any) -> None:
    quads, last = points.shape[1], len(rows) - 1
    for first in range(0, len(blocks) * BLOCK, 16):
        for lane in range(16):
            row, later = (
                rows[min(first + lane, last)],
                rows[min(first + lane + 32, last)],
            )  # copies fill the end
            for quad in range(0, quads, 16):
                prefetch(points, later * quads + quad + 15)
                store(blocks, first * quads + (quad + lane) * 16, load(points, row * quads + quad, 16))
        for at in range(first * quads, (first + 16) * quads, 256):
            store(blocks, at, transpose(load(blocks, at, 256)))


@subroutine
def _quad(blocks: Any, block: int, quad: int) -> Any:
    """Four dimensions of a block's 64 points."""
    apart = blocks.shape[2] * 16
    at = block * 4 * apart + quad * 16
    return concatenate(
        (
            load(blocks, at, 16),
            load(blocks, at + apart, 16),
            load(blocks, at + 2 * apart, 16),
            load(blocks, at + 3 * apart, 16),
        )
    )


@kernel(
    *(given(int32, 4), given(int32, 2), given(int32, 1), given(int32, 1)),
    *(int16[:, ::1], given(int32, 1), int32[::1], int32[:, ::1], int32[::1], int64[::1]),
)
def _search(
    blocks: Any, centres: Any, norms: Any, order: Any,
    slack: Any, drift: Any, candidates: Any, scratch: Any, labels: Any, distances: Any,
) -> None:  # fmt: skip
    """`scratch` has rows for a block's labels, its distances, and each candidate's scores."""
    pruning, block_size = len(slack) > 0, blocks.shape[2] * BLOCK
    for block in range(len(blocks)):
        first, last = block * BLOCK, min((block + 1) * BLOCK, len(labels))
        count = len(order)
        if pruning:
            own_drift = count = 0
            for point in range(first, last):
                own_drift = max(own_drift, drift[labels[point]])
            for centre in range(len(order)):
                slack[block, centre] = max(slack[block, centre] - drift[centre] - own_drift, 0)
            for position in range(len(order)):
                candidates[count] = order[position]
                count += slack[block, order[position]] == 0
        elif block == 0:
            for position in range(count):
                candidates[position] = order[position]
        for position in range(count, count + _TILE):  # copies fill the last tile, and never come first
            candidates[position] = candidates[count - 1]

        best, winner = fill(_LOWEST, 64), fill(int32(0), 64)
        # The next block is fetched at an even pace, so that memory works while we multiply.
        upcoming, pace = (
            (block + 1) * block_size,
            min(block_size * _TILE // (count * centres.shape[1]) + 1, 16),
        )
        for at in range(0, count, _TILE):
            i, j, k = uint32(candidates[at]), uint32(candidates[at + 1]), uint32(candidates[at + 2])
            m, n, o = uint32(candidates[at + 3]), uint32(candidates[at + 4]), uint32(candidates[at + 5])
            a, b = fill(int32(-(norms[i] >> 1)), 64), fill(int32(-(norms[j] >> 1)), 64)
            c, d = fill(int32(-(norms[k] >> 1)), 64), fill(int32(-(norms[m] >> 1)), 64)
            e, f = fill(int32(-(norms[n] >> 1)), 64), fill(int32(-(norms[o] >> 1)), 64)
            for quad in range(centres.shape[1]):
                prefetch(blocks, upcoming)
                upcoming += pace
                x = _quad(blocks, block, quad)
                a, b = dot_bytes(a, x, centres[i, quad]), dot_bytes(b, x, centres[j, quad])
                c, d = dot_bytes(c, x, centres[k, quad]), dot_bytes(d, x, centres[m, quad])
                e, f = dot_bytes(e, x, centres[n, quad]), dot_bytes(f, x, centres[o, quad])
            winner, best = where(a > best, i, winner), maximum(a, best)
            winner, best = where(b > best, j, winner), maximum(b, best)
            winner, best = where(c > best, k, winner), maximum(c, best)
            winner, best = where(d > best, m, winner), maximum(d, best)
            winner, best = where(e > best, n, winner), maximum(e, best)
            winner, best = where(f > best, o, winner), maximum(f, best)
            if pruning:
                store(scratch, (at + 2) * BLOCK, concatenate((a, b, c, d)))
                store(scratch, (at + 6) * BLOCK, concatenate((e, f)))

        own = fill(int32(0), 64)  # Σ x·(x − 256), as x·(x − 128) + x·(−128)
        for quad in range(centres.shape[1]):
            x = _quad(blocks, block, quad)
            own = dot_bytes(dot_bytes(own, x, x ^ _MINUS_128), x, _MINUS_128)
        store(scratch, 0, concatenate((winner, own - best - best)))
        farthest = 0
        for lane in range(last - first):
            label = scratch[0, lane]
            distance = scratch[1, lane] + (norms[label] & 1)
            labels[first + lane], distances[first + lane] = label, distance
            farthest = max(farthest, distance)

        if pruning:
            radius = math.sqrt(farthest)
            for position in range(count):
                gap = 2 * least(best - load(scratch, (position + 2) * BLOCK, 64)) - 1  # −1 for the odd bit
                margin = math.sqrt(farthest + max(gap, 0)) - radius
                slack[block, candidates[position]] = min(int(BOUND_SCALE * margin), 2**15 - 1)
