"""Running calls in a process of their own, within limits. It guards against accidents, and is no sandbox."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from PIL import Image

from bovw.teaching.calls import Answer, Call
from bovw.teaching.settings import Assignment

MOST_OUTPUT = 10 * 2**20
_START_UP = 5  # seconds that the worker may take to start its own clock
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def run_calls(code: Path, calls: Sequence[Call], assignment: Assignment, seconds: int) -> list[Answer]:
    """An answer for each call. The code runs from a copy; a student.py brings the .py files beside it."""
    with tempfile.TemporaryDirectory(prefix="bovw-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch).resolve()
        (work := folder / "work").mkdir()
        for module in code.parent.glob("*.py") if code.name == "student.py" else ():
            with suppress(OSError):  # a dangling link, say; importing it will tell
                shutil.copyfile(module, work / module.name)
        shutil.copyfile(code, work / "student.py")
        numbers = itertools.count(999_999, -1)  # falling, so that sorting the paths shows
        job = {
            "calls": [(call.function, _lay_out(call, work, numbers)) for call in calls],
            "sets_kmeans": "kmeans" in assignment.points,
        }
        (folder / "job.json").write_text(json.dumps(job), "ascii")
        ending = _supervise(folder, seconds, assignment.megabytes)
        return [_read_answer(folder / f"{number}.json", ending) for number in range(len(calls))]


def _lay_out(call: Call, work: Path, numbers: Iterator[int]) -> list[Any]:
    """Write a call's images where students have theirs, but with no class. Returns its arguments for JSON."""
    arguments = []
    for name, value in call.arguments.items():
        if name.endswith("paths"):
            folder = work / "data" / ("test" if "test" in name else "train") / "unknown"
            folder.mkdir(parents=True, exist_ok=True)
            value = [
                _place(image, folder / str(next(numbers))).relative_to(work).as_posix() for image in value
            ]
        elif isinstance(value, np.ndarray):
            value = {"array": value.tolist()} if value.ndim == 2 else value.tolist()
        if not name.startswith("_"):
            arguments.append(value)
    return arguments


def _place(image: Path | np.ndarray, stem: Path) -> Path:
    if isinstance(image, Path):
        return shutil.copyfile(image, stem.with_suffix(image.suffix))
    # Lossless, so that every decoder gives the same pixels, under the suffix that students know.
    Image.fromarray(image).save(path := stem.with_suffix(".jpg"), "PNG", compress_level=1)
    return path


def _supervise(folder: Path, seconds: int, megabytes: int) -> str:
    """Run the worker, and return what to tell of the calls that it leaves unanswered."""
    home = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | dict.fromkeys(_ONE_THREAD, "1")
    environment |= {"PYTHONPATH": os.pathsep.join(home), "PYTHONHASHSEED": "0", "MPLBACKEND": "Agg"}
    command = [sys.executable, "-P", "-X", "utf8", "-m", "bovw.teaching.worker", str(folder), str(seconds)]
    too_slow = f"It was stopped at the time limit of {seconds} s. Is a loop endless, or one for NumPy to do?"
    deadline, ending = time.monotonic() + seconds + _START_UP, ""
    with tempfile.TemporaryFile() as output:
        worker = psutil.Popen(
            command,
            cwd=folder / "work",
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        family: set[psutil.Process] = {worker}
        try:
            while not ending and worker.poll() is None:
                time.sleep(0.05)
                with suppress(psutil.Error):
                    family.update(worker.children(recursive=True))
                if sum(map(_memory, family)) > megabytes * 2**20:
                    ending = (
                        f"It was stopped at the memory limit of {megabytes:,} MB. Work on fewer rows at once."
                    )
                elif os.fstat(output.fileno()).st_size > MOST_OUTPUT:
                    ending = (
                        f"It was stopped for printing over {MOST_OUTPUT >> 20} MB. Is a print inside a loop?"
                    )
                elif time.monotonic() > deadline:
                    ending = too_slow
        finally:
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
            status = worker.wait()
    if not ending and (stack := _head(folder / "stuck.txt")):
        line = re.search(r'student\.py", line (\d+)', stack)
        return too_slow + (f" It was at student.py, line {line[1]}." if line else "")
    return ending or f"Its process ended with no answer (status {status}): it crashed, exited or was killed."


def _memory(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def _head(path: Path) -> str:
    try:
        with path.open(encoding="ascii", errors="replace") as file:
            return file.read(MOST_OUTPUT)
    except OSError:
        return ""


def _read_answer(path: Path, ending: str) -> Answer:
    try:
        given = Answer(**json.loads(_head(path)))
        problem = "".join(c if c.isprintable() or c == "\n" else "?" for c in str(given.problem)[:2000])
        return Answer(np.array(given.value), problem, list(map(str, given.sift)), float(given.seconds))
    except (ValueError, TypeError, RecursionError):
        return Answer(problem=ending)
