"""The process that runs a student's code: `python -m bovw.teaching.worker FOLDER`.

It reads FOLDER/job.json, imports student.py from the working folder, and writes FOLDER/0.json and so on.
"""

import faulthandler
import importlib.util
import json
import os
import random
import sys
import time
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

import numpy as np
import psutil

from bovw.teaching import standins
from bovw.teaching.calls import Answer, Mistake
from bovw.teaching.parts import METHODS
from bovw.teaching.watching import watched

_MOST_VALUES = 200_000
_RAGGED = "A histogram is one bin short if its image lacks the last word: `np.bincount` needs `minlength`."


def work(folder: Path) -> None:
    job = json.loads((folder / "job.json").read_bytes())
    student = None
    for number, (function, arguments) in enumerate(job["calls"]):
        answer, start = Answer(), time.perf_counter()
        random.seed(0)  # so that grading again gives the same mark, where students leave seeding to us
        np.random.seed(0)
        try:
            student = student or _import_student()
            arguments = [np.array(one["array"]) if isinstance(one, dict) else one for one in arguments]
            with watched(function, answer, globals()):
                value = _call(student, function, arguments, job["sets_kmeans"])
            answer.value = _plain(value)
        except (Exception, SystemExit) as error:
            answer.problem = answer.problem or _explain(error, function)
        answer.seconds = time.perf_counter() - start
        (folder / f"{number}.json").write_text(json.dumps(vars(answer), default=str), "ascii")


def _import_student() -> ModuleType:
    spec = importlib.util.spec_from_file_location("student", "student.py")
    assert spec and spec.loader
    sys.modules["student"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _call(student: ModuleType, function: str, arguments: list[Any], sets_kmeans: bool) -> Any:
    if function in METHODS:
        return _recognise(student, function, *arguments)
    if function == "sweep_vocabulary":
        pipeline = standins.Pipeline(arguments[0], arguments[2])
        with patch.dict(vars(student), {name: getattr(pipeline, name) for name in pipeline.FUNCTIONS}):
            value = _find(student, function)(*arguments)
        if value is not None and not pipeline.vocabularies:
            raise Mistake(
                "It never calls build_vocabulary. Call the three functions that the docstring names."
            )
        return value
    if function == "build_vocabulary" and sets_kmeans:
        with patch.dict(vars(student), kmeans=standins.kmeans):
            return _find(student, function)(*arguments)
    return _find(student, function)(*arguments)


def _recognise(
    student: ModuleType,
    name: str,
    train_paths: list[str],
    labels: list[str],
    test_paths: list[str],
    words: int,
) -> Any:
    method, find = METHODS[name], partial(_find, student)
    describe, classify = find(method.describe), find(method.classify)
    vocab = (
        [find("build_vocabulary")(train_paths[:], words)] if "build_vocabulary" in method.functions else []
    )
    return classify(describe(train_paths, *vocab), labels, describe(test_paths, *vocab))


def _find(student: ModuleType, name: str) -> Any:
    if not callable(function := getattr(student, name, None)):
        raise Mistake(f"student.py has no function named {name}. Keep the names of the stubs.")
    return function


def _plain(value: Any) -> Any:
    if value is None:
        raise Mistake("It returns None. Is a `return` missing?")
    try:
        array = np.asarray(value)
    except ValueError:
        if isinstance(value, tuple):
            raise Mistake("It returns several things. Return only what the docstring asks for.") from None
        raise Mistake(f"It returns rows of different lengths. {_RAGGED}") from None
    if array.size > _MOST_VALUES:
        raise Mistake(f"It returns an array of shape {array.shape}, far more than the docstring asks for.")
    return array.tolist()


def _explain(error: BaseException, function: str) -> str:
    """The error in a sentence or two, with the student's own line."""
    if isinstance(error, Mistake):
        return str(error)
    if isinstance(error, SyntaxError):
        place = f"{Path(error.filename or 'student.py').name}, line {error.lineno or 1}"
        return f"Syntax error in {place}: {error.msg}.\n    {(error.text or '').strip()}"
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).parent.resolve() == Path.cwd() and frame.line]
    if isinstance(error, NotImplementedError) and own:
        return f"{own[-1].name} is not written yet."
    text = f"{type(error).__name__}: {str(error)[:500]}"
    if isinstance(error, SystemExit):
        text = "It calls exit. Return the result instead."
    elif isinstance(error, MemoryError):
        text = f"It ran out of memory. {error}"
    if own:
        text += f"\n  {Path(own[-1].filename).name}, line {own[-1].lineno}: {own[-1].line}"
    if function in ("get_bags_of_sifts", "get_spatial_pyramid") and any(
        sign in str(error)
        for sign in ("inhomogeneous", "broadcast input", "must match exactly", "same shape")
    ):
        text += f"\n{_RAGGED}"
    return text


def main(folder: Path, seconds: float) -> None:
    sys.path.append(str(Path.cwd()))  # last, so that a student's random.py hides nothing
    with (folder / "stuck.txt").open("w") as stuck:
        faulthandler.dump_traceback_later(seconds, exit=True, file=stuck)  # works even if the grader has died
        work(folder)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
        os._exit(0)  # without waiting for a student's threads


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
