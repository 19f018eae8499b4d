"""The seam between the method and the hardware. Everything above this file is the same on every device."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bovw.kernels import portable
from bovw.kernels.batch import Array, DescriptorBatch
from bovw.kernels.partition import Partition

#: Points, (n, d) → the index of each one's nearest centre and the squared distance to it.
Quantize = Callable[[Array], tuple[Array, Array]]


class Device(ABC):
    """The portable kernels over one array library. A subclass overrides those that it has tuned."""

    name: str  #: "cpu" or "cuda"
    xp: Any  #: numpy or cupy
    batch_images: int  #: how many images to describe at once
    block: int  #: how many scores the portable quantizer holds at once

    @property
    @abstractmethod
    def kernel(self) -> str:
        """The nearest-word kernel that bytes go through, for people to read."""

    @abstractmethod
    def dense_sift(
        self, images: Sequence[np.ndarray], step: int, bin_sizes: Sequence[int], root: bool
    ) -> DescriptorBatch:
        """Describe grey uint8 images. An image's rows run by bin size, then y, then x."""

    @abstractmethod
    def chunk_rows(self, points: Array, clusters: int) -> int:
        """How many points one k-means task takes. Never depends on the thread count."""

    def partition(self, points: Array, clusters: int, jobs: int | None) -> Partition:
        """Take charge of points for k-means."""
        return Partition(self, points, clusters, jobs)

    def place(self, points: Array) -> Array:
        """Put points that k-means will read many times where that is fastest, as far as they fit."""
        return self.to_device(points)

    def to_device(self, array: Array) -> Array:
        """A C-contiguous array of `xp`, copied only if need be."""
        return self.xp.ascontiguousarray(self.xp.asarray(array))

    def quantizer(self, centres: Array, dtype: Any) -> Quantize:
        """Prepare `centres` for points of `dtype`. Exact if both are bytes; ties go to the lowest index."""
        exact = centres.dtype == dtype == np.uint8
        return portable.Quantizer(self.xp, self.to_device(centres), exact=exact, block=self.block)

    def move_points(self, points: Array, old: Array, new: Array, sums: Array, counts: Array) -> None:
        """See `portable.move_points`."""
        portable.move_points(self.xp, points, old, new, sums, counts)

    def round_means(self, sums: Array, counts: Array, old: Array) -> tuple[Array, portable.Rounding]:
        """See `portable.round_means`."""
        return portable.round_means(self.xp, sums, counts, old)

    def count_words(
        self, batch: DescriptorBatch, labels: Array, words: int, rows: int, columns: int
    ) -> Array:
        """See `portable.count_words`."""
        return portable.count_words(self.xp, batch, labels, words, rows, columns)

    def soft_sums(self, costs: Array, values: Array, cells: Array, sums: Array) -> float:
        """See `portable.soft_sums`."""
        return portable.soft_sums(self.xp, costs, values, cells, sums)

    def additive_kernel(self, right: Array, *, chi2: bool) -> Callable[[Array], Array]:
        """Prepare `right` for `portable.additive_kernel`, and return that as a function of `left`."""
        return lambda left: portable.additive_kernel(self.xp, left, right, chi2, self.block)


def is_on_gpu(array: object) -> bool:
    """Whether this is a CuPy array. Does not import CuPy."""
    return hasattr(array, "__cuda_array_interface__") and hasattr(array, "get")


def to_host(array: Array) -> np.ndarray:
    """A NumPy or CuPy array as a NumPy array."""
    return array.get() if is_on_gpu(array) else np.asarray(array)
