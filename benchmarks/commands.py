"""Each command, from launch to exit, on datasets that nothing was tuned to.

    python -m benchmarks.commands FOLDER [small] [phone] [usual] [large] [COMMAND...]

The datasets are made from MiniPlaces' colour photos and kept in FOLDER. Peers are in `glued`.
`repeat`, `demo` and `reproduce` run the code of `evaluate`, and `zeroshot` that of `benchmarks.networks`.
"""

import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import simplejpeg

from benchmarks.measuring import use_best_blas
from bovw import open_dataset
from bovw.data.images import load, resize
from bovw.data.pictures import MAX_AREA
from bovw.runtime.folders import data_folder
from bovw.runtime.workers import parallel_map


class Shape(NamedTuple):
    classes: int
    train: int  #: images a class
    test: int
    side: int  #: about so many pixels; no two images need have one size


SHAPES = {
    "small": Shape(2, 24, 6, 300),
    "phone": Shape(2, 24, 6, 3500),
    "usual": Shape(50, 60, 20, 250),
    "large": Shape(365, 90, 20, 128),
}
_RUN = "--no-cache --device cpu --json"
#: Ours, and the peer if there is one.
COMMANDS = {
    "evaluate": (f"evaluate DATA {_RUN}", "GLUED evaluate DATA AREA 400"),
    "sweep": (f"sweep DATA --words 10,100 {_RUN}", "GLUED evaluate DATA AREA 10 100"),
    "train": (f"train DATA -o DATA.bovw {_RUN}", "GLUED train DATA AREA DATA.npz"),
    "predict": (f"predict DATA.bovw DATA {_RUN}", "GLUED predict DATA AREA DATA.npz"),
    "predict-one": (f"predict DATA.bovw IMAGE {_RUN}", "GLUED predict IMAGE AREA DATA.npz"),
    "fewshot": (f"fewshot DATA {_RUN}", "GLUED fewshot DATA AREA"),
    "check": ("data check DATA", "GLUED check DATA"),
    "manifest": ("data manifest DATA -o DATA.csv --force", "find DATA -type f -exec sha256sum {} +"),
    "explain": ("explain DATA.bovw IMAGE -o DATA.png", None),
    "compare": (f"data compare DATA DATA/test {_RUN}", None),
}


def write_dataset(folder: Path, shape: Shape) -> None:
    """Past 100 classes, MiniPlaces' are turned on their sides. Past 60 images, they are mirrored."""
    source = open_dataset(data_folder() / "miniplaces")

    def write_class(number: int) -> None:
        rng, (turns, index) = np.random.default_rng(number), divmod(number, len(source.classes))
        for side, rows in source.splits[0]._asdict().items():
            photos = [source.paths[row] for row in rows if source.labels[row] == source.classes[index]]
            (home := folder / side / f"class{number}").mkdir(parents=True)
            for image in range(getattr(shape, side)):
                mirror, photo = divmod(image, len(photos))
                pixels = np.rot90(load(photos[photo], colour=True), turns)[:, :: 1 - 2 * mirror].copy()
                width = round(shape.side * rng.uniform(0.8, 1.25))
                pixels = resize(pixels, (width, shape.side**2 // width))
                grain = rng.integers(0, 12, (*pixels.shape[:2], 1), np.uint8)  # for a real photo's file size
                jpeg = simplejpeg.encode_jpeg(np.minimum(pixels, 243) + grain, 85, colorsubsampling="420")
                (home / f"{image}.jpg").write_bytes(jpeg)

    list(parallel_map(write_class, range(shape.classes), None))


def seconds(command: str, folder: Path, shape: Shape) -> float:
    """The least of three runs, or one run if it is long."""
    command = command.replace("GLUED", "PYTHON -m benchmarks.glued").replace(
        "IMAGE", "DATA/test/class0/0.jpg"
    )
    for name, value in ("AREA", min(shape.side**2, MAX_AREA)), ("PYTHON", sys.executable), ("DATA", folder):
        command = command.replace(name, shlex.quote(str(value)))
    times: list[float] = []
    while len(times) < 3 and sum(times) < 8:
        start = time.perf_counter()
        subprocess.run(shlex.split(command), capture_output=True, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def main(home: str, *chosen: str) -> None:
    use_best_blas()
    for name in [name for name in SHAPES if name in chosen] or SHAPES:
        folder, shape = Path(home, name), SHAPES[name]
        if not folder.exists():
            write_dataset(folder, shape)
        print(name, shape)
        for command in [command for command in COMMANDS if command in chosen] or COMMANDS:
            if command == "fewshot" and shape.classes < 25:  # too few to hold five out
                continue
            ours, theirs = COMMANDS[command]
            own = seconds(f"PYTHON -m bovw {ours}", folder, shape)
            ratio = f"{seconds(theirs, folder, shape) / own:6.1f}×" if theirs else ""
            print(f"  {command:<14}{own:8.2f} s {ratio}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
