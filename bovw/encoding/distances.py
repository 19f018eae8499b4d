"""Distances from descriptors to every word, for the encoders that look past the nearest one."""

from collections.abc import Iterator

import numpy as np

from bovw.kernels.batch import Array
from bovw.kernels.device import Device
from bovw.runtime.workers import slices


class Distances:
    def __init__(self, device: Device, centres: np.ndarray) -> None:
        self._rows = max(256, device.block // len(centres))
        origin = centres.mean(axis=0, dtype=np.float32)  # far from it, float32 would lose the distances
        moved = centres.astype(np.float32) - origin
        self._origin, self._minus_twice = device.to_device(origin), device.to_device(-2 * moved.T)
        self._norms = device.to_device((moved * moved).sum(axis=1))

    def __call__(self, descriptors: Array) -> Iterator[tuple[slice, Array]]:
        """Consecutive rows, and their squared distances, (rows, words) float32."""
        for rows in slices(len(descriptors), self._rows):
            points = descriptors[rows] - self._origin
            squares = points @ self._minus_twice
            squares += self._norms
            squares += (points * points).sum(axis=1, keepdims=True)
            yield rows, squares
