"""The Gradescope autograder: its zip, and the results.json that it writes.

https://gradescope-autograders.readthedocs.io/en/latest/specs/
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

from bovw.runtime.errors import BovwError
from bovw.runtime.files import atomic_write
from bovw.teaching.archives import WHEEL, build_wheel, files_under, zipped
from bovw.teaching.documents import fill
from bovw.teaching.grading import Grade
from bovw.teaching.key import Key, read_key
from bovw.teaching.parts import PARTS
from bovw.teaching.settings import FILE_NAME
from bovw.teaching.submissions import grade_submission


def export(key: Key, path: str | os.PathLike[str]) -> None:
    """Write the zip to upload. It has the hidden checks and images, but no solution."""
    if not (key.folder / FILE_NAME).is_file():
        raise BovwError(f"{key.folder} has no {FILE_NAME}. Give the instructor folder.")
    python = "{}.{}".format(*sys.version_info)
    files = {name: fill(name, wheel=WHEEL, python=python).encode() for name in ("setup.sh", "run_autograder")}
    files |= {WHEEL: build_wheel(), FILE_NAME: (key.folder / FILE_NAME).read_bytes()}
    for folder in ("checks", "data"):
        files.update(files_under(key.folder / folder, f"{folder}/"))
    with atomic_write(path) as file:
        file.write(zipped(files))


def run(root: str | os.PathLike[str]) -> None:
    """Grade root/submission by root/source into root/results/results.json."""
    start = time.perf_counter()
    # One part at a time: a container sees more cores than it may use, and has little memory.
    grade = grade_submission(Path(root, "submission"), read_key(Path(root, "source")), jobs=1)
    with atomic_write(Path(root, "results/results.json")) as file:
        file.write(json.dumps(results(grade, time.perf_counter() - start), indent=2).encode())


def results(grade: Grade, seconds: float) -> dict[str, Any]:
    tests = [
        {
            "name": PARTS[mark.part].title + (", on hidden inputs" if mark.hidden else ""),
            "score": mark.score,
            "max_score": mark.out_of,
            "output": mark.feedback,
            "visibility": "after_published" if mark.hidden else "visible",
        }
        for mark in grade.marks
    ]
    board = [{"name": "Accuracy (%)", "value": round(100 * grade.measured.get("accuracy", 0), 2)}]
    if any(mark.measured and mark.score == mark.out_of for mark in grade.marks):  # guessing would be fastest
        board.append({"name": "Seconds", "value": round(grade.measured["seconds"], 1), "order": "asc"})
    summary = {"score": grade.score, "execution_time": round(seconds), "stdout_visibility": "hidden"}
    return summary | {"tests": tests, "leaderboard": board if "accuracy" in grade.by_part() else []}
