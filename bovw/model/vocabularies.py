"""Learning the vocabularies of several settings from one set of training images, sharing what they share."""

import time
from collections.abc import Iterator, Sequence

import numpy as np

from bovw.data.pictures import Picture
from bovw.model.parts import back_ends, learn_vocabulary, make_describer
from bovw.model.resources import Resources
from bovw.model.settings import Settings
from bovw.runtime.arrays import Arrays
from bovw.runtime.progress import stage
from bovw.runtime.workers import parallel_map, slices
from bovw.vocabulary.sampling import Sample, draw, gather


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
    describe, ranks = make_describer(settings, area, resources), range(len(pictures))

    def sample_batch(rows: slice) -> Sample:
        seeds = [(settings.seed, int(picture.digest[:16], 16)) for picture in pictures[rows]]
        return draw(describe(pictures[rows]), ranks[rows], len(pictures), settings.samples, seeds)

    def parts() -> Iterator[Sample]:
        batches = slices(len(pictures), resources.device.batch_images)
        with stage("Sampling descriptors", len(pictures)) as advance:
            for rows, part in zip(batches, parallel_map(sample_batch, batches, resources.jobs), strict=True):
                yield part
                advance(rows.stop - rows.start)

    return gather(parts(), len(pictures) * settings.samples)
