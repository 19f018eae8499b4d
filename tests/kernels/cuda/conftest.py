import logging

import pytest

from bovw.kernels import choice
from bovw.kernels.cuda.device import Cuda
from tests.kernels.cuda import emulator, standin

HARDWARE = [pytest.param(name, marks=pytest.mark.gpu) for name in ("hardware", "portable hardware")]


@pytest.fixture(scope="session")
def emulated():
    """Makes a device from the options of `standin.Cupy`."""
    if not emulator.is_available():
        pytest.skip("needs g++ with AddressSanitizer")
    return lambda *arguments, **options: Cuda(standin.Cupy(*arguments, **options))


def open_gpu(request):
    if request.param == "portable":
        return Cuda(standin.Cupy(tf32=True), tuned=False)
    if request.param.startswith("sm_"):
        return request.getfixturevalue("emulated")(int(request.param[3:]))
    if problem := choice.cuda_problem():
        pytest.skip(problem)
    import cupy

    return Cuda(cupy, tuned=request.param == "hardware")


@pytest.fixture(scope="session", params=["sm_90", "portable", *HARDWARE])
def gpu(request):
    """The tuned kernels and the portable path, each emulated and on a real GPU."""
    return open_gpu(request)


@pytest.fixture(scope="session", params=["sm_75", "sm_90", "portable", *HARDWARE])
def any_gpu(request):
    """The same and Turing, for which only the nearest-word kernel differs."""
    return open_gpu(request)


@pytest.fixture
def use(monkeypatch):
    """`use(device)` makes it the GPU that "cuda" and "auto" choose."""

    def install(device):
        monkeypatch.setattr(choice, "cuda_problem", lambda: None)
        monkeypatch.setattr(choice, "_current_gpu", lambda: device)
        return device

    return install


@pytest.fixture(autouse=True)
def no_unexpected_fallback(caplog):
    """A broken kernel would pass through the portable path. A test that expects it clears the log."""
    yield
    assert not [record.message for record in caplog.get_records("call") if record.levelno >= logging.WARNING]
