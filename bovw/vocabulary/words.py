"""A vocabulary of visual words: k-means on a sample of the training images' descriptors."""

import numpy as np

from bovw.kernels.device import Device, to_host
from bovw.runtime.errors import BovwError
from bovw.vocabulary.lloyd import lloyd
from bovw.vocabulary.seeding import starting_centres


def check_enough(descriptors: int, words: int) -> None:
    if descriptors < words:
        raise BovwError(
            f"{words:,} words need at least as many descriptors, but the training images give {descriptors:,}. "
            "Use fewer words, or more or larger images."
        )


def learn_words(
    descriptors: np.ndarray, words: int, *, iterations: int, seed: int, device: Device, jobs: int | None
) -> np.ndarray:
    """(words, d): uint8 for byte descriptors that can bear the rounding, else float32."""
    check_enough(len(descriptors), words)
    start = starting_centres(descriptors, words, "random", np.random.default_rng(seed))
    centres, _ = lloyd(device.partition(descriptors, words, jobs), start, max_iter=iterations)
    return to_host(centres)
