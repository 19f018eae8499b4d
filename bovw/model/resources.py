"""What a job runs on. None of it is a setting: it changes the time, not the method."""

from typing import Any

from bovw.kernels.choice import choose_device, cuda_problem
from bovw.runtime.cache import Cache, versions
from bovw.runtime.folders import data_folder
from bovw.runtime.workers import count_jobs


class Resources:
    def __init__(self, device: str = "auto", jobs: int | None = None, cache: bool = True) -> None:
        self.jobs = count_jobs(jobs)
        self.device = choose_device(device)
        self.cache = Cache(cache)


def diagnose() -> dict[str, Any]:
    """What a job would run on here, and why not on something faster."""
    resources = Resources()
    is_portable = choose_device("cpu").kernel == "portable"
    return {
        "device": resources.device.name,
        "kernel": resources.device.kernel,
        "threads": resources.jobs,
        "why_no_gpu": cuda_problem(),
        "why_no_vnni": "Numba's target processor lacks AVX-512 VNNI. Results are the same."
        if is_portable
        else None,
        "cache": str(resources.cache.folder),
        "datasets": str(data_folder()),
        "versions": versions(),
    }
