"""One-against-rest support vector machines, solved by scikit-learn.

With few images and long vectors, the work is in the images' dot products, which every class, fold and value
of C shares. So the Gram matrix is computed once and libsvm solves each problem on it. With many images that
matrix is too large, and liblinear solves the same hinge-loss problem on the vectors.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bovw.runtime.arrays import Arrays
from bovw.runtime.workers import Workers, blas_on_one_thread, interruptibly, open_workers


class GramSvm:
    """SVMs on a kernel matrix, (n, n) float64. A solution has a coefficient for each class and image."""

    name = "libsvm"

    def __init__(
        self, gram: np.ndarray, labels: np.ndarray, classes: int, jobs: int | Workers | None
    ) -> None:
        self.gram, self.labels, self.classes, self.workers = gram, labels, classes, open_workers(jobs)

    def solve(self, rows: np.ndarray, c: float) -> Arrays:
        from sklearn import config_context
        from sklearn.svm import SVC

        gram = self.gram if len(rows) == len(self.gram) else self.gram[np.ix_(rows, rows)]
        coefficients, bias = np.zeros((self.classes, len(self.gram))), np.zeros(self.classes)

        labels = self.labels[rows]

        def solve_class(label: int) -> tuple[np.ndarray, np.ndarray, float]:
            with config_context(assume_finite=True, skip_parameter_validation=True):
                svm = SVC(kernel="precomputed", C=c).fit(gram, labels == label)
            return svm.support_, svm.dual_coef_[0], svm.intercept_[0]

        if self.classes == 2:  # one problem is the other's mirror image
            support, dual, offset = interruptibly(solve_class, 1)
            solved: Iterable[Any] = (support, -dual, -offset), (support, dual, offset)
        else:
            solved = self.workers.map(solve_class, range(self.classes))
        for label, (support, dual, offset) in enumerate(solved):
            coefficients[label, rows[support]], bias[label] = dual, offset
        return {"coefficients": coefficients, "bias": bias}

    def score(self, solution: Arrays, rows: np.ndarray) -> np.ndarray:
        with blas_on_one_thread:  # its threads would spin on through the next fold
            return self.gram[rows] @ solution["coefficients"].T + solution["bias"]


class PrimalSvm:
    """Linear SVMs on the vectors themselves. A solution has a weight for each class and dimension."""

    name = "liblinear"

    def __init__(self, vectors: Any, labels: np.ndarray) -> None:
        self.vectors, self.labels = vectors, labels

    def solve(self, rows: np.ndarray, c: float) -> Arrays:
        from sklearn.svm import LinearSVC

        # One call for all classes: liblinear's random order is shared by the process, so threads would race.
        svm = LinearSVC(C=c, loss="hinge", dual=True, tol=0.1, max_iter=10_000, random_state=0)
        interruptibly(svm.fit, self.vectors[rows], self.labels[rows])
        signs = np.array([-1, 1]) if len(svm.classes_) == 2 else np.ones(len(svm.classes_))
        return {"weights": signs[:, None] * svm.coef_, "bias": signs * svm.intercept_}

    def score(self, solution: Arrays, rows: np.ndarray) -> np.ndarray:
        return self.vectors[rows] @ solution["weights"].T.astype(np.float32) + solution["bias"]
