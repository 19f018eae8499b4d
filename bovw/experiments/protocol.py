"""Which images train and which test, and how often."""

import os
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from bovw.data.dataset import TRAIN_SHARE, Dataset, Split, random_split
from bovw.data.layouts import open_dataset
from bovw.data.listing import count, some
from bovw.data.pictures import Picture, read_pictures, readable
from bovw.model import values
from bovw.runtime.cache import fingerprint
from bovw.runtime.errors import BovwError
from bovw.runtime.workers import Workers

Data: TypeAlias = str | os.PathLike[str] | Dataset


@dataclass(frozen=True)
class Protocol:
    """Without `splits`, a dataset's own splits are used, and one that has none gets one random split."""

    splits: int | None = None  #: random splits of all the images
    train_per_class: int | None = None  #: by default all of a given split's, or 80% of each class
    seeds: int = 1  #: runs of each split, with consecutive seeds
    separate_duplicates: bool = False  #: let identical files fall on both sides, as published protocols do

    def __post_init__(self) -> None:
        for name, value in self.arguments().items():
            if value is not None or name == "seeds":
                most = 10**9 if name == "train_per_class" else 1000
                object.__setattr__(self, name, values.whole(1, most).read(name, value))

    def count_training(self, dataset: Dataset) -> int:
        """About how many images a run trains on, known before any is read."""
        if self.splits or not dataset.splits:
            most = round(TRAIN_SHARE * len(dataset.paths))
        else:
            most = len(dataset.splits[0].train)
        return (
            min(self.train_per_class * len(dataset.classes), len(dataset.paths))
            if self.train_per_class
            else most
        )

    def arguments(self) -> dict[str, int | None]:
        """As `evaluate` and `sweep` take it."""
        return {"splits": self.splits, "train_per_class": self.train_per_class, "seeds": self.seeds}


class Trial(NamedTuple):
    """One run's seed and rows of the dataset."""

    seed: int
    train: np.ndarray
    test: np.ndarray


class Corpus:
    """A dataset whose images have been read."""

    def __init__(
        self,
        data: Data,
        *,
        colour: bool,
        jobs: int | Workers,
        skip_unreadable: bool,
        expected: str | None = None,
    ) -> None:
        """With `expected`, images or labels that have another fingerprint are refused."""
        self.dataset = dataset = open_dataset(data)
        found = read_pictures(dataset.paths, colour=colour, jobs=jobs)
        self.pictures: dict[int, Picture] = readable(found, skip=skip_unreadable)
        self.skipped = [str(path) for row, path in enumerate(dataset.paths) if row not in self.pictures]
        self.splits = [Split(*map(self._in_order, split)) for split in dataset.splits]
        self.rows = self._in_order(np.arange(len(dataset.paths)))
        self.fingerprint = fingerprint(
            *map(self.contents, (self.rows, *(rows for s in self.splits for rows in s)))
        )
        if expected not in (None, self.fingerprint):
            raise BovwError(
                f"The images, labels or splits of {dataset.root} are not those of the recorded run. "
                "Give the original data with --data."
            )

    def labels(self, rows: np.ndarray) -> list[str]:
        return [self.dataset.labels[row] for row in rows.tolist()]

    def truth(self, rows: np.ndarray, classes: tuple[str, ...]) -> np.ndarray:
        """Each row's index in the sorted `classes`."""
        return np.searchsorted(np.array(classes, object), np.array(self.labels(rows), object))

    def select(self, rows: np.ndarray) -> list[Picture]:
        return [self.pictures[row] for row in rows.tolist()]

    def digests(self, rows: np.ndarray) -> list[str]:
        return [picture.digest for picture in self.select(rows)]

    def contents(self, rows: np.ndarray) -> str:
        """A hash of these images and their labels."""
        return fingerprint(self.digests(rows), self.labels(rows))

    def trials(self, protocol: Protocol, seed: int) -> list[Trial]:
        """The runs of a protocol. Their seeds count up from `seed`, and so do those of random splits."""
        if protocol.splits or not self.splits:
            splits = [self._draw(self.rows, protocol, seed + index) for index in range(protocol.splits or 1)]
            repeats = [
                (seed + n * len(splits) + i, s) for n in range(protocol.seeds) for i, s in enumerate(splits)
            ]
            trials = [Trial(run_seed, *split) for run_seed, split in repeats]
        else:
            trials = [
                Trial(run_seed, self._thin(split.train, protocol.train_per_class, run_seed), split.test)
                for run_seed in range(seed, seed + protocol.seeds)
                for split in self.splits
            ]
        classes = {label for trial in trials for rows in trial[1:] for label in self.labels(rows)}
        for trial in trials:
            if untrained := sorted(classes - set(self.labels(trial.train))):
                raise BovwError(
                    f"There is no training image of {some(untrained)}. Add some, or use --splits."
                )
            if not len(trial.test):
                raise BovwError("There is no readable test image. Add some, or use --splits to split anew.")
        return trials

    def describe(self, protocol: Protocol) -> str:
        """The protocol in words."""
        if protocol.splits or not self.splits:
            share = f"{protocol.train_per_class:,} images" if protocol.train_per_class else "80%"
            text = f"{count(protocol.splits or 1, 'random split')}, training on {share} of each class"
            text += "" if protocol.splits else " (the dataset has no split of its own)"
        else:
            text = "the dataset's own " + ("split" if len(self.splits) == 1 else f"{len(self.splits)} splits")
            text += (
                f", training on {protocol.train_per_class:,} images of each class"
                if protocol.train_per_class
                else ""
            )
        return text + (f", {protocol.seeds} seeds" if protocol.seeds > 1 else "")

    def _in_order(self, rows: np.ndarray) -> np.ndarray:
        """The readable ones, ordered by content so that the layout on disk cannot matter."""
        kept = [row for row in rows.tolist() if row in self.pictures]
        return np.array(
            sorted(kept, key=lambda row: (self.pictures[row].digest, self.dataset.labels[row])), np.intp
        )

    def _draw(self, rows: np.ndarray, protocol: Protocol, seed: int) -> Split:
        split = random_split(
            self.labels(rows),
            self.digests(rows),
            seed=seed,
            train_per_class=protocol.train_per_class,
            keep_duplicates_together=not protocol.separate_duplicates,
        )
        return Split(rows[split.train], rows[split.test])

    def _thin(self, rows: np.ndarray, per_class: int | None, seed: int) -> np.ndarray:
        """`per_class` of each class. For one seed, a smaller number gives a subset of a larger one's."""
        if per_class is None:
            return rows
        shuffled = rows[np.random.default_rng(seed).permutation(len(rows))]
        labels = np.array(self.labels(shuffled))
        members = {str(label): shuffled[labels == label] for label in np.unique(labels)}
        if short := [
            f"{label!r} has {len(found):,}" for label, found in members.items() if len(found) < per_class
        ]:
            raise BovwError(
                f"Cannot train on {per_class:,} images a class: in the dataset's training split, "
                f"{some(short)}. Ask for fewer, or use --splits to draw from all the images."
            )
        return self._in_order(np.concatenate([found[:per_class] for found in members.values()]))
