"""What is in a dataset, and what would make a result on it misleading."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bovw.data.dataset import Dataset, Split
from bovw.data.images import ImageInfo, UnreadableImage, inspect
from bovw.data.layouts import open_dataset
from bovw.data.likeness import group_alike, signature, thumbnail
from bovw.runtime.progress import stage
from bovw.runtime.workers import parallel_map, slices

_BLANK_RANGE = 4  # grey levels between a thumbnail's darkest and lightest


@dataclass(frozen=True)
class Audit:
    """The findings of `check`, ready for JSON through `dataclasses.asdict`. A group is a list of paths."""

    name: str
    n_images: int
    classes: dict[str, dict[str, int]]  # for each: "images", and the first split's "train" and "test"
    sizes: dict[str, dict[str, int]]  # "width", "height" and "pixels": "min", "median" and "max"
    unreadable: list[str]  # "<path>: <cause>"
    blank: list[str]
    duplicates: list[list[str]]  # identical files
    near_duplicates: list[list[str]]  # one picture in files that are not all identical
    leaks: list[list[str]]  # identical files on both sides of a split
    near_leaks: list[list[str]]
    conflicts: list[list[str]]  # one picture under several labels
    untrained_classes: list[str]  # tested in a split that has no training image of them


class _Seen(NamedTuple):
    info: ImageInfo
    signature: np.ndarray
    is_blank: bool


def check(data: str | os.PathLike[str] | Dataset, *, jobs: int | None = None) -> Audit:
    """Decode every image once, and report counts, sizes, unreadable files, duplicates and leaks."""
    dataset = open_dataset(data)
    results: list[_Seen | str] = []
    with stage("Checking images", len(dataset.paths)) as advance:
        batches = (dataset.paths[part] for part in slices(len(dataset.paths), 8))
        for batch in parallel_map(lambda paths: [*map(_look_at, paths)], batches, jobs):
            results += batch
            advance(len(batch))
    seen = {index: result for index, result in enumerate(results) if isinstance(result, _Seen)}

    copies = defaultdict(list)
    for index, image in seen.items():
        copies[image.info.digest].append(index)
    files = list(copies.values())
    exact = [group for group in files if len(group) > 1]
    signatures = np.array([seen[group[0]].signature for group in files])
    alike = group_alike(signatures) if files else []
    near = [sorted(index for row in rows for index in files[row]) for rows in alike]
    in_near = {index for group in near for index in group}
    pictures = near + [group for group in exact if group[0] not in in_near]

    def named(groups: list[list[int]]) -> list[list[str]]:
        return [[str(dataset.paths[index]) for index in group] for group in groups]

    return Audit(
        name=dataset.name,
        n_images=len(dataset.paths),
        classes=_count_classes(dataset),
        sizes=_summarise_sizes([image.info for image in seen.values()]),
        unreadable=[result for result in results if isinstance(result, str)],
        blank=[str(dataset.paths[index]) for index, image in seen.items() if image.is_blank],
        duplicates=named(exact),
        near_duplicates=named(near),
        leaks=named(_straddling(exact, dataset.splits)),
        near_leaks=named(_straddling(near, dataset.splits)),
        conflicts=named([group for group in pictures if len({dataset.labels[i] for i in group}) > 1]),
        untrained_classes=_untrained_classes(dataset),
    )


def _look_at(path: Path) -> _Seen | str:
    try:
        info, small = inspect(path), thumbnail(path)
    except UnreadableImage as error:
        return str(error)
    return _Seen(info, signature(small), bool(np.ptp(small) <= _BLANK_RANGE))


def _straddling(groups: list[list[int]], splits: Sequence[Split]) -> list[list[int]]:
    sides = [(set(split.train.tolist()), set(split.test.tolist())) for split in splits]
    return [
        group
        for group in groups
        if any(not train.isdisjoint(group) and not test.isdisjoint(group) for train, test in sides)
    ]


def _count_classes(dataset: Dataset) -> dict[str, dict[str, int]]:
    counts = {"images": Counter(dataset.labels)}
    if dataset.splits:
        for side, indices in dataset.splits[0]._asdict().items():
            counts[side] = Counter(dataset.labels[index] for index in indices)
    return {label: {side: counts[side][label] for side in counts} for label in dataset.classes}


def _summarise_sizes(infos: list[ImageInfo]) -> dict[str, dict[str, int]]:
    if not infos:
        return {}
    width, height = np.array([(info.width, info.height) for info in infos]).T
    return {
        name: {"min": int(values.min()), "median": int(np.median(values)), "max": int(values.max())}
        for name, values in {"width": width, "height": height, "pixels": width * height}.items()
    }


def _untrained_classes(dataset: Dataset) -> list[str]:
    untrained: set[str] = set()
    for train, test in dataset.splits:
        untrained |= {dataset.labels[i] for i in test} - {dataset.labels[i] for i in train}
    return sorted(untrained)
