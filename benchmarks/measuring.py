"""What the benchmarks share: real images, clocks, and the peers' best BLAS."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


def use_best_blas() -> None:
    """Call before importing NumPy. faiss's OpenBLAS picks a slow kernel on recent processors."""
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    if "NUMBA_CPU_NAME" not in os.environ and "avx512f" in Path("/proc/cpuinfo").read_text():
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX"


def scene15(part: str) -> list[Path]:
    from bovw import open_dataset

    dataset = open_dataset("scene15")
    return [dataset.paths[row] for row in getattr(dataset.splits[0], part)]


def sift_sample(**settings: Any) -> Any:
    """(750000, 128) uint8: 500 descriptors of each training image."""
    import numpy as np

    from bovw import dense_sift

    rng = np.random.default_rng(0)
    return np.concatenate(
        [
            rng.choice(dense_sift(path, **settings).descriptors, 500, replace=False)
            for path in scene15("train")
        ]
    )


def best_of(repeats: int, task: Callable[[], Any]) -> tuple[float, Any]:
    """The least seconds that `task` took, and its last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = task()
        times.append(time.perf_counter() - start)
    return min(times), result


class Process(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes

    def json(self) -> Any:
        return json.loads(self.output)


def run_python(*arguments: object, **environment: str) -> Process:
    """Time a whole process, from launch to exit, and take its peak memory."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=os.environ | environment
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return Process(time.perf_counter() - start, usage.ru_maxrss / 1024, output)
