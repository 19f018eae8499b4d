"""Labelling any number of images with a model, in bounded memory."""

from collections.abc import Sequence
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
) -> tuple[list[int], np.ndarray]:
    """The indices of the readable images, and their scores, (images, classes) float32."""
    found: list[Picture | UnreadableImage] = []
    scores = [np.empty((0, len(model.classes)), np.float32)]
    with stage("Labelling images", len(sources)) as advance:
        for rows in slices(len(sources), 1024):  # few enough that each is decoded once
            found += read_pictures(sources[rows], colour=needs_colour(model.settings), jobs=resources.jobs)
            pictures = [one for one in found[rows] if isinstance(one, Picture)]
            scores.append(score([model], pictures, resources)[0].value)
            for picture in pictures:
                picture.kept = None
            advance(rows.stop - rows.start)
    return list(readable(found, skip=skip_unreadable)), np.concatenate(scores)


def predict(
    model: Model,
    sources: Sequence[ImageSource],
    resources: Resources,
    *,
    top: int = 5,
    skip_unreadable: bool = False,
) -> list[Prediction]:
    """The `top` labels of each readable image."""
    rows, scores = score_images(model, sources, resources, skip_unreadable=skip_unreadable)
    chances = probabilities(scores, model.validation.temperature)
    return [
        Prediction(sources[row], [model.classes[label] for label in best], chance[best].tolist())
        for row, best, chance in zip(rows, rank_classes(scores, top), chances, strict=True)
    ]


def rank_classes(scores: np.ndarray, top: int) -> np.ndarray:
    """(images, top) class indices, best first. Ties go to the lowest index, as in `argmax`."""
    return np.argsort(-scores, axis=1, kind="stable")[:, :top]
