"""Fisher vectors, VLAD and the Gaussian mixture against VLFeat and scikit-learn, on real descriptors.

    python -m benchmarks.encoders

Encoding runs on one thread, from an image's descriptors to its vector: VLFeat gets NumPy's PCA, and nearest
words from itself or from faiss. The mixture runs on all cores, with the same start, iterations and floor on
the variances.
"""

from benchmarks.measuring import best_of, scene15, use_best_blas

use_best_blas()

import warnings  # noqa: E402
from collections.abc import Callable  # noqa: E402

import faiss  # noqa: E402
import numpy as np  # noqa: E402
from sklearn.mixture import GaussianMixture  # noqa: E402
from threadpoolctl import threadpool_limits  # noqa: E402

import bovw  # noqa: E402
from benchmarks import vlfeat  # noqa: E402
from bovw.encoding.fisher import project  # noqa: E402
from bovw.features.local import Features  # noqa: E402
from bovw.kernels.choice import choose_device  # noqa: E402
from bovw.kernels.gaussians import Mixture, MomentSums  # noqa: E402
from bovw.vocabulary.mixture import improve_mixture, start_mixture, variance_floor  # noqa: E402

WORDS, ITERATIONS = 256, 10
OPTIONS = {"words": WORDS, "cells": "1x1", "iterations": ITERATIONS, "device": "cpu"}


def projected(image: Features, vocabulary: dict[str, np.ndarray]) -> np.ndarray:
    return project(np, image.descriptors, (image.xy + 0.5) / np.float32(image.size), vocabulary)


def race(
    name: str, bag: bovw.BagOfWords, peer: Callable[[Features], np.ndarray], images: list[Features]
) -> None:
    with threadpool_limits(1):
        ours, vectors = best_of(3, lambda: bag.set_params(n_jobs=1).transform(images))
        theirs, expected = best_of(2, lambda: np.array([peer(image) for image in images]))
    times = f"{1e3 * ours / len(images):.1f} ms an image against {1e3 * theirs / len(images):.1f}"
    gap = np.linalg.norm(vectors - expected, axis=1).max()
    print(f"{name}: {times}, {theirs / ours:.1f}×; the unit vectors differ by {gap:.0e}")


def with_sklearn(points: np.ndarray, start: Mixture) -> Mixture:
    given = {"weights_init": start.priors, "means_init": start.means, "precisions_init": 1 / start.variances}
    fitted = GaussianMixture(WORDS, covariance_type="diag", tol=0, max_iter=ITERATIONS, **given)
    fitted.set_params(reg_covar=variance_floor(points).min(), init_params="random_from_data")
    with warnings.catch_warnings(action="ignore"):  # that it has not converged
        fitted.fit(points)
    return Mixture(fitted.weights_, fitted.means_, fitted.covariances_)


def race_mixtures(points: np.ndarray) -> None:
    running = {"device": choose_device("cpu"), "jobs": None}
    start = Mixture(*(array.astype(np.float32) for array in start_mixture(points, WORDS, seed=0, **running)))
    contenders = {
        "bovw": lambda: improve_mixture(points, start, iterations=ITERATIONS, **running),
        "VLFeat": lambda: Mixture(*vlfeat.mixture(points, start, ITERATIONS, variance_floor(points))),
        "scikit-learn": lambda: with_sklearn(points, start),
    }
    print(f"Mixture of {WORDS} Gaussians on {len(points):,} × {points.shape[1]}, {ITERATIONS} iterations:")
    for name, fit in contenders.items():
        seconds, mixture = best_of(1, fit)
        _, likelihood = MomentSums(running["device"], mixture)(points, np.zeros(len(points), np.int64), 1)
        print(f"  {name:<14}{seconds:6.2f} s, mean log likelihood {likelihood / len(points):.3f}")


def main() -> None:
    train, test = (
        [bovw.dense_sift(path, bin_size=(4, 6, 8, 12), root=True) for path in paths]
        for paths in (scene15("train")[::5], scene15("test")[::200])
    )
    fisher, vlad = (bovw.BagOfWords(encoder=name, **OPTIONS).fit(train) for name in ("fisher", "vlad"))
    learned, centres = fisher.vocabulary_, vlad.vocabulary_["centres"].astype(np.float32)
    mixture = [learned[name] for name in Mixture._fields]
    race("Fisher", fisher, lambda image: vlfeat.fisher(projected(image, learned), *mixture), test)

    searches = {"its own": vlfeat.nearest, "faiss's": lambda x, words: faiss.knn(x, words, 1)[1][:, 0]}
    for name, search in searches.items():

        def peer(image: Features, search: Callable[..., np.ndarray] = search) -> np.ndarray:
            points = image.descriptors.astype(np.float32)
            return vlfeat.vlad(points, centres, search(points, centres))

        race(f"VLAD, VLFeat with {name} search", vlad, peer, test)
    race_mixtures(np.concatenate([projected(image, learned)[::27] for image in train]))


if __name__ == "__main__":
    main()
