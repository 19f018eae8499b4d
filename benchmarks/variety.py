"""Each estimator beside what a user would pick instead, on inputs that nothing was tuned to.

    python -m benchmarks.variety [sift] [kmeans] [bags] [classifier] [one_image]

Each row is the least of a few runs, against the fastest peer.
"""

from benchmarks.measuring import best_of, scene15, use_best_blas

use_best_blas()

import sys  # noqa: E402
import time  # noqa: E402
from collections.abc import Callable  # noqa: E402
from functools import partial  # noqa: E402

import cv2  # noqa: E402
import faiss  # noqa: E402
import numpy as np  # noqa: E402
import sklearn.cluster  # noqa: E402
from sklearn.calibration import CalibratedClassifierCV  # noqa: E402
from sklearn.svm import LinearSVC  # noqa: E402

import bovw  # noqa: E402
from benchmarks import glued, vlfeat  # noqa: E402
from benchmarks.kmeans import ITERATIONS, with_faiss, with_sklearn  # noqa: E402
from bovw.runtime.folders import data_folder  # noqa: E402

RNG = np.random.default_rng(0)


def race(name: str, ours: Callable[[], object], **peers: Callable[[], object]) -> None:
    def least(task: Callable[[], object]) -> float:
        time.sleep(0.2)  # until the last contender's threads stop spinning
        first = best_of(1, task)[0]
        return min(first, best_of(min(int(2 / first), 500), task)[0]) if first < 2 else first

    own, (theirs, peer) = least(ours), min((least(task), peer) for peer, task in peers.items())
    print(f"  {name:<52}{1e3 * own:10.2f} ms {theirs / own:6.1f}× {peer}", flush=True)


def blobs(count: int, dimensions: int) -> np.ndarray:
    """Overlapping clusters of floats, in a space of 24 dimensions with noise in the rest."""
    latent = RNG.normal(size=(300, 24))[RNG.integers(300, size=count)] + RNG.normal(size=(count, 24))
    return (latent @ RNG.normal(size=(24, dimensions)) + RNG.normal(size=(count, dimensions))).astype("f4")


def sift() -> None:
    photo = cv2.imread(str(next((data_folder() / "miniplaces").rglob("*.jpg"))))
    for width, height in (37, 41), (333, 217), (2531, 1897):
        image, peer = cv2.resize(photo, (width, height)), vlfeat.DenseSift((height, width), 3, 5)

        def with_vlfeat(image: np.ndarray = image, peer: vlfeat.DenseSift = peer) -> object:
            return cv2.convertScaleAbs(peer.floats(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)), alpha=512)

        ours = partial(bovw.dense_sift, image, 3, 5)
        race(f"colour, {width}×{height}, step 3, bin 5", ours, VLFeat=with_vlfeat)


def kmeans() -> None:
    descriptors = np.concatenate([bovw.dense_sift(path, 11, 6).descriptors for path in scene15("test")[::9]])
    cases = [(descriptors[:count], words) for count, words in ((2_000, 10), (150_000, 10), (50_000, 10_000))]
    sizes = (2_000, 10), (200_000, 10), (20_000, 256), (200_000, 256)
    cases += [(blobs(count, dimensions), words) for dimensions in (64, 384) for count, words in sizes]
    for points, words in cases:
        floats, start = points.astype("f4"), points[RNG.choice(len(points), words, replace=False)]
        ours, name = bovw.KMeans(words, init=start, max_iter=ITERATIONS), f"{words:,} words, {points.dtype}"
        fits = {"sklearn": with_sklearn, "faiss": with_faiss}
        peers = {peer: partial(fit, floats, start.astype("f4")) for peer, fit in fits.items()}
        race(f"fit {len(points):,} × {points.shape[1]}, {name}", partial(ours.fit, points), **peers)
        if len(points) == 20_000 or words == 10_000:
            centres = ours.cluster_centers_
            peer = sklearn.cluster.KMeans(words, init=centres, max_iter=1).fit(centres)
            for rows in 1, 3_000:
                race(
                    f"predict {rows:,} × {points.shape[1]}, {name}",
                    partial(ours.predict, points[:rows]),
                    sklearn=partial(peer.predict, floats[:rows]),
                )


def bags() -> None:
    for dimensions in 64, 384:
        images = np.split(blobs(1_000 * 196, dimensions), 1_000)

        def with_peers(images: list[np.ndarray] = images) -> object:
            points = np.concatenate(images)
            words = faiss.knn(points, with_faiss(points, points[:: len(points) // 100]), 1)[1]
            return np.sqrt([np.bincount(row, minlength=100) / 196 for row in words.reshape(len(images), -1)])

        ours = partial(bovw.BagOfWords(words=100).fit_transform, images)
        race(f"1,000 images of 196 × {dimensions} floats, 100 words", ours, faiss=with_peers)


def classifier() -> None:
    """The peer also calibrates on three folds. Vectors are roots of histograms drawn about a class's own."""
    for classes, count, width in (2, 200, 100), (2, 15_000, 1_000), (15, 15_000, 400), (365, 3_650, 2_100):
        labels, shares = np.arange(count) % classes, RNG.dirichlet(np.full(width, 0.3), classes)
        mixed = 0.15 * shares[labels] + 0.85 * RNG.dirichlet(np.full(width, 0.02), count)
        vectors = np.sqrt(RNG.multinomial(1000, mixed) / 1000).astype("f4")
        peer = CalibratedClassifierCV(LinearSVC(C=1), method="temperature", cv=3, ensemble=False)
        race(
            f"{classes} classes, {count:,} × {width:,}",
            partial(bovw.VectorClassifier().fit, vectors, labels),
            LinearSVC=partial(peer.fit, vectors, labels),
        )


def one_image() -> None:
    train, path = scene15("train")[::5], scene15("test")[1000]
    for words in 10, 400, 10_000:
        model = bovw.SceneClassifier(words=words, iterations=2, cache=False)
        learned = model.fit(train, [one.parent.name for one in train]).model_
        index = faiss.IndexFlatL2(128)
        index.add(learned.vocabularies[0]["centres"].astype("f4"))

        def with_peers(
            index: faiss.Index = index, weights: np.ndarray = learned.classifier["weights"]
        ) -> int:
            return (weights @ glued.pyramids(glued.describe(path), [index], glued.CORES)[0]).argmax()

        race(f"SceneClassifier.predict, {words:,} words", partial(model.predict, [path]), glued=with_peers)


if __name__ == "__main__":
    for benchmark in (sift, kmeans, bags, classifier, one_image):
        if benchmark.__name__ in sys.argv or len(sys.argv) == 1:
            print(benchmark.__name__)
            benchmark()
