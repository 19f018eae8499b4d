"""Compiling and launching one file of CUDA kernels."""

from abc import ABC, abstractmethod
from importlib.resources import files
from numbers import Integral
from typing import Any

import numpy as np

from bovw.kernels.batch import Array

#: Threads in a block, for every kernel.
THREADS = 256
WARP = 32
OPTIONS = ("--std=c++17",)


def read_source(name: str) -> str:
    """The file as it is compiled. CuPy's cache would miss edits to a file that came by `#include`."""
    common, own = (files(__package__).joinpath(file).read_text("ascii") for file in ("common.cuh", name))
    return f'constexpr int THREADS = {THREADS};\n{common}\n#line 1 "{name}"\n{own}'


class Program(ABC):
    """The kernels of one file. NVRTC compiles them at the first launch, and CuPy keeps the result on disk."""

    file: str

    def __init__(self, xp: Any) -> None:
        self.xp = xp
        self._module = xp.RawModule(code=read_source(self.file), options=OPTIONS)
        self._kernels: dict[str, Any] = {}

    def launch(self, name: str, threads: int, *arguments: Array | int) -> None:
        """Queue at least `threads` threads on the current stream. Arrays must be C-contiguous."""
        if threads:
            if name not in self._kernels:
                self._kernels[name] = self._module.get_function(name)
            values = tuple(np.int64(int(it)) if isinstance(it, Integral) else it for it in arguments)
            self._kernels[name]((-(-int(threads) // THREADS),), (THREADS,), values)

    @abstractmethod
    def agrees_with_portable(self) -> bool:
        """Whether every kernel gives, on a small awkward case, what its array twin gives on the host."""
