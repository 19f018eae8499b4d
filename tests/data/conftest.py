import zlib

import numpy as np
import pytest
from PIL import Image

from bovw.data import pins
from bovw.data.images import inspect
from bovw.data.likeness import sketch
from bovw.data.tables import write_csv


@pytest.fixture
def picture():
    """`picture("a")` is a smooth 96 × 64 RGB picture, the same for the same key."""

    def make(key="", size=(96, 64)):
        noise = np.random.default_rng(zlib.crc32(key.encode())).integers(0, 256, (6, 8, 3), np.uint8)
        return Image.fromarray(noise).resize(size, Image.Resampling.BICUBIC)

    return make


@pytest.fixture
def put(tmp_path, picture):
    """`put("a/1.jpg", ...)` writes a different picture to each name, and returns the folder that has them."""

    def write(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            picture(name).save(tmp_path / name, "JPEG", quality=90)
        return tmp_path

    return write


@pytest.fixture
def rows():
    """A dataset as sorted "path label side" lines, the side being that in the split given."""

    def describe(dataset, split=0):
        sides = dataset.splits[split]._asdict() if dataset.splits else {}
        side = {index: name for name, indices in sides.items() for index in indices}
        return sorted(
            f"{path.relative_to(dataset.root).as_posix()} {label} {side.get(index, '-')}"
            for index, (path, label) in enumerate(zip(dataset.paths, dataset.labels, strict=True))
        )

    return describe


@pytest.fixture
def small_scene15(tmp_path, put, picture, monkeypatch):
    """Pin eight images as `scene15`, with no address. Like the real set, it has twins and a colour original.

    Returns the bytes of each by its course name, and under "original" the other form of `test/Coast/3.jpg`.
    """
    names = [
        f"{split}/{label}/{number}.jpg"
        for split, numbers in (("test", (3, 4)), ("train", (1, 2)))
        for label in ("Coast", "InsideCity")
        for number in numbers
    ]
    course = put(*(f"pinned/{name}" for name in names)) / "pinned"
    (course / "test/Coast/4.jpg").write_bytes((course / "train/InsideCity/1.jpg").read_bytes())
    picture("pinned/test/Coast/3.jpg").save(original := tmp_path / "original.jpg", quality=99)

    monkeypatch.setattr(pins, "FOLDER", tmp_path / "pins")
    monkeypatch.setenv("BOVW_DATA", str(tmp_path / "known"))
    table = [
        (name, *name.split("/")[1::-1], inspect(course / name).digest, f"{sketch(course / name):016x}")
        for name in names
    ]
    write_csv(pins.FOLDER / "scene15.csv", pins.PinnedImage._fields, table)
    (pins.FOLDER / "scene15.toml").write_text(
        f'addresses = []\n[equivalents]\n"test/Coast/3.jpg" = "{inspect(original).digest}"'
    )
    return {name: (course / name).read_bytes() for name in names} | {"original": original.read_bytes()}
