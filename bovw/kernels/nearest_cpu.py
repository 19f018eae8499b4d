"""The nearest byte centre on x86 processors, in exact integers and with no distance matrix.

    ‖x − c‖² = ‖x‖² + odd − 2·score,    score = x·c − ‖c‖² // 2,    odd = ‖c‖² % 2

The first term belongs to the point alone, so the nearest centre has the highest score. Halving ‖c‖² drops
its last bit, which only matters between equal scores. Storing even centres before odd ones, and keeping the
first of equal scores, restores the exact order, with true ties going to the lowest index.

Points lie across the lanes: a block of points × 6 centres fills three quarters of the registers, each point's
best score stays in its own lane, and the centres stream past. `pruning` explains the optional bounds.

A lane holds a *group* of dimensions. AVX-512 VNNI multiplies four unsigned bytes by four signed ones, so
there centres are stored less 128, which moves 256·Σx into the point's own term. AVX2's byte product
saturates, so there each block's groups are first split in two, of two 16-bit dimensions each.
"""

import math
from typing import Any

import numpy as np
from numba import int16, int32, int64, intp, uint32

from bovw.kernels.jit import given, kernel, subroutine, target_has
from bovw.kernels.simd import (
    aligned_empty,
    concatenate,
    dot_bytes,
    dot_pairs,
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

_HAS_VNNI = target_has("avx512vnni")
#: What the kernel runs on here, or None where it cannot run.
INSTRUCTIONS = "AVX-512 VNNI" if _HAS_VNNI else "AVX2" if target_has("avx2") else None
#: Up to here, 255² × dimensions fits in 32 bits.
MAX_DIMENSIONS = 32_768
#: Points in a block.
BLOCK = 64 if _HAS_VNNI else 16
#: Bounds are whole eighths of a unit of distance.
BOUND_SCALE = 8

_TILE = 6
_dot = dot_bytes if _HAS_VNNI else dot_pairs
_MINUS_128 = np.int32(-0x7F7F7F80)  # in each of four bytes
_EVEN_BYTES = np.int32(0x00FF00FF)
_LOWEST = np.int32(-(2**31))
_NO_SLACK, _NO_DRIFT = np.empty((0, 0), np.int16), np.empty(0, np.int32)


class ByteQuantizer:
    """Finds the nearest of `centres`, (k, d) uint8. Safe to call from many threads."""

    def __init__(self, centres: np.ndarray) -> None:
        self._norms = np.einsum("ij,ij->i", centres, centres, dtype=np.int32)
        self._order = np.argsort(self._norms & 1, kind="stable").astype(np.int32)
        self._centres = groups = _as_groups(centres ^ 128 if _HAS_VNNI else centres, multiple=1)
        if not _HAS_VNNI:
            self._centres = np.dstack([groups, groups >> 8]).reshape(len(groups), -1) & _EVEN_BYTES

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
        split = aligned_empty((1, 1, 2 * blocks.shape[2], 16), np.int32)
        _search(blocks, *centres, slack, drift, candidates, split, scratch, labels, distances)


def to_blocks(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`points[rows]` as the kernel reads them: (blocks, BLOCK / 16, groups, 16), 16 points side by side."""
    groups = _as_groups(points, multiple=16)
    blocks = aligned_empty((-(-len(rows) // BLOCK), BLOCK // 16, groups.shape[1], 16), np.int32)
    _interleave(groups, rows, blocks)
    return blocks


def _as_groups(rows: np.ndarray, multiple: int) -> np.ndarray:
    """Bytes as an int32 for each four dimensions, padded with zeros to a multiple of so many."""
    if padding := -rows.shape[1] % (4 * multiple):
        rows = np.pad(rows, ((0, 0), (0, padding)))
    return np.require(np.ascontiguousarray(rows).view(np.int32), requirements="A")


@kernel(given(int32, 2), given(intp, 1), int32[:, :, :, ::1])
def _interleave(points: Any, rows: Any, blocks: Any) -> None:
    groups, last = points.shape[1], len(rows) - 1
    for first in range(0, len(blocks) * BLOCK, 16):
        for lane in range(16):
            row, later = (
                rows[min(first + lane, last)],
                rows[min(first + lane + 32, last)],
            )  # copies fill the end
            for group in range(0, groups, 16):
                prefetch(points, later * groups + group + 15)
                store(blocks, first * groups + (group + lane) * 16, load(points, row * groups + group, 16))
        for at in range(first * groups, (first + 16) * groups, 256):
            store(blocks, at, transpose(load(blocks, at, 256)))


@subroutine
def _group(blocks: Any, block: int, group: int) -> Any:
    """One group of dimensions of a block's points."""
    apart = blocks.shape[2] * 16
    at = block * (BLOCK // 16) * apart + group * 16
    if not _HAS_VNNI:
        return load(blocks, at, 16)
    return concatenate(
        (
            load(blocks, at, 16),
            load(blocks, at + apart, 16),
            load(blocks, at + 2 * apart, 16),
            load(blocks, at + 3 * apart, 16),
        )
    )


@subroutine
def _readable(blocks: Any, block: int, split: Any) -> Any:
    """The array and index at which `_dot` can read a block."""
    if _HAS_VNNI:
        return blocks, block
    for group in range(blocks.shape[2]):
        prefetch(blocks, ((block + 1) * blocks.shape[2] + group) * 16)
        x = _group(blocks, block, group)
        store(split, group * 32, concatenate((x & _EVEN_BYTES, (x >> 8) & _EVEN_BYTES)))
    return split, 0


@subroutine
def _own_term(blocks: Any, block: int) -> Any:
    """‖x‖², or for centres less 128, Σ x·(x − 256) as x·(x − 128) + x·(−128)."""
    own = fill(int32(0), BLOCK)
    for group in range(blocks.shape[2]):
        x = _group(blocks, block, group)
        own = _dot(_dot(own, x, x ^ _MINUS_128), x, _MINUS_128) if _HAS_VNNI else _dot(own, x, x)
    return own


@kernel(
    *(given(int32, 4), given(int32, 2), given(int32, 1), given(int32, 1)),
    *(int16[:, ::1], given(int32, 1), int32[::1], int32[:, :, :, ::1], int32[:, ::1]),
    *(int32[::1], int64[::1]),
)
def _search(
    blocks: Any, centres: Any, norms: Any, order: Any,
    slack: Any, drift: Any, candidates: Any, split: Any, scratch: Any, labels: Any, distances: Any,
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

        points, place = _readable(blocks, block, split)
        best, winner = fill(_LOWEST, BLOCK), fill(int32(0), BLOCK)
        # The next block is fetched at an even pace, so that memory works while we multiply.
        upcoming, pace = (
            (block + 1) * block_size,
            min(block_size * _TILE // (count * centres.shape[1]) + 1, 16),
        )
        for at in range(0, count, _TILE):
            i, j, k = uint32(candidates[at]), uint32(candidates[at + 1]), uint32(candidates[at + 2])
            m, n, o = uint32(candidates[at + 3]), uint32(candidates[at + 4]), uint32(candidates[at + 5])
            a, b = fill(int32(-(norms[i] >> 1)), BLOCK), fill(int32(-(norms[j] >> 1)), BLOCK)
            c, d = fill(int32(-(norms[k] >> 1)), BLOCK), fill(int32(-(norms[m] >> 1)), BLOCK)
            e, f = fill(int32(-(norms[n] >> 1)), BLOCK), fill(int32(-(norms[o] >> 1)), BLOCK)
            for group in range(centres.shape[1]):
                if _HAS_VNNI:
                    prefetch(blocks, upcoming)
                    upcoming += pace
                x = _group(points, place, group)
                a, b = _dot(a, x, centres[i, group]), _dot(b, x, centres[j, group])
                c, d = _dot(c, x, centres[k, group]), _dot(d, x, centres[m, group])
                e, f = _dot(e, x, centres[n, group]), _dot(f, x, centres[o, group])
            winner, best = where(a > best, i, winner), maximum(a, best)
            winner, best = where(b > best, j, winner), maximum(b, best)
            winner, best = where(c > best, k, winner), maximum(c, best)
            winner, best = where(d > best, m, winner), maximum(d, best)
            winner, best = where(e > best, n, winner), maximum(e, best)
            winner, best = where(f > best, o, winner), maximum(f, best)
            if pruning:
                store(scratch, (at + 2) * BLOCK, concatenate((a, b, c, d)))
                store(scratch, (at + 6) * BLOCK, concatenate((e, f)))

        store(scratch, 0, concatenate((winner, _own_term(points, place) - best - best)))
        farthest = 0
        for lane in range(last - first):
            label = scratch[0, lane]
            distance = scratch[1, lane] + (norms[label] & 1)
            labels[first + lane], distances[first + lane] = label, distance
            farthest = max(farthest, distance)

        if pruning:
            radius = math.sqrt(farthest)
            for position in range(count):
                gap = 2 * least(best - load(scratch, (position + 2) * BLOCK, BLOCK)) - 1  # −1 for the odd bit
                margin = math.sqrt(farthest + max(gap, 0)) - radius
                slack[block, candidates[position]] = min(int(BOUND_SCALE * margin), 2**15 - 1)
