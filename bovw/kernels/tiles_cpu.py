"""Products of points and centres on x86 processors, of bytes or of float32, for the searches to build on.

Points lie across the lanes and centres stream past: a *tile* is a block of points × 4 centres, and stays in
registers. A lane holds a *group* of one point's dimensions: one float, or an int32 of bytes.

AVX-512 VNNI multiplies four unsigned bytes by four signed ones, so there centres are stored less 128, which
moves 256·Σx into the point's own term. AVX2's byte product saturates, so there a group is two bytes, each
widened to 16 bits.
"""

from typing import Any

import numpy as np
from numba import float32, int16, int32, uint8

from bovw.kernels.jit import by_types, subroutine, target_has
from bovw.kernels.simd import (
    convert,
    dot_bytes,
    dot_pairs,
    fill,
    load,
    maximum,
    prefetch,
    store,
    transpose,
    view,
    where,
)

_HAS_VNNI = target_has("avx512vnni")
#: What the kernels run on here, or None where they cannot run.
INSTRUCTIONS = "AVX-512 VNNI" if _HAS_VNNI else "AVX2" if target_has("avx2") else None
#: Points in a block, and bytes in a group.
BLOCK, GROUP = (64, 4) if _HAS_VNNI else (16, 2)
#: What is taken off a byte centre.
OFFSET = 128 if _HAS_VNNI else 0

_MINUS_128 = np.int32(-0x7F7F7F80)  # in each of four bytes
_dot = dot_bytes if _HAS_VNNI else dot_pairs


def padded(rows: np.ndarray) -> np.ndarray:
    """C-contiguous rows of bytes, with zeros up to a multiple of 16 groups."""
    padding = -rows.shape[1] % (16 * GROUP)
    return np.ascontiguousarray(np.pad(rows, ((0, 0), (0, padding))) if padding else rows)


def as_groups(signed: np.ndarray) -> np.ndarray:
    """Rows of small whole numbers as the right side of `multiply`."""
    return signed.astype(np.int8 if _HAS_VNNI else np.int16, order="C").view(np.int32)


def whole_tiles(rows: np.ndarray) -> np.ndarray:
    """Copies of the last row fill the last tile. They come later, so they win no tie."""
    return rows[np.minimum(np.arange(len(rows) + -len(rows) % 4), len(rows) - 1)]


@by_types
def multiply(sums: Any, left: Any, right: Any) -> Any:
    """Add the dot product of each lane's groups to `sums`."""
    if sums.dtype == float32:
        return lambda sums, left, right: sums + left * right
    return lambda sums, left, right: _dot(sums, left, right)


@by_types
def _add_own(sums: Any, x: Any) -> Any:
    if _HAS_VNNI and sums.dtype == int32:  # x·(x − 256) as x·(x − 128) + x·(−128)
        return lambda sums, x: _dot(_dot(sums, x, x ^ _MINUS_128), x, _MINUS_128)
    return lambda sums, x: multiply(sums, x, x)


@by_types
def load_groups(points: Any, position: Any, lanes: Any) -> Any:
    """So many groups of an array of bytes, from the byte at `position` on."""
    count = lanes.literal_value * GROUP
    if _HAS_VNNI:
        return lambda points, position, lanes: view(load(points, position, count), int32)
    return lambda points, position, lanes: view(convert(load(points, position, count), int16), int32)


@subroutine
def as_bytes(groups: Any) -> Any:
    """What `load_groups` was given."""
    if _HAS_VNNI:
        return view(groups, uint8)
    return convert(view(groups, int16), uint8)


@by_types
def _load_lanes(block: Any, position: Any) -> Any:
    if block.dtype == uint8:
        return lambda block, position: load_groups(block, position * GROUP, BLOCK)
    return lambda block, position: load(block, position, BLOCK)


@by_types
def _read(points: Any, origin: Any, row: Any, group: Any) -> Any:
    if points.dtype == uint8:
        return lambda points, origin, row, group: load_groups(
            points, row * points.shape[1] + group * GROUP, 16
        )
    return lambda points, origin, row, group: (
        load(points, row * points.shape[1] + group, 16) - load(origin, group, 16)
    )


@subroutine
def turn(points: Any, first: int, origin: Any, square: Any, block: Any) -> Any:
    """Lay the points from `first` on across `block`, (groups, BLOCK), and return the own term of each.

    That is ‖x‖² − 2·OFFSET·Σx for bytes. Floats are measured from `origin`. `square` is 16 × 16 of scratch.
    """
    (count, width), groups = points.shape, len(block)
    for lanes in range(0, BLOCK, 16):
        for start in range(0, groups, 16):
            at = min(start, groups - 16)  # the last square overlaps the one before
            for lane in range(16):
                row = min(first + lanes + lane, count - 1)  # copies fill the last block
                prefetch(points, (row + BLOCK) * width + at * (width // groups))
                store(square, lane * 16, _read(points, origin, row, at))
            store(square, 0, transpose(load(square, 0, 256)))
            for group in range(16):
                store(block, (at + group) * BLOCK + lanes, load(square, group * 16, 16))
    own = fill(block.dtype.type(0), BLOCK)
    for group in range(groups):
        own = _add_own(own, load(block, group * BLOCK, BLOCK))
    return own


@subroutine
def tile(
    block: Any,
    position: int,
    groups: int,
    centres: Any,
    starts: Any,
    four: Any,
    ahead: int = 0,
    pace: int = 0,
) -> Any:
    """For each of `four` centres: its start plus its product with the points of the block at `position`.

    With a `pace`, each group also fetches a part of `block` from memory, from `ahead` on.
    """
    i, j, k, m = np.uintp(four[0]), np.uintp(four[1]), np.uintp(four[2]), np.uintp(four[3])
    a, b = fill(starts[i], BLOCK), fill(starts[j], BLOCK)
    c, d = fill(starts[k], BLOCK), fill(starts[m], BLOCK)
    for group in range(groups):
        if pace:
            prefetch(block, ahead + group * pace)
        x = _load_lanes(block, position + group * BLOCK)
        a, b = multiply(a, x, centres[i, group]), multiply(b, x, centres[j, group])
        c, d = multiply(c, x, centres[k, group]), multiply(d, x, centres[m, group])
    return a, b, c, d


@subroutine
def four_from(first: int) -> Any:
    return first, first + 1, first + 2, first + 3


@subroutine
def keep_best(scores: Any, centre: int, winner: Any, best: Any) -> Any:
    """Each lane's `winner` and `best` score so far. The first of equals stays."""
    return where(scores > best, centre, winner), maximum(scores, best)
