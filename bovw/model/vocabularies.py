"""Learning the vocabularies of several settings from one set of training images, sharing what they share."""

import time
from collections.abc import Iterator, Sequence

import numpy as np

from bovw.data.pictures import Picture, median_area
from bovw.model.parts import back_ends, learn_vocabulary, make_describer
from bovw.model.resources import Resources
from bovw.model.settings import Settings
from bovw.model.streaming import Embedding
from bovw.runtime.arrays import Arrays
from bovw.runtime.progress import stage
from bovw.runtime.workers import slices
from bovw.vocabulary.sampling import MAX_SAMPLED_IMAGES, Sample, draw, gather


def learn_embedding(pictures: Sequence[Picture], settings: Settings, resources: Resources) -> Embedding:
    """All but the classifier, for pinned settings."""
    area, channels = median_area(pictures), settings.channels()
    learned = learn_vocabularies(pictures, channels, area, resources)
    return Embedding(settings, area, tuple(learned[channel.key("vocabulary")][0] for channel in channels))


def learn_vocabularies(
    pictures: Sequence[Picture], channels: Sequence[Settings], area: int, resources: Resources
) -> dict[str, tuple[Arrays, float]]:
    """By `key("vocabulary")`: each vocabulary, and the seconds that it and its sample first took."""
    inputs = "vocabulary", [picture.digest for picture in pictures], area
    learned: dict[str, tuple[Arrays, float]] = {}
    missing: dict[str, dict[str, Settings]] = {}
    for settings in channels:
        key = settings.key("vocabulary")
        if not (settings.has_words or settings.is_network):
            learned[key] = {}, 0.0
        elif entry := resources.cache.get(*inputs, key, back_ends(settings, resources)):
            learned[key] = entry, float(entry.pop("seconds"))
        else:
            missing.setdefault(settings.key("sample"), {})[key] = settings

    for sharing in missing.values():
        start = time.perf_counter()
        sample = _sample(pictures, next(iter(sharing.values())), area, resources)
        # Pooled network features are computed only once, and the pass that encodes them is charged for it.
        sampling = time.perf_counter() - start if next(iter(sharing.values())).is_local else 0
        for key, settings in sharing.items():
            start = time.perf_counter()
            vocabulary = learn_vocabulary(settings, sample, resources)
            learned[key] = vocabulary, sampling + time.perf_counter() - start
            resources.cache.put(
                vocabulary | {"seconds": np.array(learned[key][1])},
                *inputs,
                key,
                back_ends(settings, resources),
            )
        del sample
    return learned


def _sample(pictures: Sequence[Picture], settings: Settings, area: int, resources: Resources) -> Sample:
    pictures = pictures[:: -(-len(pictures) // MAX_SAMPLED_IMAGES)]
    images, tasks = len(pictures), slices(len(pictures), 32)

    def sample_some(item: tuple[range, Sequence[Picture]]) -> list[Sample]:
        (ranks, some), describe = item, make_describer(settings, area, resources)
        seeds = [(settings.seed, int(picture.digest[:16], 16)) for picture in some]
        return [
            draw(describe(some[rows]), ranks[rows], images, settings.samples, seeds[rows])
            for rows in slices(len(some), resources.device.batch_images)
        ]

    def parts() -> Iterator[Sample]:
        items = ((range(images)[rows], pictures[rows]) for rows in tasks)
        with stage("Sampling descriptors", images) as advance:
            for rows, drawn in zip(tasks, resources.workers.map(sample_some, items), strict=True):
                yield from drawn
                advance(rows.stop - rows.start)

    return gather(parts(), images * settings.samples)
