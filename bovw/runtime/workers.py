"""The one place where work is spread over threads.

Kernels, decoders and solvers release the GIL, so threads share the images and the vocabulary at no cost.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

from bovw.runtime.errors import BovwError
from bovw.runtime.shared_setting import SharedSetting

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


def count_jobs(jobs: int | None) -> int:
    """The number of threads to use. None and -1 mean every core that this process may use."""
    if jobs is None or jobs == -1:
        return _count_cores()
    if not isinstance(jobs, Integral) or jobs < 1:
        raise BovwError(f"jobs must be at least 1, or -1 for every core; got {jobs!r}.")
    return jobs


def parallel_map(task: Callable[[Item], Result], items: Iterable[Item], jobs: int | None) -> Iterator[Result]:
    """Yield `task(item)` in order. Only a few tasks run ahead, so memory stays bounded.

    A call from inside a task runs in that task's thread: the cores are already busy.
    """
    if getattr(_thread, "is_worker", False):
        yield from map(task, items)
        return
    threads = count_jobs(jobs)
    pending: deque[Future[Result]] = deque()
    with _blas_on_one_thread:
        pool = ThreadPoolExecutor(threads, "bovw", initializer=lambda: setattr(_thread, "is_worker", True))
        try:
            for item in items:
                pending.append(pool.submit(task, item))
                if len(pending) > 3 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def slices(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `range(length)`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


@cache
def _count_cores() -> int:
    import joblib  # knows about affinity masks and container quotas

    return int(joblib.cpu_count())


@cache
def _blas_controller() -> Any:
    import numpy  # noqa: F401  (its BLAS must be loaded before the controller looks for it)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


_blas_on_one_thread = SharedSetting(lambda: _blas_controller().limit(limits=1, user_api="blas"))
