"""The files in which Places describes its classes. Names lose the leading slash: `a/abbey`."""

import os
import re

from bovw.data.tables import read_text
from bovw.runtime.errors import BovwError


def read_categories(path: str | os.PathLike[str]) -> dict[str, int]:
    """Each class's index, from lines such as `/a/abbey 0`."""
    return _read_numbers(path, r"\d+", "its index, as in `/a/abbey 0`")


def read_indoor_outdoor(path: str | os.PathLike[str]) -> dict[str, str]:
    """Each class's "indoor" or "outdoor", from lines such as `/a/airfield 2`."""
    numbers = _read_numbers(path, "[12]", "1 for indoor or 2 for outdoor, as in `/a/airfield 2`")
    return {name: "indoor" if number == 1 else "outdoor" for name, number in numbers.items()}


def _read_numbers(path: str | os.PathLike[str], pattern: str, meaning: str) -> dict[str, int]:
    numbers: dict[str, int] = {}
    for line_number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip():
            continue
        if not (match := re.fullmatch(rf"/?(.+?)\s+({pattern})", line.strip())):
            raise BovwError(f"{path}, line {line_number}: got {line[:80]!r}. Write a class and {meaning}.")
        if numbers.setdefault(match[1], int(match[2])) != int(match[2]):
            raise BovwError(f"{path}, line {line_number}: {match[1]} is listed twice. Delete one line.")
    if not numbers:
        raise BovwError(f"{path} is empty. Each line needs a class and {meaning}.")
    return numbers
