"""The choice of device."""

from functools import cache

from bovw.kernels.cuda import probe
from bovw.kernels.device import Device
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import log


def choose_device(name: str = "auto") -> Device:
    """The device for "cpu", "cuda" or "auto", which takes a GPU if one works. "cuda" never falls back.

    Of several GPUs it takes the calling thread's current one, so choose before handing work to threads.
    """
    if name not in ("auto", "cpu", "cuda"):
        raise BovwError(f"device must be auto, cpu or cuda; got {name!r}.")
    if name != "cpu":
        problem = cuda_problem()
        if problem is None:
            return _current_gpu()
        if name == "cuda":
            raise BovwError(f"Cannot use the device cuda. {problem}")
        _warn_of_idle_gpu()
    return _cpu()


def cuda_problem() -> str | None:
    """Why no GPU can be used, with the fix, or None if one can."""
    return probe.missing_part() or probe.broken_part()


@cache
def _warn_of_idle_gpu() -> None:
    """Most machines have no GPU and hear nothing. Whoever has a GPU and CuPy expects them to be used."""
    if not probe.missing_part():
        log.warning("Using the CPU. %s", probe.broken_part())


@cache
def _cpu() -> Device:
    from bovw.kernels.cpu import Cpu

    return Cpu()


def _current_gpu() -> Device:
    import cupy

    return _cuda(cupy.cuda.runtime.getDevice())


@cache
def _cuda(index: int) -> Device:
    import cupy

    from bovw.kernels.cuda.device import Cuda

    return Cuda(cupy, index)
