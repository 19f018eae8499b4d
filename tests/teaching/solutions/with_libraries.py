"""A correct solution that leans on OpenCV, SciPy and scikit-learn."""

import cv2
import numpy as np
from scipy.cluster.vq import vq
from sklearn.cluster import MiniBatchKMeans
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from bovw import dense_sift as sift


def get_tiny_images(image_paths):
    rows = np.stack([cv2.resize(cv2.imread(path, 0), (16, 16)).flatten() for path in image_paths]).astype(
        "f4"
    )
    return (rows - rows.mean(1, keepdims=True)) / (16 * rows.std(1, keepdims=True))


def nearest_neighbor_classify(train_image_feats, train_labels, test_image_feats):
    return KNeighborsClassifier(1).fit(train_image_feats, train_labels).predict(test_image_feats)


def kmeans(points, k):
    centres = points[np.random.permutation(len(points))[:k]]
    for _ in range(20):
        codes = vq(points, centres)[0]
        groups = [points[codes == j] for j in range(k)]
        centres = np.array([g.mean(0) if len(g) else points[np.random.randint(len(points))] for g in groups])
    return centres


def build_vocabulary(image_paths, vocab_size):
    found = [sift(cv2.imread(path, 0), 8, 4).descriptors for path in image_paths]
    sample = np.vstack([rows[np.random.randint(len(rows), size=30)] for rows in found])
    return MiniBatchKMeans(vocab_size).fit(sample.astype(float)).cluster_centers_


def get_bags_of_sifts(image_paths, vocab):
    return get_spatial_pyramid(image_paths, vocab, 0)


def svm_classify(train_image_feats, train_labels, test_image_feats):
    return list(SVC(kernel="linear", C=5).fit(train_image_feats, train_labels).predict(test_image_feats))


def get_spatial_pyramid(image_paths, vocab, levels=2):
    rows = []
    for path in image_paths:
        image = cv2.imread(path, 0)
        found = sift(image, step=8)
        triples = np.column_stack([found.xy[:, ::-1], vq(found.descriptors.astype(float), vocab)[0]])
        limits = [(0, image.shape[0]), (0, image.shape[1]), (0, len(vocab))]
        grids = [np.histogramdd(triples, (2**n, 2**n, len(vocab)), limits)[0] for n in range(levels + 1)]
        row = np.hstack([grid.flatten() * 2 ** max(n, 1) for n, grid in enumerate(grids)])
        rows.append((row / row.sum()) ** 0.5)
    return np.float32(rows)


def sweep_vocabulary(train_paths, train_labels, test_paths, test_labels, vocab_sizes):
    def accuracy(size):
        vocab = build_vocabulary(image_paths=train_paths, vocab_size=size)
        bags = get_bags_of_sifts(train_paths + test_paths, vocab)
        said = svm_classify(bags[: len(train_paths)], train_labels, bags[len(train_paths) :])
        return sum(a == b for a, b in zip(said, test_labels, strict=True)) / len(said)

    return np.array([accuracy(size) for size in vocab_sizes])
