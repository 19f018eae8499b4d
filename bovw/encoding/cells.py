"""Spatial cells: the image cut into grids, so that a vector says where things are as well as what."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from bovw.kernels.batch import Array, DescriptorBatch
from bovw.kernels.portable import locate_cells

#: Grids as (rows, columns), coarsest first. A pyramid of three levels is ((1, 1), (2, 2), (4, 4)).
Grids: TypeAlias = tuple[tuple[int, int], ...]


def count_cells(grids: Grids) -> int:
    return sum(rows * columns for rows, columns in grids)


def pyramid_weights(grids: Grids) -> list[float]:
    """Lazebnik's weights, such as ¼ ¼ ½: a match in a finer grid counts double. They add up to 1."""
    finest = len(grids) - 1
    return [0.5 ** (finest - max(level, 1) + 1) for level in range(len(grids))]


def cells_of(xp: Any, batch: DescriptorBatch, rows: int, columns: int) -> Array:
    """(n,) int64: each descriptor's cell, counted by image, then row, then column."""
    return xp.concatenate(
        [
            locate_cells(xp, batch.xy[span], batch.sizes[image], rows, columns) + image * rows * columns
            for image, span in enumerate(batch.spans())
        ]
    )


def pool(grids: Grids, gather: Callable[[int, int], Array], how: str = "sum") -> list[Array]:
    """`gather(rows, columns)`, which is (images, cells, values), for each grid.

    A grid whose cells are made of the last grid's takes their "sum" or "max" instead of gathering again.
    """
    rows, columns = grids[-1]
    finest = gather(rows, columns)

    def coarser(r: int, c: int) -> Array:
        if rows % r or columns % c:
            return gather(r, c)
        nested = finest.reshape(len(finest), r, rows // r, c, columns // c, -1)
        return getattr(nested, how)(axis=(2, 4)).reshape(len(finest), r * c, -1)

    return [*(coarser(*grid) for grid in grids[:-1]), finest]


def join_evenly(xp: Any, grids: list[Array], *, roots: bool) -> Array:
    """One image's grids, each (1, cells, values), as a unit vector. Grids weigh alike, as do their cells."""
    parts = [unit_length(xp, unit_length(xp, grid, roots=roots).reshape(1, -1)) for grid in grids]
    return unit_length(xp, xp.concatenate(parts, axis=1))


def unit_length(xp: Any, vectors: Array, *, roots: bool = False) -> Array:
    """Scale along the last axis, after signed square roots if asked. Zeros stay zeros."""
    if roots:
        vectors = xp.copysign(xp.sqrt(xp.abs(vectors)), vectors)
    lengths = xp.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return vectors / xp.maximum(lengths, np.float32(1e-12))
