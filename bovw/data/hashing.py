"""The checksums of many image files."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bovw.data.decoding import UnreadableImage, read_bytes
from bovw.runtime.progress import stage
from bovw.runtime.workers import parallel_map, slices


def hash_files(paths: Sequence[Path], purpose: str) -> list[str | UnreadableImage]:
    """Each file's SHA-256 in hex, whether or not it can be decoded, or the reason why it cannot be read."""

    def hash_file(path: Path) -> str | UnreadableImage:
        try:
            return hashlib.sha256(read_bytes(path)).hexdigest()
        except UnreadableImage as error:
            return error

    jobs: int | None = 1  # on small files, threads would only queue for the interpreter
    with suppress(OSError, ValueError, IndexError):
        jobs = None if paths[0].stat().st_size > 100_000 else 1
    digests: list[str | UnreadableImage] = []
    with stage(purpose, len(paths)) as advance:
        for part in parallel_map(lambda rows: [*map(hash_file, paths[rows])], slices(len(paths), 16), jobs):
            digests += part
            advance(len(part))
    return digests
