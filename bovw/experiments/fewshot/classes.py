"""Which classes may be learned from beforehand, which choose settings, and which are kept for the test."""

import csv
import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bovw.data.listing import count, some
from bovw.data.roles import TEST, TRAIN, UNUSED, VALIDATION, role_of
from bovw.data.tables import read_text, unprotect
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import log

#: miniImageNet's shares. The rest are the validation classes.
BASE_SHARE, NOVEL_SHARE = 0.64, 0.20
_ROLES = {"base": TRAIN, "novel": TEST, UNUSED: UNUSED}


class ClassSplit(NamedTuple):
    base: tuple[str, ...]
    validation: tuple[str, ...]
    novel: tuple[str, ...]


def split_classes(classes: Sequence[str], seed: int) -> ClassSplit:
    """Shuffle the sorted classes. The first 64% are base and the last 20% novel."""
    shuffled = np.random.default_rng(seed).permutation(np.array(sorted(classes), object))
    ends = round(BASE_SHARE * len(classes)), len(classes) - round(NOVEL_SHARE * len(classes))
    return ClassSplit(*(tuple(sorted(part)) for part in np.split(shuffled, ends)))


def read_classes(path: str | os.PathLike[str], classes: Sequence[str]) -> ClassSplit:
    """Split a dataset's `classes` by a file whose lines hold a class and base, validation or novel."""
    spellings = {_folded(name): name for name in classes} | {name: name for name in classes}
    roles: dict[str, str] = {}
    for line, (written, role) in _read_entries(Path(path)).items():
        name = spellings.get(written, spellings.get(_folded(written)))
        if role is None and name is None and not roles:  # a title or a header
            continue
        if role is None:
            raise BovwError(
                f"{path}, line {line}: write a class, and then base, validation, novel or unused."
            )
        if name is None:
            raise BovwError(
                f"{path}, line {line}: the dataset has no class {written[:80]!r}. It has {some(classes, 5)}."
            )
        if roles.setdefault(name, role) != role:
            raise BovwError(f"{path}, line {line}: {name!r} has two roles. Delete one of its lines.")
    if not roles:
        raise BovwError(f"{path} names no class. Write lines such as `{classes[0]},base`.")
    if unlisted := [name for name in classes if name not in roles]:
        log.warning(f"{path} gives no role to {count(len(unlisted), 'label')}, left out: {some(unlisted)}.")
    return ClassSplit(
        *(tuple(sorted(name for name in roles if roles[name] == role)) for role in (TRAIN, VALIDATION, TEST))
    )


def _read_entries(path: Path) -> dict[int, tuple[str, str | None]]:
    """Each filled line's class and role, under the delimiter that finds the most roles."""
    lines = read_text(path).splitlines()

    def entries(delimiter: str) -> dict[int, tuple[str, str | None]]:
        found = {}
        for number, line in enumerate(lines, 1):
            row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != " "))
            if cells := [cell.strip() for cell in row if cell.strip()]:
                if delimiter == " " and len(cells) > 2:
                    cells = [" ".join(cells[:-1]), cells[-1]]
                if len(cells) > 1 and _role(cells[0]) and not _role(cells[1]):
                    cells = cells[1::-1]
                found[number] = unprotect(cells[0]), _role(cells[1]) if len(cells) > 1 else None
        return found

    try:
        return max(map(entries, ",;\t| "), key=lambda found: sum(bool(role) for _, role in found.values()))
    except csv.Error as error:
        raise BovwError(f"Cannot read {path}: {error}. Save it as CSV or plain text.") from error


def _role(cell: str) -> str | None:
    return _ROLES.get(cell.lower()) or role_of(cell)


def _folded(name: str) -> str:
    """Places writes `/a/abbey` for `a/abbey`."""
    return unicodedata.normalize("NFC", name).lstrip("/").casefold()
