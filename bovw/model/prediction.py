"""Labelling any number of images with a model, in bounded memory."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bovw.classify.calibration import probabilities
from bovw.data.images import ImageSource, UnreadableImage
from bovw.data.pictures import Picture, read_pictures, readable
from bovw.model.parts import needs_colour
from bovw.model.pipeline import Model, score
from bovw.model.resources import Resources
from bovw.runtime.progress import stage
from bovw.runtime.workers import slices


class Prediction(NamedTuple):
    image: ImageSource
    labels: list[Any]  #: best first
    probabilities: list[float]


def score_images(
    model: Model, sources: Sequence[ImageSource], resources: Resources, *, skip_unreadable: bool = False
) -> Iterator[tuple[list[ImageSource], np.ndarray]]:
    """Some readable images at a time, and their scores, (images, classes). The rest are named last."""
    found: list[Picture | UnreadableImage] = []
    with stage("Labelling images", len(sources)) as advance:
        for rows in slices(len(sources), 512 * resources.workers.count):  # few enough to decode each once
            found += read_pictures(sources[rows], colour=needs_colour(model.settings), jobs=resources.workers)
            pictures = [one for one in found[rows] if isinstance(one, Picture)]
            yield [picture.source for picture in pictures], score([model], pictures, resources)[0].value
            for picture in pictures:
                picture.kept = None
            advance(rows.stop - rows.start)
    readable(found, skip=skip_unreadable)


def predict(
    model: Model,
    sources: Sequence[ImageSource],
    resources: Resources,
    *,
    top: int = 5,
    skip_unreadable: bool = False,
) -> list[Prediction]:
    """The `top` labels of each readable image."""
    return [
        Prediction(image, [model.classes[label] for label in best], chances[best].tolist())
        for images, scores in score_images(model, sources, resources, skip_unreadable=skip_unreadable)
        for image, best, chances in zip(
            images,
            rank_classes(scores, top),
            probabilities(scores, model.validation.temperature),
            strict=True,
        )
    ]


def rank_classes(scores: np.ndarray, top: int) -> np.ndarray:
    """(images, top) class indices, best first. Ties go to the lowest index, as in `argmax`."""
    return np.argsort(-scores, axis=1, kind="stable")[:, :top]
