"""Launching `nearest.cu`: the nearest byte centre, on tensor cores."""

import numpy as np

from bovw.kernels import portable
from bovw.kernels.batch import Array
from bovw.kernels.cuda.program import WARP, Program
from bovw.kernels.device import Quantize

DIMENSIONS = 128

_WARP_POINTS = 64
_GROUP = 8  # centres, each packed as its bytes and an int32 bias


class Nearest(Program):
    file = "nearest.cu"

    def quantizer(self, centres: Array) -> Quantize:
        """Prepare (k, 128) byte centres. Points and centres are C-contiguous arrays on the device."""
        xp, groups = self.xp, -(-len(centres) // _GROUP)
        packed = xp.empty(groups * _GROUP * (DIMENSIONS // 4 + 1), np.int32)
        self.launch("pack_centres", groups * WARP, self._loadable(centres), len(centres), packed)

        def quantize(points: Array) -> tuple[Array, Array]:
            points, count = self._loadable(points), len(points)
            labels, distances = xp.empty(count, np.int32), xp.empty(count, np.int64)
            threads = -(-count // _WARP_POINTS) * WARP
            self.launch("nearest", threads, points, count, packed, groups, labels, distances)
            return labels, distances

        return quantize

    def agrees_with_portable(self) -> bool:
        rng = np.random.default_rng(0)
        points = rng.integers(0, 256, (531, DIMENSIONS), np.uint8)  # more than a block
        points[:2] = [[0], [255]]
        # Three tiles, the last ragged, with every kind of tie and both extremes.
        centres = np.concatenate([points[rng.integers(0, 200, 137)], points[:2]])
        expected = portable.Quantizer(np, centres, exact=True, block=2**17)(points)
        found = self.quantizer(self.xp.asarray(centres))(self.xp.asarray(points))
        return all(np.array_equal(ours.get(), theirs) for ours, theirs in zip(found, expected, strict=True))

    def _loadable(self, rows: Array) -> Array:
        """The kernels check nothing, and load 16 bytes at a time, from multiples of 16."""
        if rows.dtype != np.uint8 or rows.shape[1:] != (DIMENSIONS,):
            raise ValueError(f"Expected (n, {DIMENSIONS}) uint8; got {rows.shape} {rows.dtype}.")
        return rows.copy() if rows.data.ptr % 16 else rows
