"""Bytes or arrays to 8-bit grey or RGB pixels.

Ordinary JPEGs go to libjpeg-turbo through simplejpeg, which decodes in one call without the GIL and reports
damage as an exception, where OpenCV prints it and carries on. Everything else goes to Pillow.
"""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import TYPE_CHECKING

import numpy as np
import simplejpeg

from bovw.data.listing import UNSUPPORTED_SUFFIXES
from bovw.runtime.errors import BovwError
from bovw.runtime.shared_setting import SharedSetting

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 120_000_000  # admits a phone's 108 megapixels
MAX_FILE_BYTES = 1_000_000_000

# Not every format that Pillow knows: it would hand PostScript named .jpg to Ghostscript.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")
_ORIENTATION, _BITS_PER_SAMPLE, _MAX_SAMPLE_VALUE, _PHOTOMETRIC = 274, 258, 281, 262  # TIFF and EXIF tags
# For each EXIF orientation: swap the axes?, then the steps along rows and columns.
_TURNS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
_TOO_LARGE = f"over the limit of {MAX_PIXELS:,} pixels. Make a smaller copy."


class UnreadableImage(BovwError):
    """An image that cannot be used. The message is "<path>: <cause>"."""


class ImageFile:
    """A file's bytes and what its header says. `width` and `height` are those of the upright picture."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise UnreadableImage(
                f"{type(path).__name__} object: not an image. Give a path or a NumPy array."
            )
        self.path = path
        self.data = read_bytes(path)
        self._is_plain_jpeg = False
        self._turn = _TURNS[1]
        width, height = self._read_header()
        if width * height > MAX_PIXELS:
            raise UnreadableImage(f"{path}: {width:,} × {height:,} is {_TOO_LARGE}")
        self.width, self.height = (height, width) if self._turn[0] else (width, height)

    def decode(self, size: tuple[int, int], colour: bool) -> np.ndarray:
        """Upright pixels. A JPEG of twice `size` (width, height) or more comes reduced, but not below it."""
        swap, down, across = self._turn
        width, height = size[::-1] if swap else size
        pixels = self._decode_plain_jpeg(width, height, colour) if self._is_plain_jpeg else None
        if pixels is None:
            with self._opened() as image:
                image.draft(None, (width, height))
                pixels = _flatten(image, colour)
        return (pixels.swapaxes(0, 1) if swap else pixels)[::down, ::across]

    def _read_header(self) -> tuple[int, int]:
        if self.data.startswith(b"\xff\xd8"):
            try:
                height, width, space, _ = simplejpeg.decode_jpeg_header(self.data)
            except (ValueError, KeyError):
                pass  # a rare kind, or a damaged one: Pillow tells which
            else:
                self._is_plain_jpeg = space in ("Gray", "YCbCr")
                if b"Exif\0\0" not in self.data:
                    return width, height
        elif (suffix := PurePath(self.path).suffix.lower()) in UNSUPPORTED_SUFFIXES:
            # By name, since most camera raw files would open as a TIFF and yield their thumbnail.
            raise self._unsupported(suffix[1:].upper())
        with self._opened() as image:
            self._turn = _TURNS.get(_orientation(image), _TURNS[1])
            return image.size

    def _decode_plain_jpeg(self, width: int, height: int, colour: bool) -> np.ndarray | None:
        try:
            pixels = simplejpeg.decode_jpeg(
                self.data, "RGB" if colour else "GRAY", min_height=height, min_width=width, min_factor=2
            )
        except ValueError as error:
            if "premature end" in str(error).lower():
                raise self._damaged(error) from error
            return None  # padding between markers and the like, which loses no pixels
        return pixels if colour else pixels.reshape(pixels.shape[:2])

    @contextmanager
    def _opened(self) -> Iterator["Image"]:
        from PIL import Image

        try:
            with _quiet_pillow, Image.open(io.BytesIO(self.data), formats=_FORMATS) as image:
                yield image
        except Image.DecompressionBombError as error:
            raise UnreadableImage(f"{self.path}: {_TOO_LARGE}") from error
        except MemoryError as error:
            raise UnreadableImage(f"{self.path}: too large for the free memory. Shrink it.") from error
        except Exception as error:  # Pillow's decoders raise many types on damaged files
            if self.data[4:12] in _HEIC_BRANDS:
                raise self._unsupported("HEIC") from error
            if isinstance(error, Image.UnidentifiedImageError):
                raise UnreadableImage(
                    f"{self.path}: damaged, or not an image in a known format. Save it as JPEG or PNG."
                ) from error
            raise self._damaged(error) from error

    def _damaged(self, error: Exception) -> UnreadableImage:
        return UnreadableImage(f"{self.path}: truncated or damaged ({error}). Replace or remove it.")

    def _unsupported(self, kind: str) -> UnreadableImage:
        return UnreadableImage(f"{self.path}: bovw cannot read {kind} images. Convert it to JPEG or PNG.")


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The content of an image file that is neither empty nor over the limit."""
    try:
        with io.FileIO(path) as file:
            size = os.fstat(file.fileno()).st_size
            if 0 < size <= MAX_FILE_BYTES:
                return file.readall()
    except (OSError, ValueError) as error:
        raise UnreadableImage(f"{path}: {getattr(error, 'strerror', error)}. Check the path.") from error
    if size == 0:
        raise UnreadableImage(f"{path}: the file is empty. Replace or remove it.")
    raise UnreadableImage(f"{path}: {size:,} bytes is over the limit of {MAX_FILE_BYTES:,}. Shrink it.")


def check_array(array: np.ndarray) -> None:
    """Refuse an array whose shape or type is not an image's."""
    if array.ndim not in (2, 3) or array.size == 0 or (array.ndim == 3 and array.shape[2] > 4):
        raise UnreadableImage(
            f"array of shape {array.shape}: not an image. Give (height, width) or (height, width, channels) "
            "with 1 to 4 channels."
        )
    if array.dtype.kind not in "buif":
        raise UnreadableImage(f"array of {array.dtype}: not an image. Give bytes or floats.")
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise UnreadableImage(f"array of shape {array.shape}: {_TOO_LARGE}")


def decode_array(array: np.ndarray, colour: bool) -> np.ndarray:
    """An array's pixels, converted exactly as those of a PNG file would be."""
    check_array(array)
    pixels = _to_bytes(np.asarray(array))
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    if pixels.shape[2:] == ((3,) if colour else ()):
        return pixels
    from PIL import Image

    return _flatten(Image.fromarray(pixels), colour)


def _to_bytes(array: np.ndarray) -> np.ndarray:
    kind = array.dtype.kind
    if array.dtype == np.uint8:
        return array
    if kind == "u" and array.itemsize == 2:
        return _scale(array, 65535)
    low, high = float(array.min()), float(array.max())
    white = 1 if kind == "b" or (kind == "f" and high < 2) else 255
    slack = white / 100 if kind == "f" else 0  # filters overshoot a little
    if not -slack <= low <= high <= white + slack:
        found = f"values from {low:g} to {high:g}" if np.isfinite([low, high]).all() else "NaN or infinity"
        raise UnreadableImage(f"array of shape {array.shape}: holds {found}. Scale it to 0..1 or 0..255.")
    return _scale(array, white)


def _scale(array: np.ndarray, white: float) -> np.ndarray:
    scaled = np.multiply(array, 255 / white, dtype=np.float32)
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)


def _flatten(image: "Image", colour: bool) -> np.ndarray:
    from PIL import Image

    if image.mode == "F":
        image = Image.fromarray(_to_bytes(np.asarray(image)))
    elif image.mode.startswith("I"):
        image = Image.fromarray(_scale_deep_grey(image))
    elif image.mode == "LAB":
        image = image.convert("RGB")
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    return np.array(image.convert("RGB" if colour else "L"))


def _scale_deep_grey(image: "Image") -> np.ndarray:
    """Pillow's `convert` would clip at 255. It stretches PNG and PGM to 16 bits, but leaves TIFF as it is."""
    values, tags = np.asarray(image), getattr(image, "tag_v2", {})
    (bits, *_) = tags.get(_BITS_PER_SAMPLE, (16,))
    (white, *_) = tags.get(_MAX_SAMPLE_VALUE, (2**bits - 1,))
    pixels = _scale(values, white)
    if "transparency" in image.info:
        pixels[values == image.info["transparency"]] = 255
    return 255 - pixels if tags.get(_PHOTOMETRIC) == 0 else pixels


def _orientation(image: "Image") -> int:
    """The EXIF tag. `getexif` would decode a whole PNG to find it, and Pillow turns TIFFs by itself."""
    from PIL import Image

    exif = Image.Exif()
    try:
        exif.load(image.info.get("exif", b""))
        return int(exif.get(_ORIENTATION, 1))
    except Exception:  # damaged metadata does not spoil the picture
        return 1


@contextmanager
def _silence_pillow() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        yield


_quiet_pillow = SharedSetting(_silence_pillow)
