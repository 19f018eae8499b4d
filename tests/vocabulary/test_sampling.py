import numpy as np

from bovw.features.local import Features, to_batch
from bovw.kernels.cpu import Cpu
from bovw.vocabulary import sampling


def owners(sizes, per_image):
    images = [
        Features(np.full((n, 4), rank, np.uint8), np.zeros((n, 2)), (9, 9)) for rank, n in enumerate(sizes)
    ]
    ranks = range(len(sizes))
    sample = sampling.draw(to_batch(images, Cpu()), ranks, len(sizes), per_image, list(ranks))
    return np.bincount(sample.descriptors[:, 0], minlength=len(sizes)).tolist()


def test_each_image_gives_its_share_or_all_that_it_has():
    assert owners([50, 3, 0, 20], 10) == [10, 3, 0, 10]


def test_a_capped_sample_is_spread_evenly(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_SAMPLE_BYTES", 4 * 5)
    assert owners([50] * 10, 10) == [0, 1] * 5
