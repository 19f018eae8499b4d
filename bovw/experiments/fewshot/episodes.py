"""Episodes: a few classes, a few labelled images of each (the support), and others to label (the queries)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bovw.experiments.fewshot.pools import Pool
from bovw.model import values


class Episode(NamedTuple):
    """Indices into a pool, class by class."""

    support: np.ndarray  #: (ways, shots)
    queries: np.ndarray  #: (ways, queries)

    def accuracy(self, scores: np.ndarray) -> float:
        """`scores` is (ways · queries, ways), for the queries in order."""
        return float(np.mean(scores.argmax(axis=1) == labels_of(self.queries)))


def labels_of(images: np.ndarray) -> np.ndarray:
    """The class of each entry of `images.ravel()`, which is its row."""
    return np.repeat(np.arange(len(images)), images.shape[1])


def draw_images(pool: Pool, ways: int, images: int, rng: np.random.Generator) -> np.ndarray:
    """(ways, images): distinct images of distinct classes."""
    members = list(pool.members.values())
    chosen = rng.choice(len(members), ways, replace=False)
    return np.array([rng.choice(members[index], images, replace=False) for index in chosen])


@dataclass(frozen=True)
class Task:
    ways: int = 5
    shots: int = 5
    queries: int = 15
    episodes: int = 1000

    def __post_init__(self) -> None:
        limits = {"ways": (2, 1000), "shots": (1, 1000), "queries": (1, 1000), "episodes": (2, 100_000)}
        for name, limit in limits.items():
            object.__setattr__(self, name, values.whole(*limit).read(name, getattr(self, name)))

    def __str__(self) -> str:
        return f"{self.ways}-way {self.shots}-shot"

    def draw(self, pool: Pool, seed: int) -> list[Episode]:
        """Fewer episodes are the first of more, for one seed."""
        images, rng = self.shots + self.queries, np.random.default_rng([seed, 1])
        pool.check(f"A {self} episode with {self.queries:,} queries a class", self.ways, images)
        drawn = (draw_images(pool, self.ways, images, rng) for _ in range(self.episodes))
        return [Episode(one[:, : self.shots], one[:, self.shots :]) for one in drawn]


class Score(NamedTuple):
    task: Task
    accuracies: np.ndarray  #: (episodes,)

    @property
    def accuracy(self) -> float:
        return float(self.accuracies.mean())

    @property
    def ci95(self) -> float:
        """Half of the mean's 95% interval over episodes, for this split of the classes."""
        return float(1.96 * self.accuracies.std() / np.sqrt(len(self.accuracies)))
