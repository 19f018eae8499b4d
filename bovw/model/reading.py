"""An image as a model reads it: where its descriptors lie, and the visual word of each."""

from typing import NamedTuple

import numpy as np

from bovw.data.pictures import Picture
from bovw.kernels.batch import DescriptorBatch
from bovw.kernels.device import to_host
from bovw.kernels.sift_geometry import count_positions
from bovw.model.deep import network_pixels
from bovw.model.parts import make_describer
from bovw.model.pipeline import Model
from bovw.model.resources import Resources


class Reading(NamedTuple):
    batch: DescriptorBatch  #: of this image alone
    xy: np.ndarray  #: (n, 2): each descriptor's centre
    sides: np.ndarray  #: (n,): the pixels a side of the patch that it describes
    words: np.ndarray  #: (n,): its nearest word
    distances: np.ndarray  #: (n,): the squared distance to that word


def has_words(model: Model) -> bool:
    """Whether the model has one vocabulary of local patches, which whole-image features do not."""
    return len(model.vocabularies) == 1 and "centres" in model.vocabularies[0]


def seen_pixels(model: Model, picture: Picture, *, colour: bool) -> np.ndarray:
    """The picture at the size that positions refer to."""
    if model.settings.is_network:
        return network_pixels(picture)
    return picture.pixels(model.area if model.settings.resize else None, colour)


def cell_sides(xy: np.ndarray) -> np.ndarray:
    """(n,): for a network's feature map, the pixels from one cell to the next."""
    return np.full(len(xy), max(1, round(np.ptp(xy, axis=0).mean() / max(len(xy) ** 0.5 - 1, 1))))


class Reader:
    """For a model that `has_words`."""

    def __init__(self, model: Model, resources: Resources) -> None:
        self._settings = model.settings
        self._describe = make_describer(model.settings, model.area, resources)
        centres = model.vocabularies[0]["centres"]
        self._quantize = resources.device.quantizer(centres, centres.dtype)

    def __call__(self, picture: Picture) -> Reading:
        batch = self._describe([picture])
        xy, words, distances = map(to_host, (batch.xy, *self._quantize(batch.descriptors)))
        sides = cell_sides(xy) if self._settings.is_network else self._patch_sides(batch)
        return Reading(batch, xy, sides, words, distances)

    def _patch_sides(self, batch: DescriptorBatch) -> np.ndarray:
        settings, (width, height) = self._settings, batch.sizes[0].astype(int).tolist()
        counts = [
            count_positions(width, settings.step, size) * count_positions(height, settings.step, size)
            for size in settings.bin_sizes
        ]
        return np.repeat(4 * np.array(settings.bin_sizes), counts)
