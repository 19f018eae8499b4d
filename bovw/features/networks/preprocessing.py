"""Pixels to a network's input, as its checkpoint prescribes."""

from typing import Any, NamedTuple

import numpy as np

#: The centre, the four corners, and the mirror image of each.
VIEWS = 10
_ANCHORS = (0.5, 0.5), (0, 0), (0, 1), (1, 0), (1, 1)
#: For ten crops, a network that sees the whole image is given this share of each side, as 224 is of 256.
_CROP_SHARE = 0.875


class Preprocessing(NamedTuple):
    size: int | tuple[int, int]  #: the shorter side, or the height and width to squash to
    crop: tuple[int, int]  #: height and width
    resample: int  #: Pillow's filter
    mean: tuple[float, ...]  #: of pixels from 0 to 1
    deviation: tuple[float, ...]

    @classmethod
    def of(cls, processor: Any) -> "Preprocessing":
        """Read a transformers image processor."""
        size = processor.size.get("shortest_edge") or (processor.size["height"], processor.size["width"])
        crop = (size, size) if isinstance(size, int) else size
        if getattr(processor, "crop_pct", None):  # ResNet and ConvNeXt name the crop, and squash from 384 up
            size = int(crop[0] / processor.crop_pct) if crop[0] < 384 else crop
        elif getattr(processor, "do_center_crop", False):
            crop = processor.crop_size["height"], processor.crop_size["width"]
        mean, deviation = (processor.image_mean, processor.image_std) if processor.do_normalize else (0, 1)
        mean, deviation = (tuple(np.broadcast_to(values, 3).tolist()) for values in (mean, deviation))
        return cls(size, crop, int(processor.resample), mean, deviation)

    def window(self, width: int, height: int, view: int | None = None) -> tuple[float, float, float, float]:
        """The left, top, right and bottom of what the network sees, in the image's pixels."""
        (rows, columns), (top, left) = self._layout(width, height, view)
        across, down = width / columns, height / rows
        return left * across, top * down, (left + self.crop[1]) * across, (top + self.crop[0]) * down

    def __call__(self, image: np.ndarray, view: int | None = None) -> np.ndarray:
        """An RGB image as (height, width, 3) float32. `view` is one of ten crops, or None for the usual."""
        from PIL import Image

        # Resizing the window alone gives the pixels of resizing and then cropping, at any aspect ratio.
        box = np.clip(self.window(image.shape[1], image.shape[0], view), 0, image.shape[1::-1] * 2)
        pixels = np.asarray(Image.fromarray(image).resize(self.crop[::-1], self.resample, tuple(box)))
        pixels = pixels[:, ::-1] if view is not None and view >= len(_ANCHORS) else pixels
        deviation = np.array(self.deviation, np.float32)
        return pixels * (1 / (255 * deviation)) - np.array(self.mean, np.float32) / deviation

    def _layout(self, width: int, height: int, view: int | None) -> tuple[tuple[int, int], tuple[int, int]]:
        """The resized image's rows and columns, and the crop's top and left in it."""
        if isinstance(self.size, int):
            rows, columns = (self.size * side // min(width, height) for side in (height, width))
        else:
            rows, columns = self.size
        if view is not None and min(rows - self.crop[0], columns - self.crop[1]) <= 0:
            rows, columns = round(rows / _CROP_SHARE), round(columns / _CROP_SHARE)
        down, across = _ANCHORS[(view or 0) % len(_ANCHORS)]
        return (rows, columns), (int((rows - self.crop[0]) * down), int((columns - self.crop[1]) * across))
