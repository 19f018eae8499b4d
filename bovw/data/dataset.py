"""Labelled images and their splits, whatever layout they came in."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bovw.data.listing import count, some
from bovw.runtime.errors import BovwError

TRAIN_SHARE = 0.8


class Split(NamedTuple):
    """Indices of the training images and of the test images. An image may be in neither."""

    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Image files, a label for each, and the splits that came with them: none, one or several."""

    name: str
    root: Path
    paths: tuple[Path, ...]
    labels: tuple[str, ...]
    splits: tuple[Split, ...] = ()

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.labels)))

    def __repr__(self) -> str:
        images, splits = count(len(self.paths), "image"), count(len(self.splits), "split")
        return f"<Dataset {self.name}: {images}, {len(self.classes)} classes, {splits}>"


def random_split(
    labels: Sequence[Hashable],
    digests: Sequence[str],
    *,
    seed: int,
    train_per_class: int | None = None,
    keep_duplicates_together: bool = True,
) -> Split:
    """Draw `train_per_class` training images from each class (80% by default) and test on the rest.

    Images are shuffled by a hash of the seed and their content, and the indices come in order of content. So
    neither the draw nor its order depends on the names of files or classes, or on how they were listed.

    With `keep_duplicates_together`, identical files land on one side. A class made mostly of copies may then
    get fewer training images than asked, never more.
    """
    members = defaultdict(list)
    for label, digest in zip(labels, digests, strict=True):
        members[label].append(digest)
    quota = _quotas({label: len(images) for label, images in members.items()}, train_per_class)
    contents = {label: _hash(*sorted(images)) for label, images in members.items()}
    order = sorted(range(len(digests)), key=lambda index: (digests[index], contents[labels[index]]))

    lots = defaultdict(list)
    for rank, index in enumerate(order):
        lots[_hash(seed, digests[index], "" if keep_duplicates_together else rank)].append(index)
    room, trains = dict(quota), np.zeros(len(order), bool)
    for ticket in sorted(lots):
        needs = Counter(labels[index] for index in lots[ticket])
        if all(room[label] >= need for label, need in needs.items()):
            trains[lots[ticket]] = True
            for label, need in needs.items():
                room[label] -= need
    if empty := [repr(label) for label in quota if room[label] == quota[label]]:
        raise BovwError(
            f"Cannot split {some(empty)} with identical files kept on one side: too many are copies. "
            "`bovw data check` lists them; remove the copies or add other images."
        )
    indices = np.array(order, np.intp)
    return Split(indices[trains[indices]], indices[~trains[indices]])


def _quotas(sizes: dict[Hashable, int], train_per_class: int | None) -> dict[Hashable, int]:
    if train_per_class is not None and train_per_class < 1:
        raise BovwError(f"train_per_class must be at least 1; got {train_per_class}.")
    wanted = train_per_class or 1
    if small := sorted((size, str(label)) for label, size in sizes.items() if size <= wanted):
        fewest = small[0][0]
        way_out = f"Train on at most {fewest - 1:,} a class" if fewest > 1 else "Remove such classes"
        raise BovwError(
            f"Training on {count(wanted, 'image')} a class and testing on the rest takes {wanted + 1:,}, but "
            f"{some([f'{label!r} has {size:,}' for size, label in small])}. {way_out}, or add images."
        )
    return {
        label: train_per_class or min(round(TRAIN_SHARE * size), size - 1) for label, size in sizes.items()
    }


def _hash(*values: object) -> bytes:
    return hashlib.sha256(" ".join(map(str, values)).encode()).digest()
