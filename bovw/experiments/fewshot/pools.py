"""The images that a method may learn from, and those that episodes are drawn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bovw.data.images import resize
from bovw.data.listing import count, some
from bovw.data.pictures import Picture
from bovw.experiments.protocol import Corpus
from bovw.model.deep import network_pixels
from bovw.runtime.errors import BovwError
from bovw.runtime.workers import parallel_map


class Pool(NamedTuple):
    """Distinct images of some classes, in order of content."""

    role: str  #: base, validation or novel
    pictures: list[Picture]
    members: dict[str, np.ndarray]  #: each class's indices into `pictures`

    @property
    def digests(self) -> list[str]:
        return [picture.digest for picture in self.pictures]

    def check(self, purpose: str, classes: int, images: int) -> None:
        """Raise unless there are so many classes, and so many images in each."""
        if len(self.members) < classes:
            raise BovwError(
                f"{purpose} takes {classes:,} {self.role} class{'es' * (classes > 1)}, but the split has "
                f"{len(self.members):,}. Give more that role with --classes FILE, or use fewer --ways."
            )
        if short := [f"{name!r} has {len(own):,}" for name, own in self.members.items() if len(own) < images]:
            raise BovwError(
                f"{purpose} takes {count(images, 'distinct image')} of each {self.role} class, but "
                f"{some(short)}. Add images, ask for fewer, or leave the class out with --classes FILE."
            )


def gather_pool(
    corpus: Corpus, role: str, classes: Sequence[str], *, per_class: int | None, without: Sequence[str] = ()
) -> Pool:
    """Up to `per_class` images of each class. A file counts once, and not at all if a class `without` has it.

    The dataset's own split of images is ignored, since it is classes that are held out here.
    """
    labels, pictures, barred = corpus.labels(corpus.rows), corpus.select(corpus.rows), set(without)
    seen = {picture.digest for picture, label in zip(pictures, labels, strict=True) if label in barred}
    members: dict[str, list[int]] = {name: [] for name in classes}
    kept: list[Picture] = []
    for picture, label in zip(pictures, labels, strict=True):
        if label in members and picture.digest not in seen and len(members[label]) != per_class:
            seen.add(picture.digest)
            members[label].append(len(kept))
            kept.append(picture)
    return Pool(role, kept, {name: np.array(own, np.intp) for name, own in members.items()})


def squash(pictures: Sequence[Picture], side: int, jobs: int) -> list[np.ndarray]:
    """Each picture as (side, side, 3) uint8."""
    return list(parallel_map(lambda picture: resize(network_pixels(picture), (side, side)), pictures, jobs))
