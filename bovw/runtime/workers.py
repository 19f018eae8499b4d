"""The one place where work is spread: over threads or, through `Workers`, over a cluster.

Kernels, decoders and solvers release the GIL, so threads share the images and the vocabulary at no cost.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from itertools import chain, islice
from numbers import Integral
from typing import Any, TypeVar

from bovw.runtime.errors import BovwError
from bovw.runtime.shared_setting import SharedSetting

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


class Workers:
    """Threads of this process. `cluster.Cluster` does the same elsewhere, so tasks and items must pickle."""

    #: Whether tasks share this process's memory.
    is_here = True

    def __init__(self, jobs: int | None) -> None:
        self._threads = count_jobs(jobs)

    @property
    def count(self) -> int:
        """How many items are worked on at once."""
        return self._threads

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield `task(item)` in order."""
        with self.sharing(task) as run:
            yield from run(items)

    @contextmanager
    def sharing(
        self, task: Callable[[Item], Result]
    ) -> Iterator[Callable[[Iterable[Item]], Iterator[Result]]]:
        """Give each worker the task, and yield `map` as a function of the items alone."""
        yield lambda items: parallel_map(task, items, self._threads)

    def place(self, pieces: Sequence[Any]) -> list[Any]:
        """Leave a piece with each worker. In a tuple that is an item, what this returns stands for it."""
        return list(pieces)

    def agreed(self, what: str, question: Callable[[], Result]) -> Result:
        """The answer that every worker gives, or an error that names those which differ."""
        return question()

    def require(self, paths: Sequence[str | os.PathLike[str]], way_out: str) -> None:
        """Name any worker that cannot see what is at these paths here."""


def open_workers(jobs: "int | Workers | None", cluster: Any = None) -> Workers:
    if cluster is None:
        return jobs if isinstance(jobs, Workers) else Workers(jobs)
    if find_spec("distributed") is None:
        raise BovwError('A cluster needs Dask. In bovw\'s checkout, run: pip install ".[cluster]"')
    from bovw.runtime.cluster import open_cluster

    return open_cluster(cluster, open_workers(jobs).count)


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
    threads, items = count_jobs(jobs), iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:  # starting a thread could take longer than the task
        yield from [as_worker(task, item) for item in first]
        return
    pending: deque[Future[Result]] = deque()
    # Starting threads takes as long as a step of k-means, so the caller's are kept. A fork inherits none.
    idle, key = vars(_thread).setdefault("pools", {}), (os.getpid(), threads)
    pool = idle.pop(key, None) or ThreadPoolExecutor(
        threads, "bovw", initializer=lambda: setattr(_thread, "is_worker", True)
    )
    with blas_on_one_thread:
        try:
            for item in chain(first, items):
                pending.append(pool.submit(task, item))
                if len(pending) > 3 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)  # an interrupt waits for no task
            raise
    idle.clear()
    idle[key] = pool


def as_worker(task: Callable[[Item], Result], item: Item) -> Result:
    """`task(item)` in this thread, with BLAS and nested maps held to it."""
    _thread.is_worker = True
    try:
        with blas_on_one_thread:
            return task(item)
    finally:
        _thread.is_worker = False


def interruptibly(task: Callable[..., Result], *arguments: Any) -> Result:
    """For one long call into compiled code, which in this thread would hold up Ctrl-C until it returned."""
    pool = ThreadPoolExecutor(1, "bovw")
    try:
        return pool.submit(task, *arguments).result()
    finally:
        pool.shutdown(wait=False)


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


blas_on_one_thread = SharedSetting(lambda: _blas_controller().limit(limits=1, user_api="blas"))
