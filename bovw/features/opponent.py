"""Colour SIFT in the opponent space (van de Sande, Gevers and Snoek, PAMI 2010).

Red, green and blue mostly vary together. Red against green, yellow against blue, and brightness do not, so
SIFT on each of those says something new. A grey image has nothing in the first two.
"""

from collections.abc import Callable, Sequence

import numpy as np

from bovw.kernels.batch import DescriptorBatch
from bovw.kernels.device import Device


def opponent_channels(image: np.ndarray) -> list[np.ndarray]:
    """An RGB image as three of bytes. SIFT ignores the offsets and factors that make them fit."""
    red, green, blue = image.astype(np.int16).transpose(2, 0, 1)
    channels = (red - green + 256) // 2, (red + green - 2 * blue + 512) // 4, (red + green + blue + 1) // 3
    return [channel.astype(np.uint8) for channel in channels]


def opponent_sift(
    device: Device, images: Sequence[np.ndarray], sift: Callable[[Sequence[np.ndarray]], DescriptorBatch]
) -> DescriptorBatch:
    """384 bytes a position: `sift` of each channel."""
    batches = [sift(channel) for channel in zip(*map(opponent_channels, images), strict=True)]
    descriptors = device.xp.concatenate([batch.descriptors for batch in batches], axis=1)
    return DescriptorBatch(descriptors, batches[0].xy, batches[0].starts, batches[0].sizes)
