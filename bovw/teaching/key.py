"""What grading needs from a student or instructor folder: settings, reference calls and the target."""

import json
import math
import os
import zipfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from bovw.runtime.arrays import read_arrays, write_arrays
from bovw.runtime.errors import BovwError
from bovw.teaching.calls import Call
from bovw.teaching.parts import PARTS
from bovw.teaching.settings import ADJUSTABLE, FILE_NAME, Assignment, read_assignment

#: For "visible" and, in the instructor's folder, "hidden": each part's calls.
Suites = dict[str, dict[str, list[Call]]]

_FORMAT = 1


@dataclass(frozen=True)
class Target:
    """The solution's accuracy on a folder's test images, and the marks that follow from it."""

    reference: float
    images: int
    classes: int

    @property
    def margin(self) -> float:
        """Room for other random starts, the solution's own luck included: three standard errors, or 0.05."""
        return max(0.05, 3 * math.sqrt(self.reference * (1 - self.reference) / self.images))

    @property
    def full(self) -> float:
        return self.reference - self.margin

    @property
    def nothing(self) -> float:
        """Halfway from guessing to full marks."""
        return (1 / self.classes + self.full) / 2

    def share(self, accuracy: float) -> float:
        return min(1, max(0, (accuracy - self.nothing) / (self.full - self.nothing)))


@dataclass(frozen=True)
class Key:
    folder: Path
    assignment: Assignment
    suites: Suites
    target: Target | None  #: None without the accuracy part


def write_key(key: Key) -> None:
    (folder := key.folder / "checks").mkdir()
    summary = {
        "format": _FORMAT,
        "assignment": asdict(key.assignment),
        "target": key.target and asdict(key.target),
    }
    (folder / "key.json").write_text(json.dumps(summary, indent=2), "ascii")
    arrays = {
        f"{suite}/{part}/{number}/{kind}/{name}": np.asarray(value)
        for suite, parts in key.suites.items()
        for part, calls in parts.items()
        for number, call in enumerate(calls)
        for kind in ("arguments", "facts")
        for name, value in getattr(call, kind).items()
    }
    write_arrays(folder / "calls.npz", arrays)


def read_key(folder: str | os.PathLike[str]) -> Key:
    """Read a student or instructor folder, or the instructor folder inside `folder`."""
    root = Path(folder).absolute()
    root = root / "instructor" if is_key(root / "instructor") else root
    if not is_key(root):
        raise BovwError(f"{folder} is not an assignment. Give a folder that `bovw assignment new` wrote.")
    try:
        summary = json.loads((root / "checks/key.json").read_bytes())
        if summary["format"] != _FORMAT:
            raise ValueError("another version of bovw wrote them")
        made, suites = Assignment(**summary["assignment"]), _read_suites(root / "checks/calls.npz")
        target = summary["target"] and Target(**summary["target"])
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise BovwError(
            f"Cannot read the checks in {root}: {error}. Restore them from a whole copy."
        ) from error
    return Key(
        root, _adjusted(made, root / FILE_NAME) if (root / FILE_NAME).exists() else made, suites, target
    )


def is_key(folder: Path) -> bool:
    return (folder / "checks/key.json").is_file()


def find_key(submissions: str | os.PathLike[str]) -> Key:
    """The assignment in the current folder, or else in the nearest folder above the submissions."""
    for place in (Path(), *Path(submissions).resolve().parents):
        for folder in (place / "instructor", place):
            if is_key(folder) and (folder / FILE_NAME).is_file():
                return read_key(folder)
    raise BovwError(f"There is no instructor folder here or above {submissions}. Name it with --assignment.")


def _read_suites(path: Path) -> Suites:
    suites: Suites = {}
    for entry, value in read_arrays(path).items():
        suite, part, number, kind, name = entry.split("/")
        calls = suites.setdefault(suite, {}).setdefault(part, [])
        if int(number) == len(calls):
            calls.append(Call(PARTS[part].functions[0], {}))
        getattr(calls[-1], kind)[name] = value
    return suites


def _adjusted(made: Assignment, path: Path) -> Assignment:
    """The file's points and limits. Its other settings must be those that the assignment was made with."""
    edited = read_assignment(path)
    changed = [name for name, value in asdict(made).items() if value != getattr(edited, name)]
    changed = [name for name in changed if name not in (*ADJUSTABLE, "solution")]
    if changed := changed + [part for part in edited.points if part not in made.points]:
        raise BovwError(
            f"{path} has changed since the assignment was made: {', '.join(changed)}. Undo that, or "
            "make a new assignment from it with `bovw assignment new DIR --config FILE`."
        )
    return replace(made, **{name: getattr(edited, name) for name in ADJUSTABLE})
