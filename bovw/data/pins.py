"""What a known dataset must hold, as `data_manifests/` pins it."""

import csv
import tomllib
from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package once installed, beside it in a checkout.
FOLDER = (_PACKAGE if (_PACKAGE / "data_manifests").is_dir() else _PACKAGE.parent) / "data_manifests"


class PinnedImage(NamedTuple):
    """A row of the manifest. `sketch`, in hex, recognises the picture when its bytes have changed."""

    path: str
    label: str
    split: str
    sha256: str
    sketch: str


class Pins(NamedTuple):
    """The images, the addresses of zip files that hold them, and for each accepted SHA-256 its rows."""

    images: list[PinnedImage]
    addresses: list[str]
    rows: dict[str, list[int]]


def read_pins(name: str) -> Pins:
    about = tomllib.loads((FOLDER / f"{name}.toml").read_text("utf-8"))
    with (FOLDER / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        images = [PinnedImage(**row) for row in csv.DictReader(file)]
    rows: dict[str, list[int]] = {}
    for row, image in enumerate(images):
        rows.setdefault(image.sha256, []).append(row)
        if other := about["equivalents"].get(image.path):
            rows.setdefault(other, []).append(row)
    return Pins(images, about["addresses"], rows)
