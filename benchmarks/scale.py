"""Time and memory as the data grows, the solvers where both fit, and a cluster against threads.

    python -m benchmarks.scale [growth] [solvers] [cluster]

`growth` writes 200,000 shifted crops of MiniPlaces, about 1 GB, into a temporary folder.
"""

import sys
import tempfile
from pathlib import Path

import simplejpeg

from benchmarks.measuring import run_python
from bovw import open_dataset
from bovw.data.images import load
from bovw.data.tables import write_csv
from bovw.runtime.folders import data_folder

MINIPLACES = data_folder() / "miniplaces"
EVALUATE = "-m", "bovw", "evaluate", "--no-cache", "--json", "--device", "cpu"


def write_crops(folder: Path, sizes: list[int]) -> None:
    """A manifest for each number of training images. All test on the same 2,000, of other photographs."""
    dataset, rows = open_dataset(MINIPLACES), {"train": [], "test": []}
    for side, own in zip(rows, dataset.splits[0], strict=True):
        images = [load(dataset.paths[row]) for row in own]
        for number in range(max(sizes) if side == "train" else len(own)):
            shift, index = divmod(number, len(own))
            crop = images[index][shift // 6 * 3 :, shift % 6 * 3 :][:112, :112, None].copy()
            name = f"{side}-{number}.jpg"
            (folder / name).write_bytes(simplejpeg.encode_jpeg(crop, 85, "GRAY"))
            rows[side].append((name, dataset.labels[own[index]], side))
    for size in sizes:
        write_csv(folder / f"{size}.csv", ("path", "label", "split"), rows["train"][:size] + rows["test"])


def show(name: str, *arguments: object) -> float:
    process = run_python(*EVALUATE, *arguments)
    result = process.json()
    figures = f"{result['mean_class_accuracy']:.1%} by {result['runs'][0]['validation']['solver']}"
    stages = ", ".join(f"{stage} {seconds:.0f}" for stage, seconds in result["seconds_by_stage"].items())
    print(f"  {name:<16}{process.seconds:6.1f} s {process.megabytes:5.0f} MB  {figures}  ({stages})")
    return process.seconds


def growth() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_crops(Path(folder), sizes := [20_000, 200_000])
        small, large = (show(f"{size:,} images", Path(folder, f"{size}.csv")) for size in sizes)
    print(f"  ten times the images take {large / small:.1f}× as long")


def solvers() -> None:
    for data in "scene15", MINIPLACES:
        for memory in 8, 0.001:
            show(Path(data).name, data, "--memory", memory)


def cluster() -> None:
    job = "scene15", "--preset", "fisher", "--step", 4
    threads, spread = show("threads", *job), show("--cluster local", *job, "--cluster", "local")
    print(f"  the cluster takes {spread / threads - 1:+.0%}")


if __name__ == "__main__":
    for benchmark in (growth, solvers, cluster):
        if benchmark.__name__ in sys.argv or len(sys.argv) == 1:
            print(benchmark.__name__)
            benchmark()
