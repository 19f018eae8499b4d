"""Files and arrays to upright 8-bit pixels of a chosen area."""

import hashlib
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from bovw.data import decoding
from bovw.data.decoding import MAX_FILE_BYTES, MAX_PIXELS, UnreadableImage
from bovw.runtime.shared_setting import SharedSetting

__all__ = ["MAX_FILE_BYTES", "MAX_PIXELS", "ImageInfo", "ImageSource", "UnreadableImage", "inspect", "load"]

ImageSource = str | os.PathLike[str] | np.ndarray


class ImageInfo(NamedTuple):
    """An image's SHA-256 in hex, and its size once it is upright."""

    digest: str
    width: int
    height: int


def inspect(source: ImageSource) -> ImageInfo:
    """Hash an image and read its header. Damage past the header shows only in `load`."""
    return _inspect(_opened(source))


def read(source: ImageSource, max_area: int, *, colour: bool) -> tuple[ImageInfo, np.ndarray]:
    """`inspect` and `load` from one reading of the file. Only an image over `max_area` is resized."""
    opened = _opened(source)
    info = _inspect(opened)
    return info, _load(opened, max_area if info.width * info.height > max_area else None, colour)


def load(source: ImageSource, area: int | None = None, *, colour: bool = False) -> np.ndarray:
    """Return C-contiguous uint8 pixels: (h, w) grey, or (h, w, 3) RGB with `colour`.

    The picture is turned by its EXIF tag and laid over white where it is transparent. Given `area`, it is
    resized, keeping its shape, to about that many pixels.

    An array is (h, w) or (h, w, c) with the channels grey, grey and alpha, RGB or RGBA; reverse OpenCV's BGR
    with `array[..., ::-1]`. White is 65,535 in uint16 and 255 in other integers. In floats it is 1, or 255
    if any value reaches 2. A grey byte array that needs no change is returned itself, not copied.
    """
    return _load(_opened(source), area, colour)


def _opened(source: ImageSource) -> np.ndarray | decoding.ImageFile:
    return source if isinstance(source, np.ndarray) else decoding.ImageFile(source)


def _inspect(source: np.ndarray | decoding.ImageFile) -> ImageInfo:
    if isinstance(source, np.ndarray):
        decoding.check_array(source)
        digest = hashlib.sha256(f"{source.shape} {source.dtype.str}".encode())
        digest.update(np.ascontiguousarray(source).data)
        return ImageInfo(digest.hexdigest(), source.shape[1], source.shape[0])
    return ImageInfo(hashlib.sha256(source.data).hexdigest(), source.width, source.height)


def _load(source: np.ndarray | decoding.ImageFile, area: int | None, colour: bool) -> np.ndarray:
    if isinstance(source, np.ndarray):
        pixels = decoding.decode_array(source, colour)
        size = size_for_area(pixels.shape[1], pixels.shape[0], area)
    else:
        size = size_for_area(source.width, source.height, area)
        pixels = source.decode(size, colour)
    if not (pixels.flags.c_contiguous and pixels.flags.writeable):
        pixels = pixels.copy()
    return pixels if size == (pixels.shape[1], pixels.shape[0]) else resize(pixels, size)


def size_for_area(width: int, height: int, area: int | None) -> tuple[int, int]:
    """The (width, height) of the same shape with about `area` pixels. A sliver stops at `area` × 1."""
    if area is None:
        return width, height
    scale = math.sqrt(area / (width * height))
    return max(1, min(round(width * scale), area)), max(1, min(round(height * scale), area))


def resize(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize to (width, height), bilinearly, or to under half the pixels by averaging over areas."""
    import cv2

    shrinks = 2 * size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    with _opencv_on_one_thread:
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


@contextmanager
def _hold_opencv_to_one_thread() -> Iterator[None]:
    import cv2

    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)


_opencv_on_one_thread = SharedSetting(_hold_opencv_to_one_thread)
