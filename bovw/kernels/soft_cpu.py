"""`portable.soft_sums` on the CPU. Only the handful of words that share a descriptor are summed."""

import math
from typing import Any

import numpy as np
from numba import float32, float64, int32, int64

from bovw.kernels.jit import given, kernel
from bovw.kernels.portable import SOFT_REACH
from bovw.kernels.simd import fill, least, load, minimum, store


def soft_sums(costs: np.ndarray, values: np.ndarray, cells: np.ndarray, sums: np.ndarray) -> float:
    near, shares, evidence = (
        np.empty(costs.shape[1], np.int32),
        np.empty(costs.shape[1], np.float32),
        np.zeros(1),
    )
    _soft_sums(costs, values, cells, SOFT_REACH, near, shares, sums, evidence)
    return float(evidence[0])


@kernel(
    *(given(float32, 2), given(float32, 2), given(int64, 1), float32),
    *(int32[::1], float32[::1], float32[:, :, ::1], float64[::1]),
)
def _soft_sums(
    costs: Any, values: Any, cells: Any, reach: float, near: Any, shares: Any, sums: Any, evidence: Any
) -> None:
    words, width = costs.shape[1], values.shape[1]
    for row in range(len(costs)):
        lanes = fill(float32(np.inf), 16)
        for word in range(0, words - 15, 16):
            lanes = minimum(lanes, load(costs, row * words + word, 16))
        lowest = least(lanes)
        for word in range(words & -16, words):
            lowest = min(lowest, costs[row, word])

        count = np.uint64(0)
        for word in range(words):  # no branch: which words are near cannot be guessed
            near[count] = word
            count += np.uint64(costs[row, word] - lowest < reach)
        total = float32(0)
        for index in range(count):
            shares[index] = math.exp(lowest - costs[row, near[index]])
            total += shares[index]
        evidence[0] += math.log(total) - lowest

        for index in range(count):
            share, word = shares[index] / total, near[index]
            target = (cells[row] * words + word) * width
            for at in range(0, width - 15, 16):
                store(
                    sums,
                    target + at,
                    load(sums, target + at, 16) + load(values, row * width + at, 16) * share,
                )
            for at in range(width & -16, width):
                sums[cells[row], word, at] += values[row, at] * share
