"""The sample of descriptors that a vocabulary is learned from: a few from each training image."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bovw.kernels.batch import DescriptorBatch
from bovw.kernels.device import to_host

#: Past this, each image gives fewer descriptors. It is two million of SIFT's.
MAX_SAMPLE_BYTES = 2**28
#: Past this, images are taken at even intervals: describing each for a few descriptors would be a waste.
MAX_SAMPLED_IMAGES = 30_000


class Sample(NamedTuple):
    descriptors: np.ndarray  #: (n, d)
    positions: np.ndarray  #: (n, 2) float32: x and y as shares of the image's width and height


def draw(
    batch: DescriptorBatch, ranks: range, images: int, per_image: int, seeds: Sequence[object]
) -> Sample:
    """Random descriptors of a batch that holds the images numbered `ranks`, of `images` in all.

    Each image has a seed of its own, so its draw does not depend on its neighbours or on the batch size.
    """
    row_bytes = batch.descriptors.shape[1] * batch.descriptors.dtype.itemsize
    total = min(images * per_image, MAX_SAMPLE_BYTES // row_bytes)
    picks = []
    for rank, span, seed in zip(ranks, batch.spans(), seeds, strict=True):
        quota, available = (rank + 1) * total // images - rank * total // images, span.stop - span.start
        rng = np.random.default_rng(seed)  # type: ignore[arg-type]
        picks.append(span.start + rng.choice(available, min(quota, available), replace=False, shuffle=False))
    rows = np.concatenate(picks)
    sizes = np.repeat(batch.sizes, [len(pick) for pick in picks], axis=0)
    return Sample(to_host(batch.descriptors[rows]), (to_host(batch.xy[rows]) + 0.5) / sizes)


def gather(parts: Iterable[Sample], most: int) -> Sample:
    """Join the draws, `most` rows at most, without ever holding two copies."""
    sample, size = None, 0
    for part in parts:
        if sample is None:
            rows = min(most, MAX_SAMPLE_BYTES // (part.descriptors.shape[1] * part.descriptors.itemsize))
            sample = Sample(*(np.empty((rows, array.shape[1]), array.dtype) for array in part))
        for whole, array in zip(sample, part, strict=True):
            whole[size : size + len(array)] = array
        size += len(part.descriptors)
    assert sample is not None
    return Sample(sample.descriptors[:size], sample.positions[:size])
