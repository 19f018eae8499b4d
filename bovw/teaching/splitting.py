"""Drawing an assignment's images: training ones for all, test ones for students, and hidden test ones."""

import hashlib
import re
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import numpy as np
from PIL import Image

from bovw.data import images
from bovw.data.dataset import Dataset
from bovw.data.listing import some
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import stage
from bovw.runtime.workers import parallel_map
from bovw.teaching.settings import Assignment

MAX_AREA = 256 * 256
_SHORTEST_SIDE = 32  # so that even a sliver has descriptors


class Labelled(NamedTuple):
    paths: list[Path]
    labels: list[str]


def write_split(dataset: Dataset, assignment: Assignment, student: Path, instructor: Path) -> tuple[int, int]:
    """Write data/{train,test}/<class>/ into both folders, and return the two numbers of images a class.

    The two share their training images and no test image. All are saved anew, grey and of one area: so every
    library reads the same pixels, and no size, tag or published checksum gives a class away.
    """
    if len(dataset.classes) < 2:
        raise BovwError(f"{dataset.name} has only one class. Give a dataset with two or more.")
    train, test = _sizes(assignment, max(9, min(110, 1650 // len(dataset.classes))))
    drawn = _draw(dataset, train + 2 * test, assignment.seed)
    if (fewest := min(map(len, drawn.values()))) < train + 2 * test:
        train, test = _sizes(assignment, fewest)
    needed = train + 2 * test
    if short := [f"{name!r} has {len(found)}" for name, found in drawn.items() if len(found) < needed]:
        raise BovwError(
            f"Training on {train} images a class and testing on two sets of {test} takes {needed} different "
            f"ones, but {some(short)}. Lower train_per_class or test_per_class, or add images."
        )

    area = min(MAX_AREA, median_low(i.width * i.height for found in drawn.values() for _, i in found))
    places = [[student / "data/train", instructor / "data/train"]] * train
    places += [[student / "data/test"]] * test + [[instructor / "data/test"]] * test
    jobs = [
        (path, [folder / name / f"{number:04}.jpg" for folder in folders])
        for name, found in zip(_folder_names(list(drawn)), drawn.values(), strict=True)
        for number, ((path, _), folders) in enumerate(zip(found, places, strict=False))
    ]

    def save(job: tuple[Path, list[Path]]) -> None:
        image = Image.fromarray(images.load(job[0], area))
        image = image.resize((max(image.width, _SHORTEST_SIDE), max(image.height, _SHORTEST_SIDE)))
        for target in job[1]:
            target.parent.mkdir(parents=True, exist_ok=True)
            image.save(target, quality=90)

    with stage("Writing images", len(jobs)) as advance:
        for _ in parallel_map(save, jobs, None):
            advance(1)
    return train, test


def read_side(folder: Path, side: str) -> Labelled:
    """The "train" or "test" images of either folder, in an order that hides their classes."""
    found = folder.glob(f"data/{side}/*/[!.]*.jpg")
    paths = sorted(found, key=lambda path: hashlib.sha256(path.read_bytes()).digest())
    if not paths:
        raise BovwError(
            f"{folder / 'data' / side} has no images. Restore it from a whole copy of the folder."
        )
    return Labelled(paths, [path.parent.name for path in paths])


def _sizes(assignment: Assignment, room: int) -> tuple[int, int]:
    """Training and test images a class. Those not set share `room`: 110 gives 50 and twice 30."""
    test = assignment.test_per_class or max(
        1, min(room * 3 // 11, (room - (assignment.train_per_class or 0)) // 2)
    )
    return assignment.train_per_class or max(2, room - 2 * test), test


def _draw(dataset: Dataset, most: int, seed: int) -> dict[str, list[tuple[Path, images.ImageInfo]]]:
    """Up to `most` images of each class, in random order, with no file twice."""
    drawn: dict[str, list[tuple[Path, images.ImageInfo]]] = {name: [] for name in dataset.classes}
    seen = set()
    for row in np.random.default_rng(seed).permutation(len(dataset.paths)):
        path, found = dataset.paths[row], drawn[dataset.labels[row]]
        if len(found) < most and (info := images.inspect(path)).digest not in seen:
            seen.add(info.digest)
            found.append((path, info))
    return drawn


def _folder_names(classes: list[str]) -> list[str]:
    """Names that any file system takes and tells apart."""
    names = [re.sub(r"[^\w-]", "_", name)[:50] for name in classes]
    if len({name.casefold() for name in names}) < len(names):
        return [f"{number}_{name}" for number, name in enumerate(names)]
    return names
