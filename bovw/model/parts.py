"""From settings to the parts that do the work. A new kind of feature, vocabulary or encoder plugs in here."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Protocol

import numpy as np

from bovw.data.pictures import Picture
from bovw.encoding.cells import count_cells
from bovw.encoding.direct import Counts, Whole
from bovw.encoding.fisher import Fisher, project
from bovw.encoding.histogram import Histogram
from bovw.encoding.llc import Llc
from bovw.encoding.soft import SoftHistogram
from bovw.encoding.vlad import Vlad
from bovw.features import edges, tiny
from bovw.features.contrast import with_contrast
from bovw.features.local import to_batch
from bovw.features.mirroring import face_one_way
from bovw.features.networks.network import choose_hardware
from bovw.features.opponent import opponent_sift
from bovw.kernels.batch import Array, DescriptorBatch
from bovw.kernels.device import Device
from bovw.kernels.gaussians import Mixture
from bovw.model.deep import NetworkDescriber
from bovw.model.resources import Resources
from bovw.model.settings import Settings
from bovw.runtime.arrays import Arrays, expect
from bovw.runtime.errors import BovwError
from bovw.vocabulary.mixture import improve_mixture, start_mixture
from bovw.vocabulary.projection import learn_projection
from bovw.vocabulary.sampling import Sample
from bovw.vocabulary.spreading import spread
from bovw.vocabulary.words import check_enough, learn_words, word_variance

Describer = Callable[[Sequence[Picture]], DescriptorBatch]

_DESCRIPTOR_DIMENSIONS = {"sift": 128, "opponent-sift": 384, "edges": edges.CHANNELS, "tiny": tiny.SIDE**2}


class Encoder(Protocol):
    descriptor_dimensions: int

    @property
    def dimensions(self) -> int: ...

    def __call__(self, batch: DescriptorBatch) -> Array:
        """(images, dimensions) float32, on the device."""


def needs_colour(settings: Settings) -> bool:
    return any(one.is_network or one.features == "opponent-sift" for one in settings.channels())


def back_ends(settings: Settings, resources: Resources) -> list[object]:
    """For cache keys: what changes the descriptors' bytes besides the images and the settings."""
    precisions = [channel.precision for channel in settings.channels() if channel.is_network]
    return resources.workers.agreed(
        "their device and precision, which --device cpu and --precision float32 can fix",
        lambda: [
            resources.device.name,
            *(choose_hardware(resources.requested_device, p) for p in precisions),
        ],
    )


def make_describer(settings: Settings, area: int, resources: Resources, view: int | None = None) -> Describer:
    """Pictures to descriptors. `area` is the size rule's, and `view` one of a network's ten crops."""
    if settings.is_network:
        return NetworkDescriber(settings, resources, view)
    device, size = resources.device, area if settings.resize else None

    def sift(images: Sequence[np.ndarray]) -> DescriptorBatch:
        return device.dense_sift(images, settings.step, settings.bin_sizes, settings.root_sift)

    describers: dict[str, Callable[[Sequence[np.ndarray]], DescriptorBatch]] = {
        "sift": sift,
        "opponent-sift": lambda images: opponent_sift(device, images, sift),
        "edges": lambda images: to_batch([edges.edge_points(image) for image in images], device),
        "tiny": lambda images: to_batch([tiny.tiny_image(image) for image in images], device),
    }
    describe, colour = describers[settings.features], needs_colour(settings)

    def describe_pictures(pictures: Sequence[Picture]) -> DescriptorBatch:
        batch = describe(images := [picture.pixels(size, colour) for picture in pictures])
        if settings.is_sift and settings.contrast:
            return with_contrast(device, batch, images, settings.step, settings.bin_sizes)
        return batch

    return describe_pictures


def learn_vocabulary(settings: Settings, sample: Sample, resources: Resources) -> Arrays:
    """Whatever the encoder needs to know about the training descriptors."""
    (descriptors, positions), device, jobs = sample, resources.device, resources.jobs
    if not settings.has_words:
        return {"origin": descriptors.mean(axis=0, dtype=np.float64).astype(np.float32)}
    check_enough(len(descriptors), settings.words)
    if settings.encoder == "fisher":
        if settings.is_sift and settings.mirror:
            descriptors, positions = face_one_way(np, descriptors, positions)
        projection = learn_projection(descriptors, settings.pca)
        points = project(np, descriptors, positions, projection)
        start = start_mixture(points, settings.words, seed=settings.seed, device=device, jobs=jobs)
        mixture = improve_mixture(points, start, iterations=settings.iterations, device=device, jobs=jobs)
        return projection | mixture._asdict()
    with (
        nullcontext(device.partition(descriptors, settings.words, jobs))
        if resources.workers.is_here
        else spread(descriptors, settings.words, resources.workers, resources.requested_device)
    ) as partition:
        centres = learn_words(partition, iterations=settings.iterations, seed=settings.seed)
    return {"centres": centres, "variance": np.array(word_variance(descriptors, centres, device))}


def make_encoder(settings: Settings, vocabulary: Arrays, device: Device) -> Encoder:
    """Descriptors to vectors. Raises if the vocabulary does not suit the settings."""
    words, cells, roots = settings.words, settings.cells, settings.roots
    if settings.features == "tiny":
        return Whole(device, np.zeros(tiny.SIDE**2))
    if not settings.is_local:
        return Whole(device, expect(vocabulary, "origin", None))
    if settings.features == "edges":
        return Counts(device, edges.CHANNELS, cells, roots=roots)
    if settings.encoder == "fisher":
        axes = expect(vocabulary, "axes", None, None)
        projection = {
            "axes": axes,
            "origin": expect(vocabulary, "origin", len(axes)),
            "spread": expect(vocabulary, "spread"),
        }
        means, variances = (
            expect(vocabulary, name, words, axes.shape[1] + 2) for name in ("means", "variances")
        )
        mixture = Mixture(_positive(expect(vocabulary, "priors", words)), means, _positive(variances))
        return Fisher(
            device, projection, mixture, cells, roots=roots, mirror=settings.is_sift and settings.mirror
        )
    centres = expect(vocabulary, "centres", words, None)
    if settings.encoder == "soft":
        variance = settings.softness * float(_positive(expect(vocabulary, "variance")))
        return SoftHistogram(device, centres, variance, cells, roots=roots)
    if settings.encoder == "llc":
        return Llc(device, centres, cells)
    return (Vlad if settings.encoder == "vlad" else Histogram)(device, centres, cells, roots=roots)


def count_dimensions(settings: Settings) -> int:
    """The length that a channel's vectors will have; for a network, which is not loaded yet, the least."""
    width = _DESCRIPTOR_DIMENSIONS.get(settings.features, 1) + (settings.is_sift and settings.contrast)
    if not settings.has_words:
        return width * (count_cells(settings.cells) if settings.is_local else 1)
    a_word = {"vlad": width, "fisher": 2 * (min(settings.pca, width) + 2)}.get(settings.encoder, 1)
    return count_cells(settings.cells) * settings.words * a_word


def _positive(array: np.ndarray) -> np.ndarray:
    if (array <= 0).any():
        raise BovwError("a prior or a variance is not positive")
    return array
