"""Kernels: how alike two pooled vectors are.

linear          x·y
intersection    Σ min(x, y)          for histograms
chi2            Σ 2xy / (x + y)      for histograms
distance        −‖x − y‖²            for nearest neighbours, and inside the RBF kernel
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from bovw.kernels.device import Device, to_host
from bovw.runtime.progress import stage
from bovw.runtime.workers import parallel_map, slices


def similarity_to(device: Device, kind: str, right: Any) -> Callable[[Any], np.ndarray]:
    """A function from rows, (m, d), to their similarity with the rows of `right`, (m, n) float32.

    Both are dense, or for the linear kernel both may be sparse.
    """
    if hasattr(right, "tocsr"):
        transposed = right.T.tocsr()
        return lambda left: (left @ transposed).toarray()
    right = device.to_device(right)
    if kind in ("intersection", "chi2"):
        additive = device.additive_kernel(right, chi2=kind == "chi2")
        return lambda left: to_host(additive(device.to_device(left)))
    squares = device.xp.einsum("ij,ij->i", right, right) if kind == "distance" else None

    def compare(left: Any) -> np.ndarray:
        left = device.to_device(left)
        products = left @ right.T
        if squares is not None:
            products = (2 * products - squares - device.xp.einsum("ij,ij->i", left, left)[:, None]).clip(
                None, 0
            )
        return to_host(products)

    return compare


def gram_matrix(device: Device, kind: str, vectors: Any, jobs: int | None) -> np.ndarray:
    """(n, n) float64: the similarity of every pair. Only the blocks of one triangle are computed."""
    count = vectors.shape[0]
    blocks = slices(count, 256)
    gram = np.empty((count, count))

    def fill(index: int) -> int:
        columns = blocks[index]
        compare = similarity_to(device, kind, vectors[columns])
        for rows in blocks[index:]:
            gram[rows, columns] = block = compare(vectors[rows])
            gram[columns, rows] = block.T
        return len(blocks) - index

    with stage("Gram matrix", len(blocks) * (len(blocks) + 1) // 2) as advance:
        for done in parallel_map(fill, range(len(blocks)), jobs):
            advance(done)
    return gram
