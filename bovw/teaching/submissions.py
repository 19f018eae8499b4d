"""Finding a class's submissions in a folder, and marking them into a table."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bovw.data.tables import write_csv
from bovw.runtime import progress
from bovw.runtime.errors import BovwError
from bovw.teaching.grading import Grade, grade, ungraded
from bovw.teaching.key import Key
from bovw.teaching.parts import PARTS


def is_single(path: Path) -> bool:
    return path.is_file() or (path / "student.py").is_file()


def list_submissions(path: Path) -> list[Path]:
    """A file, or a folder with a student.py, is one submission. Any other folder holds one in each entry."""
    if not path.exists():
        raise BovwError(
            f"{path}: no such file or folder. Give a student.py, its folder, or a folder of those."
        )
    if is_single(path):
        entries = [path]
    else:  # archives and notebooks cannot be run, but no student may go missing from the table
        entries = sorted(
            one for one in path.iterdir() if one.is_dir() or one.suffix in (".py", ".zip", ".ipynb")
        )
        entries = [entry for entry in entries if not _is_litter(entry.name)]
    if not any(map(_candidates, entries)):
        raise BovwError(f"{path} holds no Python submission. Unpack archives, and give the folder.")
    return entries


def grade_submission(path: Path, key: Key, jobs: int | None = None) -> Grade:
    """Mark a .py file, or the uppermost student.py under a folder. Without one, the mark is 0."""
    name, found = path.resolve().name if path.name in ("", "..") else path.name, _candidates(path)
    if not found:
        return ungraded(
            name, key, "No student.py was found. Hand in that file, under that name, not in an archive."
        )
    if len(found) > 1:
        return ungraded(name, key, f"There are {len(found)} files named student.py. Hand in one.")
    if not os.access(found[0], os.R_OK):
        return ungraded(name, key, "student.py cannot be read. Check its permissions.")
    with progress.labelled(f"{name!r}: "):
        return replace(grade(found[0], key, jobs=jobs), name=name)


def write_grades(path: str | os.PathLike[str], grades: Sequence[Grade]) -> None:
    """A CSV file with a row for each submission and a column for each part."""
    rows = []
    for one in grades:
        parts = one.by_part()
        lost = {part: marks.feedback for part, marks in parts.items() if marks.score < marks.out_of}
        feedback = "\n".join(f"{PARTS[part].title}: {text}" for part, text in lost.items())
        scores = [marks.score for marks in parts.values()]
        rows.append([one.name, one.score, one.out_of, *scores, one.measured.get("accuracy", ""), feedback])
    write_csv(
        path, ["submission", "score", "out_of", *grades[0].by_part(), "test_accuracy", "feedback"], rows
    )


def _candidates(path: Path) -> list[Path]:
    if path.is_file():
        return [path] if path.suffix == ".py" else []
    found = [one for one in path.rglob("student.py") if one.is_file()]
    found = [one for one in found if not any(map(_is_litter, one.relative_to(path).parts))]
    return [one for one in found if len(one.parts) == min(len(other.parts) for other in found)]


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")
