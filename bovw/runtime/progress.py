"""Progress and time by stage. The library prints nothing: it tells whoever listens.

Notices ("compiling the kernels") go to the `bovw` logger.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], object]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

log = logging.getLogger("bovw")

_display: ContextVar[Display | None] = ContextVar("display", default=None)
_stopwatches: ContextVar[tuple[dict[str, float], ...]] = ContextVar("stopwatches", default=())


@contextmanager
def stage(name: str, total: int | None = None) -> Iterator[Advance]:
    """Mark a stage of `total` steps. Yields a function to call with the number of steps just done.

    Stages inside another are timed but not shown.
    """
    display = _display.get()
    start = time.perf_counter()
    with displayed(None), display(name, total) if display else nullcontext(lambda steps: None) as advance:
        yield advance
    for seconds in _stopwatches.get():
        seconds[name] = seconds.get(name, 0.0) + time.perf_counter() - start


@contextmanager
def displayed(display: Display | None) -> Iterator[None]:
    """Show every stage inside the block through `display(name, total)`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def labelled(prefix: str) -> AbstractContextManager[None]:
    """Show the stages inside the block with a prefix to their names."""
    display = _display.get()
    return displayed(display and (lambda name, total: display(prefix + name, total)))


@contextmanager
def stopwatch() -> Iterator[dict[str, float]]:
    """Yield a dictionary that gathers the seconds of each stage inside the block."""
    seconds: dict[str, float] = {}
    token = _stopwatches.set((*_stopwatches.get(), seconds))
    try:
        yield seconds
    finally:
        _stopwatches.reset(token)
