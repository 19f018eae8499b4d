"""Scene recognition by bag of visual words.

Keep the names and arguments of these functions. You may add functions and imports of your own. From bovw, use
only `bovw.dense_sift` and, outside `kmeans`, `bovw.KMeans`. The grader imports this file, so put your
experiments in the notebook or under `if __name__ == "__main__":`.
"""

import numpy as np
from PIL import Image

import bovw

TINY_SIDE = 16  # pixels a side of a tiny image
STEP = 8  # pixels from one SIFT descriptor to the next
BIN_SIZE = 4  # pixels a side of each of a descriptor's 4 x 4 cells
SAMPLES_PER_IMAGE = 30  # descriptors that each image gives to the vocabulary
ITERATIONS = 20  # of k-means


def load_image(path: str) -> np.ndarray:
    """Given: the picture's grey values, as (height, width) float32 from 0 to 255."""
    with Image.open(path) as image:
        return np.asarray(image.convert("L"), np.float32)


def get_tiny_images(image_paths: list[str]) -> np.ndarray:
    """Describe each image by a very small copy of itself.

    Shrink the whole picture to TINY_SIDE x TINY_SIDE pixels, without cropping it or keeping its
    shape. Flatten that row by row, subtract its mean, and scale it to a Euclidean length of 1.

    Returns (len(image_paths), TINY_SIDE ** 2) floats: a row for each path, in the order given.
    """
    rows = []
    for path in image_paths:
        image = Image.fromarray(load_image(path))
        tiny = np.asarray(image.resize((TINY_SIDE, TINY_SIDE), Image.Resampling.BOX))
        centred = np.ravel(tiny) - np.mean(tiny)
        rows.append(centred / (np.linalg.norm(centred) or 1))
    return np.array(rows)


def nearest_neighbor_classify(
    train_image_feats: np.ndarray, train_labels: list[str], test_image_feats: np.ndarray
) -> np.ndarray:
    """Give each test image the label of the one training image that is nearest to it.

    The features are (n, d) for training and (m, d) for testing, and `train_labels` has n strings.
    Distance is Euclidean. Break ties as you like.

    Returns m strings, as an array or a list: a label for each test row, in the order given.
    """
    return np.array(train_labels)[_nearest(test_image_feats, train_image_feats)]


def kmeans(points: np.ndarray, k: int) -> np.ndarray:
    """Cluster (n, d) float points by Lloyd's algorithm. Call no library's k-means here.

    Start from k of the points, chosen at random. Then, ITERATIONS times or until nothing moves,
    assign each point to its nearest centre and move each centre to the mean of its points. A
    centre may be left with no points: keep it where it is, or restart it at a random point.

    Returns (k, d) floats: the centres, in any order.
    """
    centres = points[np.random.default_rng(0).choice(len(points), k, replace=False)]
    for _ in range(ITERATIONS):
        nearest = _nearest(points, centres)
        for index in np.unique(nearest):
            centres[index] = points[nearest == index].mean(axis=0)
    return centres


def build_vocabulary(image_paths: list[str], vocab_size: int) -> np.ndarray:
    """Find `vocab_size` visual words in these images, and in no others.

    `bovw.dense_sift(path, step=STEP, bin_size=BIN_SIZE).descriptors` is (n, 128) uint8. Take about
    SAMPLES_PER_IMAGE random rows from each image. Convert them to floats, since bytes overflow, but
    do not rescale them. Cluster them with any k-means: your own, `bovw.KMeans` or scikit-learn's.

    Returns (vocab_size, 128) floats: the words, in any order.
    """
    rng = np.random.default_rng(0)
    sample = []
    for path in image_paths:
        descriptors = bovw.dense_sift(path, step=STEP, bin_size=BIN_SIZE).descriptors
        sample.append(descriptors[rng.permutation(len(descriptors))[:SAMPLES_PER_IMAGE]])
    return kmeans(np.concatenate(sample, dtype=np.float32), vocab_size)


def get_bags_of_sifts(image_paths: list[str], vocab: np.ndarray) -> np.ndarray:
    """Describe each image by how often each word of the (words, 128) vocabulary occurs in it.

    Take every descriptor of `bovw.dense_sift(path, step=STEP, bin_size=BIN_SIZE)`, and count it for
    the word that is nearest by Euclidean distance. Divide the counts by the number of descriptors,
    then take square roots, which keeps a few common words from drowning the rest.

    Returns (len(image_paths), words) floats: a row for each path, in the order given.
    """
    rows = []
    for path in image_paths:
        words = _nearest(bovw.dense_sift(path, step=STEP, bin_size=BIN_SIZE).descriptors, vocab)
        rows.append(np.sqrt(np.bincount(words, minlength=len(vocab)) / len(words)))
    return np.array(rows)


def svm_classify(
    train_image_feats: np.ndarray, train_labels: list[str], test_image_feats: np.ndarray
) -> np.ndarray:
    """Train a linear SVM for each class against the rest, and pick the class that scores highest.

    The arguments are those of `nearest_neighbor_classify`. You may use scikit-learn's `LinearSVC`.
    Its default of C = 1 suits these features.

    Returns m strings, as an array or a list: a label for each test row, in the order given.
    """
    from sklearn.svm import LinearSVC

    classes = np.unique(train_labels)
    scores = []
    for name in classes:
        svm = LinearSVC(C=1, random_state=0).fit(train_image_feats, np.array(train_labels) == name)
        scores.append(svm.decision_function(test_image_feats))
    return classes[np.argmax(scores, axis=0)]


def get_spatial_pyramid(image_paths: list[str], vocab: np.ndarray, levels: int = 2) -> np.ndarray:
    """Describe each image by a histogram of words in every cell of ever finer grids.

    Find words as in `get_bags_of_sifts`. `dense_sift` also gives `.xy`, each descriptor's (x, y),
    and `.size`, the image's (width, height). Level l, from 0 to `levels`, has n x n cells with
    n = 2 ** l. A descriptor lies in row floor(y * n / height) and column floor(x * n / width).

    Multiply the counts of level l by 2 ** (max(l, 1) - levels - 1): for levels = 2 that is 1/4, 1/4
    and 1/2. Join the histograms level by level, and within a level row by row. Divide by the number
    of descriptors in the whole image, then take square roots.

    Returns (len(image_paths), cells * words) floats, with 1 + 4 + 16 cells for levels = 2.
    """
    rows = []
    for path in image_paths:
        features = bovw.dense_sift(path, step=STEP, bin_size=BIN_SIZE)
        words = _nearest(features.descriptors, vocab)
        histograms = []
        for level in range(levels + 1):
            n = 2**level
            column, row = (features.xy * n // features.size).astype(int).T
            counts = np.zeros((n, n, len(vocab)))
            np.add.at(counts, (row, column, words), 1)
            histograms.append(counts.ravel() * 2.0 ** (max(level, 1) - levels - 1))
        rows.append(np.sqrt(np.concatenate(histograms) / len(words)))
    return np.array(rows)


def sweep_vocabulary(
    train_paths: list[str],
    train_labels: list[str],
    test_paths: list[str],
    test_labels: list[str],
    vocab_sizes: list[int],
) -> list[float]:
    """Measure how well bags of SIFTs and the SVM do with each size of vocabulary.

    Call `build_vocabulary`, `get_bags_of_sifts` and `svm_classify`, by these names: the checks put
    stand-ins in their place, so that a mistake in one of them does not count again here.

    Returns, for each size in the order given, the share of test images labelled right, from 0 to 1.
    """
    accuracies = []
    for size in vocab_sizes:
        vocab = build_vocabulary(train_paths, size)
        train, test = get_bags_of_sifts(train_paths, vocab), get_bags_of_sifts(test_paths, vocab)
        accuracies.append(float(np.mean(svm_classify(train, train_labels, test) == np.array(test_labels))))
    return accuracies


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The index of each point's nearest centre. In |p - c|^2 = |p|^2 - 2 p.c + |c|^2, |p|^2 cannot matter."""
    return np.argmin((centres**2).sum(axis=1) - 2 * (points.astype(centres.dtype) @ centres.T), axis=1)
