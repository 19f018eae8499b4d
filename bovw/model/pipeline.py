"""The pipeline: images and labels to a model, and a model and images to scores.

    fit:    sample descriptors → vocabulary → a vector for each training image → classifier
    score:  a vector for each image → classifier

Both take several settings or models at once, which is how a sweep shares its passes over the images. One
model is the case of one, so a sweep's point and an evaluation cannot differ.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bovw.classify.validation import Validation
from bovw.data.pictures import Picture, median_area
from bovw.features.networks.preprocessing import VIEWS
from bovw.model.classifiers import make_scorer, train_classifier
from bovw.model.deep import pin
from bovw.model.limits import check_classifier, check_job, check_vectors, is_sparse, vector_bytes
from bovw.model.resources import Resources
from bovw.model.settings import Settings
from bovw.model.streaming import Embedding, Stream
from bovw.model.vocabularies import learn_vocabularies
from bovw.runtime.arrays import Arrays

#: Settings share a pass over the training images for as long as their vectors fit in this.
_PASS_BYTES = 2**31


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

    import sklearn.svm  # noqa: F401  (here, so that the first variant's time does not include it)

    models = {}
    for embedding, vectors, seconds in _training_vectors(pictures, list(embeddings.values()), resources):
        seconds += sum(learned[channel.key("vocabulary")][1] for channel in embedding.settings.channels())
        for settings in variants:
            if settings.key("encoding") == embedding.settings.key("encoding"):
                start = time.perf_counter()
                classifier, validation = train_classifier(settings, vectors, targets, groups, resources)
                model = Model(settings, area, embedding.vocabularies, classes, classifier, validation)
                models[settings] = Timed(model, seconds + time.perf_counter() - start)
        del vectors
    return [models[settings] for settings in variants]


def score(models: Sequence[Model], pictures: Sequence[Picture], resources: Resources) -> list[Timed]:
    """(images, classes) float32 for each of the `models`, which come from one call of `fit`."""
    results = {}
    for has_crops, views in ((False, [None]), (True, range(VIEWS))):
        if group := [model for model in models if model.settings.used().get("ten_crop", False) == has_crops]:
            passes = [_score_view(group, pictures, resources, view) for view in views]
            for model, timed in zip(group, zip(*passes, strict=True), strict=True):
                scores, seconds = zip(*timed, strict=True)
                results[model] = Timed(np.mean(scores, axis=0), sum(seconds))
    return [results[model] for model in models]


def embed(
    pictures: Sequence[Picture],
    settings: Settings,
    resources: Resources,
    basis: Sequence[Picture] | None = None,
) -> np.ndarray:
    """(images, dimensions) float32, with no classifier. The vocabulary comes from `basis`, or from them."""
    settings, basis = pin(settings), sorted(basis or pictures, key=lambda picture: picture.digest)
    area = median_area(basis)
    learned = learn_vocabularies(basis, settings.channels(), area, resources)
    vocabularies = tuple(learned[channel.key("vocabulary")][0] for channel in settings.channels())
    stream = Stream([Embedding(settings, area, vocabularies)], resources)
    check_vectors(len(pictures), stream.dimensions[0])
    vectors = np.empty((len(pictures), stream.dimensions[0]), np.float32)
    for rows, (part,) in stream.run("Encoding images", pictures, lambda _, part: part):
        vectors[rows] = part
    return vectors


def _score_view(
    models: list[Model], pictures: Sequence[Picture], resources: Resources, view: int | None
) -> list[Timed]:
    stream = Stream(models, resources, view)
    scorers = [
        make_scorer(model.settings, model.classifier, len(model.classes), dimensions, resources.device)
        for model, dimensions in zip(models, stream.dimensions, strict=True)
    ]
    scores = [np.empty((len(pictures), len(model.classes)), np.float32) for model in models]
    for rows, parts in stream.run("Scoring images", pictures, lambda index, vectors: scorers[index](vectors)):
        for whole, part in zip(scores, parts, strict=True):
            whole[rows] = part
    return list(map(Timed, scores, stream.seconds))


def _training_vectors(
    pictures: Sequence[Picture], embeddings: list[Embedding], resources: Resources
) -> Iterator[tuple[Embedding, Any, float]]:
    """Each embedding with its (images, dimensions) matrix, dense or CSR, and its seconds."""
    from scipy import sparse

    passes: list[list[Embedding]] = []
    room = 0
    for embedding, dimensions in zip(embeddings, Stream(embeddings, resources).dimensions, strict=True):
        check_classifier(embedding.settings, len(pictures), dimensions)  # a network's width is known only now
        size = vector_bytes(embedding.settings, len(pictures), dimensions)
        if size > room:
            passes.append([])
            room = _PASS_BYTES
        passes[-1].append(embedding)
        room -= size

    for sharing in passes:
        stream = Stream(sharing, resources)
        compress = [is_sparse(e.settings, n) for e, n in zip(sharing, stream.dimensions, strict=True)]
        stores: list[Any] = [
            [] if sparse_rows else np.empty((len(pictures), dimensions), np.float32)
            for sparse_rows, dimensions in zip(compress, stream.dimensions, strict=True)
        ]
        use = lambda index, vectors, compress=compress: _to_csr(vectors) if compress[index] else vectors  # noqa: E731
        for rows, parts in stream.run("Encoding training images", pictures, use):
            for store, part in zip(stores, parts, strict=True):
                if isinstance(store, list):
                    store.append(part)
                else:
                    store[rows] = part
        for embedding, seconds in zip(sharing, stream.seconds, strict=True):
            store = stores.pop(0)
            yield embedding, sparse.vstack(store, "csr") if isinstance(store, list) else store, seconds


def _to_csr(vectors: np.ndarray) -> Any:
    from scipy import sparse

    # Searching booleans is several times quicker than the constructor's search of floats.
    filled = np.flatnonzero(vectors != 0)
    starts = np.searchsorted(filled, np.arange(len(vectors) + 1) * vectors.shape[1]).astype(np.int32)
    columns = (filled % vectors.shape[1]).astype(np.int32)
    return sparse.csr_array((vectors.ravel()[filled], columns, starts), shape=vectors.shape)
