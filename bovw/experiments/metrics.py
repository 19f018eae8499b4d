"""Measures of a classifier's answers. `truth` holds class indices, and `scores` is (images, classes)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bovw.model.prediction import rank_classes
from bovw.runtime.workers import slices

CONFIDENCE_BINS = 10


class Reliability(NamedTuple):
    """Images binned by the probability of their predicted class. Empty bins are left out."""

    confidence: np.ndarray
    accuracy: np.ndarray
    images: np.ndarray

    @property
    def error(self) -> float:
        """The expected calibration error: the mean gap between confidence and accuracy."""
        return float(np.average(np.abs(self.confidence - self.accuracy), weights=self.images))


def in_blocks(function: Callable[[np.ndarray], np.ndarray], scores: np.ndarray) -> np.ndarray:
    """`function(scores)` with working copies of only a few rows."""
    return np.concatenate([function(scores[rows]) for rows in slices(len(scores), 4096)])


def top_k(scores: np.ndarray, truth: np.ndarray, k: int) -> float:
    best = in_blocks(lambda block: rank_classes(block, k).copy(), scores)
    return float((best == truth[:, None]).any(axis=1).mean())


def confusion_matrix(predicted: np.ndarray, truth: np.ndarray, classes: int) -> np.ndarray:
    """Counts, with a row for each true class and a column for each predicted one."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def precision_and_recall(confusion: np.ndarray) -> list[tuple[float | None, float | None]]:
    """For each class. Precision is None for one never predicted, and recall for one never tested."""
    columns = np.diag(confusion).tolist(), confusion.sum(axis=0).tolist(), confusion.sum(axis=1).tolist()
    return [
        (hits / said if said else None, hits / held if held else None)
        for hits, said, held in zip(*columns, strict=True)
    ]


def reliability(confidence: np.ndarray, correct: np.ndarray) -> Reliability:
    bins = np.minimum((confidence * CONFIDENCE_BINS).astype(int), CONFIDENCE_BINS - 1)
    images = np.bincount(bins)
    means = (np.bincount(bins, values)[images > 0] / images[images > 0] for values in (confidence, correct))
    return Reliability(next(means), next(means), images[images > 0])
