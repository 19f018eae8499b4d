"""Results that cost more to compute than to read: a file of arrays each, named by a hash of their inputs.

Entries are written atomically and checksummed, so runs can share the folder, and one that is damaged, missing
or unwritable only costs time. Past the size limit, the entries unused for longest go.
"""

import hashlib
import json
import os
import platform
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from bovw.runtime.arrays import Arrays, read_arrays, write_arrays
from bovw.runtime.errors import BovwError
from bovw.runtime.folders import cache_folder

MAX_BYTES = 2 * 2**30
_LIBRARIES = (
    "numpy scipy scikit-learn numba pillow simplejpeg opencv-python opencv-python-headless torch transformers"
)


class Cache:
    """With `enabled` false, nothing is found and nothing is kept."""

    def __init__(self, enabled: bool = True, sources: tuple[str, ...] = ("**/*.py", "**/*.cu*")) -> None:
        self.enabled, self._sources = enabled, sources
        self.folder = cache_folder() / "bovw-entries"
        self._room = 0  # bytes that may be written before the next look at the folder

    def depending_on(self, sources: tuple[str, ...]) -> "Cache":
        """The same cache, for entries that only these of the package's files can change."""
        return Cache(self.enabled, sources)

    def get(self, *inputs: object) -> Arrays | None:
        """What was put for these inputs, which are JSON values, by this very code."""
        if self.enabled:
            path = self._path(inputs)
            with suppress(Exception):
                arrays = read_arrays(path)
                with suppress(OSError):
                    os.utime(path)
                return arrays
        return None

    def put(self, arrays: Arrays, *inputs: object) -> None:
        if self.enabled:
            with suppress(BovwError, OSError):
                write_arrays(self._path(inputs), arrays)
                self._room -= sum(array.nbytes + 1024 for array in arrays.values())
                if self._room < 0:
                    self._room = min(MAX_BYTES - self.trim(MAX_BYTES * 7 // 8), MAX_BYTES // 8)

    def key(self, *inputs: object) -> str:
        """A name for what this very code makes of these inputs."""
        return fingerprint(_code_version(self._sources), inputs)

    def trim(self, limit: int) -> int:
        """Remove entries, least recently used first, down to `limit` bytes. Returns the bytes left."""
        entries = self.entries()
        size = sum(entries.values())
        for path, entry_size in entries.items():
            if size <= limit:
                break
            path.unlink(missing_ok=True)
            size -= entry_size
        return size

    def entries(self) -> dict[Path, int]:
        """The size of each entry, least recently used first."""
        found = []
        for path in self.folder.glob("*"):
            with suppress(OSError):  # another run may have removed it
                found.append((path, path.stat()))
        return {
            path: status.st_size for path, status in sorted(found, key=lambda entry: entry[1].st_mtime_ns)
        }

    def _path(self, inputs: tuple[object, ...]) -> Path:
        return self.folder / f"{self.key(*inputs)}.npz"


def fingerprint(*values: object) -> str:
    """The SHA-256, in hex, of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


@cache
def versions() -> dict[str, str]:
    """The versions of bovw, Python and the libraries that can change a result."""
    from bovw import __version__

    found = {"bovw": __version__, "python": platform.python_version()}
    for name in _LIBRARIES.split():
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


@cache
def _code_version(sources: tuple[str, ...]) -> str:
    package = Path(__file__).parents[1]
    source = hashlib.sha256()
    for path in sorted(path for pattern in sources for path in package.glob(pattern)):
        source.update(path.read_bytes())
    return fingerprint(source.hexdigest(), versions(), platform.machine())
