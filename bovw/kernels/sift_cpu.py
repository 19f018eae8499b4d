"""Dense SIFT on the CPU, in one pass down the image.

Each pixel's gradient votes for two of 8 orientations, and a cell is those votes under a triangular filter.
The filter is separable and is evaluated only where some descriptor has a cell:

    pixel row → votes → filtered across, at the cell columns → filtered down, at the cell rows → descriptors

Each stage keeps only the last few rows, in a ring, so the working set stays in cache at any image height.
The 8 orientations are innermost throughout, which makes every step a plain vector operation.
"""

import math
import threading
from functools import lru_cache
from typing import Any

import numpy as np
from numba import boolean, float32, int32, intp, uint8

from bovw.kernels.jit import given, kernel, subroutine
from bovw.kernels.sift_geometry import count_positions, triangle_weights, window_weights
from bovw.kernels.simd import (
    aligned_empty,
    concatenate,
    convert,
    fill,
    load,
    maximum,
    minimum,
    repeat,
    sqrt,
    store,
    total,
    where,
)

_EPSILON = np.finfo(np.float32).eps
_ORIENTATIONS = np.tile(np.arange(8, dtype=np.float32), 2)


def describe(image: np.ndarray, step: int, bin_size: int, root: bool, out: np.ndarray) -> None:
    """Fill `out`, (n, 128) uint8, with the descriptors of a grey uint8 image, row by row."""
    if len(out):
        workspace = _workspace(threading.get_ident(), image.shape[1], step, bin_size)
        _describe(np.ascontiguousarray(image), step, bin_size, root, *workspace, out)


@lru_cache(maxsize=64)
def _workspace(thread: int, width: int, step: int, bin_size: int) -> tuple[np.ndarray, ...]:
    """The geometry, and one thread's scratch. For a small image, making them takes as long as using them."""
    columns, first_cells = _cell_columns(width, step, bin_size)
    dx, dy = np.zeros((2, width + -width % 16), np.float32)
    # Pixel 0's votes, after bin_size − 1 copies of them, start on a cache line.
    votes = aligned_empty(((width + 2 * bin_size + 1) * 8,), np.float32)[(bin_size - 1) % 2 * 8 :]
    # Rings have a power of two of rows, so that a mask finds a row's place.
    across = aligned_empty((1 << (2 * bin_size - 2).bit_length(), len(columns) * 8), np.float32)
    cells = aligned_empty((1 << (3 * bin_size).bit_length(), len(columns) * 8), np.float32)
    some, scales = aligned_empty((16, 128), np.float32), np.ones(16, np.float32)
    geometry = columns, first_cells, triangle_weights(bin_size), window_weights(bin_size)
    return *geometry, dx, dy, votes, across, cells, some, scales


@lru_cache(maxsize=256)
def _cell_columns(width: int, step: int, bin_size: int) -> tuple[np.ndarray, np.ndarray]:
    """The pixel columns that hold a cell, and each descriptor's first cell as an index into them.

    Columns are ordered by their remainder modulo the bin size, which puts the four cells of a descriptor's
    row side by side. The last is repeated up to a multiple of 8, the number that the kernel takes at once.
    """
    cells = np.arange(count_positions(width, step, bin_size))[:, None] * step + np.arange(4) * bin_size
    keys, index = np.unique(cells % bin_size * width + cells, return_inverse=True)
    return np.pad(keys % width, (0, -len(keys) % 8), mode="edge"), index.ravel()[::4].copy()


@subroutine
def _gradients(image: Any, y: int, dx: Any, dy: Any) -> None:
    """Central differences along row y, and one-sided ones at the image's border."""
    height, width = image.shape
    above, below = max(y - 1, 0), min(y + 1, height - 1)
    half = float32(0.5)
    scale = half if 0 < y < height - 1 else float32(1)
    for x in range(width):
        dy[x] = scale * (float32(image[below, x]) - float32(image[above, x]))
    for x in range(width - 2):
        dx[x + 1] = half * (float32(image[y, x + 2]) - float32(image[y, x]))
    dx[0] = float32(image[y, 1]) - float32(image[y, 0])
    dx[width - 1] = float32(image[y, width - 1]) - float32(image[y, width - 2])


@subroutine
def _to_polar(dx: Any, dy: Any) -> None:
    """Replace dx by the magnitude, and dy by the angle in eighths of a turn, from 0 to 8."""
    for x in range(0, len(dx), 16):
        across, down = load(dx, x, 16), load(dy, x, 16)
        # VLFeat's cubic stand-in for atan2 is off by up to 0.006 rad: enough to show in the bytes.
        rise = abs(down) + _EPSILON
        ratio = (abs(across) - rise) / (abs(across) + rise)
        angle = (ratio * ratio * 0.1821 - 0.9675) * ratio * (4 / math.pi) + 1
        zero = fill(float32(0), 16)
        angle = where(zero > across, zero - angle + 4, angle)
        store(dy, x, where(zero > down, zero - angle + 8, angle))
        store(dx, x, sqrt(across * across + down * down))


@subroutine
def _vote(magnitudes: Any, angles: Any, width: int, reach: int, votes: Any) -> None:
    """Share each magnitude between the two nearest orientations. The edge pixels repeat `reach` times."""
    orientations = load(_ORIENTATIONS, 0, 16)
    for x in range(0, width, 2):
        gap = abs(repeat(load(angles, x, 2), 8) - orientations)
        share = maximum(abs(gap - 4) - 3, 0)  # 1 − the gap measured round the circle
        store(votes, (reach + x) * 8, share * repeat(load(magnitudes, x, 2), 8))
    first, last = load(votes, reach * 8, 8), load(votes, (reach + width - 1) * 8, 8)
    for x in range(reach):
        store(votes, x * 8, first)
        store(votes, (reach + width + x) * 8, last)


@subroutine
def _filter_across(votes: Any, columns: Any, triangle: Any, ring: Any, start: int) -> None:
    for cell in range(0, len(columns), 4):
        a, b, c, d = columns[cell] * 8, columns[cell + 1] * 8, columns[cell + 2] * 8, columns[cell + 3] * 8
        first = second = third = fourth = fill(float32(0), 8)
        for tap in range(len(triangle)):
            first += load(votes, a + tap * 8, 8) * triangle[tap]
            second += load(votes, b + tap * 8, 8) * triangle[tap]
            third += load(votes, c + tap * 8, 8) * triangle[tap]
            fourth += load(votes, d + tap * 8, 8) * triangle[tap]
        store(ring, start + cell * 8, concatenate((first, second, third, fourth)))


@subroutine
def _filter_down(ring: Any, y: int, height: int, triangle: Any, cells: Any, start: int) -> None:
    rows, length = ring.shape
    top = y - len(triangle) // 2
    for at in range(0, length, 64):
        sums = fill(float32(0), 64)
        for tap in range(len(triangle)):
            row = min(max(top + tap, 0), height - 1) & (rows - 1)
            sums += load(ring, row * length + at, 64) * triangle[tap]
        store(cells, start + at, sums)


@subroutine
def _normalise(some: Any, count: int, root: bool, scales: Any, out: Any, done: int) -> None:
    """Unit length, clipped at 0.2 so that no edge dominates, unit length again, then times 512.

    For `some`, up to 16 descriptors whose squared lengths are in `scales`. One alone would spend most of
    its time waiting for its roots and divisions.
    """
    store(scales, 0, fill(float32(1), 16) / (sqrt(load(scales, 0, 16)) + _EPSILON))
    for index in range(count):
        descriptor = minimum(load(some, index * 128, 128) * scales[index], 0.2)
        if root:
            descriptor = sqrt(descriptor)
        store(some, index * 128, descriptor)
        scales[index] = total(descriptor * descriptor)
    store(scales, 0, fill(float32(512), 16) / (sqrt(load(scales, 0, 16)) + _EPSILON))
    for index in range(count):
        descriptor = minimum(load(some, index * 128, 128) * scales[index], 255)
        store(out, (done + index) * 128, convert(convert(descriptor, int32), uint8))


@kernel(
    *(given(uint8, 2), intp, intp, boolean),
    *(given(intp, 1), given(intp, 1), given(float32, 1), given(float32, 1)),
    *(float32[::1], float32[::1], float32[::1], float32[:, ::1], float32[:, ::1]),
    *(float32[:, ::1], float32[::1], uint8[:, ::1]),
)
def _describe(
    image: Any, step: int, bin_size: int, root: bool,
    columns: Any, first_cells: Any, triangle: Any, window: Any,
    dx: Any, dy: Any, votes: Any, across: Any, cells: Any,
    some: Any, scales: Any, out: Any,
) -> None:  # fmt: skip
    height, width = image.shape
    last_top = (len(out) // len(first_cells) - 1) * step
    ring, length = len(cells) - 1, cells.shape[1]
    rows_read = done = 0
    for y in range(last_top + 3 * bin_size + 1):
        while rows_read < min(y + bin_size, height):
            _gradients(image, rows_read, dx, dy)
            _to_polar(dx, dy)
            _vote(dx, dy, width, bin_size - 1, votes)
            _filter_across(votes, columns, triangle, across, (rows_read & (len(across) - 1)) * length)
            rows_read += 1

        for top in range(y, y - 4 * bin_size, -bin_size):
            if 0 <= top <= last_top and top % step == 0:  # some descriptor has a row of cells on y
                _filter_down(across, y, height, triangle, cells, (y & ring) * length)
                break

        top = y - 3 * bin_size
        if top >= 0 and top % step == 0:  # that was the last row of cells for a row of descriptors
            for first in range(0, len(first_cells), 16):
                count = min(16, len(first_cells) - first)
                for index in range(count):
                    at = first_cells[np.uintp(first + index)] * 8
                    rows = (
                        load(cells, (top & ring) * length + at, 32),
                        load(cells, ((top + bin_size) & ring) * length + at, 32),
                        load(cells, ((top + 2 * bin_size) & ring) * length + at, 32),
                        load(cells, (y & ring) * length + at, 32),
                    )
                    descriptor = concatenate(rows) * load(window, 0, 128)
                    store(some, index * 128, descriptor)
                    scales[index] = total(descriptor * descriptor)
                _normalise(some, count, root, scales, out, done)
                done += count
