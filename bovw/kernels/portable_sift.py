"""Dense SIFT as plain array code for NumPy and CuPy (`xp`): the slow, obvious twin of the tuned kernels.

pixels → gradients → votes for 8 orientations → filtered down and across → 4×4 cells → normalised bytes
"""

import math
from typing import Any

import numpy as np

from bovw.kernels.batch import Array
from bovw.kernels.sift_geometry import count_positions, triangle_weights, window_weights

_EPSILON = float(np.finfo(np.float32).eps)


def describe(xp: Any, image: Array, step: int, bin_size: int, root: bool) -> Array:
    """(n, 128) uint8: the descriptors of a grey uint8 image, row by row."""
    rows, columns = (count_positions(pixels, step, bin_size) for pixels in image.shape)
    if not rows * columns:
        return xp.empty((0, 128), xp.uint8)
    cells = _filter(xp, _filter(xp, _votes(xp, image), 0, bin_size), 1, bin_size)
    y, x = ((xp.arange(count)[:, None] * step + xp.arange(4) * bin_size) for count in (rows, columns))
    values = cells[y[:, None, :, None], x[None, :, None, :]].reshape(-1, 128)
    values = xp.minimum(_unit(xp, values * xp.asarray(window_weights(bin_size))), 0.2)
    return xp.minimum(512 * _unit(xp, xp.sqrt(values) if root else values), 255).astype(xp.uint8)


def _votes(xp: Any, image: Array) -> Array:
    """(height, width, 8): each gradient's magnitude, shared between the two nearest orientations."""
    dy, dx = xp.gradient(image.astype(xp.float32))
    # VLFeat's cubic stand-in for atan2, in eighths of a turn.
    rise = abs(dy) + _EPSILON
    ratio = (abs(dx) - rise) / (abs(dx) + rise)
    angle = (ratio * ratio * 0.1821 - 0.9675) * ratio * (4 / math.pi) + 1
    angle = xp.where(dx < 0, 4 - angle, angle)
    angle = xp.where(dy < 0, 8 - angle, angle)
    gap = abs(angle[..., None] - xp.arange(8, dtype=xp.float32))
    return xp.maximum(abs(gap - 4) - 3, 0) * xp.sqrt(dx * dx + dy * dy)[..., None]


def _filter(xp: Any, votes: Array, axis: int, bin_size: int) -> Array:
    """The triangular filter along one axis. The edge pixels repeat."""
    centres, last = xp.arange(votes.shape[axis]), votes.shape[axis] - 1
    taps = enumerate(triangle_weights(bin_size).tolist(), start=1 - bin_size)
    return sum(weight * votes.take(xp.clip(centres + offset, 0, last), axis) for offset, weight in taps)


def _unit(xp: Any, rows: Array) -> Array:
    return rows / (xp.sqrt((rows * rows).sum(axis=1, keepdims=True)) + _EPSILON)
