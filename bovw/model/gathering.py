"""The training images' vectors: one matrix in memory, or shards on disk."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from bovw.data.pictures import Picture
from bovw.model.limits import is_sparse, solved_width, vector_bytes
from bovw.model.parts import back_ends
from bovw.model.resources import Resources
from bovw.model.streaming import Embedding, Stream
from bovw.runtime.progress import log
from bovw.runtime.shards import Shard, check_room, job_folder
from bovw.runtime.workers import parallel_map, slices

#: A shard has about this many entries as the SVM sees it, and at most this many rows.
_SHARD_ENTRIES, MAX_SHARD_ROWS = 2**24, 2048


def gather_in_memory(
    pictures: Sequence[Picture], embeddings: list[Embedding], resources: Resources
) -> Iterator[tuple[Embedding, Any, float]]:
    """Each embedding with its (images, dimensions) matrix, dense or CSR, and its seconds.

    They share a pass over the images for as long as their matrices fit in the setting `memory`.
    """
    from scipy import sparse

    passes: list[list[Embedding]] = []
    room = 0
    for embedding, dimensions in zip(embeddings, Stream(embeddings, resources).dimensions, strict=True):
        size = vector_bytes(embedding.settings, len(pictures), dimensions)
        if size > room:
            passes.append([])
            room = int(embedding.settings.memory * 2**30)
        passes[-1].append(embedding)
        room -= size

    for sharing in passes:
        stream = Stream(sharing, resources)
        compress = [is_sparse(e.settings, n) for e, n in zip(sharing, stream.dimensions, strict=True)]
        stores: list[Any] = [
            [] if sparse_rows else np.empty((len(pictures), dimensions), np.float32)
            for sparse_rows, dimensions in zip(compress, stream.dimensions, strict=True)
        ]
        use = lambda index, vectors, compress=compress: _to_csr(vectors) if compress[index] else vectors  # noqa: E731
        for rows, parts in stream.run("Encoding training images", pictures, use):
            for store, part in zip(stores, parts, strict=True):
                if isinstance(store, list):
                    store.append(part)
                else:
                    store[rows] = part
        for embedding, seconds in zip(sharing, stream.seconds, strict=True):
            store = stores.pop(0)
            yield embedding, sparse.vstack(store, "csr") if isinstance(store, list) else store, seconds


@contextmanager
def gather_on_disk(
    pictures: Sequence[Picture], embedding: Embedding, resources: Resources
) -> Iterator[tuple[list[Shard], float]]:
    """The shards, and the seconds that they took. Those that a killed run finished are not made again."""
    from scipy import sparse

    settings, stream = embedding.settings, Stream([embedding], resources)
    (dimensions,) = stream.dimensions
    check_room(vector_bytes(settings, len(pictures), dimensions) // 2)
    compress = (
        settings.is_plain_linear and dimensions > 1024 and all(c.is_histogram for c in settings.channels())
    )
    size = min(MAX_SHARD_ROWS, _SHARD_ENTRIES // (1 if compress else solved_width(settings, dimensions)) + 1)
    learned = [
        hashlib.sha256(one[n].tobytes()).hexdigest() for one in embedding.vocabularies for n in sorted(one)
    ]
    inputs = [picture.digest for picture in pictures], embedding.area, settings.key("encoding"), learned
    key = resources.cache.key(*inputs, back_ends(settings, resources), compress, size)
    log.info(f"The vectors of {len(pictures):,} images outgrow --memory, so they go to disk.")

    with job_folder(key if resources.cache.enabled else None) as folder:
        resources.workers.require(
            [folder], "Set BOVW_CACHE to a folder that every worker finds under that path."
        )
        shards = [Shard(folder / f"{n}.npz", rows) for n, rows in enumerate(slices(len(pictures), size))]
        finished = list(parallel_map(Shard.is_whole, shards, resources.jobs))
        if any(finished):
            log.info(f"Resuming with {sum(finished):,} of {len(shards):,} shards.")
        use = (lambda _, vectors: _to_csr(vectors)) if compress else (lambda _, vectors: vectors)
        missing = [shard for shard, is_finished in zip(shards, finished, strict=True) if not is_finished]
        wanted, parts = [picture for shard in missing for picture in pictures[shard.rows]], []
        for rows, (part,) in stream.run("Encoding training images", wanted, use, within=size):
            parts.append(part)
            if rows.stop % size == 0 or rows.stop == len(wanted):  # only the last shard is shorter
                missing[rows.start // size].write(
                    sparse.vstack(parts, "csr") if compress else np.vstack(parts)
                )
                parts = []
        yield shards, stream.seconds[0]


def _to_csr(vectors: np.ndarray) -> Any:
    from scipy import sparse

    # Searching booleans is several times quicker than the constructor's search of floats.
    filled = np.flatnonzero(vectors != 0)
    starts = np.searchsorted(filled, np.arange(len(vectors) + 1) * vectors.shape[1]).astype(np.int32)
    columns = (filled % vectors.shape[1]).astype(np.int32)
    return sparse.csr_array((vectors.ravel()[filled], columns, starts), shape=vectors.shape)
