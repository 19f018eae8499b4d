"""Kernels: how alike two pooled vectors are."""

from typing import Any

import numpy as np

from bovw.kernels.device import Device, to_host
from bovw.runtime.progress import stage
from bovw.runtime.workers import parallel_map, slices


def similarity(device: Device, left: Any, right: Any) -> np.ndarray:
    """(m, n) float32 between the rows of `left`, (m, d), and of `right`, (n, d)."""
    if hasattr(left, "tocsr"):
        return (left @ right.T).toarray()
    return to_host(device.to_device(left) @ device.to_device(right).T)


def gram_matrix(device: Device, vectors: Any, jobs: int | None) -> np.ndarray:
    """(n, n) float64: the similarity of every pair. Only the blocks of one triangle are computed."""
    count = vectors.shape[0]
    blocks = slices(count, 384)
    pairs = [(rows, columns) for index, rows in enumerate(blocks) for columns in blocks[index:]]
    gram = np.empty((count, count))

    def fill(pair: tuple[slice, slice]) -> None:
        rows, columns = pair
        gram[rows, columns] = block = similarity(device, vectors[rows], vectors[columns])
        gram[columns, rows] = block.T

    with stage("Gram matrix", len(pairs)) as advance:
        for _ in parallel_map(fill, pairs, jobs):
            advance(1)
    return gram
