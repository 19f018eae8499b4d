"""A 2-D map of a run's test images, on which images with like scores lie together.

It is t-SNE (van der Maaten and Hinton, JMLR 2008), with every pair computed. For the few hundred points that
a plot can show, that takes a tenth of a second, where scikit-learn's tree method takes seconds.
"""

from typing import NamedTuple

import numpy as np

from bovw.classify.calibration import probabilities
from bovw.experiments.results import Run

#: The eye tells no more colours apart.
MAX_CLASSES = 20
MAX_IMAGES = 600
_NEIGHBOURS = 20
_STEPS, _EARLY_STEPS = 160, 50


class ImageMap(NamedTuple):
    xy: np.ndarray  #: (n, 2)
    truth: np.ndarray  #: (n,) class indices
    correct: np.ndarray  #: (n,) bool


def map_images(run: Run) -> ImageMap:
    """An equal number of each class's images. Of too many classes, some from the easiest to the hardest."""
    correct, classes = run.predicted == run.truth, np.unique(run.truth)
    if len(classes) > MAX_CLASSES:
        recall = np.bincount(run.truth, correct)[classes] / np.bincount(run.truth)[classes]
        ranks = np.linspace(0, len(classes) - 1, MAX_CLASSES).round().astype(int)
        classes = np.sort(classes[np.argsort(-recall, kind="stable")[ranks]])
    # Test images come in order of their hashes, so the first of a class are a fair sample.
    rows = np.concatenate([np.flatnonzero(run.truth == one)[: MAX_IMAGES // len(classes)] for one in classes])
    scores = run.scores[rows][:, classes] if len(classes) > 2 else run.scores[rows]
    # Unlike scores, probabilities ignore how wrong the wrong classes are. Roots keep the runners-up in view.
    points = np.sqrt(probabilities(scores, 1.5 * run.validation.temperature))
    return ImageMap(embed(points), run.truth[rows], correct[rows])


def embed(points: np.ndarray) -> np.ndarray:
    """(n, d) to (n, 2), keeping neighbours together. The same points always give the same map."""
    count = len(points)
    if count < 2:
        return np.zeros((count, 2), np.float32)
    centred = (points - points.mean(axis=0)).astype(np.float64)
    attraction = _affinities(centred)
    # Starting from the principal axes keeps like classes near each other. The noise parts identical points.
    start = np.linalg.svd(centred, full_matrices=False)[0][:, :2]
    xy = (0.1 * start + np.random.default_rng(0).normal(0, 1e-4, start.shape)).astype(np.float32)
    velocity, ones = np.zeros_like(xy), np.ones((count, 1), np.float32)
    for step in range(_STEPS):
        exaggeration, momentum = (4, 0.5) if step < _EARLY_STEPS else (1, 0.8)
        squares = (xy * xy).sum(axis=1, keepdims=True)
        kernel = np.hstack([-2 * xy, squares + 1, ones]) @ np.hstack([xy, ones, squares]).T  # 1 + distance²
        np.reciprocal(kernel, out=kernel)
        padded = np.hstack([xy, ones])
        pull, total = (attraction * kernel) @ padded, max(kernel.sum() - count, 1e-6)
        forces = exaggeration * pull - (np.square(kernel, out=kernel) @ padded) / total
        velocity = momentum * velocity - count / exaggeration * (forces[:, 2:] * xy - forces[:, :2])
        xy += velocity
    return xy


def _affinities(points: np.ndarray) -> np.ndarray:
    """(n, n) float32, symmetric, adding up to 1: each point's Gaussian spans its nearest neighbours."""
    squares = (points * points).sum(axis=1)
    distances = np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0)
    np.fill_diagonal(distances, np.inf)
    distances -= distances.min(axis=1, keepdims=True)
    rank = min(_NEIGHBOURS, (len(points) - 1) // 3)
    reach = np.partition(distances, rank, axis=1)[:, rank : rank + 1] + 1e-12
    # The floor keeps denormal numbers, which are slow to multiply, out of the loop.
    near = np.exp(-np.minimum(3 * distances / reach, 40))
    near /= near.sum(axis=1, keepdims=True)
    return ((near + near.T) / (2 * len(points))).astype(np.float32)
