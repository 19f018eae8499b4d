"""The words that say most about a class, and the patches of training images that lie nearest to them."""

from typing import NamedTuple

import numpy as np

from bovw.data.pictures import Picture, read_pictures
from bovw.encoding.cells import pyramid_weights
from bovw.experiments.results import Outcome, Record
from bovw.model.explanation import is_explainable
from bovw.model.parts import needs_colour
from bovw.model.pipeline import Model
from bovw.model.reading import Reader, has_words, seen_pixels
from bovw.model.resources import Resources
from bovw.runtime.workers import parallel_map

MAX_WORDS = 16
PATCHES = 8
#: Training images to search, in all.
_SCANNED = 128


class TellingWord(NamedTuple):
    word: int
    label: str  #: the class that it speaks for
    patches: list[np.ndarray]  #: uint8, nearest first, each from another image


class Vocabulary(NamedTuple):
    words: list[TellingWord]
    by_weight: bool  #: ranked by the classifier's weights, or else by frequency in the scanned images
    scanned: int  #: images
    classes: int  #: that they came from


class _Scan(NamedTuple):
    """For each word, its share of one image's descriptors and the nearest of them."""

    shares: np.ndarray
    distances: np.ndarray  #: infinite where the word does not occur
    boxes: np.ndarray  #: (words, 3): left, top and side


def find_telling_words(outcome: Outcome, record: Record) -> Vocabulary | None:
    """From the first run. None where its model was not kept or has no words, or the images are gone."""
    model = outcome.model
    if model is None or not has_words(model):
        return None
    train, dataset, colour = outcome.runs[0].trial.train, record.dataset, needs_colour(model.settings)
    index = {name: number for number, name in enumerate(outcome.classes)}
    labels = np.array([index[dataset.labels[row]] for row in train.tolist()])
    # Of many classes, those that the model knows best have words worth seeing.
    recall = np.diag(outcome.confusion) / np.maximum(outcome.confusion.sum(axis=1), 1)
    classes = np.sort(np.argsort(-recall, kind="stable")[:MAX_WORDS])
    sample = np.concatenate([np.flatnonzero(labels == one)[: _SCANNED // len(classes)] for one in classes])
    resources = Resources("cpu" if record.device == "cpu" else "auto", record.jobs, cache=record.cache)
    found = read_pictures([dataset.paths[row] for row in train[sample]], colour=colour, jobs=resources.jobs)
    pictures = [one for one in found if isinstance(one, Picture)]
    if not pictures:
        return None
    owners = labels[sample][[isinstance(one, Picture) for one in found]]
    reader, size = Reader(model, resources), model.settings.words
    scans = parallel_map(lambda picture: _scan(reader, picture, size), pictures, resources.jobs)
    shares, distances, boxes = map(np.array, zip(*scans, strict=True))

    gains, merit = _gains(model), _specificity(shares, owners, classes)
    if gains is not None:  # a weight may only make up for others, on a word that the class seldom has
        merit = np.where(merit > 0, gains[classes], 0)
    images = np.isfinite(distances).sum(axis=0)
    merit[:, images < min(PATCHES // 2, max(images.max(), 1))] = -np.inf  # too rare to show
    words = []
    for row, word in sorted(_share_out(merit), key=lambda pair: pair[0]):
        patches = []
        for image in np.argsort(distances[:, word], kind="stable")[: min(PATCHES, images[word])]:
            left, top, side = boxes[image, word]
            pixels = seen_pixels(model, pictures[image], colour=colour)
            patches.append(pixels[max(top, 0) : top + side, max(left, 0) : left + side].copy())
        words.append(TellingWord(word, outcome.classes[classes[row]], patches))
    return Vocabulary(words, gains is not None, len(pictures), len(classes)) if words else None


def _scan(reader: Reader, picture: Picture, size: int) -> _Scan:
    _, xy, sides, words, distances = reader(picture)
    nearest, boxes = np.full(size, np.inf), np.zeros((size, 3), np.int32)
    np.minimum.at(nearest, words, distances.astype(np.float64))
    best = np.flatnonzero(distances == nearest[words])
    boxes[words[best]] = np.column_stack([np.ceil(xy[best] - sides[best, None] / 2), sides[best]])
    return _Scan(np.bincount(words, minlength=size) / max(len(words), 1), nearest, boxes)


def _gains(model: Model) -> np.ndarray | None:
    """(classes, words): how much more a word, spread evenly over an image, adds to a class than to others."""
    if not (is_explainable(model) and model.settings.is_plain_linear):
        return None
    weights = model.classifier["weights"].reshape(len(model.classes), -1, model.settings.words)
    cells = [rows * columns for rows, columns in model.settings.cells]
    entries = np.repeat(np.divide(pyramid_weights(model.settings.cells), cells), cells)
    gains = (np.sqrt(entries) if model.settings.roots else entries) @ weights
    return gains - gains.mean(axis=0)


def _specificity(shares: np.ndarray, owners: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """(classes, words): how far a class's images are above the mean in each word, in standard deviations."""
    roots = np.sqrt(shares)
    members = owners == classes[:, None]
    standard = (roots - roots.mean(axis=0)) / (roots.std(axis=0) + 1e-9)
    return members @ standard / np.maximum(members.sum(axis=1, keepdims=True), 1)


def _share_out(merit: np.ndarray) -> list[tuple[int, int]]:
    """(row, word) pairs, best first. Every row gets as many turns, and no word is taken twice."""
    pairs, merit = [], merit.copy()
    turns = np.full(len(merit), MAX_WORDS // len(merit))
    while (best := merit.max()) > 0:
        row, word = np.argwhere(merit == best)[0].tolist()
        pairs.append((row, word))
        merit[:, word] = -np.inf
        turns[row] -= 1
        merit[turns == 0] = -np.inf
    return pairs
