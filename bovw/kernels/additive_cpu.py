"""`portable.additive_kernel` on the CPU.

A zero adds nothing under either kernel, and fine histograms are mostly zeros. So each filled entry of a left
row meets that entry of 64 right rows at once, and the rest are never read.
"""

from typing import Any

import numpy as np
from numba import boolean, float32, intp

from bovw.kernels.jit import given, kernel
from bovw.kernels.simd import aligned_empty, fill, load, minimum, store

_LANES = 64


class AdditiveKernel:
    def __init__(self, right: np.ndarray, chi2: bool) -> None:
        self._count, self._chi2 = len(right), chi2
        self._panels = aligned_empty((-(-len(right) // _LANES), right.shape[1], _LANES), np.float32)
        self._panels[-1] = 0
        for index, panel in enumerate(self._panels):
            rows = right[index * _LANES : (index + 1) * _LANES]
            panel[:, : len(rows)] = rows.T

    def __call__(self, left: np.ndarray) -> np.ndarray:
        filled = np.flatnonzero(left != 0)
        starts = np.searchsorted(filled, np.arange(len(left) + 1) * left.shape[1])
        out = np.empty((len(left), len(self._panels) * _LANES), np.float32)
        _additive(left.ravel()[filled], filled % left.shape[1], starts, self._panels, self._chi2, out)
        return out[:, : self._count]


@kernel(given(float32, 1), given(intp, 1), given(intp, 1), given(float32, 3), boolean, float32[:, ::1])
def _additive(values: Any, columns: Any, starts: Any, panels: Any, chi2: bool, out: Any) -> None:
    for panel in range(len(panels)):
        for row in range(len(out)):
            sums = fill(float32(0), 64)
            for entry in range(starts[row], starts[row + 1]):
                x, y = values[entry], load(panels, (panel * panels.shape[1] + columns[entry]) * _LANES, 64)
                if chi2:
                    sums += y * (x + x) / (y + x)
                else:
                    sums += minimum(y, x)
            store(out, row * out.shape[1] + panel * _LANES, sums)
