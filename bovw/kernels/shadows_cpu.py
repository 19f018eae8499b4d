"""Points' shadows on a few axes, as bytes. `screening_cpu` says what they are for."""

from typing import Any

import numpy as np
from numba import float32, int32, uint8

from bovw.kernels.jit import given, kernel
from bovw.kernels.simd import aligned_empty, concatenate, convert, fill, load, maximum, sqrt, store, where
from bovw.kernels.tiles_cpu import BLOCK, GROUP, OFFSET, as_groups, four_from, tile, turn

DIMENSIONS, AXES = 128, 31
#: A block of shadows starts with the groups of its bytes: a coordinate plus 128 for each axis, then the
#: length of the rest, rounded up.
GROUPS = (AXES + 1) // GROUP
#: Its other rows: each point's own term, its squared distance from the middle, and the length of its shadow,
#: which is −1 if that does not fit in bytes.
OWN, SQUARES, LENGTH, ROWS = range(GROUPS, GROUPS + 4)

#: Points reach farther than their centres. At this, under 1% of SIFT's do not fit.
_HEADROOM = 1.35


class Axes:
    """The directions in which `centres`, (k, 128) uint8, vary most, through their `middle`."""

    def __init__(self, centres: np.ndarray) -> None:
        self.middle = centres.mean(axis=0).astype(np.int64) & ~1  # even, so that half its square is whole
        centred = (centres - self.middle).astype(np.float64)
        axes = np.linalg.eigh(centred.T @ centred)[1][:, -AXES:].T
        # Any turn within their space evens out the coordinates, which then make the most of their bytes.
        axes = np.linalg.qr(np.random.default_rng(0).normal(size=(AXES, AXES)))[0] @ axes
        whole = np.rint(axes * (127 / np.abs(axes).max()))
        # Rounding has skewed the axes a little. At this scale no shadow is longer than what casts it.
        length = np.linalg.eigvalsh(whole @ whole.T)[-1] ** 0.5
        self.axes = whole / length
        #: With these, (axes @ x)·(duals @ c) is exactly the part of x·c that lies in the axes' space.
        self.duals = np.linalg.solve(self.axes @ self.axes.T, self.axes)
        #: The distance that a unit of a point's bytes stands for.
        self.step = max(np.abs(centred @ self.axes.T).max() * _HEADROOM / 127, 1 / 16)
        self._arguments = (
            as_groups(np.vstack([whole, self.middle - OFFSET])),
            -np.append(whole @ self.middle, self.middle @ self.middle // 2).astype(np.int32),
            np.float32(1 / (length * self.step)),
            np.float32(1.0001 / self.step**2),  # ample for float32's errors
        )

    def cast(self, points: np.ndarray) -> np.ndarray:
        """(blocks, ROWS, BLOCK) int32, from C-contiguous points."""
        shadows = aligned_empty((-(-len(points) // BLOCK), ROWS, BLOCK), np.int32)
        shapes = (16, 16), (DIMENSIONS // GROUP, BLOCK), (AXES + 1, BLOCK)
        _cast(points, *self._arguments, *(aligned_empty(shape, np.int32) for shape in shapes), shadows)
        return shadows


@kernel(
    *(given(uint8, 2), given(int32, 2), given(int32, 1), float32, float32),
    *(int32[:, ::1], int32[:, ::1], int32[:, ::1], int32[:, :, ::1]),
)
def _cast(
    points: Any, axes: Any, starts: Any, scale: float, square_scale: float,
    square: Any, block: Any, numbers: Any, shadows: Any,
) -> None:  # fmt: skip
    """The last of `axes` is the middle."""
    for index in range(len(shadows)):
        own, position = turn(points, index * BLOCK, starts, square, block), index * ROWS * BLOCK
        for at in range(0, AXES + 1, 4):
            store(numbers, at * BLOCK, concatenate(tile(block, 0, len(block), axes, starts, four_from(at))))
        squares = own - load(numbers, AXES * BLOCK, BLOCK) * 2
        inside = widest = fill(float32(0), BLOCK)
        for axis in range(AXES):
            shadow = convert(load(numbers, axis * BLOCK, BLOCK), float32) * scale
            inside, widest = inside + shadow * shadow, maximum(abs(shadow), widest)
            store(numbers, axis * BLOCK, convert(shadow + 128.5, int32))
        rest = sqrt(convert(squares, float32) * square_scale - inside) + 1
        store(numbers, AXES * BLOCK, convert(rest, int32))

        for group in range(GROUPS):
            packed = fill(int32(0), BLOCK)
            for byte in range(GROUP):
                packed += load(numbers, (group * GROUP + byte) * BLOCK, BLOCK) << byte * 32 // GROUP
            store(shadows, position + group * BLOCK, packed)
        length = convert(sqrt(inside) + 4, int32)  # rounding the coordinates adds up to √31 / 2
        store(shadows, position + OWN * BLOCK, concatenate((own, squares)))
        store(shadows, position + LENGTH * BLOCK, where(maximum(widest * 2, rest) > 254, -1, length))
