"""One image's descriptors as users see them, and their way to and from a device."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bovw.kernels.batch import DescriptorBatch
from bovw.kernels.device import Device, to_host


@dataclass(frozen=True, eq=False)
class Features:
    """The descriptors of one image."""

    descriptors: np.ndarray  #: (n, d); for SIFT, (n, 128) uint8
    xy: np.ndarray  #: (n, 2) float32: each descriptor's centre, in pixels from the top left pixel's centre
    size: tuple[int, int]  #: the image's width and height


def to_batch(images: Sequence[Features], device: Device) -> DescriptorBatch:
    return DescriptorBatch(
        device.to_device(np.concatenate([image.descriptors for image in images])),
        device.to_device(np.concatenate([image.xy for image in images], dtype=np.float32)),
        np.cumsum([0, *(len(image.descriptors) for image in images)], dtype=np.int64),
        np.array([image.size for image in images], np.float32),
    )


def from_batch(batch: DescriptorBatch) -> list[Features]:
    descriptors, xy = to_host(batch.descriptors), to_host(batch.xy)
    return [
        Features(descriptors[span], xy[span], (int(width), int(height)))
        for span, (width, height) in zip(batch.spans(), batch.sizes.tolist(), strict=True)
    ]


def whole_image(descriptor: np.ndarray, size: tuple[int, ...]) -> Features:
    """One descriptor for the whole of an image of this width and height."""
    return Features(descriptor[None], (np.array([size], np.float32) - 1) / 2, (size[0], size[1]))
