"""How datasets differ, as Zhou et al. measured it for Places, SUN and ImageNet (NIPS 2014).

In each trial every set offers one pair of images of one class, and the closest pair wins.

- Diversity: the pair is two random images. A varied set seldom wins, and scores 1 − its share of wins.
- Density: the pair is a random image and its fifth nearest neighbour. A set scores its share of wins.

Zhou et al. asked people which pair was closest. We measure it between pooled vectors.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bovw.classify.similarity import gram_matrix
from bovw.classify.validation import mean_class_accuracy
from bovw.data.likeness import SAME_PICTURE, signature, thumbnail
from bovw.data.names import plain_name
from bovw.data.pictures import Picture
from bovw.experiments.protocol import Corpus, Data, Protocol
from bovw.experiments.running import split_options
from bovw.model import pipeline, presets
from bovw.model.parts import needs_colour
from bovw.model.resources import Resources
from bovw.model.settings import Settings
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import log
from bovw.runtime.workers import parallel_map

NEIGHBOUR = 5
TRIALS = 20_000
#: Of each set, for density and diversity. More are drawn only to give each class enough for a neighbour.
MAX_IMAGES = 1500


@dataclass(frozen=True, repr=False)
class Comparison:
    """Lists follow the order of `names`."""

    names: list[str]
    shared_classes: list[str]  #: in plain words
    density: list[float]
    diversity: list[float]
    n_compared: int  #: images of each set behind those two
    accuracy: list[list[float]] | None  #: by training set, then test set; None if there is nothing to test
    n_train: int  #: images of each set behind that

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        from bovw.report.text import comparison_text

        return comparison_text(self)


def compare(datasets: Sequence[Data], preset: str | Settings = presets.DEFAULT, **options: Any) -> Comparison:
    """Relative density and diversity, and the accuracy of training on each set and testing on each.

    Classes are shared if their names are the same plain words, such as `LivingRoom` and `l/living_room`. All
    sets give each class the same number of images. `options` are those of `evaluate`.
    """
    if isinstance(datasets, str) or not hasattr(datasets, "__len__") or len(datasets) < 2:
        raise BovwError("Give two or more datasets to compare.")
    changes, running = split_options(options)
    settings, skip = presets.resolve(preset, **changes), running.pop("skip_unreadable", False)
    resources = Resources(**running)
    corpora = [
        Corpus(data, colour=needs_colour(settings), jobs=resources.workers, skip_unreadable=skip)
        for data in datasets
    ]
    everything = [_by_class(corpus, corpus.rows) for corpus in corpora]
    shared = sorted(set.intersection(*map(set, everything)))

    groups = [[classes[name] for classes in everything] for name in shared]
    groups = [group for group in groups if min(map(len, group)) > NEIGHBOUR]
    groups = groups or [[corpus.select(corpus.rows) for corpus in corpora]]
    if min(map(len, groups[0])) <= NEIGHBOUR:
        raise BovwError(f"Each dataset needs {NEIGHBOUR + 1} images or more, to find a fifth neighbour.")
    rng, most = np.random.default_rng(settings.seed), max(MAX_IMAGES // len(groups), NEIGHBOUR + 1)
    groups = [_equal_draws(group, most, rng) for group in groups]
    pictures = [picture for group in groups for offer in group for picture in offer]
    vectors, scores = pipeline.embed(pictures, settings, resources), []
    for group in groups:
        own, vectors = np.split(vectors, [len(group) * len(group[0])])
        distances = [-gram_matrix(resources.device, "distance", one, 1) for one in np.split(own, len(group))]
        scores.append(density_and_diversity(np.array(distances), rng))
    density, diversity = np.mean(scores, axis=0).tolist()

    names = [corpus.dataset.name for corpus in corpora]
    names = [f"{name} ({n})" if names.count(name) > 1 else name for n, name in enumerate(names, 1)]
    crossed = _cross_accuracy(corpora, shared, settings, resources)
    return Comparison(names, shared, density, diversity, len(pictures) // len(corpora), *crossed)


def density_and_diversity(distances: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each set's two scores, from the distances between its images, (sets, n, n). Ties share the win."""
    sets, size, _ = distances.shape
    each, first = np.arange(sets), rng.integers(size, size=(TRIALS, sets))
    other = (first + rng.integers(1, size, first.shape)) % size
    neighbours = np.partition(distances, NEIGHBOUR, axis=2)[:, :, NEIGHBOUR]  # an image is its own nearest

    def wins(offers: np.ndarray) -> np.ndarray:
        closest = offers == offers.min(axis=1, keepdims=True)
        return (closest / closest.sum(axis=1, keepdims=True)).mean(axis=0)

    return wins(neighbours[each, first]), 1 - wins(distances[each, first, other])


def _cross_accuracy(
    corpora: list[Corpus], shared: list[str], settings: Settings, resources: Resources
) -> tuple[list[list[float]] | None, int]:
    if len(shared) < 2:
        return None, 0
    trials = [corpus.trials(Protocol(), settings.seed)[0] for corpus in corpora]
    trains = [_by_class(corpus, trial.train) for corpus, trial in zip(corpora, trials, strict=True)]
    tests = [_by_class(corpus, trial.test) for corpus, trial in zip(corpora, trials, strict=True)]
    classes = [name for name in shared if all(one[name] for one in trains + tests)]
    if len(classes) < 2:
        return None, 0
    rng = np.random.default_rng(settings.seed)
    drawn = [_equal_draws([train[name] for train in trains], MAX_IMAGES, rng) for name in classes]
    used = [picture for offers in drawn for offer in offers for picture in offer]
    used += [picture for test in tests for name in classes for picture in test[name]]
    looks = parallel_map(lambda picture: signature(thumbnail(picture.source)), used, resources.jobs)
    signatures = dict(zip(used, looks, strict=True))
    table = []
    for by_class in zip(*drawn, strict=True):
        training, labels = _labelled(by_class)
        (fitted,) = pipeline.fit(training, labels.tolist(), [settings], resources)
        is_new, row = _new_to(training, signatures), []
        for corpus, test in zip(corpora, tests, strict=True):
            pictures, truth = _labelled([list(filter(is_new, test[name])) for name in classes])
            if not pictures:
                log.warning(f"Every test image of {corpus.dataset.name} is a copy of a training image.")
                return None, 0
            scores = pipeline.score([fitted.value], pictures, resources)[0].value
            row.append(mean_class_accuracy(scores.argmax(axis=1), truth)[0])
        table.append(row)
    return table, len(training)


def _new_to(training: list[Picture], signatures: dict[Picture, np.ndarray]) -> Callable[[Picture], bool]:
    """Sets borrow from each other, at other sizes, and a copy of a training image tests nothing."""
    digests = {picture.digest for picture in training}  # a flat picture's signature resembles nothing
    seen = np.array([signatures[picture] for picture in training])
    return lambda picture: picture.digest not in digests and (seen @ signatures[picture]).max() < SAME_PICTURE


def _by_class(corpus: Corpus, rows: np.ndarray) -> dict[str, list[Picture]]:
    names, classes = {label: plain_name(label) for label in corpus.dataset.classes}, defaultdict(list)
    for label, picture in zip(corpus.labels(rows), corpus.select(rows), strict=True):
        classes[names[label]].append(picture)
    return classes


def _equal_draws(offers: list[list[Picture]], most: int, rng: np.random.Generator) -> list[list[Picture]]:
    size = min(most, *map(len, offers))
    return [[offer[row] for row in rng.choice(len(offer), size, replace=False)] for offer in offers]


def _labelled(by_class: Sequence[list[Picture]]) -> tuple[list[Picture], np.ndarray]:
    labels = np.repeat(np.arange(len(by_class)), [len(pictures) for pictures in by_class])
    return [picture for pictures in by_class for picture in pictures], labels
