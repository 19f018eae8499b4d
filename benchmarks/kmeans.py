"""k-means on 750,000 SIFT descriptors against faiss, scikit-learn and SuperKMeans: 20 iterations, all cores.

    python -m benchmarks.kmeans [WORDS...] [--portable]

Peers get float32 that is already converted, and no subsampling or early stop. All start from the same centres
but SuperKMeans, which draws its own. `--portable` compares bovw's path for processors without AVX2.
"""

from benchmarks.measuring import best_of, sift_sample, use_best_blas

use_best_blas()

import sys  # noqa: E402

import faiss  # noqa: E402
import numpy as np  # noqa: E402
import sklearn.cluster  # noqa: E402
from superkmeans import SuperKMeans  # noqa: E402
from tabulate import tabulate  # noqa: E402

import bovw  # noqa: E402
from bovw.kernels.choice import choose_device  # noqa: E402

ITERATIONS = 20


def with_faiss(points: np.ndarray, start: np.ndarray) -> np.ndarray:
    kmeans = faiss.Kmeans(points.shape[1], len(start), niter=ITERATIONS, max_points_per_centroid=len(points))
    kmeans.train(points, init_centroids=start)
    return kmeans.centroids


def with_sklearn(points: np.ndarray, start: np.ndarray) -> np.ndarray:
    kmeans = sklearn.cluster.KMeans(
        len(start), init=start, n_init=1, max_iter=ITERATIONS, tol=0, copy_x=False
    )
    return kmeans.fit(points).cluster_centers_


def with_superkmeans(points: np.ndarray, start: np.ndarray, quantizer: str = "f32") -> np.ndarray:
    whole = {"sampling_fraction": 1.0, "max_points_per_cluster": len(points), "early_termination": False}
    return SuperKMeans(
        *start.shape, hierarchical=False, quantizer=quantizer, iters=ITERATIONS, **whole
    ).train(points)


PEERS = {
    "scikit-learn": with_sklearn,
    "faiss": with_faiss,
    "SuperKMeans": with_superkmeans,
    "SuperKMeans, 8-bit": lambda points, start: with_superkmeans(points, start, "sq8"),
}


def compare(points: np.ndarray, words: int, peers: list[str]) -> list[object]:
    floats = points.astype(np.float32)
    start = points[np.random.default_rng(0).choice(len(points), words, replace=False)]
    repeats = 2 if words <= 100 else 1
    ours, fitted = best_of(
        repeats, lambda: bovw.KMeans(words, init=start, max_iter=ITERATIONS, device="cpu").fit(points)
    )
    assert fitted.n_iter_ == ITERATIONS
    results = [
        best_of(repeats, lambda name=name: PEERS[name](floats, start.astype(np.float32))) for name in peers
    ]
    least_inertia = min(faiss.knn(floats, centres, 1)[0].sum(dtype=np.float64) for _, centres in results)
    times = [seconds for seconds, _ in results]
    return [words, ours, *times, f"{min(times) / ours:.1f}×", f"{fitted.inertia_ / least_inertia - 1:+.2%}"]


def main() -> None:
    sizes, peers = [int(word) for word in sys.argv[1:] if word.isdigit()], list(PEERS)
    if "--portable" in sys.argv:
        choose_device("cpu").instructions, peers = None, ["scikit-learn"]
    points = sift_sample()
    bovw.KMeans(10, device="cpu").fit(points[:5000])  # loads the kernels
    rows = [compare(points, words, peers) for words in sizes or (100, 200, 400, 1024, 4096)]
    print(
        tabulate(
            rows, ["words", "bovw, s", *peers, "ratio", "inertia over the best"], "github", floatfmt=".2f"
        )
    )


if __name__ == "__main__":
    main()
