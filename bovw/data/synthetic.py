"""A small set of painted scenes, for a demonstration where the real images are absent.

Each class has its own structure (waves, trunks, ridges, windows, lane markings, furrows). Layout, light and
haze vary, and scenes borrow each other's elements, so the classes overlap a little, as real ones do.
"""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from bovw.data.dataset import Dataset
from bovw.data.roles import TEST, TRAIN, assemble
from bovw.runtime.files import atomic_write
from bovw.runtime.progress import stage
from bovw.runtime.workers import parallel_map

IMAGES_PER_CLASS = {TEST: 20, TRAIN: 30}
WIDTH, HEIGHT = 160, 120
_OVERSAMPLING = 2  # Pillow draws without antialiasing

Colour = tuple[float, float, float]


def write_scenes(folder: str | os.PathLike[str], *, seed: int = 0) -> Dataset:
    """Paint 300 JPEGs of six classes into `folder/{train,test}/<class>/`. One seed gives one set."""
    root = Path(folder)
    plan = [
        (role, label, n) for role, size in IMAGES_PER_CLASS.items() for label in _SCENES for n in range(size)
    ]
    paths = [root / role / label / f"{label}_{number:02}.jpg" for role, label, number in plan]

    def paint(index: int) -> None:
        canvas = _Canvas(np.random.default_rng([seed, index]))
        _SCENES[plan[index][1]](canvas)
        with atomic_write(paths[index]) as file:
            file.write(canvas.photograph())

    with stage("Painting scenes", len(plan)) as advance:
        for _ in parallel_map(paint, range(len(plan)), None):
            advance(1)
    return assemble(root, root, paths, [label for _, label, _ in plan], [[role for role, _, _ in plan]])


class _Canvas:
    """A sky to paint on. Coordinates run from 0 to 1, across and down."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.between = lambda low, high: low + (high - low) * rng.random()
        self.horizon = self.between(0.3, 0.75)
        self.size = (WIDTH * _OVERSAMPLING, HEIGHT * _OVERSAMPLING)
        dusk = rng.random() ** 3
        self.haze = (215 + 35 * dusk, 228 - 40 * dusk, 238 - 100 * dusk)
        sky = np.linspace((80, 135 - 35 * dusk, 210 - 50 * dusk), self.haze, 12)[:, None].repeat(8, 1)
        sky += (255 - sky) * (rng.normal(0, self.between(0.1, 0.5), (12, 8, 1))).clip(0, 1)
        self.image = Image.fromarray(sky.astype(np.uint8)).resize(self.size, Image.Resampling.BILINEAR)
        self.pen = ImageDraw.Draw(self.image)

    def shape(self, points: list[tuple[float, float]], colour: Colour, distance: float = 0) -> None:
        """Fill a polygon with a shade of `colour` that fades into the haze as `distance` nears 1."""
        light = self.between(0.85, 1.15)
        fill = [
            int(c * light * (1 - distance) + h * distance) for c, h in zip(colour, self.haze, strict=True)
        ]
        self.pen.polygon([(x * self.size[0], y * self.size[1]) for x, y in points], tuple(fill))

    def box(
        self, x: float, y: float, width: float, height: float, colour: Colour, distance: float = 0
    ) -> None:
        self.shape([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], colour, distance)

    def ridge(self, level: float, height: float, colour: Colour, distance: float = 0) -> None:
        """Land from a random skyline down to the bottom of the picture."""
        walk = self.rng.normal(size=40).cumsum()
        skyline = level - height * (walk - walk.min()) / np.ptp(walk)
        self.shape([*zip(np.linspace(0, 1, 40), skyline, strict=True), (1, 1), (0, 1)], colour, distance)

    def tree(self, x: float, y: float, height: float, distance: float = 0) -> None:
        self.box(x - height / 50, y - height / 2, height / 25, height / 2, (75, 55, 40), distance)
        for tier in range(4):
            low, half = y - height * (0.2 + 0.17 * tier), height * (0.15 - 0.027 * tier)
            self.shape([(x - half, low), (x, low - 0.3 * height), (x + half, low)], (40, 95, 55), distance)

    def building(self, x: float, y: float, height: float, distance: float = 0) -> None:
        columns, pitch, grey = int(self.between(2, 6)), self.between(0.025, 0.04), self.between(100, 190)
        self.box(x, y - height, (columns + 0.4) * pitch, height, (grey + 10, grey, grey - 5), distance)
        for top in np.arange(y - height + pitch, y - pitch, 1.7 * pitch):
            for column in range(columns):
                self.box(x + (column + 0.4) * pitch, top, 0.6 * pitch, pitch, (50, 65, 85), distance)

    def backdrop(self) -> None:
        """Hills, a town or a wood may stand on the horizon of any scene."""
        if self.rng.random() < 0.5:
            self.ridge(self.horizon, self.between(0.05, 0.3), (85, 105, 120), 0.45)
        for thing in (self.building, self.tree):
            if self.rng.random() < 0.45:
                for _ in range(int(self.between(2, 8))):
                    thing(self.between(0, 1), self.horizon + 0.02, self.between(0.1, 0.3), 0.3)

    def photograph(self) -> bytes:
        """The JPEG of a slightly tilted, soft and grainy camera."""
        if self.rng.random() < 0.45:
            for _ in range(int(self.between(1, 5))):
                self.tree(self.between(0, 1), self.between(0.95, 1.1), self.between(0.3, 0.8))
        image = self.image.reduce(_OVERSAMPLING).rotate(self.between(-5, 5), Image.Resampling.BILINEAR)
        image = image.crop((6, 7, WIDTH - 6, HEIGHT - 7)).filter(
            ImageFilter.GaussianBlur(self.between(0, 0.7))
        )
        grain = self.rng.standard_normal((image.height, image.width, 1), np.float32) * self.between(1, 4)
        file = io.BytesIO()
        Image.fromarray((np.asarray(image) + grain).clip(0, 255).astype(np.uint8)).save(
            file, "JPEG", quality=90
        )
        return file.getvalue()


def _city(c: _Canvas) -> None:
    c.backdrop()
    c.box(0, c.horizon, 1, 1, (115, 115, 115), 0.2)
    for distance in np.linspace(0.5, 0, int(c.between(2, 11))):
        c.building(c.between(-0.05, 0.95), 1 - distance * (0.95 - c.horizon), c.between(0.25, 0.7), distance)


def _coast(c: _Canvas) -> None:
    c.backdrop()
    c.box(0, c.horizon, 1, 1, (45, 110, 150))
    for _ in range(int(c.between(0, 50))):
        near = c.rng.random() ** 1.5
        y = c.horizon + near * (1 - c.horizon)
        c.box(c.between(-0.1, 1), y, c.between(0.03, 0.08 + 0.2 * near), 0.008 * near, (150, 195, 215))
    c.ridge(c.between(0.9, 1.05), c.between(0.05, 0.2), (215, 195, 150))


def _field(c: _Canvas) -> None:
    c.backdrop()
    for level in np.linspace(c.horizon + 0.03, 0.95, int(c.between(3, 7))):
        crop = (c.between(100, 200), c.between(145, 175), 70)
        c.ridge(level, c.between(0.02, 0.16), crop, 0.5 * (1 - level))
    for _ in range(int(c.between(-40, 80))):
        x, y = c.between(0, 1), c.between(0.8, 1)
        c.shape([(x, y), (x + c.between(-0.02, 0.02), y - 0.06), (x + 0.008, y)], (85, 115, 45))


def _forest(c: _Canvas) -> None:
    c.backdrop()
    c.ridge(c.horizon + 0.05, 0.1, (75, 115, 60), 0.2)
    for distance in np.linspace(0.5, 0, int(c.between(3, 26))):
        foot = 1.05 - 2 * distance * (1 - c.horizon)
        c.tree(c.between(0, 1), foot, c.between(0.5, 0.9) - distance / 2, distance)


def _highway(c: _Canvas) -> None:
    c.backdrop()
    c.box(0, c.horizon, 1, 1, (120, 145, 80))
    far, near, half = c.between(0.25, 0.75), c.between(0.2, 0.8), c.between(0.25, 0.8)

    def strip(left: float, right: float, start: float, end: float, colour: Colour) -> None:
        corners = [(left, start), (right, start), (right, end), (left, end)]
        c.shape(
            [(far + (near + x * half - far) * t, c.horizon + (1 - c.horizon) * t) for x, t in corners], colour
        )

    strip(-1, 1, 0, 1, (90, 90, 95))
    for edge in (-0.93, 0.9):
        strip(edge, edge + 0.03, 0, 1, (205, 205, 200))
    for depth in np.arange(c.between(0.8, 1.2), 8):
        strip(-0.02, 0.02, 1 / (depth + 0.5), 1 / depth, (220, 210, 150))


def _mountain(c: _Canvas) -> None:
    for distance in np.linspace(0.6, 0, int(c.between(3, 6))):
        c.ridge(1.05 - distance * (1.6 - 1.6 * c.horizon), c.between(0.08, 0.4), (70, 85, 90), distance)


_SCENES = {
    "city": _city,
    "coast": _coast,
    "field": _field,
    "forest": _forest,
    "highway": _highway,
    "mountain": _mountain,
}
