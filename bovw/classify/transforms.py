"""What may happen to pooled vectors, (n, d) float32, before the classifier sees them."""

from collections.abc import Iterable

import numpy as np

#: A feature map turns each entry into this many.
MAP_WIDTH = 5
#: For each kernel, the spacing of the sampled frequencies, and the spectrum.
_SPECTRA = {
    "chi2": (0.5, lambda frequency: 1 / np.cosh(np.pi * frequency)),
    "intersection": (0.7, lambda frequency: 1 / (1 + 4 * frequency**2)),
}


def inverse_frequencies(parts: Iterable[np.ndarray]) -> np.ndarray:
    """(d,): the smoothed idf, 1 + log((1 + n) / (1 + images in which the entry is not zero))."""
    images, having = 0, np.array(0)
    for vectors in parts:
        images, having = images + len(vectors), having + np.count_nonzero(vectors, axis=0)
    return (1 + np.log((1 + images) / (1 + having))).astype(np.float32)


def reweight(vectors: np.ndarray, weights: np.ndarray, order: int) -> np.ndarray:
    """Weight the entries, and bring each vector back to length 1 under the L1 or L2 norm."""
    weighted = vectors * weights
    weighted /= np.maximum(np.linalg.norm(weighted, order, axis=1, keepdims=True), np.float32(1e-30))
    return weighted


def feature_map(vectors: np.ndarray, kind: str) -> np.ndarray:
    """(n, 5d), whose dot products approximate an additive kernel, so that a linear SVM can stand in for it.

    Both kernels are √(xy) times a function of log x − log y, and sampling that function's spectrum gives
    sines and cosines of log x (Vedaldi and Zisserman, PAMI 2012).
    """
    spacing, spectrum = _SPECTRA[kind]
    frequencies = spacing * np.arange(MAP_WIDTH // 2 + 1)
    shares = spectrum(frequencies) * np.where(frequencies > 0, 2, 1)
    shares /= shares.sum()  # which makes K(x, x) exact
    mapped = np.zeros((len(vectors), MAP_WIDTH, vectors.shape[1]), np.float32)
    for row, out in zip(vectors, mapped, strict=True):
        filled = np.flatnonzero(row > 0)
        phases, sizes = np.outer(frequencies, np.log(row[filled])), np.sqrt(np.outer(shares, row[filled]))
        out[:, filled] = np.vstack([sizes * np.cos(phases), (sizes * np.sin(phases))[1:]])
    return mapped.reshape(len(vectors), -1)
