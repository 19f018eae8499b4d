"""Starting centres for k-means. Random draws are made on the host, so every device starts alike."""

import numpy as np

from bovw.kernels.batch import Array
from bovw.kernels.device import to_host
from bovw.runtime.errors import BovwError

METHODS = ("random", "k-means++")


def starting_centres(points: Array, count: int, method: str, rng: np.random.Generator) -> Array:
    """`count` distinct rows of `points`."""
    if method not in METHODS:
        raise BovwError(f"init must be 'random', 'k-means++' or an array of centres; got {method!r}.")
    if method == "random":
        return points[rng.choice(len(points), count, replace=False)]

    from sklearn.cluster import kmeans_plusplus

    # k-means++ reads its whole sample for every centre, so the sample is capped.
    sample = rng.choice(len(points), min(len(points), max(10_000, 4 * count)), replace=False)
    seed = int(rng.integers(2**32))
    _, chosen = kmeans_plusplus(to_host(points[sample]).astype(np.float64), count, random_state=seed)
    return points[sample[chosen]]


def match_centres(centres: Array, dtype: np.dtype) -> Array:
    """`centres` as points of `dtype` need them: bytes for bytes where no value changes, else floats."""
    if dtype != np.uint8:
        return centres.astype(dtype, copy=False)
    as_bytes = centres.clip(0, 255).astype(np.uint8)
    return as_bytes if (as_bytes == centres).all() else centres.astype(np.float32)
