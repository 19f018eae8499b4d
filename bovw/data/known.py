"""Getting 15-Scene, and recognising it by content in any layout."""

import os
from collections import Counter
from pathlib import Path

import numpy as np

from bovw.data.dataset import Dataset, Split
from bovw.data.decoding import UnreadableImage
from bovw.data.hashing import hash_files
from bovw.data.layouts import KNOWN_NAMES, find_data, open_dataset
from bovw.data.likeness import sketch
from bovw.data.listing import count, list_images, some, walk
from bovw.data.pins import Pins, read_pins
from bovw.data.roles import TEST, TRAIN
from bovw.runtime.errors import BovwError
from bovw.runtime.folders import data_folder
from bovw.runtime.progress import stage

_SKETCH_BITS = 8  # of 63, that may differ in a re-saved image
_PROBES = 100


def fetch(name: str) -> Path:
    """Return the folder of a known dataset under `BOVW_DATA`, after downloading it if it is not there.

    A copy that is there but not whole is left as it is, and raises.
    """
    if name not in KNOWN_NAMES:
        raise BovwError(f"No dataset is known as {name!r}. The names are: {', '.join(KNOWN_NAMES)}.")
    pins, folder = read_pins(name), data_folder() / name
    if not folder.is_dir() or not any(folder.iterdir()):
        if os.environ.get("BOVW_OFFLINE", "") not in ("", "0"):
            raise BovwError(
                f"{name} is not in {folder.parent}, and BOVW_OFFLINE forbids downloads. "
                f"Unset it, or put a copy in {folder}."
            )
        from bovw.data.download import download

        download(pins, folder)
        return folder
    tree = walk(folder)
    found, _ = _match_bytes(pins, [path for below in tree.images for path in tree.paths(below)])
    if lacking := [image.path for row, image in enumerate(pins.images) if row not in found]:
        raise BovwError(
            f"{folder} is not a whole copy of {name}: {len(lacking):,} of {len(pins.images):,} images are "
            f"missing or altered ({some(lacking)}). Move that folder away and run `bovw data fetch {name}`."
        )
    return folder


def open_scene15(data: str | os.PathLike[str] | Dataset | None = None) -> tuple[Dataset, list[str]]:
    """Return a copy of 15-Scene with the course's class names, order and split, and how it differs.

    The names of its files and folders do not matter. The second value has a sentence for each way in which
    the copy is incomplete or altered, and is empty for the real set.
    """
    source = data if isinstance(data, Dataset) else find_data("scene15" if data is None else data)
    if isinstance(source, Path) and source.is_dir():
        root, paths = source, list_images([source])  # with the images that a layout leaves unlabelled
    else:
        given = open_dataset(source)
        root, paths = given.root, list(given.paths)
    pins = read_pins("scene15")
    exact, others = _match_bytes(pins, paths)
    altered = _match_looks(pins, exact, others)
    found = dict(sorted((exact | altered).items()))
    if 2 * len(found) < min(len(paths), len(pins.images)):
        raise BovwError(
            f"{root} is not 15-Scene: {len(found):,} of its {len(paths):,} images are from that set. "
            "`bovw data fetch scene15` gets it, and `bovw evaluate` takes other datasets."
        )

    notes = []
    if missing := Counter(image.split for row, image in enumerate(pins.images) if row not in found):
        notes.append(
            f"This copy lacks {missing.total():,} of the {len(pins.images):,} images: "
            f"{missing[TRAIN]:,} for training and {missing[TEST]:,} for testing."
        )
    if altered:
        notes.append(
            f"It has {count(len(altered), 'image')} re-saved or resized: {some([*altered.values()])}."
        )
    used = set(found.values())
    if extra := [path for path in paths if path not in used]:
        notes.append(
            f"Left out {count(len(extra), 'file')}, damaged, repeated or not of the set: {some(extra)}."
        )
    roles = np.array([pins.images[row].split for row in found])
    split = Split(np.flatnonzero(roles == TRAIN), np.flatnonzero(roles == TEST))
    if not (len(split.train) and len(split.test)):
        raise BovwError(
            f"{root} holds only the {roles[0]} images of 15-Scene. Give the folder of the whole set."
        )
    labels = tuple(pins.images[row].label for row in found)
    return Dataset("scene15", root, tuple(found.values()), labels, (split,)), notes


def _match_bytes(pins: Pins, paths: list[Path]) -> tuple[dict[int, Path], list[Path]]:
    """The file for each row of the manifest that has one, and the files with unknown content."""
    matches = [pins.rows.get(str(digest), []) for digest in hash_files(paths, "Verifying images")]
    claims = [(0, index, row) for index, rows in enumerate(matches) for row in rows]
    return _assign(pins, paths, claims), [path for path, rows in zip(paths, matches, strict=True) if not rows]


def _match_looks(pins: Pins, found: dict[int, Path], paths: list[Path]) -> dict[int, Path]:
    """For rows still without a file, the files that show the same picture."""
    rows = np.array([row for row in range(len(pins.images)) if row not in found])
    if not len(rows) or not paths:
        return {}
    sketches = np.array([int(pins.images[row].sketch, 16) for row in rows], np.uint64)

    def claim(index: int) -> list[tuple[int, int, int]]:
        try:
            bits = np.bitwise_count(sketches ^ np.uint64(sketch(paths[index])))
        except UnreadableImage:
            return []
        return [(int(bits[at]), index, int(rows[at])) for at in np.flatnonzero(bits <= _SKETCH_BITS)]

    # Some other dataset is turned away without decoding all of it.
    if not found and not any(map(claim, range(0, len(paths), -(-len(paths) // _PROBES)))):
        return {}
    claims = []
    with stage("Recognising altered images", len(paths)) as advance:
        for index in range(len(paths)):
            claims += claim(index)
            advance(1)
    return _assign(pins, paths, claims)


def _assign(pins: Pins, paths: list[Path], claims: list[tuple[int, int, int]]) -> dict[int, Path]:
    """Grant (distance, file, row) claims, closest first. The set has twins, between which names decide."""
    rivals = Counter(index for _, index, _ in claims)

    def rank(claim: tuple[int, int, int]) -> tuple[int, int]:
        distance, index, row = claim
        if rivals[index] == 1:
            return distance, 0
        given = paths[index].with_suffix("").as_posix().lower()
        parts = pins.images[row].path.lower().rpartition(".")[0].split("/")
        return distance, -sum(part in given for part in parts)

    found: dict[int, Path] = {}
    taken = set()
    for _, index, row in sorted(claims, key=rank):
        if row not in found and index not in taken:
            found[row] = paths[index]
            taken.add(index)
    return found
