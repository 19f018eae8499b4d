"""What a job runs on. None of it is a setting: it changes the time, not the method."""

import uuid
from functools import lru_cache
from typing import Any

from bovw.kernels.choice import choose_device, cuda_problem
from bovw.runtime.arrays import Arrays
from bovw.runtime.cache import Cache, versions
from bovw.runtime.folders import data_folder
from bovw.runtime.workers import count_jobs, open_workers

_WHY_SLOWER = {
    "AVX2": "Numba's target processor lacks AVX-512 VNNI. Results are the same.",
    "portable": "Numba's target processor has neither AVX-512 VNNI nor AVX2. Results are the same.",
}


class Resources:
    """Sent to a cluster's worker, it becomes that worker's own device, on one thread."""

    def __init__(
        self, device: str = "auto", jobs: int | None = None, cache: bool = True, cluster: Any = None
    ) -> None:
        self.jobs = count_jobs(jobs)
        #: With a cluster, the GPUs are the workers'.
        self.device = choose_device("cpu" if cluster is not None and device == "cuda" else device)
        self.requested_device = device  #: a network needs no CuPy, so it chooses by itself
        self.workers = open_workers(jobs, cluster)
        self.cache = Cache(cache)
        self.memory: dict[object, Arrays] = {}  #: small results that the job needs again, cache or no cache
        self._job = uuid.uuid4().hex

    def __reduce__(self) -> tuple[Any, ...]:
        return _on_worker, (self._job, self.requested_device, self.cache.enabled)


@lru_cache(maxsize=1)
def _on_worker(job: str, device: str, cache: bool) -> Resources:
    return Resources(device, 1, cache)


def diagnose() -> dict[str, Any]:
    """What a job would run on here, and why not on something faster."""
    resources = Resources()
    return {
        "device": resources.device.name,
        "kernel": resources.device.kernel,
        "threads": resources.jobs,
        "why_no_gpu": cuda_problem(),
        "why_no_vnni": _WHY_SLOWER.get(choose_device("cpu").kernel),
        "cache": str(resources.cache.folder),
        "datasets": str(data_folder()),
        "versions": versions(),
    }
