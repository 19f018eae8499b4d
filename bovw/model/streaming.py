"""One pass over images for several models at once: describe, encode, use, and forget the descriptors."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from bovw.data.pictures import Picture
from bovw.encoding.nearest import NearestWord
from bovw.kernels.batch import DescriptorBatch
from bovw.kernels.device import to_host
from bovw.model.deep import NetworkDescriber
from bovw.model.parts import Describer, Encoder, make_describer, make_encoder
from bovw.model.resources import Resources
from bovw.model.settings import Settings
from bovw.runtime.arrays import Arrays
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import stage
from bovw.runtime.workers import slices

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Embedding:
    """All that it takes to turn an image into a vector."""

    settings: Settings
    area: int  #: the size rule's pixels an image
    vocabularies: tuple[Arrays, ...]  #: one for each of the settings' channels


class Stream:
    """Embeddings learned from the same images. Those with equal settings for a stage share its work."""

    def __init__(
        self, embeddings: Sequence[Embedding], resources: Resources, view: int | None = None
    ) -> None:
        self._arguments, self._resources = (embeddings, resources, view), resources
        self._describers: dict[str, Describer] = {}
        self._encoders: dict[str, dict[str, Encoder]] = {}  # by the describer that feeds them
        self._vocabularies: dict[str, str] = {}  # the key of each encoder's
        self._routes: list[list[tuple[str, str]]] = []
        for embedding in embeddings:
            route = []
            for channel, vocabulary in zip(
                embedding.settings.channels(), embedding.vocabularies, strict=True
            ):
                features, encoding = f"describe {channel.key('features')}", channel.key("encoding")
                if features not in self._describers:
                    self._describers[features] = make_describer(channel, embedding.area, resources, view)
                if encoding not in self._encoders.setdefault(features, {}):
                    self._encoders[features][encoding] = make_encoder(channel, vocabulary, resources.device)
                self._vocabularies[encoding] = f"search {channel.key('vocabulary')}"
                route.append((features, encoding))
            self._routes.append(route)
        #: The length of each embedding's vectors.
        self.dimensions = [sum(self._encoders[f][e].dimensions for f, e in route) for route in self._routes]
        #: For each embedding, the part of the passes' time that it would have needed alone, with no cache.
        self.seconds = [0.0] * len(embeddings)

    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's worker builds its own, on its own device."""
        return type(self), self._arguments

    def run(
        self,
        name: str,
        pictures: Sequence[Picture],
        use: Callable[[int, np.ndarray], Result],
        within: int = 2**62,
    ) -> Iterator[tuple[slice, list[Result]]]:
        """For consecutive rows of `pictures`, yield `use(index, vectors)` for each embedding.

        The rows never straddle a multiple of `within`.
        """
        # Enough vectors at once for matrix products to be efficient, in at most about 32 MB.
        batch = self._resources.device.batch_images
        size = max(batch, min(len(pictures) // 32, 2**23 // sum(self.dimensions), 64))
        parts = [
            slice(whole.start + part.start, whole.start + part.stop)
            for whole in slices(len(pictures), within)
            for part in slices(whole.stop - whole.start, size - size % batch)
        ]

        def task(some: Sequence[Picture]) -> tuple[list[Result], Counter[object]]:
            clock: Counter[object] = Counter()
            batches = [
                self._encode(some[rows], clock)
                for rows in slices(len(some), self._resources.device.batch_images)
            ]
            results = []
            for index, route in enumerate(self._routes):
                channels = [np.concatenate([batch[encoding] for batch in batches]) for _, encoding in route]
                # Channels have unit length and weigh the same, so the whole has unit length too.
                vectors = channels[0] if len(route) == 1 else np.hstack(channels) * len(route) ** -0.5
                results.append(_timed(clock, index, use, index, vectors))
            return results, clock

        start, total = time.perf_counter(), Counter[object]()
        with stage(name, len(pictures)) as advance:
            done = self._resources.workers.map(task, (pictures[rows] for rows in parts))
            for rows, (results, clock) in zip(parts, done, strict=True):
                total.update(clock)
                yield rows, results
                advance(rows.stop - rows.start)
        spared = {features: total.pop((features, "spared"), 0) for features in self._describers}
        seconds = (time.perf_counter() - start) / max(total.total(), 1)
        total.update(spared)
        for index, route in enumerate(self._routes):
            steps = {index}.union(*route, (self._vocabularies[encoding] for _, encoding in route))
            self.seconds[index] += seconds * sum(total[key] for key in steps)

    def _encode(self, pictures: Sequence[Picture], clock: Counter[object]) -> dict[str, np.ndarray]:
        vectors = {}
        for features, describe in self._describers.items():
            batch = _timed(clock, features, describe, pictures)
            if isinstance(describe, NetworkDescriber):
                clock[features, "spared"] += int(1e9 * describe.spared.seconds)
            labels = {}
            for encoding, encoder in self._encoders[features].items():
                if isinstance(encoder, NearestWord):  # those of one vocabulary share the search
                    if (words := self._vocabularies[encoding]) not in labels:
                        _check_width(encoder, batch)
                        labels[words] = _timed(clock, words, encoder.quantize, batch.descriptors)[0]
                    vectors[encoding] = to_host(
                        _timed(clock, encoding, encoder.from_words, batch, labels[words])
                    )
                else:
                    vectors[encoding] = _timed(clock, encoding, encode, encoder, batch)
        return vectors


def encode(encoder: Encoder, batch: DescriptorBatch) -> np.ndarray:
    """(images, dimensions) float32, on the host."""
    _check_width(encoder, batch)
    return to_host(encoder(batch))


def _check_width(encoder: Encoder, batch: DescriptorBatch) -> None:
    if batch.descriptors.shape[1] != encoder.descriptor_dimensions:
        raise BovwError(
            f"The descriptors have {batch.descriptors.shape[1]} dimensions, but the vocabulary was learned "
            f"from {encoder.descriptor_dimensions}. Fit it again on these."
        )


def _timed(
    clock: Counter[object], key: object, function: Callable[..., Result], *arguments: object
) -> Result:
    start = time.perf_counter_ns()
    result = function(*arguments)
    clock[key] += time.perf_counter_ns() - start
    return result
