"""One-against-rest linear SVMs on shards of vectors, by scikit-learn's stochastic gradient descent.

It minimises the same hinge loss as the exact solvers, one shard at a time. The step falls linearly to zero,
which settles the weights as averaging them would, at half the work.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bovw.runtime.arrays import Arrays
from bovw.runtime.progress import stage
from bovw.runtime.shards import Shard
from bovw.runtime.workers import Workers, slices

#: Vectors are scaled to a mean squared length of 1, so one step suits all.
_FIRST_STEP = 1.0
#: Passes over the shards: enough to show each class's SVM this many vectors, within these bounds.
_VECTORS_SEEN, _FEWEST_PASSES, _MOST_PASSES = 100_000, 3, 40
#: Reading a shard takes about as long as five classes' steps on it.
_CLASSES_A_TASK = 64
#: In memory: enough to outweigh the millisecond that each call costs, and few enough for the step to fall.
HELD_SHARD_ROWS = 12_500


class HeldShard(NamedTuple):
    """Rows of vectors that are in memory."""

    vectors: Any
    rows: slice

    def read(self) -> Any:
        return self.vectors[self.rows]


class ShardedSvm:
    """`transform` is applied to each shard as it is read. Rows must be in a random order."""

    name = "sgd"

    def __init__(
        self,
        shards: Sequence[Shard | HeldShard],
        transform: Callable[[Any], Any],
        labels: np.ndarray,
        workers: Workers,
    ) -> None:
        self.shards, self.transform, self.labels, self.workers = shards, transform, labels, workers

    def solve(self, rows: np.ndarray, c: float) -> Arrays:
        from sklearn import config_context
        from sklearn.linear_model import SGDClassifier

        labels, transform, classes = np.full(len(self.labels), -1), self.transform, self.labels.max() + 1
        labels[rows] = self.labels[rows]
        first = transform(self.shards[0].read())
        length = float(np.sqrt((first * first).sum() / first.shape[0])) or 1
        c *= length**2  # the same problem, for the scaled vectors

        def descend(item: tuple[Shard | HeldShard, dict[int, Any], float, int]) -> dict[int, Any]:
            shard, svms, step, seed = item
            vectors, own = transform(shard.read()) * np.float32(1 / length), labels[shard.rows]
            if (own < 0).any():
                vectors, own = vectors[np.flatnonzero(own >= 0)], own[own >= 0]
            with config_context(assume_finite=True, skip_parameter_validation=True):
                for label, svm in svms.items():
                    svm.eta0, svm.random_state = step, seed
                    svm.partial_fit(vectors, own == label, classes=[False, True])
            return svms

        options = {"loss": "hinge", "alpha": 1 / (c * len(rows)), "learning_rate": "constant"}
        groups = [
            {label: SGDClassifier(**options) for label in range(classes)[part]}
            for part in slices(classes, min(-(-classes // self.workers.count), _CLASSES_A_TASK))
        ]
        passes = min(max(-(-_VECTORS_SEEN // len(rows)), _FEWEST_PASSES), _MOST_PASSES)
        turns = [shard for shard in self.shards if (labels[shard.rows] >= 0).any()] * passes
        # Steps shorten with the root of the descent's length, or their noise stays in the weights.
        first_step = min(_FIRST_STEP * min(_VECTORS_SEEN / (passes * len(rows)), 1) ** 0.5, c)
        with stage("Descending through shards", len(turns)) as advance, self.workers.sharing(descend) as run:
            for turn, shard in enumerate(turns):
                step = first_step * (1 - turn / len(turns))
                groups = list(run((shard, svms, step, turn) for svms in groups))
                advance(1)
        svms = [svm for group in groups for svm in group.values()]
        return {
            "weights": np.vstack([s.coef_ for s in svms]) / length,
            "bias": np.hstack([s.intercept_ for s in svms]),
        }

    def score(self, solution: Arrays, rows: np.ndarray) -> np.ndarray:
        """`rows` are in order."""
        transform = self.transform

        def score_shard(item: tuple[Shard | HeldShard, np.ndarray]) -> np.ndarray:
            return transform(item[0].read()[item[1]]) @ solution["weights"].T + solution["bias"]

        parts = [(s, rows[(rows >= s.rows.start) & (rows < s.rows.stop)] - s.rows.start) for s in self.shards]
        return np.concatenate(list(self.workers.map(score_shard, (part for part in parts if len(part[1])))))
