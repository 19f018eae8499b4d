"""Launching `sift.cu`: dense SIFT for a batch of images."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bovw.kernels import portable_sift
from bovw.kernels.batch import DescriptorBatch
from bovw.kernels.cuda.program import WARP, Program
from bovw.kernels.sift_geometry import count_positions, descriptor_centres, triangle_weights, window_weights


class BatchPlan:
    """Where a batch's descriptors will lie, and the memory that making them takes.

    The arrays have a row for each image and a column for each bin size.
    """

    def __init__(self, images: Sequence[np.ndarray], step: int, bin_sizes: Sequence[int]) -> None:
        self.images, self.step, self.bin_sizes = images, step, bin_sizes
        self.shapes = np.array([image.shape for image in images], np.int64)
        grids = [
            count_positions(side, step, size) for side in self.shapes.ravel().tolist() for size in bin_sizes
        ]
        rows, self.columns = np.array(grids, np.int64).reshape(len(images), 2, -1).transpose(1, 0, 2)
        self.counts = rows * self.columns
        self.firsts = _starts(self.counts.ravel()).reshape(self.counts.shape)

        self.pitches = [math.gcd(step, size) for size in bin_sizes]
        last_cells = (rows - 1) * step + 3 * np.array(bin_sizes)
        self.strip_pixels = np.where(self.counts, (last_cells // self.pitches + 1) * self.shapes[:, 1:], 0)
        self.bytes = int(self.counts.sum() * (128 + 8) + self.strip_pixels.sum(axis=0).max() * 32)

    def batch(self, descriptors: Any, xy: Any) -> DescriptorBatch:
        starts = np.append(self.firsts[:, 0], self.counts.sum())
        return DescriptorBatch(descriptors, xy, starts, self.shapes[:, ::-1].astype(np.float32, order="C"))


class Sift(Program):
    file = "sift.cu"

    def describe(self, plan: BatchPlan, root: bool) -> DescriptorBatch:
        """One upload of all the pixels, then two launches for each bin size. Does not wait for them."""
        xp, images, total = self.xp, len(plan.images), int(plan.counts.sum())
        pixels = xp.asarray(np.concatenate([image.ravel() for image in plan.images], dtype=np.uint8))
        descriptors, xy = xp.empty((total, 128), np.uint8), xp.empty((total, 2), np.float32)
        strips = xp.empty((int(plan.strip_pixels.sum(axis=0).max()), 8), np.float32)
        for index, (size, pitch) in enumerate(zip(plan.bin_sizes, plan.pitches, strict=True)):
            strip_pixels, counts = plan.strip_pixels[:, index], plan.counts[:, index]
            fields = (  # in the order of `Field`
                *(_starts(plan.shapes.prod(axis=1)), *plan.shapes.T, plan.columns[:, index]),
                *(_starts(strip_pixels), _starts(counts), plan.firsts[:, index]),
            )
            layout = xp.asarray(np.array(fields, np.int64))
            triangle, window = xp.asarray(triangle_weights(size)), xp.asarray(window_weights(size))
            length, count = strip_pixels.sum(), counts.sum()
            self.launch("filter_down", length, pixels, layout, images, length, pitch, size, triangle, strips)
            settings = plan.step, pitch, size, int(root), triangle, window
            self.launch("describe", count * WARP, strips, layout, images, count, *settings, descriptors, xy)
        return plan.batch(descriptors, xy)

    def agrees_with_portable(self) -> bool:
        rng = np.random.default_rng(0)
        images = [rng.integers(0, 256, shape, np.uint8) for shape in ((23, 31), (2, 40), (19, 11))]
        plan = BatchPlan(images, 4, (2, 5))
        for root in (False, True):
            ours, theirs = self.describe(plan, root), describe_portably(np, plan, root)
            gaps = abs(ours.descriptors.get().astype(np.int16) - theirs.descriptors)
            if gaps.max() > 1 or not np.array_equal(ours.xy.get(), theirs.xy):
                return False
        return True


def describe_portably(xp: Any, plan: BatchPlan, root: bool) -> DescriptorBatch:
    """As `Sift.describe`, by array code, an image at a time."""
    grids = [(image, size) for image in map(xp.asarray, plan.images) for size in plan.bin_sizes]
    descriptors = [portable_sift.describe(xp, image, plan.step, size, root) for image, size in grids]
    xy = [descriptor_centres(*image.shape, plan.step, size) for image, size in grids]
    return plan.batch(xp.concatenate(descriptors), xp.asarray(np.concatenate(xy)))


def _starts(lengths: np.ndarray) -> np.ndarray:
    return np.cumsum(lengths) - lengths
