"""Finding out whether a GPU can be used, and what to do if not.

Importing CuPy takes about a second and succeeds with no driver, so the driver is asked directly first.
"""

import ctypes
import sys
from functools import cache
from importlib.util import find_spec

_NO_DEVICE = 100  # CUDA_ERROR_NO_DEVICE
_INSTALL = 'pip install "cupy-cuda12x[ctk]", or "cupy-cuda13x[ctk]" for CUDA 13'


@cache
def missing_part() -> str | None:
    """Whether CuPy, the driver or a GPU is absent. Quick: imports nothing."""
    if find_spec("cupy") is None:
        return f"CuPy is not installed. If this machine has an NVIDIA GPU, run {_INSTALL}."
    try:
        status = _start_driver()
    except OSError:
        return (
            "No NVIDIA driver was found. If this machine has an NVIDIA GPU, install its driver. "
            "Start a container with --gpus all; on Colab, choose a GPU runtime."
        )
    if status == _NO_DEVICE:
        return "The NVIDIA driver sees no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES."
    if status:
        return f"The NVIDIA driver does not start (CUDA error {status}). Check nvidia-smi, or restart."
    return None


@cache
def broken_part() -> str | None:
    """The first step that fails on the way to running a kernel. CuPy loads each library only when used."""
    fault = f"CuPy does not import. Uninstall every cupy package, then run {_INSTALL}."
    try:
        import cupy

        fault = "CuPy cannot open the GPU. Check that it is free, and that the driver is new enough for CuPy."
        cupy.cuda.runtime.memGetInfo()
        fault = f"NVRTC, which compiles the kernels, is missing. Run {_INSTALL}."
        cupy.cuda.nvrtc.getVersion()
        fault = f"CuPy cannot run a kernel. Update the driver, and for CUDA's headers run {_INSTALL}."
        ones = cupy.ones((2, 2), cupy.float32)
        float(ones.sum())
        fault = f"cuBLAS is missing or does not start. Run {_INSTALL}."
        (ones @ ones).get()
    except Exception as error:  # a library that half loads can raise anything
        return f"{fault} ({summarise(error)})"
    return None


def summarise(error: Exception) -> str:
    """An error on one short line. CuPy's can run to pages."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"


def _start_driver() -> int:
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1").cuInit(0)
