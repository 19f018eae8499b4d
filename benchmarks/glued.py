"""The `pyramid` preset glued from OpenCV, VLFeat, faiss and scikit-learn, as well as we know how.

    python -m benchmarks.glued evaluate FOLDER AREA WORDS...     prints each size's accuracy as JSON
    python -m benchmarks.glued train FOLDER AREA MODEL
    python -m benchmarks.glued predict IMAGE_OR_FOLDER AREA MODEL
    python -m benchmarks.glued fewshot FOLDER AREA
    python -m benchmarks.glued check FOLDER                      duplicates, by hashlib and ImageHash

Every core works at every stage, each image is described once for all sizes, large photos are decoded at a
quarter of their size, and the SVMs share a Gram matrix. It is given the size rule's AREA, checks no file and
computes no probabilities. Each job imports only what it uses.
"""

import hashlib
import json
import os
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

CORES = len(os.sched_getaffinity(0))
_pool, _thread = ThreadPoolExecutor(CORES), threading.local()


def describe(path: Path, area: int = 256 * 256) -> tuple[np.ndarray, np.ndarray]:
    """An image's descriptors as bytes, and the 4×4 cell of each."""
    import cv2

    from benchmarks import vlfeat

    cv2.setNumThreads(1)
    is_large = path.stat().st_size > 10**6
    image = cv2.imread(str(path), cv2.IMREAD_REDUCED_GRAYSCALE_4 if is_large else cv2.IMREAD_GRAYSCALE)
    scale = (area / image.size) ** 0.5
    if scale != 1:
        image = cv2.resize(image, None, fx=scale, fy=scale)
    if getattr(_thread, "shape", None) != image.shape:
        _thread.shape, _thread.sift = image.shape, vlfeat.DenseSift(image.shape, 4, 4)
    descriptors = cv2.convertScaleAbs(_thread.sift.floats(image), alpha=512)
    column, row = ((_thread.sift.xy() + 0.5) * 4 // image.shape[::-1]).astype(int).T
    return descriptors, row * 4 + column


def pyramids(
    described: tuple[np.ndarray, np.ndarray], indices: list[Any], threads: int = 1
) -> list[np.ndarray]:
    import faiss

    faiss.omp_set_num_threads(threads)  # for this thread
    floats, cells, vectors = described[0].astype(np.float32), described[1], []
    for index in indices:
        words = index.search(floats, 1)[1][:, 0]
        fine = np.bincount(cells * index.ntotal + words, minlength=16 * index.ntotal).reshape(2, 2, 2, 2, -1)
        middle = fine.sum(axis=(1, 3))
        levels = middle.sum(axis=(0, 1)) / 4, middle.ravel() / 4, fine.ravel() / 2
        vectors.append(np.sqrt(np.concatenate(levels, dtype=np.float32) / len(words)))
    return vectors


def learn_words(described: list[tuple[np.ndarray, np.ndarray]], sizes: Any) -> list[Any]:
    """A faiss index for each size, from a sample as large as bovw's."""
    import faiss

    rng, each = np.random.default_rng(0), min(500, 2**21 // len(described))
    sample = np.concatenate([rng.choice(x, each, replace=False) for x, _ in described], dtype=np.float32)
    kmeans = [faiss.Kmeans(128, int(words), niter=20, max_points_per_centroid=len(sample)) for words in sizes]
    for one in kmeans:
        one.train(sample)
    return [one.index for one in kmeans]


def encode(images: list[Any], area: int, indices: list[Any]) -> list[np.ndarray]:
    """A matrix for each index, from paths or from what `describe` gave."""

    def encode_one(image: Any) -> list[np.ndarray]:
        return pyramids(describe(image, area) if isinstance(image, Path) else image, indices)

    with threadpool_limits(1, "blas"):
        return [np.array(rows) for rows in zip(*_pool.map(encode_one, images), strict=True)]


def solve(vectors: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights and biases. Past 10,000 images the Gram matrix is too large, and liblinear too slow."""
    from scipy import sparse
    from sklearn.linear_model import SGDClassifier
    from sklearn.svm import SVC

    if len(vectors) > 10_000:
        descent = SGDClassifier(alpha=0.1 / len(vectors), max_iter=4, tol=None, n_jobs=CORES, random_state=0)
        descent.fit(sparse.csr_array(vectors), labels)
        return descent.coef_, descent.intercept_
    gram = (vectors @ vectors.T).astype(np.float64)
    svms = list(
        _pool.map(lambda one: SVC(kernel="precomputed", C=10).fit(gram, labels == one), np.unique(labels))
    )
    coefficients = np.zeros((len(svms), len(vectors)), np.float32)
    for row, svm in zip(coefficients, svms, strict=True):
        row[svm.support_] = svm.dual_coef_[0]
    return coefficients @ vectors, np.array([svm.intercept_[0] for svm in svms])


def fit(folder: Path, area: int, sizes: Any) -> tuple[list[Any], list[tuple[np.ndarray, np.ndarray]]]:
    paths, labels = listed(folder / "train")
    described = list(_pool.map(partial(describe, area=area), paths))
    indices = learn_words(described, sizes)
    return indices, [solve(vectors, labels) for vectors in encode(described, area, indices)]


def listed(folder: Path) -> tuple[list[Path], np.ndarray]:
    paths = sorted(folder.rglob("*.jpg")) if folder.is_dir() else [folder]
    return paths, np.unique([path.parent.name for path in paths], return_inverse=True)[1]


def evaluate(folder: Path, area: int, *sizes: str) -> None:
    from sklearn.metrics import balanced_accuracy_score

    (indices, svms), (paths, labels) = fit(folder, area, sizes), listed(folder / "test")
    scores = [
        x @ weights.T + bias for x, (weights, bias) in zip(encode(paths, area, indices), svms, strict=True)
    ]
    print(json.dumps([balanced_accuracy_score(labels, one.argmax(axis=1)) for one in scores]))


def train(folder: Path, area: int, model: str) -> None:
    (index,), (svm,) = fit(folder, area, [400])
    np.savez(model, index.reconstruct_n(), *svm)


def predict(images: Path, area: int, model: str) -> None:
    import faiss

    centres, weights, bias = np.load(model).values()
    index = faiss.IndexFlatL2(128)
    index.add(centres)
    print((encode(listed(images)[0], area, [index])[0] @ weights.T + bias).argmax(axis=1).tolist())


def fewshot(folder: Path, area: int) -> None:
    """1,000 five-way five-shot episodes on a fifth of the classes, by the nearest mean."""
    (paths, labels), rng = listed(folder), np.random.default_rng(0)
    base, novel = np.flatnonzero(labels % 5), np.flatnonzero(labels % 5 == 0)
    learning = [paths[row] for row in rng.permutation(base)[:640]]
    indices = learn_words(list(_pool.map(partial(describe, area=area), learning)), [400])
    novel = rng.permutation(novel)[:6000]
    (vectors,) = encode([paths[row] for row in novel], area, indices)
    members, hits = [np.flatnonzero(labels[novel] == label) for label in np.unique(labels[novel])], []
    for _ in range(1000):
        drawn = vectors[
            [rng.choice(members[one], 20, replace=False) for one in rng.permutation(len(members))[:5]]
        ]
        means = drawn[:, :5].mean(axis=1)
        hits.append(range(5) == (2 * drawn[:, 5:] @ means.T - (means**2).sum(axis=1)).argmax(axis=2).T)
    print(np.mean(hits))


def check(folder: Path) -> None:
    """Finds only equal hashes, not near ones."""
    import imagehash
    from PIL import Image

    def hashes(path: Path) -> tuple[bytes, str]:
        with Image.open(path) as image:
            image.draft("L", (128, 128))
            return hashlib.sha256(path.read_bytes()).digest(), str(imagehash.phash(image))

    for kind in zip(*_pool.map(hashes, listed(folder)[0]), strict=True):
        print(sum(copies > 1 for copies in Counter(kind).values()))


if __name__ == "__main__":
    job, path, *others = sys.argv[1:]
    globals()[job](Path(path), *map(int, others[:1]), *others[1:])
