"""From settings to the classifier: training it on pooled vectors, and scoring with what it learned."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bovw.classify import transforms
from bovw.classify.descent import HELD_SHARD_ROWS, HeldShard, ShardedSvm
from bovw.classify.neighbours import Neighbours, neighbour_scores
from bovw.classify.similarity import gram_matrix, similarity_to
from bovw.classify.svm import GramSvm, PrimalSvm
from bovw.classify.validation import Solver, Validation, assign_folds, assign_one_fold, solve_validated
from bovw.kernels.device import Device
from bovw.model.limits import MAX_LIBLINEAR_PAIRS, check_classifier, solved_width, takes_gram
from bovw.model.resources import Resources
from bovw.model.settings import Settings
from bovw.runtime.arrays import Arrays, expect
from bovw.runtime.errors import BovwError
from bovw.runtime.shards import Shard
from bovw.runtime.workers import Workers, slices

#: The values of C that `auto` tries.
C_CANDIDATES = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)


def train_classifier(
    settings: Settings, vectors: Any, labels: np.ndarray, groups: np.ndarray, resources: Resources
) -> tuple[Arrays, Validation]:
    """`vectors` is (n, d) float32, dense or CSR; `labels` run from 0; identical images share a group."""
    check_classifier(settings, *vectors.shape)
    arrays: Arrays = {}
    if hasattr(vectors, "tocsr") and not settings.is_plain_linear:
        vectors = vectors.toarray()
    if settings.tf_idf:
        arrays["idf"] = transforms.inverse_frequencies([vectors])
    vectors = transformed(settings, arrays, vectors)

    (count, dimensions), kernel, classes = vectors.shape, _kernel(settings), int(labels.max()) + 1
    solver: Solver
    if kernel == "linear" and not takes_gram(settings, count, dimensions, classes):
        if count * (classes - 1) > MAX_LIBLINEAR_PAIRS:
            order = np.random.default_rng(0).permutation(count)
            vectors, labels, groups = vectors[order], labels[order], groups[order]
            shards = [HeldShard(vectors, rows) for rows in slices(count, HELD_SHARD_ROWS)]
            descent = ShardedSvm(shards, lambda part: part, labels, Workers(resources.jobs))
            return _descend(settings, arrays, descent, groups)
        solver = PrimalSvm(vectors, labels)
    else:
        gram = gram_matrix(resources.device, kernel, vectors, resources.jobs)
        if settings.classifier == "rbf":
            arrays["gamma"] = np.array(settings.gamma / (-gram.mean() or 1))
            gram = np.exp(gram * arrays["gamma"], out=gram)
        if settings.classifier == "nearest":
            solver = Neighbours(gram, labels, settings.neighbours)
        else:
            solver = GramSvm(gram, labels, classes, resources.workers)
    solution, validation = solve_validated(
        solver, labels, assign_folds(labels, groups), _candidates(settings)
    )

    if isinstance(solver, Neighbours):
        return arrays | {"support": vectors, "labels": labels}, validation
    if kernel != "linear":
        used = solution["coefficients"].any(axis=0)
        solution |= {"support": vectors[used], "coefficients": solution["coefficients"][:, used]}
    elif isinstance(solver, GramSvm):  # a linear machine is one weighted sum of its training vectors
        solution["weights"] = solution.pop("coefficients").astype(np.float32) @ vectors
    return {
        name: np.asarray(array, np.float32, "C") for name, array in (arrays | solution).items()
    }, validation


def train_on_shards(
    settings: Settings, shards: list[Shard], labels: np.ndarray, groups: np.ndarray, resources: Resources
) -> tuple[Arrays, Validation]:
    """`train_classifier` for a linear SVM whose vectors are on disk."""
    arrays: Arrays = {}
    if settings.tf_idf:
        arrays["idf"] = transforms.inverse_frequencies(shard.read() for shard in shards)
    solver = ShardedSvm(shards, partial(transformed, settings, arrays), labels, resources.workers)
    return _descend(settings, arrays, solver, groups)


def _descend(
    settings: Settings, arrays: Arrays, solver: ShardedSvm, groups: np.ndarray
) -> tuple[Arrays, Validation]:
    folds = assign_one_fold(solver.labels, groups)
    solution, validation = solve_validated(solver, solver.labels, folds, _candidates(settings))
    return {name: array.astype(np.float32) for name, array in (arrays | solution).items()}, validation


def make_scorer(
    settings: Settings, arrays: Arrays, classes: int, dimensions: int, device: Device
) -> Callable[[np.ndarray], np.ndarray]:
    """Vectors, (n, dimensions), to scores, (n, classes). Raises if the arrays do not suit the settings."""
    if settings.tf_idf:
        expect(arrays, "idf", dimensions)
    if _kernel(settings) == "linear":
        weights = expect(arrays, "weights", classes, solved_width(settings, dimensions))
        bias = expect(arrays, "bias", classes)
        return lambda vectors: transformed(settings, arrays, vectors) @ weights.T + bias

    support = expect(arrays, "support", None, dimensions).astype(np.float32, copy=False)
    to_support = similarity_to(device, _kernel(settings), support)

    def compare(vectors: np.ndarray) -> np.ndarray:
        return to_support(transformed(settings, arrays, vectors))

    if settings.classifier == "nearest":
        labels = expect(arrays, "labels", len(support))
        if not np.array_equal(np.unique(labels), np.arange(classes)):
            raise BovwError("the array 'labels' does not match the classes")
        return lambda vectors: neighbour_scores(compare(vectors), labels, classes, settings.neighbours)
    coefficients, bias = (
        expect(arrays, "coefficients", classes, len(support)),
        expect(arrays, "bias", classes),
    )
    if settings.classifier == "rbf":
        gamma = expect(arrays, "gamma")
        return lambda vectors: np.exp(gamma * compare(vectors)) @ coefficients.T + bias
    return lambda vectors: compare(vectors) @ coefficients.T + bias


def _candidates(settings: Settings) -> tuple[float, ...]:
    return C_CANDIDATES if settings.used().get("C") == "auto" else (settings.used().get("C", 0),)


def _kernel(settings: Settings) -> str:
    if settings.classifier in ("rbf", "nearest"):
        return "distance"
    return "linear" if settings.is_mapped else settings.classifier


def transformed(settings: Settings, arrays: Arrays, vectors: Any) -> Any:
    if settings.is_additive and vectors.min() < 0:
        raise BovwError(
            f"Negative values in data: the {settings.classifier} kernel is for histograms. Use linear."
        )
    if settings.tf_idf:
        vectors = transforms.reweight(vectors, arrays["idf"], order=1 if settings.is_additive else 2)
    return transforms.feature_map(vectors, settings.classifier) if settings.is_mapped else vectors
