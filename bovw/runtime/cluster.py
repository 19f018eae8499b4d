"""A Dask cluster in place of threads. It runs the same tasks, so it gives the same results.

A task, with the vocabulary that it holds, reaches each worker once, as a plugin. Dask also hands plugins to
workers that join later and sends a lost worker's items to the others, so a job outlives its workers.
"""

import atexit
import logging
import os
import pickle
import threading
import uuid
import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import Any, cast

import cloudpickle
import dask
from distributed import Client, Future, KilledWorker, WorkerPlugin, get_worker
from distributed.client import FutureCancelledError

from bovw import __version__
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import log
from bovw.runtime.workers import Item, Result, Workers, as_worker

_CONNECT_SECONDS = 10


class Cluster(Workers):
    is_here = False

    def __init__(self, client: Client) -> None:
        self._client = client
        if not client.nthreads():
            log.warning("Waiting for a worker to join the cluster.")
            client.wait_for_workers(1)

        def version() -> str:  # nested, so that it is sent whole: the worker may have no bovw
            try:
                return f"bovw {import_module('bovw').__version__}"
            except ImportError:
                return "no bovw"

        for address, found in self._ask(version).items():
            if found != f"bovw {__version__}":
                raise BovwError(
                    f"The worker {address} has {found}. Install bovw {__version__} there, as here."
                )

    @property
    def count(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    @contextmanager
    def sharing(
        self, task: Callable[[Item], Result]
    ) -> Iterator[Callable[[Iterable[Item]], Iterator[Result]]]:
        name = f"bovw-{uuid.uuid4().hex}"
        try:
            self._client.register_plugin(_Shared(task), name)
            yield lambda items: self._map(name, items)
        except (KilledWorker, FutureCancelledError) as error:
            raise BovwError(
                f"The cluster lost the job: {str(error).split('. ')[0]}. See its logs, and run this again."
            ) from error
        finally:
            with suppress(OSError, ValueError):
                self._client.unregister_worker_plugin(name)

    def place(self, pieces: Sequence[Any]) -> list[Future]:
        # Unlike scattered data, a task's result can be made again when its worker is lost.
        addresses = [address for address, threads in self._client.nthreads().items() for _ in range(threads)]
        return [
            self._submit(_same, piece, workers=addresses[n : n + 1] or addresses, allow_other_workers=True)
            for n, piece in enumerate(pieces)
        ]

    def agreed(self, what: str, question: Callable[[], Result]) -> Result:
        answers, workers = self._ask(question), defaultdict(list)
        for address, answer in answers.items():
            workers[repr(answer)].append(address)
        if len(workers) != 1:
            listed = "; ".join(f"{addresses[0]} has {answer}" for answer, addresses in workers.items())
            raise BovwError(f"The workers must agree on {what}: {listed or 'none is left'}.")
        return next(iter(answers.values()))

    def require(self, paths: Sequence[str | os.PathLike[str]], way_out: str) -> None:
        present = [os.path.abspath(path) for path in paths if os.path.exists(path)]  # noqa: PTH100, PTH110
        for address, unseen in self._ask(lambda: [p for p in present if not os.access(p, os.R_OK)]).items():
            if unseen:
                raise BovwError(f"The worker {address} cannot see {unseen[0]}. {way_out}")

    def _ask(self, question: Callable[[], Result]) -> dict[str, Result]:
        """Each worker's answer. One that has just been lost gives none."""
        answers = self._client.run(question, on_error="return")
        for address, answer in answers.items():
            if isinstance(answer, Exception) and not isinstance(answer, OSError):
                raise BovwError(f"On the worker {address}: {answer}") from answer
        return {address: answer for address, answer in answers.items() if not isinstance(answer, OSError)}

    def _submit(self, *call: Any, **where: Any) -> Future:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*call, pure=False, **where)

    def _map(self, name: str, items: Iterable[Any]) -> Iterator[Any]:
        pending: deque[Future] = deque()
        ahead = 3 * self.count
        for item in items:
            pending.append(self._submit(_run, name, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def open_cluster(cluster: str | Client, processes: int) -> Cluster:
    """From a `Client`, a scheduler's address, or "local" for so many processes on this machine."""
    if not isinstance(cluster, Client) and not (
        isinstance(cluster, str) and (cluster == "local" or "://" in cluster)
    ):
        raise BovwError(
            f"cluster must be local, an address such as tcp://host:8786, or a Client; got {cluster!r}."
        )
    return Cluster(cluster if isinstance(cluster, Client) else _connect(cluster, processes))


@cache
def _connect(address: str, processes: int) -> Client:
    options: dict[str, Any] = {"address": address, "timeout": _CONNECT_SECONDS}
    if address == "local":
        options = {
            "n_workers": processes,
            "threads_per_worker": 1,
            "memory_limit": 0,
            "silence_logs": logging.CRITICAL,
        }
        options |= {
            "host": "127.0.0.1",
            "dashboard_address": None,
            "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
        }
    try:
        # Dask would have workers hand back each freed array's pages, and mapping them again doubles the time.
        with dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}):
            client = Client(set_as_default=False, **options)
    except (OSError, ValueError) as error:
        raise BovwError(f"Cannot reach the cluster {address}: {error}. Check its address.") from error
    atexit.register(client.close)
    return client


class _Shared(WorkerPlugin):
    """A task on a worker. It is unpickled by the first item, since that is too slow for the event loop."""

    _lock = threading.Lock()

    def __init__(self, task: Callable[[Any], Any]) -> None:
        self._task, self._version = cloudpickle.dumps(task), __version__

    def __call__(self, item: Any) -> Any:
        if self._version != __version__:  # it joined after the start
            raise BovwError(f"The worker {get_worker().address} has bovw {__version__}, not {self._version}.")
        with self._lock:
            if isinstance(self._task, bytes):
                self._task = pickle.loads(self._task)
        return as_worker(self._task, item)


def _run(name: str, item: Any) -> Any:
    return cast(_Shared, get_worker().plugins[name])(item)


def _same(piece: Any) -> Any:
    return piece
