"""Whole processes on 15-Scene, from launch to exit.

    python -m benchmarks.jobs [evaluate] [sweep] [eight] [report] [start]

Contenders take turns, and the least time of each counts.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import Process, run_python, scene15, use_best_blas
from bovw.runtime.folders import data_folder

SIZES = "50,100,200,400,1000"
EVALUATE = (
    "-m",
    "bovw",
    "evaluate",
    "scene15",
    "--preset",
    "pyramid",
    "--no-cache",
    "--json",
    "--device",
    "cpu",
)
SWEEP = "-m", "bovw", "sweep", "scene15", "--no-cache", "--json", "--device", "cpu", "--words"
GLUED = "-m", "benchmarks.glued", "evaluate", data_folder() / "scene15", 256 * 256


def race(rounds: int, **commands: tuple[object, ...]) -> list[Process]:
    turns = [[run_python(*command) for command in commands.values()] for _ in range(rounds)]
    best = [min(runs) for runs in zip(*turns, strict=True)]
    for name, process in zip(commands, best, strict=True):
        print(f"  {name:<14}{process.seconds:7.2f} s {process.megabytes:6.0f} MB")
    return best


def evaluate() -> None:
    ours, theirs = race(5, bovw=EVALUATE, glued=(*GLUED, 400))
    accuracies = f"{ours.json()['mean_class_accuracy']:.1%} against {theirs.json()[0]:.1%}"
    print(f"  {theirs.seconds / ours.seconds:.1f}× as fast, at {accuracies}")


def sweep() -> None:
    ours, theirs = race(2, bovw=(*SWEEP, SIZES), glued=(*GLUED, *SIZES.split(",")))
    print(f"  {theirs.seconds / ours.seconds:.1f}× as fast")


def eight() -> None:
    (ours,) = race(1, eight_sizes=(*SWEEP, f"10,20,{SIZES},10000"))
    print(" ", *(f"{one['words']}: {one['mean_class_accuracy']:.1%}" for one in ours.json()["results"]))


def report() -> None:
    with tempfile.TemporaryDirectory() as folder:
        plain, reported = race(2, no_report=EVALUATE, report=(*EVALUATE, "--out", folder))
        size = Path(folder, "report.html").stat().st_size
    print(f"  the report adds {reported.seconds / plain.seconds - 1:.0%} and takes {size / 1e6:.1f} MB")


def start() -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.bovw")
        train = "-m", "bovw", "train", "scene15", "--no-cache", "--device", "cpu", "-o", model
        cold, warm = (run_python(*train, NUMBA_CACHE_DIR=folder).seconds for _ in range(2))
        print(f"  {'compiling':<14}{cold - warm:7.2f} s")
        race(
            5, help=("-m", "bovw", "--help"), predict_one=("-m", "bovw", "predict", model, scene15("test")[0])
        )


if __name__ == "__main__":
    use_best_blas()
    run_python(*EVALUATE)  # compiles the kernels and brings the images into the system's cache
    for job in (evaluate, sweep, eight, report, start):
        if job.__name__ in sys.argv or len(sys.argv) == 1:
            print(job.__name__)
            job()
