"""From settings to the parts that do the work. A new kind of feature, vocabulary or encoder plugs in here."""

from collections.abc import Callable, Sequence
from typing import Protocol

from bovw.data.pictures import Picture
from bovw.encoding.histogram import Histogram
from bovw.kernels.batch import Array, DescriptorBatch
from bovw.kernels.device import Device
from bovw.model.resources import Resources
from bovw.model.settings import Settings
from bovw.runtime.arrays import Arrays, expect
from bovw.vocabulary.sampling import Sample
from bovw.vocabulary.words import learn_words

Describer = Callable[[Sequence[Picture]], DescriptorBatch]


class Encoder(Protocol):
    descriptor_dimensions: int
    dimensions: int

    def __call__(self, batch: DescriptorBatch) -> Array:
        """(images, dimensions) float32, on the device."""


def needs_colour(settings: Settings) -> bool:
    return False


def make_describer(settings: Settings, area: int, resources: Resources) -> Describer:
    """Pictures to descriptors. `area` is the size rule's."""
    device, size = resources.device, area if settings.resize else None

    def describe(pictures: Sequence[Picture]) -> DescriptorBatch:
        images = [picture.pixels(size, needs_colour(settings)) for picture in pictures]
        return device.dense_sift(images, settings.step, settings.bin_sizes, settings.root_sift)

    return describe


def learn_vocabulary(settings: Settings, sample: Sample, resources: Resources) -> Arrays:
    """Whatever the encoder needs to know about the training descriptors."""
    centres = learn_words(
        sample.descriptors,
        settings.words,
        iterations=settings.iterations,
        seed=settings.seed,
        device=resources.device,
        jobs=resources.jobs,
    )
    return {"centres": centres}


def make_encoder(settings: Settings, vocabulary: Arrays, device: Device) -> Encoder:
    """Descriptors to vectors. Raises if the vocabulary does not suit the settings."""
    centres = expect(vocabulary, "centres", settings.words, None)
    return Histogram(device, centres, settings.cells, roots=settings.roots)
