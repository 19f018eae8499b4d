"""Recognising a picture after it has been resized, re-saved or brightened.

A picture's signature is the lowest 8 × 8 cosine frequencies of its thumbnail, without the mean. Each is
weighted by its frequency, which evens out the 1/f spectrum of natural scenes: otherwise any two pictures with
a bright sky would look alike. Signatures have unit length, so a dot product is a correlation.
"""

import numpy as np

from bovw.data.images import ImageSource, load, resize

SAME_PICTURE = 0.97  # the least correlation of near duplicates

_SIDE = 32
_FREQUENCIES = np.arange(8)
_COSINES = np.cos(np.pi * np.outer(_FREQUENCIES, np.arange(_SIDE) + 0.5) / _SIDE)
_WEIGHTS = np.hypot(*np.meshgrid(_FREQUENCIES, _FREQUENCIES))
_ROUNDS, _NEIGHBOURS = 48, 16


def thumbnail(source: ImageSource) -> np.ndarray:
    """The picture squeezed into (32, 32) grey bytes. Decodes all of it, so damage anywhere raises."""
    return resize(load(source, 128 * 128), (_SIDE, _SIDE))


def signature(small: np.ndarray) -> np.ndarray:
    """The (63,) float32 signature of a thumbnail. A flat one has zeros, which resemble nothing."""
    spectrum = (_WEIGHTS * (_COSINES @ small @ _COSINES.T)).ravel()[1:]
    length = np.linalg.norm(spectrum)
    return (spectrum / length if length > 1 else 0 * spectrum).astype(np.float32)


def sketch(source: ImageSource) -> int:
    """The signs of the signature as 63 bits: short enough for a manifest."""
    return int(_pack(signature(thumbnail(source)) > 0))


def group_alike(signatures: np.ndarray) -> list[list[int]]:
    """Groups of two or more rows of (n, 63) `signatures` that show one picture, in O(n log n).

    Each round sorts the rows by their signs, taken in a new random order, and compares each row with the next
    few. Near duplicates share nearly all signs, so some round puts them side by side.
    """
    rng = np.random.default_rng(0)
    signs = signatures > 0
    links = np.empty((2, 0), np.intp)
    groups = np.arange(len(signatures))
    for _ in range(_ROUNDS):
        order = np.argsort(_pack(signs[:, rng.permutation(signs.shape[1])]), kind="stable")
        rows = signatures[order]
        known = links.shape[1]
        for gap in range(1, _NEIGHBOURS + 1):
            close = np.flatnonzero(np.einsum("ij,ij->i", rows[:-gap], rows[gap:]) >= SAME_PICTURE)
            pairs = np.stack([order[close], order[close + gap]])
            links = np.hstack([links, pairs[:, groups[pairs[0]] != groups[pairs[1]]]])
        if links.shape[1] > known:
            from scipy.sparse import coo_array
            from scipy.sparse.csgraph import connected_components

            graph = coo_array((np.ones(links.shape[1]), tuple(links)), shape=(len(order), len(order)))
            groups = connected_components(graph, directed=False)[1]
    members: dict[int, list[int]] = {}
    for row in np.unique(links):
        members.setdefault(groups[row], []).append(int(row))
    return list(members.values())


def _pack(signs: np.ndarray) -> np.ndarray:
    return np.packbits(signs, axis=-1).copy().view(">u8")[..., 0].astype(np.uint64)
