"""Writing files so that a reader sees the old file or the new one, never half of either."""

import os
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bovw.runtime.errors import BovwError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` only if the block succeeds. Makes missing folders."""
    target = Path(path).resolve()
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        if target.exists() and not target.is_file():
            raise BovwError(f"Cannot write {path}: it is a folder or a device. Give a file name.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise _cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_together(folder: str | os.PathLike[str], files: Mapping[str, bytes]) -> None:
    """Write several files, replacing none until all are on disk."""
    with ExitStack() as stack:
        for name, content in files.items():
            file = stack.enter_context(atomic_write(Path(folder, name)))
            file.write(content)
            file.flush()


def check_writable(path: str | os.PathLike[str], *, is_folder: bool) -> None:
    """Raise now, before a long job, if its output could not go to `path`. Creates nothing."""
    try:
        target = Path(path).resolve()
        if target.exists() and not (target.is_dir() if is_folder else target.is_file()):
            raise BovwError(
                f"Cannot write {path}: it is not a {'folder' if is_folder else 'file'}. Choose another name."
            )
        places = (target, *target.parents) if is_folder else target.parents
        tempfile.TemporaryFile(dir=next(place for place in places if place.exists())).close()
    except OSError as error:
        raise _cannot_write(path, error) from error


def _cannot_write(path: str | os.PathLike[str], error: OSError) -> BovwError:
    return BovwError(f"Cannot write {path}: {error.strerror or error}. Choose another place.")
