"""Spatial cells: the image cut into grids, so that a vector says where things are as well as what."""

from typing import TypeAlias

#: Grids as (rows, columns), coarsest first. A pyramid of three levels is ((1, 1), (2, 2), (4, 4)).
Grids: TypeAlias = tuple[tuple[int, int], ...]


def count_cells(grids: Grids) -> int:
    return sum(rows * columns for rows, columns in grids)


def pyramid_weights(grids: Grids) -> list[float]:
    """Lazebnik's weights, such as ¼ ¼ ½: a match in a finer grid counts double. They add up to 1."""
    finest = len(grids) - 1
    return [0.5 ** (finest - max(level, 1) + 1) for level in range(len(grids))]
