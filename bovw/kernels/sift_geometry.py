"""Where dense SIFT's descriptors lie and how their cells are weighted, for every device.

A descriptor is 4×4 cells, `bin_size` pixels apart. The first descriptor's first cell is centred on pixel 0,
and descriptors follow every `step` pixels for as long as their last cell's centre is inside the image.
"""

from functools import lru_cache

import numpy as np


def count_positions(pixels: int, step: int, bin_size: int) -> int:
    """How many descriptors fit along a side of so many pixels."""
    return max(0, (pixels - 1 - 3 * bin_size) // step + 1)


@lru_cache(maxsize=64)
def descriptor_centres(height: int, width: int, step: int, bin_size: int) -> np.ndarray:
    """(n, 2) float32, read-only: x and y of each descriptor, row by row."""
    rows, columns = count_positions(height, step, bin_size), count_positions(width, step, bin_size)
    xy = np.empty((rows, columns, 2), np.float32)
    xy[..., 0] = np.arange(columns) * step + 1.5 * bin_size
    xy[..., 1] = np.arange(rows)[:, None] * step + 1.5 * bin_size
    xy.flags.writeable = False
    return xy.reshape(-1, 2)


@lru_cache(maxsize=64)
def window_weights(bin_size: int) -> np.ndarray:
    """(128,) float32: the weight of each descriptor entry.

    SIFT weights gradients by a Gaussian (σ = 2 bins) around the descriptor's centre. Weighting a whole cell
    by that Gaussian's mean over it lets neighbouring descriptors share their cells.
    """
    offsets = (np.arange(4)[:, None] - 1.5) * bin_size + np.arange(1 - bin_size, bin_size)
    means = np.exp(-0.5 * (offsets / (2 * bin_size)) ** 2).mean(axis=1)
    return np.repeat(np.outer(means, means).ravel(), 8).astype(np.float32)


@lru_cache(maxsize=64)
def triangle_weights(bin_size: int) -> np.ndarray:
    """(2·bin_size − 1,) float32: how much each pixel around a cell's centre counts, along one axis."""
    return (1 - np.abs(np.arange(1 - bin_size, bin_size)) / bin_size).astype(np.float32)
