"""An NVIDIA GPU as a device.

Work is queued on the calling thread's current stream, as CuPy's own is, and a thread waits only when it asks
for a result. So while the GPU works through one thread's batch, the other threads decode theirs.
"""

import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from bovw.kernels.batch import Array, DescriptorBatch
from bovw.kernels.cuda.nearest import DIMENSIONS, Nearest
from bovw.kernels.cuda.probe import summarise
from bovw.kernels.cuda.program import Program
from bovw.kernels.cuda.sift import BatchPlan, Sift, describe_portably
from bovw.kernels.cuda.tally import Tally
from bovw.kernels.cuda.turns import Turns
from bovw.kernels.device import Device, Quantize, is_on_gpu
from bovw.kernels.partition import Partition
from bovw.kernels.portable import Rounding
from bovw.runtime.progress import log

Tuned = TypeVar("Tuned", bound=Program)

#: Batches on the GPU at once: one at work, and enough around it that the queue never runs dry.
MAX_BATCHES = 4
#: What k-means needs besides its points: this much for the portable path's scratch, and this much a point.
_SCRATCH_BYTES, _POINT_BYTES = 2**30, 48


class Cuda(Device):
    """GPU number `index`, through `cupy`. Safe to call from many threads.

    With `tuned=False`, or where a tuned kernel fails its check, the portable code runs on the same GPU.
    """

    name = "cuda"
    batch_images = 32  # about 100,000 descriptors, which fill a large GPU
    block = 2**25
    chunk_bytes = 2**27  #: how much of a sample that stays on the host is uploaded at once

    def __init__(self, cupy: Any, index: int = 0, *, tuned: bool = True) -> None:
        self.xp, self._gpu = cupy, cupy.cuda.Device(index)
        self._programs: dict[type, Any] = {} if tuned else dict.fromkeys((Nearest, Sift, Tally))
        self._checking = threading.Lock()
        self._turns = Turns()
        self._gpu.use()
        self._batch_budget = max(self._free_bytes() // 2, 1)

    @property
    def kernel(self) -> str:
        return f"byte tensor cores (sm_{self._gpu.compute_capability})" if self.tuned(Nearest) else "portable"

    def tuned(self, kind: type[Tuned]) -> Tuned | None:
        """These kernels, if they compile and agree with the portable path. The first call finds out."""
        self._gpu.use()
        if kind not in self._programs:
            with self._checking:
                if kind not in self._programs:
                    self._programs[kind] = self._checked(kind)
        return self._programs[kind]

    def dense_sift(
        self, images: Sequence[np.ndarray], step: int, bin_sizes: Sequence[int], root: bool
    ) -> DescriptorBatch:
        sift, plan = self.tuned(Sift), BatchPlan(images, step, bin_sizes)
        end_turn = self._turns.take(max(plan.bytes / self._batch_budget, 1 / MAX_BATCHES))
        try:
            batch = sift.describe(plan, root) if sift else describe_portably(self.xp, plan, root)
        except BaseException:
            end_turn()
            raise
        weakref.finalize(batch, end_turn)  # the caller's histograms count as part of the turn
        return batch

    def partition(self, points: Array, clusters: int, jobs: int | None) -> Partition:
        self._gpu.use()
        return _CudaPartition(self, points, clusters, jobs)

    def place(self, points: Array) -> Array:
        if is_on_gpu(points):
            return self.to_device(points)
        self._gpu.use()
        points = np.ascontiguousarray(points)
        if points.nbytes + len(points) * _POINT_BYTES + _SCRATCH_BYTES > self._free_bytes():
            log.info("The sample does not fit in the GPU's free memory, so it streams through in chunks.")
            return points
        placed = self.xp.empty(points.shape, points.dtype)
        placed.set(points)  # `asarray` would first pin a second copy of the sample on the host
        return placed

    def chunk_rows(self, points: Array, clusters: int) -> int:
        return max(1, len(points) if is_on_gpu(points) else self.chunk_bytes // points[0].nbytes)

    def to_device(self, array: Array) -> Array:
        self._gpu.use()  # the current GPU belongs to the thread, and a new thread starts on GPU 0
        return super().to_device(array)

    def quantizer(self, centres: Array, dtype: Any) -> Quantize:
        fits = centres.dtype == dtype == np.uint8 and centres.shape[1] == DIMENSIONS
        if fits and (nearest := self.tuned(Nearest)):
            quantize = nearest.quantizer(self.to_device(centres))
        else:
            quantize = super().quantizer(centres, dtype)
        prepared = self.xp.cuda.get_current_stream().record()

        def quantize_on_any_thread(points: Array) -> tuple[Array, Array]:
            points = self.to_device(points)
            self.xp.cuda.get_current_stream().wait_event(prepared)
            return quantize(points)

        return quantize_on_any_thread

    def round_means(self, sums: Array, counts: Array, old: Array) -> tuple[Array, Rounding]:
        if old.dtype == np.uint8 and (tally := self.tuned(Tally)):
            return tally.round_means(sums, counts, old)
        return super().round_means(sums, counts, old)

    def count_words(
        self, batch: DescriptorBatch, labels: Array, words: int, rows: int, columns: int
    ) -> Array:
        if tally := self.tuned(Tally):
            return tally.count_words(batch, labels, words, rows, columns)
        return super().count_words(batch, labels, words, rows, columns)

    def _checked(self, kind: type[Tuned]) -> Tuned | None:
        try:
            program = kind(self.xp)
            if program.agrees_with_portable():
                return program
            fault = "gave wrong results in their check"
        except MemoryError:  # no fault of the kernels, and the portable path needs more
            raise
        except Exception as error:  # compiling, loading and launching each have their own
            fault = f"do not compile or run ({summarise(error)})"
        log.warning(
            "On this GPU (sm_%s) the kernels of %s %s. Using the slower portable CuPy code instead.",
            *(self._gpu.compute_capability, kind.file, fault),
        )
        return None

    def _free_bytes(self) -> int:
        """What the driver has left, and what CuPy's pool holds unused, within the pool's limit."""
        pool = self.xp.get_default_memory_pool()
        free = self.xp.cuda.runtime.memGetInfo()[0] + pool.free_bytes()
        return min(free, pool.get_limit() - pool.used_bytes()) if pool.get_limit() else free


class _CudaPartition(Partition):
    """For bytes, one launch moves the points and adds up the inertia, and two numbers come back."""

    device: Cuda
    _inertia: int | None = None

    def assign_and_sum(self, centres: Array) -> int:
        self._inertia = None
        return super().assign_and_sum(centres)

    def inertia(self) -> float:
        return super().inertia() if self._inertia is None else float(self._inertia)

    def _map(self, task: Callable[[slice], Any], chunks: list[slice]) -> Iterator[Any]:
        # Threads would only upload more chunks at once, and leave the caller's stream.
        return map(task, chunks)

    def _relabel(self, points: Array, labels: Array, nearest: Array, distances: Array) -> Array:
        tally = self.device.tuned(Tally) if distances.dtype == np.int64 else None
        if tally is None:
            return super()._relabel(points, labels, nearest, distances)
        moved, inertia = tally.relabel(points, labels, nearest, distances, self.sums, self.counts)
        self._inertia = (self._inertia or 0) + inertia
        return moved
