"""Counting and summing on the CPU. `portable` has the array twin of each function and documents it."""

from typing import Any

import numpy as np
from numba import float32, float64, int32, int64, intp, uint8, uint32

from bovw.kernels.jit import given, kernel


def _move_points(points: Any, old: Any, new: Any, sums: Any, counts: Any) -> None:
    for point in range(len(points)):
        source, target = old[point], new[point]
        if source != target:
            # With no sign to test in the loops below, they run on vectors.
            to, away = uint32(target), uint32(source)
            counts[target] += 1
            for dimension in range(points.shape[1]):
                sums[to, dimension] += points[point, dimension]
            if source >= 0:
                counts[source] -= 1
                for dimension in range(points.shape[1]):
                    sums[away, dimension] -= points[point, dimension]


#: The kernel for each dtype of points.
move_points = {
    np.dtype(str(point)): kernel(
        given(point, 2), given(int32, 1), given(int32, 1), total[:, ::1], int64[::1]
    )(_move_points)
    for point, total in ((uint8, int64), (float32, float64), (float64, float64))
}


@kernel(
    given(int32, 1),
    given(float32, 2),
    given(int64, 1),
    given(float32, 2),
    intp,
    intp,
    int32[::1],
    int32[:, :, ::1],
)
def count_words(
    labels: Any, xy: Any, starts: Any, sizes: Any, rows: int, columns: int, cells: Any, counts: Any
) -> None:
    """`cells` is scratch. Finding all cells first lets that loop run on vectors."""
    for image in range(len(sizes)):
        width, height = sizes[image, 0], sizes[image, 1]
        for at in range(max(starts[image], 0), starts[image + 1]):
            column = int32((xy[at, 0] + float32(0.5)) * float32(columns) / width)
            row = int32((xy[at, 1] + float32(0.5)) * float32(rows) / height)
            cells[at] = min(max(row, 0), rows - 1) * columns + min(max(column, 0), columns - 1)
        for at in range(starts[image], starts[image + 1]):
            counts[image, cells[at], labels[at]] += 1
