"""The worker without its process, which would take a second or two to start for each part of each test."""

import contextlib
import sys
import threading

from bovw.teaching import worker

_lock = threading.Lock()


def supervise(folder, seconds, megabytes):
    with _lock, contextlib.chdir(folder / "work"):
        imported = sys.modules.get("student")  # by the notebook
        worker.work(folder)
        sys.modules.pop("student", None)
        sys.modules.update({"student": imported} if imported else {})
    return "No answer."
