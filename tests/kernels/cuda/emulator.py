"""Runs CUDA source on the CPU: builds it against `emulator.hpp`, and makes each launch a process."""

import os
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

_FLAGS = (
    *("-std=c++17", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
    *("-fno-strict-aliasing", "-fcf-protection=none", "-include", Path(__file__).with_name("emulator.hpp")),
)
# Threads have stacks that the sanitizer was not told of, and a launch frees nothing.
_SANITIZER = {"ASAN_OPTIONS": "detect_leaks=0:detect_stack_use_after_return=0:symbolize=0"}
_DTYPES = {"unsigned char": np.uint8, "int": np.int32, "long long": np.int64, "float": np.float32}
_KERNEL = re.compile(r'extern "C" __global__ void (?:__launch_bounds__\(.*?\) )?(\w+)\((.*?)\)', re.S)
_ASM = re.compile(r'asm(?: volatile)?\("([\w.]+)(.*?);"(.*?)\);', re.S)


class KernelError(RuntimeError):
    """The source did not compile, or a launch was stopped."""


@cache
def is_available():
    """Whether there is a g++ whose sanitized programs run here."""
    try:
        return bool(shutil.which("g++")) and not _run([_build("int main() {}")])
    except KernelError:
        return False


def launch(source, architecture, name, blocks, threads, arguments):
    """Run one kernel on NumPy arrays and scalars, which must have the types that it declares."""
    parameters = dict(_KERNEL.findall(source))[name].split(",")
    assert blocks > 0, "CUDA refuses an empty grid"
    message, written = b"", []
    for parameter, argument in zip(parameters, arguments, strict=True):
        constant, kind, pointer = re.fullmatch(r"\s*(const )?(.*?)(\*?) \w+\s*", parameter).groups()
        assert isinstance(argument, np.ndarray if pointer else np.generic), parameter
        assert argument.dtype == _DTYPES[kind] and argument.flags.c_contiguous, parameter
        misalignment = argument.ctypes.data % 16 if pointer else 0
        message += np.array([argument.nbytes, misalignment], np.int64).tobytes() + argument.tobytes()
        written.append(pointer and not constant)

    program = _build(_as_cpp(source, architecture))
    reply, start = _run([program, name, str(blocks), str(threads)], message), 0
    for argument, is_written in zip(arguments, written, strict=True):
        if is_written:
            argument.ravel()[:] = np.frombuffer(reply, argument.dtype, argument.size, start)
        start += argument.nbytes


def _as_cpp(source, architecture):
    launches = "".join(
        f'if (!strcmp(words[1], "{name}")) emulator::launch({name}, atoi(words[2]), atoi(words[3]));\n'
        for name, _ in _KERNEL.findall(source)
    )
    define = f"#define __CUDA_ARCH__ {architecture}0\n" if "__CUDA_ARCH__" in source else ""
    return f"{define}{_ASM.sub(_as_call, source)}\nint main(int, char** words) {{\n{launches}}}"


def _as_call(statement):
    """Inline PTX as a call, with the operands in the instruction's own order."""
    instruction, template, constraints = statement.groups()
    operands = re.findall(r'"[+=]?[rl]"\((.*?)\)', constraints)
    values = [
        operands[int(number)] if sign else number for sign, number in re.findall(r"(%?)(\d+)", template)
    ]
    return f"{instruction.replace('.', '_')}({', '.join(values)});"


@cache
def _folder():
    return tempfile.TemporaryDirectory(prefix="bovw-emulator")  # removed when Python exits


@cache
def _build(cpp):
    program = Path(tempfile.mkdtemp(dir=_folder().name)) / "kernels"
    _run(["g++", *_FLAGS, "-x", "c++", "-", "-o", program], cpp.encode())
    return program


def _run(command, message=b""):
    done = subprocess.run(command, input=message, capture_output=True, env=os.environ | _SANITIZER)
    if done.returncode:
        raise KernelError(done.stderr.decode(errors="replace")[:3000])
    return done.stdout
