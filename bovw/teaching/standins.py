"""What takes the place of a student's other functions while one that calls them is checked."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bovw.teaching.calls import Mistake


def kmeans(points: np.ndarray, k: int, *_: Any, **__: Any) -> np.ndarray:
    from scipy.cluster.vq import kmeans2

    return kmeans2(np.asarray(points, float), k, iter=20, minit="++")[0]


class Pipeline:
    """Follows images and vocabularies through a sweep: a row of features holds the number of each.

    Test image i has the class of training image i, and the next has another. With k words the first k are
    labelled right, so that the accuracy tells which vocabulary was used.
    """

    FUNCTIONS = ("build_vocabulary", "get_bags_of_sifts", "svm_classify")

    def __init__(self, train_paths: list[str], test_paths: list[str]) -> None:
        self.paths, self.trained = [*train_paths, *test_paths], len(train_paths)
        self.vocabularies = 0

    def build_vocabulary(self, image_paths: Sequence[str], vocab_size: int, *_: Any, **__: Any) -> np.ndarray:
        if max(self._numbers(image_paths)) >= self.trained:
            raise Mistake("There are test images in the vocabulary. Build it from the training images alone.")
        self.vocabularies += 1
        return np.full((vocab_size, 128), float(self.vocabularies))

    def get_bags_of_sifts(
        self, image_paths: Sequence[str], vocab: np.ndarray, *_: Any, **__: Any
    ) -> np.ndarray:
        rows = np.full((len(image_paths), len(vocab)), vocab[0][0])
        rows[:, 0] = self._numbers(image_paths)
        return rows

    def svm_classify(
        self, train_image_feats: Any, train_labels: Sequence[str], test_image_feats: Any, *_: Any, **__: Any
    ) -> np.ndarray:
        train, test = np.asarray(train_image_feats), np.asarray(test_image_feats)
        if train[0, 1] != test[0, 1]:
            raise Mistake(
                "Training and test images are described with different vocabularies. Use one for both."
            )
        if train[:, 0].max() >= self.trained or test[:, 0].min() < self.trained:
            raise Mistake("The SVM must learn from the training images alone, and label the test images.")
        label = dict(zip(train[:, 0], train_labels, strict=True))
        return np.array([label[(i + (i >= test.shape[1])) % self.trained] for i in test[:, 0] - self.trained])

    def _numbers(self, image_paths: Sequence[str]) -> list[int]:
        return [self.paths.index(str(path)) for path in image_paths]
