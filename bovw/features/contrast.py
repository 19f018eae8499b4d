"""How strong a patch's gradients are. SIFT divides that away, so faint noise in the sky looks like gravel."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bovw.kernels.batch import DescriptorBatch
from bovw.kernels.device import Device
from bovw.kernels.sift_geometry import descriptor_centres

#: Bytes for a factor of e. It weighs contrast like one of SIFT's main axes, and tops out past real photos.
_SCALE = 50


def patch_contrast(image: np.ndarray, step: int, bin_size: int) -> np.ndarray:
    """(n,) uint8: 50·log(1 + mean gradient) over each descriptor's patch of a grey or RGB image."""
    import cv2

    grey = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image).astype(np.float32)
    gradient = cv2.magnitude(*(cv2.Sobel(grey, -1, *order, ksize=1) for order in ((1, 0), (0, 1))))
    x, y = descriptor_centres(*grey.shape, step, bin_size).astype(np.intp).T
    means = cv2.blur(gradient, (4 * bin_size, 4 * bin_size))[y, x]
    return (_SCALE * np.log1p(means)).clip(0, 255).astype(np.uint8)


def with_contrast(
    device: Device, batch: DescriptorBatch, images: Sequence[np.ndarray], step: int, bin_sizes: Sequence[int]
) -> DescriptorBatch:
    """The SIFT descriptors of `images`, each with one more byte."""
    column = np.concatenate([patch_contrast(image, step, size) for image in images for size in bin_sizes])
    wider = device.xp.concatenate([batch.descriptors, device.to_device(column[:, None])], axis=1)
    return replace(batch, descriptors=wider)
