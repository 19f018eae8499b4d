"""The pipeline: images and labels to a model, and a model and images to scores.

    fit:    sample descriptors → vocabulary → a vector for each training image → classifier
    score:  a vector for each image → classifier

Both take several settings or models at once, which is how a sweep shares its passes over the images. One
model is the case of one, so a sweep's point and an evaluation cannot differ.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from bovw.classify.validation import Validation
from bovw.data.pictures import Picture, median_area
from bovw.features.networks.preprocessing import VIEWS
from bovw.model.classifiers import make_scorer, train_classifier, train_on_shards
from bovw.model.deep import pin
from bovw.model.gathering import gather_in_memory, gather_on_disk
from bovw.model.limits import check_classifier, check_job, check_vectors, goes_to_disk
from bovw.model.resources import Resources
from bovw.model.settings import Settings
from bovw.model.streaming import Embedding, Stream
from bovw.model.vocabularies import learn_embedding, learn_vocabularies
from bovw.runtime.arrays import Arrays


@dataclass(frozen=True, eq=False)
class Model(Embedding):
    """A trained pipeline: plain data, which is what the model file holds."""

    classes: tuple[Any, ...]
    classifier: Arrays
    validation: Validation

    def _repr_html_(self) -> str:
        from bovw.report.notebook import model_html

        return model_html(self)


class Timed(NamedTuple):
    """A result, and the seconds that it would have taken with no other settings beside it and no cache."""

    value: Any
    seconds: float


def fit(
    pictures: Sequence[Picture], labels: Sequence[Any], variants: Sequence[Settings], resources: Resources
) -> list[Timed]:
    """A `Model` for each of the `variants`."""
    classes, variants = tuple(sorted(set(labels))), [pin(settings) for settings in variants]
    for settings in variants:
        check_job(settings, len(pictures), len(classes))
    # In order of content, so that neither file names nor the order of a listing can change the model.
    order = sorted(range(len(pictures)), key=lambda row: (pictures[row].digest, labels[row]))
    index = {label: number for number, label in enumerate(classes)}
    pictures, targets = [pictures[row] for row in order], np.array([index[labels[row]] for row in order])
    groups = np.unique([picture.digest for picture in pictures], return_inverse=True)[1]
    area = median_area(pictures)

    learned = learn_vocabularies(pictures, [c for v in variants for c in v.channels()], area, resources)
    embeddings: dict[str, Embedding] = {}
    for settings in variants:
        vocabularies = tuple(learned[channel.key("vocabulary")][0] for channel in settings.channels())
        embeddings.setdefault(settings.key("encoding"), Embedding(settings, area, vocabularies))

    widths = dict(zip(embeddings, Stream(list(embeddings.values()), resources).dimensions, strict=True))
    in_memory: dict[Embedding, list[Settings]] = {}
    on_disk: list[tuple[Embedding, Settings]] = []
    for settings in dict.fromkeys(variants):
        key = settings.key("encoding")
        check_classifier(settings, len(pictures), widths[key])  # a network's width is known only now
        if goes_to_disk(settings, len(pictures), widths[key]):
            on_disk.append((embeddings[key], settings))
        else:
            in_memory.setdefault(embeddings[key], []).append(settings)

    import sklearn.svm  # noqa: F401  (here, so that the first variant's time does not include it)

    models = {}

    def train(embedding: Embedding, settings: Settings, trainer: Any, vectors: Any, seconds: float) -> None:
        seconds += sum(learned[channel.key("vocabulary")][1] for channel in settings.channels())
        start = time.perf_counter()
        classifier, validation = trainer(settings, vectors, targets, groups, resources)
        model = Model(settings, area, embedding.vocabularies, classes, classifier, validation)
        models[settings] = Timed(model, seconds + time.perf_counter() - start)

    for embedding, vectors, seconds in gather_in_memory(pictures, list(in_memory), resources):
        for settings in in_memory[embedding]:
            train(embedding, settings, train_classifier, vectors, seconds)
        del vectors
    for embedding, settings in on_disk:
        with gather_on_disk(pictures, replace(embedding, settings=settings), resources) as (shards, seconds):
            train(embedding, settings, train_on_shards, shards, seconds)
    return [models[settings] for settings in variants]


def score(models: Sequence[Model], pictures: Sequence[Picture], resources: Resources) -> list[Timed]:
    """(images, classes) float32 for each of the `models`, which come from one call of `fit`."""
    results: dict[Model, Timed] = {}
    for has_crops, views in ((False, [None]), (True, list(range(VIEWS)))):
        if group := [model for model in models if model.settings.used().get("ten_crop", False) == has_crops]:
            scores = np.zeros((len(group), len(pictures), len(group[0].classes)), np.float32)
            seconds = np.zeros(len(group))
            for view in views:
                stream = _ScoringStream(group, resources, view)
                for rows, parts in stream.run("Scoring images", pictures, stream.score):
                    scores[:, rows] += np.array(parts) / len(views)
                seconds += stream.seconds
            results.update(zip(group, map(Timed, scores, seconds.tolist()), strict=True))
    return [results[model] for model in models]


def embed(
    pictures: Sequence[Picture],
    settings: Settings,
    resources: Resources,
    basis: Sequence[Picture] | None = None,
) -> np.ndarray:
    """(images, dimensions) float32, with no classifier. The vocabulary comes from `basis`, or from them."""
    basis = sorted(basis or pictures, key=lambda picture: picture.digest)
    stream = Stream([learn_embedding(basis, pin(settings), resources)], resources)
    check_vectors(len(pictures), stream.dimensions[0])
    vectors = np.empty((len(pictures), stream.dimensions[0]), np.float32)
    for rows, (part,) in stream.run("Encoding images", pictures, lambda _, part: part):
        vectors[rows] = part
    return vectors


class _ScoringStream(Stream):
    def __init__(self, models: Sequence[Model], resources: Resources, view: int | None) -> None:
        super().__init__(models, resources, view)
        self._scorers = [
            make_scorer(model.settings, model.classifier, len(model.classes), dimensions, resources.device)
            for model, dimensions in zip(models, self.dimensions, strict=True)
        ]

    def score(self, index: int, vectors: np.ndarray) -> np.ndarray:
        return self._scorers[index](vectors)
