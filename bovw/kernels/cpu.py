"""The CPU as a device."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from bovw.kernels import additive_cpu, nearest_cpu, screening_cpu, sift_cpu, soft_cpu, tally_cpu, tiles_cpu
from bovw.kernels.batch import Array, DescriptorBatch
from bovw.kernels.device import Device, Quantize
from bovw.kernels.partition import Partition
from bovw.kernels.pruning import PrunedPartition
from bovw.kernels.sift_geometry import descriptor_centres


class Cpu(Device):
    """Numba kernels for any processor, and the fused searches where the processor has them."""

    name = "cpu"
    xp = np
    batch_images = 8  # their descriptors stay in cache, and Python's overhead is shared
    block = 2**18

    def __init__(self, *, tuned: bool = True) -> None:
        self.instructions = tiles_cpu.INSTRUCTIONS if tuned else None

    @property
    def kernel(self) -> str:
        return self.instructions or "portable"

    def dense_sift(
        self, images: Sequence[np.ndarray], step: int, bin_sizes: Sequence[int], root: bool
    ) -> DescriptorBatch:
        grids = [(image, size) for image in images for size in bin_sizes]
        xy = [descriptor_centres(*image.shape, step, size) for image, size in grids]
        starts = [0, *accumulate(map(len, xy))]
        descriptors = np.empty((starts[-1], 128), np.uint8)
        for index, (image, size) in enumerate(grids):
            sift_cpu.describe(image, step, size, root, descriptors[starts[index] : starts[index + 1]])
        sizes = np.array([image.shape[::-1] for image in images], np.float32)
        return DescriptorBatch(
            descriptors, np.concatenate(xy), np.array(starts[:: len(bin_sizes)], np.int64), sizes
        )

    def chunk_rows(self, points: Array, clusters: int) -> int:
        # Some milliseconds of work: long against a task's overhead, short against an interrupt.
        products = max(clusters, 32) * points.shape[1]
        rows = min(max(len(points) // 8, 2**25 // products), 2**30 // products, 2**15)
        return max(1024, rows - rows % 64)

    def partition(self, points: Array, clusters: int, jobs: int | None) -> Partition:
        prunes = points.dtype == np.uint8 and self._fuses(points, points.dtype)
        return (PrunedPartition if prunes else Partition)(self, points, clusters, jobs)

    def quantizer(self, centres: Array, dtype: Any) -> Quantize:
        if not self._fuses(centres, dtype):
            return super().quantizer(centres, dtype)
        kind = screening_cpu.ScreenedQuantizer if screening_cpu.suits(centres) else nearest_cpu.Quantizer
        return kind(centres)

    def move_points(self, points: Array, old: Array, new: Array, sums: Array, counts: Array) -> None:
        tally_cpu.move_points[points.dtype](points, old, new, sums, counts)

    def count_words(
        self, batch: DescriptorBatch, labels: Array, words: int, rows: int, columns: int
    ) -> Array:
        counts = np.zeros((len(batch), rows * columns, words), np.int32)
        scratch = np.empty(len(labels), np.int32)
        tally_cpu.count_words(labels, batch.xy, batch.starts, batch.sizes, rows, columns, scratch, counts)
        return counts

    def soft_sums(self, costs: Array, values: Array, cells: Array, sums: Array) -> float:
        return soft_cpu.soft_sums(costs, values, cells, sums)

    def additive_kernel(self, right: Array, *, chi2: bool) -> Callable[[Array], Array]:
        return additive_cpu.AdditiveKernel(right, chi2)

    def _fuses(self, centres: Array, dtype: Any) -> bool:
        return bool(self.instructions) and nearest_cpu.suits(centres, dtype)
