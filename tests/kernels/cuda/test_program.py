"""What can be learnt from the real NVRTC and CuPy with no GPU."""

import ctypes
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from bovw.kernels.cuda import program
from tests.kernels.cuda import standin

FILES = sorted(path.name for path in Path(program.__file__).parent.glob("*.cu"))


@pytest.fixture(scope="module")
def nvrtc():
    package = find_spec("nvidia")
    folders = package.submodule_search_locations if package else []
    libraries = [path for folder in folders for path in Path(folder).glob("*/lib/libnvrtc.so.*")]
    if not libraries:
        pytest.skip("needs the nvidia-cuda-nvrtc-cu12 wheel")
    for builtins in libraries[0].parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))
    return ctypes.CDLL(str(libraries[0]))


@pytest.mark.parametrize("architecture", [75, 80, 90])
@pytest.mark.parametrize("file", FILES)
def test_every_kernel_compiles_with_no_warning_and_no_spill(nvrtc, file, architecture):
    source, handle, log = program.read_source(file), ctypes.c_void_p(), ctypes.create_string_buffer(2**20)
    # CuPy adds -ftz=true.
    options = [*program.OPTIONS, "-ftz=true", f"-arch=sm_{architecture}", "--ptxas-options=-v"]
    nvrtc.nvrtcCreateProgram(ctypes.byref(handle), source.encode(), file.encode(), 0, None, None)
    encoded = (ctypes.c_char_p * len(options))(*map(str.encode, options))
    status = nvrtc.nvrtcCompileProgram(handle, len(options), encoded)
    nvrtc.nvrtcGetProgramLog(handle, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(handle))

    report = log.value.decode()
    assert status == 0 and "warning" not in report, report
    frames = re.findall(r"(\d+) bytes stack frame, (\d+) bytes spill stores", report)
    assert frames == [("0", "0")] * source.count("__global__")
    # Two blocks must fit in Turing's 64 KB of shared memory.
    assert all(int(size) <= 2**15 for size in re.findall(r"(\d+) bytes smem", report))


def test_the_stand_in_offers_only_what_cupy_has():
    cupy, fake = pytest.importorskip("cupy"), standin.Cupy()
    offers = [
        (
            cupy,
            (*standin.CREATORS, *standin.FUNCTIONS, *standin.DTYPES, "asarray", "get_default_memory_pool"),
        ),
        (cupy.ndarray, (*standin.METHODS, "T", "get", "set", "data", "nbytes")),
        (cupy.add, vars(fake.add)),
        (cupy.cuda, vars(fake.cuda)),
        (cupy.cuda.runtime, vars(fake.cuda.runtime)),
        (cupy.cuda.Device, vars(fake.cuda.Device(0))),
        (cupy.cuda.Stream, vars(fake.cuda.get_current_stream())),
        (cupy.cuda.MemoryPool, vars(fake.pool)),
    ]
    assert [name for owner, names in offers for name in names if not hasattr(owner, name)] == []
