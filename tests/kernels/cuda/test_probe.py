import subprocess
import sys
from functools import cache

import pytest

from bovw.kernels import choice
from bovw.kernels.cuda import probe
from bovw.runtime.errors import BovwError
from tests.kernels.cuda import standin


def raiser(error):
    def fail(*arguments):
        raise error

    return fail


@pytest.fixture
def cupy(monkeypatch):
    """A machine on which everything works, and about which nothing is remembered yet."""
    cupy = standin.Cupy()
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setattr(probe, "find_spec", lambda name: name)
    monkeypatch.setattr(probe, "_start_driver", lambda: 0)
    for name in ("missing_part", "broken_part"):
        monkeypatch.setattr(probe, name, cache(getattr(probe, name).__wrapped__))
    for name in ("_cuda", "_warn_of_idle_gpu"):
        monkeypatch.setattr(choice, name, cache(getattr(choice, name).__wrapped__))
    return cupy


def test_auto_takes_the_current_gpu_when_one_works(cupy):
    first = choice.choose_device("auto")
    assert (first.name, choice.cuda_problem()) == ("cuda", None)
    assert choice.choose_device("cuda") is first
    assert choice.choose_device("cpu").name == "cpu"
    cupy.cuda.Device(1).use()
    assert choice.choose_device("auto") is not first


@pytest.mark.parametrize(
    ("part", "fault", "message", "warnings"),
    [
        ("find_spec", lambda name: None, "CuPy is not installed.*pip install", 0),
        ("_start_driver", raiser(OSError()), "No NVIDIA driver.*install its driver", 0),
        ("_start_driver", lambda: 100, "sees no GPU.*CUDA_VISIBLE_DEVICES", 0),
        ("_start_driver", lambda: 803, "error 803.*restart", 0),
        ("memGetInfo", raiser(RuntimeError("too old")), "cannot open the GPU.*too old", 1),
        ("getVersion", raiser(RuntimeError("libnvrtc")), r"NVRTC.*is missing.*\[ctk\]", 1),
        ("ones", raiser(RuntimeError("no headers")), "cannot run a kernel.*no headers", 1),
        ("__matmul__", raiser(ImportError("libcublas")), r"cuBLAS is missing.*\[ctk\]", 1),
    ],
)
def test_each_missing_part_is_named_with_its_fix_and_cuda_never_falls_back(
    cupy, monkeypatch, caplog, part, fault, message, warnings
):
    owners = probe, cupy.cuda.runtime, cupy.cuda.nvrtc, cupy, standin.Array
    monkeypatch.setattr(next(owner for owner in owners if hasattr(owner, part)), part, fault)
    with pytest.raises(BovwError, match=message):
        choice.choose_device("cuda")
    assert [choice.choose_device("auto").name for _ in range(2)] == ["cpu", "cpu"]
    assert len(caplog.messages) == warnings
    caplog.clear()


def test_without_a_gpu_auto_is_silent_and_does_not_import_cupy():
    if not probe.missing_part():
        pytest.skip("this machine has a GPU")
    code = "import sys, bovw.kernels.choice as c; print(c.choose_device().name, 'cupy' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("cpu False\n", "")
