"""Taking turns at the GPU's memory, so that it does not grow with the number of decoding threads."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple


class _Turn(NamedTuple):
    share: float
    start: float


class Turns:
    """Lets threads in while their shares add up to at most 1. A thread alone may have any share.

    A thread has one turn at a time, so it never waits for itself. A turn that is kept for `patience` seconds
    stops counting: a traceback can hold on to a batch for ever, and that must not stop the other threads.
    """

    def __init__(self, patience: float = 10) -> None:
        self._patience = patience
        self._changed = threading.Condition()
        self._turns: dict[int, _Turn] = {}  # by thread, oldest first

    def take(self, share: float) -> Callable[[], None]:
        """Wait for a turn. Returns the function that ends it, which any thread may call."""
        thread = threading.get_ident()
        with self._changed:
            self._turns.pop(thread, None)
            # A copy, since the garbage collector can end a turn at any point.
            while (others := self._turns.copy()) and share + sum(it.share for it in others.values()) > 1:
                oldest = next(iter(others))
                left = others[oldest].start + self._patience - time.monotonic()
                if left > 0:
                    self._changed.wait(left)
                else:
                    self._turns.pop(oldest, None)
            turn = self._turns[thread] = _Turn(share, time.monotonic())

        def end() -> None:
            with self._changed:
                if self._turns.get(thread) is turn:
                    del self._turns[thread]
                self._changed.notify_all()

        return end
