"""The `pyramid` preset glued from OpenCV, VLFeat, faiss and scikit-learn, as well as we know how.

    python -m benchmarks.glued FOLDER WORDS...

Every core works at every stage, each image is described once for all sizes, and the SVMs share a Gram matrix.
It computes no probabilities. Prints the mean class accuracy of each size as JSON.
"""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import faiss
import numpy as np
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks import vlfeat

AREA = 256 * 256  # the median of the training images
CORES = len(os.sched_getaffinity(0))
_thread = threading.local()


def describe(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """An image's descriptors as bytes, and the 4×4 cell of each."""
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    scale = (AREA / image.size) ** 0.5
    if scale != 1:
        image = cv2.resize(image, None, fx=scale, fy=scale)
    if getattr(_thread, "shape", None) != image.shape:
        _thread.shape, _thread.sift = image.shape, vlfeat.DenseSift(image.shape, 4, 4)
    descriptors = cv2.convertScaleAbs(_thread.sift.floats(image), alpha=512)
    column, row = ((_thread.sift.xy() + 0.5) * 4 // image.shape[::-1]).astype(int).T
    return descriptors, row * 4 + column


def pyramids(
    described: tuple[np.ndarray, np.ndarray], indices: list[faiss.Index], threads: int = 1
) -> list[np.ndarray]:
    faiss.omp_set_num_threads(threads)  # for this thread
    floats, cells, vectors = described[0].astype(np.float32), described[1], []
    for index in indices:
        words = index.search(floats, 1)[1][:, 0]
        fine = np.bincount(cells * index.ntotal + words, minlength=16 * index.ntotal).reshape(2, 2, 2, 2, -1)
        middle = fine.sum(axis=(1, 3))
        levels = middle.sum(axis=(0, 1)) / 4, middle.ravel() / 4, fine.ravel() / 2
        vectors.append(np.sqrt(np.concatenate(levels, dtype=np.float32) / len(words)))
    return vectors


def accuracy(pool: ThreadPoolExecutor, vectors: np.ndarray, labels: np.ndarray, split: int) -> float:
    train, classes = vectors[:split], np.unique(labels)
    gram = (train @ train.T).astype(np.float64)
    svms = list(
        pool.map(lambda one: SVC(kernel="precomputed", C=10).fit(gram, labels[:split] == one), classes)
    )
    coefficients = np.zeros((len(classes), split), np.float32)
    for row, svm in zip(coefficients, svms, strict=True):
        row[svm.support_] = svm.dual_coef_[0]
    scores = vectors[split:] @ (coefficients @ train).T + [svm.intercept_[0] for svm in svms]
    return balanced_accuracy_score(labels[split:], classes[scores.argmax(axis=1)])


def main(folder: str, *sizes: str) -> None:
    train, test = (sorted(Path(folder, part).glob("*/*.jpg")) for part in ("train", "test"))
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(CORES) as pool:
        described, rng = list(pool.map(describe, train)), np.random.default_rng(0)
        sample = np.concatenate([rng.choice(x, 500, replace=False) for x, _ in described], dtype=np.float32)
        kmeans = [
            faiss.Kmeans(128, int(words), niter=20, max_points_per_centroid=len(sample)) for words in sizes
        ]
        for one in kmeans:
            one.train(sample)
        indices = [one.index for one in kmeans]
        with threadpool_limits(1, "blas"):
            rows = list(pool.map(lambda one: pyramids(one, indices), described))
            rows += pool.map(lambda path: pyramids(describe(path), indices), test)
        labels = np.array([path.parent.name for path in train + test])
        print(
            json.dumps(
                [accuracy(pool, np.array(vectors), labels, len(train)) for vectors in zip(*rows, strict=True)]
            )
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
