"""Vectors that outgrow memory, as files of a few thousand rows: float16, and sparse if they come so.

A job's folder is named by all that made its vectors, so a killed job finds its finished shards again. The
folder goes when the job ends well.
"""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bovw.runtime.arrays import read_arrays, write_arrays
from bovw.runtime.errors import BovwError
from bovw.runtime.folders import cache_folder


class Shard(NamedTuple):
    path: Path
    rows: slice  #: of all the vectors

    def write(self, vectors: Any) -> None:
        """`vectors` is dense or CSR."""
        if not hasattr(vectors, "indptr"):
            return write_arrays(self.path, {"values": vectors.astype(np.float16)})
        columns = vectors.indices.astype(np.min_scalar_type(vectors.shape[1]))
        arrays = {"columns": columns, "starts": vectors.indptr, "shape": np.array(vectors.shape)}
        write_arrays(self.path, arrays | {"values": vectors.data.astype(np.float16)})

    def read(self) -> Any:
        """float32, dense or CSR."""
        from scipy import sparse

        try:
            arrays = read_arrays(self.path)
            values = arrays["values"].astype(np.float32)
        except MemoryError:
            raise
        except Exception as error:
            raise BovwError(f"The shard {self.path} is gone or damaged. Run this again.") from error
        if "columns" not in arrays:
            return values
        indices = (arrays[name].astype(np.int32) for name in ("columns", "starts"))
        return sparse.csr_array((values, *indices), tuple(arrays["shape"]))

    def is_whole(self) -> bool:
        with suppress(BovwError):
            return self.read() is not None
        return False


def shards_folder() -> Path:
    return cache_folder().absolute() / "bovw-shards"


def check_room(size: int) -> None:
    """Refuse now if `size` bytes of shards cannot fit. Those of unfinished jobs count as room."""
    folder = shards_folder()
    place = next(place for place in (folder, *folder.parents) if place.exists())
    if not os.access(place, os.W_OK) or not place.is_dir():
        raise BovwError(f"The vectors must go to disk, but {place} cannot be written. Set BOVW_CACHE.")
    if size > (free := shutil.disk_usage(place).free) + unfinished_bytes():
        raise BovwError(
            f"The vectors would take about {size / 2**30:.1f} GB of disk, and {place} has "
            f"{free / 2**30:.1f} GB free. Set BOVW_CACHE to a larger disk, or use fewer words or images."
        )


@contextmanager
def job_folder(key: str | None) -> Iterator[Path]:
    """The folder of the job with this key. With no key, or while another run has it, a private one."""
    from filelock import Timeout

    shards_folder().mkdir(parents=True, exist_ok=True)
    folder = shards_folder() / (key or uuid.uuid4().hex)
    try:
        held = _lock(folder).acquire(blocking=False)
    except Timeout:
        key, folder = None, shards_folder() / uuid.uuid4().hex
        held = _lock(folder).acquire()
    with held:
        folder.mkdir(exist_ok=True)
        try:
            yield folder
            key = None
        finally:
            if key is None:
                shutil.rmtree(folder, ignore_errors=True)


def unfinished_bytes() -> int:
    size = 0
    for path in shards_folder().glob("*/*"):
        with suppress(OSError):  # its job may have just ended
            size += path.stat().st_size
    return size


def clear_unfinished() -> None:
    """Remove the shards of every job that is not running."""
    for folder in filter(Path.is_dir, shards_folder().glob("*")):
        with suppress(TimeoutError), _lock(folder).acquire(blocking=False):
            shutil.rmtree(folder)


def _lock(folder: Path) -> Any:
    from filelock import FileLock

    return FileLock(folder.with_suffix(".lock"))
