"""The choice of device."""

from functools import cache

from bovw.kernels.device import Device
from bovw.runtime.errors import BovwError


def choose_device(name: str = "auto") -> Device:
    """The device for "cpu", "cuda" or "auto", which takes a GPU if one works. "cuda" never falls back."""
    if name not in ("auto", "cpu", "cuda"):
        raise BovwError(f"device must be auto, cpu or cuda; got {name!r}.")
    if name != "cpu":
        problem = cuda_problem()
        if problem is None:
            return _cuda()
        if name == "cuda":
            raise BovwError(f"Cannot use the device cuda. {problem}")
    return _cpu()


@cache
def cuda_problem() -> str | None:
    """Why no GPU can be used, with the fix, or None if one can."""
    return "CUDA support is missing."


@cache
def _cpu() -> Device:
    from bovw.kernels.cpu import Cpu

    return Cpu()


@cache
def _cuda() -> Device:
    raise NotImplementedError
