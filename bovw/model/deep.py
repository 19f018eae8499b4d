"""A network as the feature stage. Its output costs far more than reading it back, so it is cached."""

import threading
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bovw.data.pictures import MAX_AREA, Picture
from bovw.features.local import Features, to_batch, whole_image
from bovw.features.networks.checkpoint import find_checkpoint
from bovw.features.networks.network import Network, choose_hardware, open_network
from bovw.kernels.batch import DescriptorBatch
from bovw.model.resources import Resources
from bovw.model.settings import Settings
from bovw.runtime.arrays import Arrays
from bovw.vocabulary.sampling import MAX_SAMPLED_IMAGES

#: The code between a file and a network's output.
_SOURCES = "data/decoding.py", "data/images.py", "data/pictures.py", "features/networks/*.py", "model/deep.py"


def pin(settings: Settings) -> Settings:
    """The same settings with each network's exact revision, for the model file and for cache keys."""
    if settings.fuse:
        return replace(settings, fuse=tuple(map(pin, settings.fuse)))
    if not settings.is_network:
        return settings
    name, revision = find_checkpoint(settings.features, settings.revision)
    return replace(settings, features=name, revision=revision)


def network_pixels(picture: Picture) -> np.ndarray:
    """RGB bytes. The network resizes them itself, so the size rule does not apply."""
    return picture.pixels(min(picture.width * picture.height, MAX_AREA), colour=True)


class NetworkDescriber:
    """Pictures to descriptors. `view` is one of the ten crops, or None for the checkpoint's own."""

    def __init__(self, settings: Settings, resources: Resources, view: int | None = None) -> None:
        self.checkpoint = find_checkpoint(settings.features, settings.revision)
        self.hardware = choose_hardware(resources.requested_device, settings.precision)
        self._resources, self._is_local, self._view = resources, settings.is_local, view
        self._cache = resources.cache.depending_on(_SOURCES)
        self._inputs = "network", self.checkpoint, self.hardware, settings.network_output, view
        #: `.seconds` is what the images that the calling thread last got from a cache had cost to compute.
        self.spared = threading.local()

    @property
    def network(self) -> Network:
        return open_network(self.checkpoint, self.hardware)

    def __call__(self, pictures: Sequence[Picture]) -> DescriptorBatch:
        keys, memory = [(*self._inputs, picture.digest) for picture in pictures], self._resources.memory
        entries = [memory.get(key) or self._cache.get(*key) or {} for key in keys]
        self.spared.seconds = sum(float(entry["seconds"]) for entry in entries if entry)
        if missing := [index for index, entry in enumerate(entries) if not entry]:
            for index, entry in zip(
                missing, self._compute([pictures[index] for index in missing]), strict=True
            ):
                entries[index] = entry
                self._cache.put(entry, *keys[index])
        if not self._is_local and len(memory) < MAX_SAMPLED_IMAGES:
            memory.update(zip(keys, entries, strict=True))
        features = [Features(e["descriptors"].astype(np.float32), e["xy"], tuple(e["size"])) for e in entries]
        return to_batch(features, self._resources.device)

    def _compute(self, pictures: Sequence[Picture]) -> list[Arrays]:
        network, start = self.network, time.perf_counter()
        images = [network_pixels(picture) for picture in pictures]
        outputs = network(images, self._view)
        seconds, entries = np.array((time.perf_counter() - start) / len(images)), []
        for image, pooled, local in zip(images, *outputs, strict=True):
            size = image.shape[1], image.shape[0]
            if self._is_local:
                features = self.on_image(local, size)
                lengths = np.maximum(np.linalg.norm(features.descriptors, axis=1, keepdims=True), 1e-12)
                descriptors = (features.descriptors / lengths).astype(np.float16)  # halves the cache
            else:
                features = whole_image(pooled, size)
                descriptors = features.descriptors.copy()
            entries.append(
                {"descriptors": descriptors, "xy": features.xy, "size": np.array(size), "seconds": seconds}
            )
        return entries

    def on_image(self, local: np.ndarray, size: tuple[int, int]) -> Features:
        """A feature map, (rows, columns, d), with its cells placed on an image of this width and height."""
        left, top, right, bottom = self.network.preprocessing.window(*size, self._view)
        rows, columns, _ = local.shape
        shares = (np.mgrid[:rows, :columns][::-1].reshape(2, -1).T + 0.5) / (columns, rows)
        xy = (left, top) + shares * (right - left, bottom - top) - 0.5
        return Features(local.reshape(rows * columns, -1), xy.astype(np.float32), size)
