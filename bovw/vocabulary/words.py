"""A vocabulary of visual words: k-means on a sample of the training images' descriptors."""

import numpy as np

from bovw.kernels.device import Device, to_host
from bovw.kernels.partition import Partition
from bovw.runtime.errors import BovwError
from bovw.vocabulary.lloyd import lloyd
from bovw.vocabulary.seeding import starting_centres


def check_enough(descriptors: int, words: int) -> None:
    if descriptors < words:
        raise BovwError(
            f"{words:,} words need as many descriptors, but the training images give only {descriptors:,}. "
            "Use fewer words, or more or larger images."
        )


def learn_words(partition: Partition, *, iterations: int, seed: int) -> np.ndarray:
    """(words, d): uint8 for byte descriptors that can bear the rounding, else float32."""
    start = starting_centres(partition.points, len(partition.counts), "random", np.random.default_rng(seed))
    return to_host(lloyd(partition, start, max_iter=iterations)[0])


def word_variance(descriptors: np.ndarray, centres: np.ndarray, device: Device) -> float:
    """The mean squared distance of descriptors from their nearest word, or 1 if that is zero."""
    some = device.to_device(descriptors[:: len(descriptors) // 50_000 + 1])
    return float(to_host(device.quantizer(centres, some.dtype)(some)[1]).mean()) or 1.0
