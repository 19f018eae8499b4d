"""From settings to the classifier: training it on pooled vectors, and scoring with what it learned."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bovw.classify.similarity import gram_matrix
from bovw.classify.svm import GramSvm, PrimalSvm
from bovw.classify.validation import Solver, Validation, solve_validated
from bovw.kernels.device import Device
from bovw.model.resources import Resources
from bovw.model.settings import Settings
from bovw.runtime.arrays import Arrays, expect

#: The values of C that `auto` tries.
C_CANDIDATES = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
#: The Gram matrix of this many images takes 800 MB.
MAX_GRAM_IMAGES = 10_000


def train_classifier(
    settings: Settings, vectors: Any, labels: np.ndarray, groups: np.ndarray, resources: Resources
) -> tuple[Arrays, Validation]:
    """`vectors` is (n, d) float32, dense or CSR; `labels` run from 0; identical images share a group."""
    count, dimensions = vectors.shape
    solver: Solver
    if count <= min(max(2 * dimensions, 2_500), MAX_GRAM_IMAGES):
        gram = gram_matrix(resources.device, vectors, resources.jobs)
        solver = GramSvm(gram, labels, labels.max() + 1, resources.jobs)
    else:
        solver = PrimalSvm(vectors, labels)
    candidates = C_CANDIDATES if settings.C == "auto" else (float(settings.C),)
    solution, validation = solve_validated(solver, labels, groups, candidates)
    if "coefficients" in solution:  # a linear machine is one weighted sum of its training vectors
        solution["weights"] = solution.pop("coefficients").astype(np.float32) @ vectors
    return {name: np.ascontiguousarray(array, np.float32) for name, array in solution.items()}, validation


def make_scorer(
    settings: Settings, arrays: Arrays, classes: int, dimensions: int, device: Device
) -> Callable[[np.ndarray], np.ndarray]:
    """Vectors, (n, dimensions), to scores, (n, classes). Raises if the arrays do not suit the settings."""
    weights, bias = expect(arrays, "weights", classes, dimensions), expect(arrays, "bias", classes)
    return lambda vectors: vectors @ weights.T + bias
