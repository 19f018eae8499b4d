"""Nearest neighbours: an image takes the label of the training images closest to it."""

import numpy as np

from bovw.runtime.arrays import Arrays


def neighbour_scores(closeness: np.ndarray, labels: np.ndarray, classes: int, neighbours: int) -> np.ndarray:
    """(m, classes) from −squared distances, (m, n), to training images that have `labels`.

    With one neighbour, a class scores minus the distance to its nearest image. With more it scores their
    votes, and that distance only breaks ties.
    """
    distances = np.sqrt(
        -np.stack([closeness[:, labels == label].max(axis=1) for label in range(classes)], axis=1)
    )
    if neighbours == 1:
        return -distances
    voters = labels[np.argsort(-closeness, axis=1, kind="stable")[:, :neighbours]]
    votes = (voters[:, :, None] == np.arange(classes)).sum(axis=1)
    return votes - 0.5 * distances / np.maximum(distances.max(axis=1, keepdims=True), 1e-30)


class Neighbours:
    """A solver with nothing to solve: a solution only says which rows are the training images."""

    name = "neighbours"

    def __init__(self, closeness: np.ndarray, labels: np.ndarray, neighbours: int) -> None:
        self.closeness, self.labels, self.neighbours = closeness, labels, neighbours

    def solve(self, rows: np.ndarray, c: float) -> Arrays:
        return {"rows": rows}

    def score(self, solution: Arrays, rows: np.ndarray) -> np.ndarray:
        known = solution["rows"]
        closeness = self.closeness[np.ix_(rows, known)]
        return neighbour_scores(closeness, self.labels[known], self.labels.max() + 1, self.neighbours)
