"""Which images the page shows, and their thumbnails, within one budget."""

import base64
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import simplejpeg

from bovw.data.images import UnreadableImage, load, resize
from bovw.experiments.results import Outcome, Record
from bovw.runtime.workers import parallel_map, slices

#: Bytes of the page that thumbnails may take, with the markup that shows them.
BUDGET = 7_000_000
_MARKUP = 700
#: The most classes in the matrix whose cells can be chosen.
MAX_MATRIX = 25
_PER_KIND, _PER_CELL = 3, 6


class Example(NamedTuple):
    row: int  #: of the dataset
    truth: int
    predicted: int | None = None  #: None for a training image
    confidence: float | None = None


class Gallery(NamedTuple):
    """Images of the first run, the most confident first. Each has an entry in `thumbnails`."""

    kinds: list[list[list[Example]]]  #: by class: training images, true and false positives, false negatives
    matrix: list[int]  #: the classes whose cells can be chosen
    cells: dict[tuple[int, int], list[Example]]  #: by true and predicted class
    thumbnails: dict[int, str]  #: JPEG in base64, by row of the dataset


def make_gallery(outcome: Outcome, record: Record) -> Gallery:
    run, dataset = outcome.runs[0], record.dataset
    index = {name: number for number, name in enumerate(outcome.classes)}
    kinds: list[list[list[Example]]] = [[[], [], [], []] for _ in outcome.classes]
    for row in run.trial.train.tolist():
        truth = index[dataset.labels[row]]
        kinds[truth][0].append(Example(row, truth))
    matrix = _most_confused(outcome.confusion)
    cells: dict[tuple[int, int], list[Example]] = {(a, b): [] for a in matrix for b in matrix}
    order = np.argsort(-run.confidence, kind="stable")
    columns = (
        column[order].tolist() for column in (run.trial.test, run.truth, run.predicted, run.confidence)
    )
    for row, truth, predicted, confidence in zip(*columns, strict=True):
        example = Example(row, truth, predicted, confidence)
        if truth == predicted:
            kinds[truth][1].append(example)
        else:
            kinds[predicted][2].append(example)
            kinds[truth][3].append(example)
        cells.get((truth, predicted), []).append(example)

    groups = [(group, _PER_CELL) for group in cells.values()]
    groups += [(group, _PER_KIND) for four in kinds for group in four]
    # Every group gets its first image before any gets its second, so the budget runs out evenly.
    turns = zip_longest(*(group[:most] for group, most in groups))
    wanted = list(dict.fromkeys(example.row for turn in turns for example in turn if example))
    thumbnails = _thumbnails(wanted, record, side=128 if len(wanted) <= 1000 else 80)
    for group, most in groups:
        group[:] = [example for example in group[:most] if example.row in thumbnails]
    return Gallery(kinds, matrix, {cell: group for cell, group in cells.items() if group}, thumbnails)


def commonest_mistakes(confusion: np.ndarray, most: int) -> list[tuple[int, int]]:
    """(true, predicted) pairs."""
    mistakes = np.argwhere((confusion > 0) & ~np.eye(len(confusion), dtype=bool))
    order = np.argsort(-confusion[tuple(mistakes.T)], kind="stable")
    return [(truth, predicted) for truth, predicted in mistakes[order[:most]].tolist()]


def strip(patches: Sequence[np.ndarray], side: int = 48) -> str:
    """Patches side by side, as a JPEG in base64. Their contrast, which SIFT ignores, is evened."""
    evened = [128 + (patch - patch.mean()) * 50 / max(patch.std(), 12) for patch in patches]
    return _jpeg(np.hstack([resize(one.clip(0, 255).astype(np.uint8), (side, side)) for one in evened]), 90)


def _most_confused(confusion: np.ndarray) -> list[int]:
    involved = [one for pair in commonest_mistakes(confusion, MAX_MATRIX**2) for one in pair]
    return sorted(list(dict.fromkeys([*involved, *range(len(confusion))]))[:MAX_MATRIX])


def _thumbnails(rows: list[int], record: Record, side: int) -> dict[int, str]:
    """Of as many of the first `rows` as the budget allows."""

    def make(row: int) -> str | None:
        try:
            pixels = load(record.dataset.paths[row], 4 * side * side, colour=True)
        except UnreadableImage:  # gone since the run, which should not cost its report
            return None
        (height, width), short = pixels.shape[:2], min(pixels.shape[:2])
        top, left = (height - short) // 2, (width - short) // 2
        return _jpeg(resize(pixels[top : top + short, left : left + short], (side, side)), quality=70)

    thumbnails: dict[int, str] = {}
    left = BUDGET
    parts = [rows[part] for part in slices(len(rows), 16)]
    for made in parallel_map(lambda part: [(row, make(row)) for row in part], parts, record.jobs):
        for row, thumbnail in made:
            if thumbnail:
                if (left := left - len(thumbnail) - _MARKUP) < 0:
                    return thumbnails
                thumbnails[row] = thumbnail
    return thumbnails


def _jpeg(pixels: np.ndarray, quality: int) -> str:
    rgb = np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels
    return base64.b64encode(simplejpeg.encode_jpeg(rgb, quality, colorsubsampling="420")).decode()
