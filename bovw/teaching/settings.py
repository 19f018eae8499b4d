"""What an instructor decides: the content of assignment.toml."""

import math
import os
import secrets
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from bovw.data.layouts import KNOWN_NAMES
from bovw.data.tables import read_text
from bovw.runtime.errors import BovwError
from bovw.teaching.parts import PARTS

FILE_NAME = "assignment.toml"
SYNTHETIC = "synthetic"
#: No image, reference answer or measured accuracy depends on these, so they may change after the fact.
ADJUSTABLE = ("title", "points", "question_points", "seconds", "accuracy_seconds", "megabytes")

_WHOLE = {
    "seed": (0, 2**63 - 1),
    "train_per_class": (2, 10**6),
    "test_per_class": (1, 10**6),
    "vocab_size": (2, 10**4),
    "question_points": (0, 10**6),
    "seconds": (1, 86_400),
    "accuracy_seconds": (1, 86_400),
    "megabytes": (100, 10**7),
}


@dataclass(frozen=True)
class Assignment:
    """The file's template says what each setting means. None is chosen to suit the data, or built in."""

    title: str = "Scene recognition by bag of visual words"
    data: str = "scene15"
    seed: int = field(default_factory=lambda: secrets.randbelow(10**12))
    solution: str | None = None
    train_per_class: int | None = None
    test_per_class: int | None = None
    vocab_size: int = 100
    sweep_sizes: list[int] = field(default_factory=lambda: [10, 30, 100, 300])
    question_points: int = 10
    seconds: int = 30
    accuracy_seconds: int = 240
    megabytes: int = 2000
    points: dict[str, float] = field(default_factory=lambda: {name: p.points for name, p in PARTS.items()})

    def __post_init__(self) -> None:
        for name, limits in _WHOLE.items():
            if getattr(self, name) is not None:
                _check_whole(name, getattr(self, name), *limits)
        for name in ("title", "data", "solution"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, str) and value and value.isprintable()):
                raise BovwError(f"{name} must be one line of text; got {value!r}.")
        if not (isinstance(self.sweep_sizes, list) and self.sweep_sizes):
            raise BovwError(f"sweep_sizes must be a list such as [10, 100]; got {self.sweep_sizes!r}.")
        for size in self.sweep_sizes:
            _check_whole("Each of sweep_sizes", size, *_WHOLE["vocab_size"])
        if not (isinstance(self.points, dict) and self.points):
            raise BovwError(f"[points] must give points to at least one of: {', '.join(PARTS)}.")
        for name, points in self.points.items():
            if name not in PARTS:
                raise BovwError(f"No part is named {name!r}. The parts are: {', '.join(PARTS)}.")
            if type(points) not in (int, float) or not 0 < points < math.inf:
                raise BovwError(
                    f"{name} must have over 0 points; got {points!r}. Delete it to drop the part."
                )
        object.__setattr__(self, "points", {name: self.points[name] for name in PARTS if name in self.points})


def read_assignment(path: str | os.PathLike[str]) -> Assignment:
    """Read a TOML file. Paths in it are relative to its folder, and what it leaves out has its default."""
    text = read_text(path)
    try:
        given = tomllib.loads(text)
        names = [setting.name for setting in fields(Assignment)]
        if unknown := [name for name in given if name not in names]:
            raise BovwError(f"No setting is named {unknown[0]!r}. The settings are: {', '.join(names)}.")
        for name in ("data", "solution"):
            if isinstance(value := given.get(name), str) and value not in ("", SYNTHETIC, *KNOWN_NAMES):
                given[name] = str(Path(path).parent / os.path.expanduser(value))  # noqa: PTH111
        return Assignment(**given)
    except (tomllib.TOMLDecodeError, BovwError) as error:
        raise BovwError(f"{path}: {error}") from error


def _check_whole(name: str, value: Any, low: int, high: int) -> None:
    if type(value) is not int or not low <= value <= high:
        raise BovwError(f"{name} must be a whole number from {low:,} to {high:,}; got {value!r}.")
