"""Marking one submission."""

import os
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bovw.model.sift import dense_sift
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import stage
from bovw.runtime.workers import parallel_map
from bovw.teaching import feature_checks, learning_checks
from bovw.teaching.calls import Answer, Call, Mistake
from bovw.teaching.key import Key, read_key
from bovw.teaching.parts import PARTS, SCORED
from bovw.teaching.processes import run_calls
from bovw.teaching.splitting import Labelled, read_side

JUDGES: dict[str, Callable[[Call, Answer], None]] = {
    "tiny_images": feature_checks.tiny_images,
    "nearest_neighbor": learning_checks.nearest_neighbor,
    "kmeans": learning_checks.kmeans,
    "vocabulary": learning_checks.vocabulary,
    "bags_of_sifts": feature_checks.histograms,
    "svm": learning_checks.svm,
    "spatial_pyramid": feature_checks.histograms,
    "sweep": learning_checks.sweep,
}


@dataclass(frozen=True)
class Mark:
    """The result of one test. A function has a visible and a hidden one, each for half of its points."""

    part: str
    hidden: bool
    score: float
    out_of: float
    feedback: str = ""
    measured: dict[str, float] = field(default_factory=dict)  #: of the accuracy part: accuracy and seconds


@dataclass(frozen=True, repr=False)
class Grade:
    name: str
    marks: list[Mark]

    @property
    def score(self) -> float:
        return round(sum(mark.score for mark in self.marks), 4)

    @property
    def out_of(self) -> float:
        return round(sum(mark.out_of for mark in self.marks), 4)

    @property
    def measured(self) -> dict[str, float]:
        return {name: value for mark in self.marks for name, value in mark.measured.items()}

    @property
    def feedback(self) -> str:
        """Each thing said, once, with the hidden tests' after the visible ones'."""
        return "\n".join(dict.fromkeys(mark.feedback for mark in self.marks if mark.feedback))

    def by_part(self) -> dict[str, "Grade"]:
        return {
            m.part: Grade(self.name, [one for one in self.marks if one.part == m.part]) for m in self.marks
        }

    def to_json(self) -> dict[str, Any]:
        summary = {"submission": self.name, "score": self.score, "out_of": self.out_of}
        return summary | {"accuracy": self.measured.get("accuracy"), "tests": list(map(asdict, self.marks))}

    def __repr__(self) -> str:
        lines = []
        for part, grade in self.by_part().items():
            verdict = "ok" if grade.score == grade.out_of else "FAIL"
            lines.append(f"{verdict:<6}{PARTS[part].title:<22}{grade.score:>5g} / {grade.out_of:g}")
            for line in grade.feedback.splitlines():
                lines.append(textwrap.fill(line, 100, initial_indent=" " * 8, subsequent_indent=" " * 8))
        total = f"{'':<6}{'Total':<22}{self.score:>5g} / {self.out_of:g}"
        return "\n".join(lines if len(self.by_part()) == 1 else [*lines, total])


def check(*parts: str, folder: str | os.PathLike[str] = ".") -> Grade:
    """A student's own check of the student.py in `folder`: these parts, or all."""
    return grade(Path(folder, "student.py"), read_key(folder), parts=parts)


def grade(code: Path, key: Key, *, parts: Sequence[str] = (), jobs: int | None = None) -> Grade:
    """Mark a Python file, each part in a process of its own. That is no security sandbox."""
    if unknown := [part for part in parts if part not in key.assignment.points]:
        raise BovwError(
            f"No part is named {unknown[0]!r}. The parts are: {', '.join(key.assignment.points)}."
        )
    if not code.is_file():
        raise BovwError(f"{code}: no such file. Check the path.")
    name, code = str(code), code.absolute()
    chosen = [part for part in key.assignment.points if part in parts or not parts]
    dense_sift(np.zeros((32, 32), np.uint8))  # compiles the kernel now, and not in a student's time

    def mark(part: str) -> list[Mark]:
        return [_mark_accuracy(code, key)] if part == "accuracy" else _mark_function(code, key, part)

    marks = []
    with stage("Grading", len(chosen)) as advance:
        for found in parallel_map(
            mark, sorted(chosen, key=lambda part: part != "accuracy"), jobs
        ):  # longest first
            marks += found
            advance(1)
    return Grade(name, sorted(marks, key=lambda mark: chosen.index(mark.part)))


def ungraded(name: str, key: Key, reason: str) -> Grade:
    """No points, for a submission that cannot be run."""
    return Grade(
        name, [Mark(part, False, 0, points, reason) for part, points in key.assignment.points.items()]
    )


def recognition(method: str, train: Labelled, test_paths: list[Path], words: int) -> Call:
    """The call that trains one of the methods and labels the test images."""
    return Call(
        method, {"train_paths": train.paths, "labels": train.labels, "test_paths": test_paths, "words": words}
    )


def _mark_function(code: Path, key: Key, part: str) -> list[Mark]:
    calls = [(suite, call) for suite, parts in key.suites.items() for call in parts[part]]
    answers = run_calls(code, [call for _, call in calls], key.assignment, key.assignment.seconds)
    mistakes = dict.fromkeys(key.suites, "")
    for (suite, call), answer in zip(calls, answers, strict=True):
        try:
            if answer.problem:
                raise Mistake(answer.problem)
            JUDGES[part](call, answer)
        except Mistake as mistake:
            mistakes[suite] = mistakes[suite] or str(mistake)
    points = key.assignment.points[part] / len(mistakes)
    return [
        Mark(part, suite == "hidden", 0 if text else points, points, text) for suite, text in mistakes.items()
    ]


def _mark_accuracy(code: Path, key: Key) -> Mark:
    assignment, target, points = key.assignment, key.target, key.assignment.points["accuracy"]
    assert target
    train, test = read_side(key.folder, "train"), read_side(key.folder, "test")
    if len(test.paths) != target.images:
        raise BovwError(
            f"{key.folder / 'data/test'} has {len(test.paths):,} images, not {target.images:,}. "
            "Restore it from a whole copy of the folder."
        )
    call = recognition(SCORED, train, test.paths, assignment.vocab_size)
    [answer] = run_calls(code, [call], assignment, assignment.accuracy_seconds)
    try:
        if answer.problem:
            raise Mistake(answer.problem)
        found = learning_checks.labels(answer, np.array(train.labels), len(test.paths))
    except Mistake as mistake:
        return Mark("accuracy", False, 0, points, str(mistake))
    accuracy = float(np.mean(found == test.labels))
    score = points if accuracy >= target.full else min(points, round(points * target.share(accuracy), 2))
    text = (
        f"{accuracy:.1%} of {target.images:,} test images are right. Full marks start at {target.full:.1%}."
    )
    return Mark("accuracy", False, score, points, text, {"accuracy": accuracy, "seconds": answer.seconds})
