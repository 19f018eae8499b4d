"""The first pass over a job's images. Each is hashed and decoded, so bad files show before any training."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median_low
from typing import Any

import numpy as np

from bovw.data import images
from bovw.data.images import ImageSource, UnreadableImage, load
from bovw.data.listing import count
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import log, stage
from bovw.runtime.workers import Workers, open_workers, slices

#: The size rule never asks for more pixels than this.
MAX_AREA = 250_000
#: Decoded pixels are kept up to this many bytes. The other images are decoded again when needed.
KEPT_BYTES = 320 * 2**20


@dataclass(eq=False, slots=True)
class Picture:
    """A readable image."""

    source: ImageSource
    digest: str
    width: int
    height: int
    kept: np.ndarray | None = field(default=None, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """To and from a cluster's worker goes the path, not the pixels."""
        return Picture, (_anywhere(self.source), self.digest, self.width, self.height)

    def pixels(self, area: int | None, colour: bool) -> np.ndarray:
        """uint8, grey or RGB, resized to about `area` pixels, or at its own size for None."""
        is_large = self.width * self.height > MAX_AREA
        if area is None and is_large:
            return load(self.source, colour=colour)
        pixels = self.kept
        if pixels is None or (pixels.ndim == 3) != colour:
            pixels = load(self.source, MAX_AREA if is_large else None, colour=colour)
        return load(pixels, area, colour=colour)


def read_pictures(
    sources: Sequence[ImageSource], *, colour: bool, jobs: int | Workers | None
) -> list[Picture | UnreadableImage]:
    """A picture for each source, or the reason why there is none. `colour` says which pixels to keep."""
    workers, parts = open_workers(jobs), slices(len(sources), min(64, len(sources) // 64 + 1))
    keep = _keeper(len(sources)) if workers.is_here else None
    spot_checks = [path for path in sources[:: len(sources) // 64 + 1] if isinstance(path, str | os.PathLike)]
    workers.require(spot_checks, "Put the images where every worker finds them under the same path.")

    def read(source: ImageSource) -> tuple[images.ImageInfo, np.ndarray | None] | UnreadableImage:
        try:
            info, pixels = images.read(source, MAX_AREA, colour=colour)
        except UnreadableImage as error:
            return UnreadableImage(*error.args)  # without the traceback, which holds the file's bytes
        return info, keep(pixels) if keep else None

    found: list[Picture | UnreadableImage] = []
    items = (sources[rows] if workers.is_here else list(map(_anywhere, sources[rows])) for rows in parts)
    with stage("Reading images", len(sources)) as advance:
        for rows, part in zip(parts, workers.map(lambda some: list(map(read, some)), items), strict=True):
            for source, one in zip(sources[rows], part, strict=True):
                found.append(one if isinstance(one, UnreadableImage) else Picture(source, *one[0], one[1]))
            advance(len(part))
    return found


def _keeper(images: int) -> Callable[[np.ndarray], np.ndarray | None]:
    """Keeps a copy of pixels for as long as there is room."""
    # One large block is many times quicker for the system to hand out than thousands of small ones.
    store = np.empty(min(KEPT_BYTES, images * 3 * MAX_AREA), np.uint8)
    used, lock = 0, threading.Lock()

    def keep(pixels: np.ndarray) -> np.ndarray | None:
        nonlocal used
        with lock:
            start, used = used, used + pixels.size
        if start + pixels.size > len(store):
            return None
        kept = store[start : start + pixels.size].reshape(pixels.shape)
        kept[:] = pixels
        return kept

    return keep


def _anywhere(source: ImageSource) -> ImageSource:
    """The source for a process with another working folder."""
    return os.path.abspath(source) if isinstance(source, str | os.PathLike) else source  # noqa: PTH100


def readable(found: Sequence[Picture | UnreadableImage], *, skip: bool = False) -> dict[int, Picture]:
    """The pictures by their index. All others are named in one error or, with `skip`, in a warning."""
    pictures = {index: one for index, one in enumerate(found) if isinstance(one, Picture)}
    if problems := [f"\n  {one}" for one in found if not isinstance(one, Picture)]:
        listed = f"{count(len(problems), 'image')} of {len(found):,} cannot be read:{''.join(problems)}"
        if not pictures:
            raise BovwError(listed)
        if not skip:
            raise BovwError(f"{listed}\nMend or remove them, or pass --skip-unreadable.")
        log.warning(f"{listed}\nThey are skipped.")
    return pictures


def median_area(pictures: Sequence[Picture]) -> int:
    """The size rule: every image is resized to the median area of the training images, at most MAX_AREA."""
    return min(median_low(picture.width * picture.height for picture in pictures), MAX_AREA)
