"""Cross-validation inside the training images. It sets the temperature and, if asked, C."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from bovw.classify.calibration import fit_temperature
from bovw.runtime.arrays import Arrays
from bovw.runtime.progress import stage

FOLDS = 3
#: Ample to fit a temperature and to compare values of C.
MAX_HELD_OUT = 10_000


class Solver(Protocol):
    """A classifier that holds the training set and can be fitted to any rows of it."""

    name: str

    def solve(self, rows: np.ndarray, c: float) -> Arrays: ...

    def score(self, solution: Arrays, rows: np.ndarray) -> np.ndarray: ...


class Validation(NamedTuple):
    """What the held-out folds showed."""

    solver: str
    c: float
    temperature: float
    accuracy: float | None  #: mean class accuracy; None if no class has two images
    standard_error: float | None


def assign_folds(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Deal each class's groups of identical images round the folds. −1 marks one that is never held out."""
    folds = np.full(len(labels), -1)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        distinct, rank = np.unique(groups[members], return_inverse=True)
        if len(distinct) > 1:
            folds[members] = rank % FOLDS
    return folds


def assign_one_fold(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For a solver that is too costly to run for every fold: the first fold alone, thinned evenly."""
    folds = assign_folds(labels, groups)
    first = np.unique(groups[folds == 0])
    return np.where((folds == 0) & np.isin(groups, first[:: len(first) // MAX_HELD_OUT + 1]), 0, -1)


def solve_validated(
    solver: Solver, labels: np.ndarray, folds: np.ndarray, candidates: Sequence[float]
) -> tuple[Arrays, Validation]:
    """Solve on every row, with the first of the `candidates` for C that does best on held-out folds."""
    rows = np.flatnonzero(folds >= 0)
    held, truth, trials = folds[rows], labels[rows], []
    with stage("Classifier", len(set(held)) * len(candidates) + 1) as advance:
        for c in candidates:
            scores = np.zeros((len(rows), labels.max() + 1))
            for fold in np.unique(held):
                scores[held == fold] = solver.score(
                    solver.solve(np.flatnonzero(folds != fold), c), rows[held == fold]
                )
                advance(1)
            accuracy = mean_class_accuracy(scores.argmax(axis=1), truth) if len(rows) else (None, None)
            trials.append(Validation(solver.name, c, fit_temperature(scores, truth), *accuracy))
        best = max(trials, key=lambda trial: trial.accuracy or 0)
        solution = solver.solve(np.arange(len(labels)), best.c)
        advance(1)
    return solution, best


def mean_class_accuracy(predicted: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The mean recall of the classes in `labels`, and its standard error over draws of the images."""
    sizes, hits = np.bincount(labels), np.bincount(labels, predicted == labels)
    sizes, hits = sizes[sizes > 0], hits[sizes > 0]
    # One more hit and one more miss, shared among the classes, keep a perfect score from claiming no error.
    smoothed = (hits + 1 / len(sizes)) / (sizes + 2 / len(sizes))
    variance = (smoothed * (1 - smoothed) / sizes).sum() / len(sizes) ** 2
    return float((hits / sizes).mean()), float(np.sqrt(variance))
