"""The nearest of many SIFT words, exactly, from about a third of the products.

Centres are means, so they lie close to a flat space of few dimensions. Measure from their middle, and split
each vector into its *shadow* on 31 axes of that space and the rest. By Cauchy and Schwarz,

    x·c ≤ shadow(x)·shadow(c) + ‖rest of x‖·‖rest of c‖

which is a dot product of 32 numbers. In bytes, with the worst case of their rounding added, it bounds each
centre's score, x·c − ‖c‖²/2, from above. The tile of four centres with the highest bound is scored in full,
and so is any whose bound reaches that score: about five of 100. No other centre can win or tie.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numba import float32, int16, int32, int64, uint8, uint16, uint32

from bovw.kernels.jit import given, kernel, subroutine
from bovw.kernels.nearest_cpu import Quantizer
from bovw.kernels.shadows_cpu import DIMENSIONS, GROUPS, LENGTH, OWN, ROWS, SQUARES, Axes
from bovw.kernels.simd import (
    aligned_empty,
    as_bits,
    convert,
    count_bits,
    fill,
    least,
    load,
    lowest_bit,
    maximum,
    minimum,
    prefetch,
    store,
    totals,
    where,
)
from bovw.kernels.tiles_cpu import (
    BLOCK,
    GROUP,
    OFFSET,
    as_groups,
    four_from,
    keep_best,
    load_groups,
    multiply,
    tile,
    whole_tiles,
)

#: Axes that miss more of the centres' spread leave too many rivals. Of single descriptors they miss 25%.
_MAX_MISSED = 0.14
#: The 32 products add up to under 2¹⁹, and ‖c‖²/2 is capped there. Less this many bits, a bound fits in 16.
_SHIFT, _CAP = 5, 2**19 - 2**10
_LOWEST, _HIGHEST = -(2**15), 2**15 - 1


def suits(centres: np.ndarray) -> bool:
    """With fewer centres, casting the shadows costs more than it saves. Tiles are numbered in 16 bits."""
    return centres.dtype == np.uint8 and centres.shape[1] == DIMENSIONS and 128 <= len(centres) <= 4 * 2**16


class ScreenedQuantizer:
    """Answers as `Quantizer` does, and screens once that pays. Safe to call from many threads."""

    def __init__(self, centres: np.ndarray) -> None:
        self._centres, self._plain = centres.copy(), Quantizer(centres)
        #: How many more points it takes to save the time that goes into the bounds and the axes.
        self._wait = 2**14 + 2**23 // len(centres)

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self._wait -= len(points)
        if self._wait > 0 or self._screen.missed > _MAX_MISSED:
            return self._plain(points)
        labels, distances = self._screen(np.ascontiguousarray(points))
        if len(left := np.flatnonzero(labels < 0)):
            labels[left], distances[left] = self._plain(points[left])
        return labels, distances

    @cached_property
    def _screen(self) -> "Screen":
        return Screen(self._centres)


class Screen:
    """The bounds of `centres`, (k, 128) uint8."""

    def __init__(self, centres: np.ndarray) -> None:
        self._axes = axes = Axes(centres)
        order = whole_tiles(np.arange(len(centres)))
        centres, centred = centres[order], centres[order] - axes.middle.astype(np.float64)
        shadows, squares = centred @ axes.duals.T, np.einsum("ij,ij->i", centred, centred)
        rests = np.sqrt(np.maximum(squares - np.einsum("ij,ij->i", shadows, centred @ axes.axes.T), 0))
        #: The share of the centres' spread that the axes miss.
        self.missed = rests @ rests / max(squares.sum(), 1)

        step = max(np.abs(shadows).max(), rests.max(), 8) / 126
        shadows, unit = shadows / step, step * axes.step
        codes = np.rint(shadows)
        # A point's coordinate is up to half a unit off, and is stored plus 128.
        slack = 0.501 * np.abs(shadows).sum(axis=1) - 128 * codes.sum(axis=1)
        groups = aligned_empty((len(centres), DIMENSIONS // GROUP), np.int32)
        groups[:] = as_groups(centres.astype(np.int16) - OFFSET)
        self._arguments = (
            as_groups(np.column_stack([codes, np.floor(rests / step + 1.001)])),
            np.ceil(slack - np.minimum(squares / (2 * unit), _CAP)).astype(np.int32),
            groups,
            np.einsum("ij,ij->i", centres, centres, dtype=np.int64) << 32 | order,
            np.float32(0.5 / unit),
            np.float32(np.linalg.norm(shadows - codes, axis=1).max()),
        )

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Labels, int32, and squared distances, int64. A point that the bounds do not help gets −1."""
        tiles = len(self._arguments[0]) // 4
        labels, distances = np.empty(len(points), np.int32), np.empty(len(points), np.int64)
        bounds, keys = aligned_empty((tiles + 1, BLOCK), np.int16), aligned_empty((BLOCK, 4), np.int64)
        scratch = bounds, keys, np.empty(BLOCK, np.int32), *np.empty((2, tiles), np.int64)
        _screen(points, self._axes.cast(points), *self._arguments, *scratch, labels, distances)
        return labels, distances


@subroutine
def _keys(points: Any, point: int, centres: Any, norms: Any, number: int) -> Any:
    """For each centre of a tile: the squared distance less the point's own term, then 32 bits of index."""
    a = b = c = d = fill(int32(0), 16)
    row = DIMENSIONS // GROUP
    for group in range(0, row, 16):
        x, at = load_groups(points, point * DIMENSIONS + group * GROUP, 16), number * 4 * row + group
        a, b = multiply(a, x, load(centres, at, 16)), multiply(b, x, load(centres, at + row, 16))
        c, d = (
            multiply(c, x, load(centres, at + 2 * row, 16)),
            multiply(d, x, load(centres, at + 3 * row, 16)),
        )
    return load(norms, number * 4, 4) - (convert(totals((a, b, c, d)), int64) << 33)


@subroutine
def _bar(shadows: Any, position: int, costs: Any, scale: float, error: float) -> Any:
    """The bound that a tile must pass to rival each point's guess. None can, for a point with no shadow."""
    length = load(shadows, position + LENGTH * BLOCK, BLOCK)
    twice = load(shadows, position + SQUARES * BLOCK, BLOCK) - load(shadows, position + OWN * BLOCK, BLOCK)
    score = convert(twice - load(costs, 0, BLOCK), float32) * scale - convert(length, float32) * error - 2
    score = minimum(maximum(score, (_LOWEST + 1) << _SHIFT), _HIGHEST << _SHIFT)
    return convert(
        where(length > 0, (convert(score, int32) >> _SHIFT) - 1, fill(int32(_HIGHEST), BLOCK)), int16
    )


@kernel(
    *(given(uint8, 2), given(int32, 3)),
    *(given(int32, 2), given(int32, 1), given(int32, 2), given(int64, 1), float32, float32),
    *(int16[:, ::1], int64[:, ::1], int32[::1], int64[::1], int64[::1], int32[::1], int64[::1]),
)
def _screen(
    points: Any, shadows: Any,
    codes: Any, starts: Any, centres: Any, norms: Any, scale: float, error: float,
    bounds: Any, keys: Any, costs: Any, masks: Any, rivals: Any, labels: Any, distances: Any,
) -> None:  # fmt: skip
    """`error` is the longest gap between a centre's shadow and its `codes`."""
    last, tiles = len(points) - 1, len(codes) // 4
    for index in range(len(shadows)):
        first, position = index * BLOCK, index * ROWS * BLOCK
        best, guesses = fill(int16(_LOWEST), BLOCK), fill(int16(0), BLOCK)
        for number in range(tiles):
            if number < BLOCK // 4:  # memory works while we multiply
                for line in range(8):
                    prefetch(points, (first + number * 4) * DIMENSIONS + line * 64)
            a, b, c, d = tile(shadows, position, GROUPS, codes, starts, four_from(number * 4))
            bound = convert(maximum(maximum(a, b), maximum(c, d)) >> _SHIFT, int16)
            store(bounds, number * BLOCK, bound)
            guesses, best = keep_best(bound, number, guesses, best)

        store(bounds, tiles * BLOCK, guesses)
        for lane in range(BLOCK):
            guess = uint16(bounds[tiles, lane])
            found = _keys(points, min(first + lane, last), centres, norms, guess)
            store(keys, lane * 4, found)
            costs[lane], bounds[guess, lane] = least(found) >> 32, _LOWEST

        bar, count, pairs = _bar(shadows, position, costs, scale, error), 0, 0
        for number in range(tiles):  # with no branch to mispredict
            mask = as_bits(load(bounds, number * BLOCK, BLOCK) > bar)
            masks[uint32(count)], rivals[uint32(count)] = mask, number
            count, pairs = count + (mask != 0), pairs + count_bits(mask)
        is_worthwhile = pairs < tiles * BLOCK // 2

        for at in range(count if is_worthwhile else 0):
            mask, number = masks[at], rivals[at]
            while mask:
                lane, mask = lowest_bit(mask), mask & (mask - 1)
                found = _keys(points, min(first + lane, last), centres, norms, number)
                store(keys, lane * 4, minimum(load(keys, lane * 4, 4), found))

        for lane in range(min(BLOCK, len(points) - first)):
            key = least(load(keys, lane * 4, 4))
            labels[first + lane] = int32(key) if is_worthwhile and shadows[index, LENGTH, lane] > 0 else -1
            distances[first + lane] = shadows[index, OWN, lane] + (key >> 32)
