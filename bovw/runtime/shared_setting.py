"""Borrowing a setting of the whole process from several threads at once."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack


class SharedSetting:
    """The first thread in enters `change()` and the last one out leaves it, so the user's value returns."""

    def __init__(self, change: Callable[[], AbstractContextManager[object]]) -> None:
        self._change = change
        self._lock = threading.Lock()
        self._threads = 0
        self._undo = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._threads == 0:
                self._undo.enter_context(self._change())
            self._threads += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._threads -= 1
            if self._threads == 0:
                self._undo.close()
