"""Writing a new assignment: a student folder, an instructor folder, and a zip of each to hand on."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from bovw.data import known
from bovw.data.dataset import Dataset
from bovw.data.layouts import KNOWN_NAMES, open_dataset
from bovw.data.synthetic import write_scenes
from bovw.runtime.errors import BovwError
from bovw.runtime.files import check_writable
from bovw.teaching import archives, gradescope, stubs
from bovw.teaching.documents import fill, notebook
from bovw.teaching.figures import draw_figures
from bovw.teaching.key import Key, write_key
from bovw.teaching.measuring import Accuracies, make_suites, measure
from bovw.teaching.parts import METHODS, PARTS, SCORED, functions_of
from bovw.teaching.settings import FILE_NAME, SYNTHETIC, Assignment
from bovw.teaching.splitting import read_side, write_split


def create(folder: str | os.PathLike[str], assignment: Assignment) -> Accuracies:
    """Fill a new or empty folder, wholly or not at all. Returns the accuracies that the handout gives."""
    target = Path(folder).resolve()
    check_writable(folder, is_folder=True)
    if target.exists() and any(target.iterdir()):
        raise BovwError(f"{folder} is not empty, and nothing is overwritten. Give a new folder.")
    solution = stubs.read_solution(assignment.solution)
    blank = stubs.make_stubs(solution, functions_of(assignment.points))
    files = {"student/student.py": blank.encode(), "instructor/solution.py": solution.encode()}
    files[f"student/{archives.WHEEL}"] = archives.build_wheel()

    nearby = next(place for place in (target, *target.parents) if place.exists())  # on the same disk
    with tempfile.TemporaryDirectory(prefix=".bovw-", dir=nearby) as scratch:
        draft = Path(scratch, "draft")
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        accuracies = _fill(draft, assignment, _open(assignment.data, Path(scratch, SYNTHETIC)), blank)
        target.mkdir(parents=True, exist_ok=True)
        for entry in list(draft.iterdir()):
            entry.rename(target / entry.name)
    return accuracies


def _open(data: str, spare_folder: Path) -> Dataset:
    if data == SYNTHETIC:
        return write_scenes(spare_folder)
    return open_dataset(known.fetch(data) if data in KNOWN_NAMES and not Path(data).exists() else data)


def _fill(draft: Path, assignment: Assignment, dataset: Dataset, blank: str) -> Accuracies:
    student, instructor = draft / "student", draft / "instructor"
    train_size, test_size = write_split(dataset, assignment, student, instructor)
    is_named = assignment.data == SYNTHETIC or (
        assignment.data in KNOWN_NAMES and not Path(assignment.data).exists()
    )
    data = assignment.data if is_named else str(Path(assignment.data).expanduser().resolve())
    assignment = replace(
        assignment, data=data, solution="solution.py", train_per_class=train_size, test_per_class=test_size
    )

    train = read_side(student, "train")
    suites = make_suites(instructor / "solution.py", assignment, train.paths)
    practice, hidden = measure(instructor / "solution.py", assignment, student, instructor)
    targets = [
        found.methods[SCORED] if "accuracy" in assignment.points else None for found in (practice, hidden)
    ]
    if weak := [target for target in targets if target and target.full <= 1 / target.classes]:
        raise BovwError(
            f"The solution labels only {weak[0].reference:.0%} of {weak[0].images:,} test images rightly, "
            "too near to guessing for a mark. Use more images, or drop the accuracy part."
        )
    public = replace(assignment, data="data", seed=0, solution=None)
    write_key(Key(student, public, {"visible": suites["visible"]}, targets[0]))
    write_key(key := Key(instructor, assignment, suites, targets[1]))

    context: dict[str, Any] = {
        "assignment": assignment,
        "parts": {name: PARTS[name] for name in assignment.points},
        "methods": METHODS,
        "written": functions_of(assignment.points),
        "stubs": stubs.describe_stubs(blank),
        "classes": len(dataset.classes),
        "practice": practice,
        "hidden": hidden,
        "wheel": archives.WHEEL,
    }
    texts = {
        student / "handout.html": fill("handout.html", figures=draw_figures(train), **context),
        student / "walkthrough.ipynb": notebook(fill("walkthrough", **context)),
        student / "check.py": fill("check.py", **context),
        instructor / FILE_NAME: fill(FILE_NAME, **context),
        instructor / "README.md": fill("instructor.md", **context),
    }
    if "sweep" in assignment.points:
        texts[student / "answers.md"] = fill("answers.md", **context)
    for path, text in texts.items():
        path.write_bytes(text.encode())
    (draft / "student.zip").write_bytes(archives.zipped(dict(archives.files_under(student, "student/"))))
    gradescope.export(key, instructor / "autograder.zip")
    return practice
