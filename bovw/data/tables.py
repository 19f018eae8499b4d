"""Text and CSV files that pass through spreadsheets."""

import csv
import io
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from bovw.runtime.errors import BovwError
from bovw.runtime.files import atomic_write

# A spreadsheet runs such text as a formula unless an apostrophe leads. Text that already has apostrophes
# there gets one more, so that reading can always take one off.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def format_csv(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """CSV text in which no text cell is a formula. Numbers are written as they are."""
    lines = []
    for row in (header, *rows):
        line = io.StringIO()
        csv.writer(line).writerow(map(_protect, row))  # ending in \r\n makes it quote cells that hold either
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)


def encode_csv(header: Sequence[object], rows: Iterable[Sequence[object]]) -> bytes:
    """`format_csv` in UTF-8, with a byte-order mark for Excel unless it is ASCII."""
    text = format_csv(header, rows)
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "backslashreplace")


def write_csv(
    path: str | os.PathLike[str], header: Sequence[object], rows: Iterable[Sequence[object]]
) -> None:
    """Write `encode_csv` atomically."""
    with atomic_write(path) as file:
        file.write(encode_csv(header, rows))


def unprotect(cell: str) -> str:
    """The text that `format_csv` was given for this cell."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, which are what Excel and Notepad save."""
    from bs4.dammit import UnicodeDammit  # tries encodings in order; detectors misjudge short UTF-8 files

    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise BovwError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def _protect(cell: object) -> object:
    if isinstance(cell, os.PathLike):
        cell = os.fspath(cell)
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
