"""Compiling CPU kernels with Numba: on first use, once for each machine, and never in silence."""

import threading
import zlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.extending import overload

from bovw.runtime.folders import kernel_folder
from bovw.runtime.progress import log

# Fused multiply-add only: reordering sums would let the compiler version change the bytes.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,
}
_lock = threading.Lock()

#: Decorates a function that only kernels call.
subroutine = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)


def by_types(choose: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a subroutine that is given its arguments' types, and returns the function for them."""
    choose.__annotations__ = {}  # Numba would want the same on the function that is returned
    overload(choose, prefer_literal=True, jit_options={"forceinline": True, **_OPTIONS})(choose)
    return choose


def given(dtype: Any, dimensions: int) -> Any:
    """The type of a C-contiguous array that a kernel only reads."""
    return numba.types.Array(dtype, dimensions, "C", readonly=True)


def kernel(*argument_types: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Decorate a function to be compiled, for these types only, when it is first called."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        compiled = cache(lambda: _compile(function, argument_types))

        @wraps(function)
        def call(*arguments: Any) -> None:
            with _lock:
                ready = compiled()
            ready(*arguments)

        return call

    return decorate


def target_has(feature: str) -> bool:
    """Whether Numba compiles for a processor with this LLVM feature. A missing one aborts the process."""
    return f"+{feature}" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")


def _compile(function: Callable[..., None], argument_types: tuple[Any, ...]) -> Any:
    # Numba notices edits to the kernel's own file only, and names cache entries after the function.
    function.__qualname__ = f"{function.__name__}_{_source_checksum():08x}"
    with event.install_listener("numba:compile", _Announcer()):
        dispatcher = numba.njit(**_OPTIONS)(function)
        try:
            _enable_caching(dispatcher)
            try:
                _load_or_compile(dispatcher, argument_types)
            except Exception:  # a damaged entry can raise anything
                dispatcher.recompile()  # empties the cache
                dispatcher.compile(argument_types)
        except (RuntimeError, OSError):  # no writable folder, or a full disk
            dispatcher = numba.njit(**_OPTIONS)(function)
            dispatcher.compile(argument_types)
    dispatcher.disable_compile()
    return dispatcher


def _load_or_compile(dispatcher: Any, argument_types: tuple[Any, ...]) -> None:
    """Before it reads its cache, `compile` imports SciPy and all that Numba can compile, for 0.15 s."""
    with global_compiler_lock:
        rtsys.initialize(dispatcher.targetctx)
        if cached := dispatcher._cache._load_overload(argument_types, dispatcher.targetctx):
            dispatcher.add_overload(cached)
    dispatcher.compile(argument_types)


@cache
def _source_checksum() -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def _enable_caching(dispatcher: Any) -> None:
    """Numba's own choice is inside the package, where files outlive it and shadow its next install."""
    chosen = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = chosen or str(kernel_folder())
    try:
        dispatcher.enable_caching()
    finally:
        numba.config.CACHE_DIR = chosen


class _Announcer(event.Listener):
    def on_start(self, _: event.Event) -> None:
        _announce()

    def on_end(self, _: event.Event) -> None:
        pass


@cache
def _announce() -> None:
    log.info("Compiling kernels for this processor. It takes a few seconds, on the first run only.")
