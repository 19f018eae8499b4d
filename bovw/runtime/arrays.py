"""Named arrays: what every stage learns, and how the model file and the cache store it. Never a pickle."""

import os
from typing import TypeAlias
from zipfile import ZipFile

import numpy as np

from bovw.runtime.errors import BovwError
from bovw.runtime.files import atomic_write

Arrays: TypeAlias = dict[str, np.ndarray]

MAX_FILE_BYTES = 4 * 2**30


def write_arrays(path: str | os.PathLike[str], arrays: Arrays) -> None:
    """Write an uncompressed .npz, whole or not at all."""
    _check_size(sum(array.nbytes for array in arrays.values()))
    # Before NumPy 2.2, `savez` cannot forbid pickles, and leaves its archive open when the disk fills.
    with atomic_write(path) as file, ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asanyarray(array), allow_pickle=False)


def read_arrays(path: str | os.PathLike[str]) -> Arrays:
    """Read an .npz. The zip format's checksums catch damage, for which this may raise any exception."""
    with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:  # noqa: PTH123
        members = archive.zip.infolist()  # type: ignore[union-attr]
        _check_size(sum(member.file_size for member in members))
        return {name: archive[name] for name in archive.files}


def expect(arrays: Arrays, name: str, *shape: int | None) -> np.ndarray:
    """`arrays[name]`, which must hold finite numbers in this shape. None stands for any length."""
    array = arrays.get(name)
    if not isinstance(array, np.ndarray):
        raise BovwError(f"the array {name!r} is missing")
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    if not fits or array.dtype.kind not in "uif" or not array.size or not np.isfinite(array).all():
        raise BovwError(
            f"the array {name!r} does not hold finite numbers in the shape that the settings need"
        )
    return array


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise BovwError(
            f"{size / 2**30:.1f} GB of arrays is over the limit of {MAX_FILE_BYTES >> 30} GB a file"
        )
