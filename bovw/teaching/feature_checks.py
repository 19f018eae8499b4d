"""Judging rows of features against the solution's, and naming the likely mistake."""

import json
from collections.abc import Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from bovw.teaching.calls import Answer, Call, Mistake


def numbers(answer: Answer, shape: tuple[int, ...]) -> np.ndarray:
    """The answer, if it is finite numbers of this shape."""
    value = answer.value
    if value.dtype.kind not in "iuf":
        raise Mistake(f"It must return an array of numbers, of shape {shape}.")
    if value.shape != shape:
        swapped = " The axes are swapped: transpose it." if value.shape == shape[::-1] else ""
        raise Mistake(f"It returns shape {value.shape} where {shape} is right.{swapped}")
    if not (np.abs(value) < 1e100).all():
        raise Mistake("It returns NaN or infinity. Is there a division by zero, or a mean of no points?")
    return value.astype(float)


def check_sift_settings(call: Call, answer: Answer) -> None:
    pinned = list(call.facts["sift"])
    if pinned and set(answer.sift) - set(pinned):
        wanted = ", ".join(f"{name}={value}" for name, value in json.loads(pinned[0]).items())
        raise Mistake(f"It calls dense_sift with other settings than those of the stub: {wanted}.")


def tiny_images(call: Call, answer: Answer) -> None:
    expected = call.facts["expected"]
    rows, side = numbers(answer, expected.shape), round(expected.shape[1] ** 0.5)

    def alike(found: np.ndarray) -> bool:  # resizing by nearest pixels shifts the picture a little
        return _close(_unit(_centred(found)), _unit(_centred(expected)), 0.25)

    if alike(rows):
        if not np.allclose(_unit(rows).mean(axis=1), _unit(expected).mean(axis=1), atol=0.02 / side):
            raise Mistake(
                "The pictures are right, but not their normalisation. Subtract each row's own mean."
            )
        if not np.allclose(_lengths(rows), _lengths(expected), rtol=0.03):
            raise _wrong_length(rows, expected)
    elif side**2 == rows.shape[1] and alike(rows.reshape(-1, side, side).mT.reshape(rows.shape)):
        raise Mistake("The axes are swapped: each picture is flattened column by column, not row by row.")
    elif alike(rows[::-1]):
        raise Mistake(_ROW_ORDER)
    else:
        raise Mistake(
            "The rows are not small copies of the pictures. Shrink each whole, and normalise it alone."
        )


def histograms(call: Call, answer: Answer) -> None:
    """Bags of SIFTs and pyramids. Any order of the words passes, if all rows and cells share it."""
    expected, words = call.facts["expected"], len(call.arguments["vocab"])
    images, cells = len(expected), expected.shape[1] // words
    for excess, slip in ((-1, "short"), (1, "too long")):
        if answer.value.shape == (images, cells * (words + excess)):
            raise Mistake(
                f"Each histogram is one bin {slip}: {words + excess} bins for {words} words. "
                "Words count from 0, `np.histogram` takes one edge more than it has bins, "
                "and `np.bincount` needs `minlength`."
            )
    rows = numbers(answer, expected.shape)
    found, wanted = rows.reshape(images, cells, words), expected.reshape(images, cells, words)
    if not _same(found, wanted):
        check_sift_settings(call, answer)
        raise Mistake(next(_diagnoses(found, wanted)))


_ROW_ORDER = "The rows are out of order, so they no longer match the labels. Do not sort the paths."


def _diagnoses(found: np.ndarray, wanted: np.ndarray) -> Iterator[str]:
    """Likely mistakes, the most specific first. Both arrays are (images, cells, words)."""
    rows, expected = found.reshape(len(found), -1), wanted.reshape(len(found), -1)
    if _same(found[::-1], wanted):
        yield _ROW_ORDER
    if _close(_unit(rows), _unit(expected)):
        yield str(_wrong_length(rows, expected))
    if _close(_unit(rows), _unit(expected**2)):
        if rows.max() > 1.001:
            yield "These are raw counts, with no normalisation. Normalise them as the docstring says."
        yield "The counts are right, but not their normalisation: the square roots are missing."
    if any(_close(_unit(found), _unit(wanted**power)) for power in (1, 2)):
        yield "Each cell's counts are right, but not the levels' weights or the normalisation over all cells."
    if found.shape[1] > 1 and any(
        _close(_unit(found[:, 0]), _unit(wanted[:, 0] ** power)) for power in (1, 2)
    ):
        yield (
            "The whole image's histogram is right, but not the cells'. Are the axes swapped? x and the width "
            "give the column, y and the height give the row, and cells follow each other row by row."
        )
    if np.allclose(rows, np.round(rows)) and rows.max() <= 1:
        yield "Every value is 0 or 1. Is the array one of integers, or is a word counted only once?"
    yield (
        "The counts differ from the reference. Count every descriptor, unscaled, for the word at the least "
        "Euclidean distance; start each image from zero; and give `np.histogram` its range."
    )


def _same(found: np.ndarray, wanted: np.ndarray) -> bool:
    by_word = [array.reshape(-1, array.shape[2]).T for array in (wanted, found)]
    return _close(found[..., linear_sum_assignment(cdist(*by_word, "sqeuclidean"))[1]], wanted)


def _close(found: np.ndarray, wanted: np.ndarray, tolerance: float = 0.04) -> bool:
    """Whether rows are near, on average. The default leaves room for a few descriptors that almost tie."""
    errors = _lengths((found - wanted).reshape(len(found), -1))
    return bool(errors.mean() <= tolerance * _lengths(wanted.reshape(len(found), -1)).mean())


def _wrong_length(rows: np.ndarray, expected: np.ndarray) -> Mistake:
    return Mistake(
        f"The rows are right but for their normalisation: the first has length {_lengths(rows)[0]:.3g} "
        f"where {_lengths(expected)[0]:.3g} is right."
    )


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.linalg.norm(rows, axis=-1)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(_lengths(rows), 1e-12)[..., None]


def _centred(rows: np.ndarray) -> np.ndarray:
    return rows - rows.mean(axis=1, keepdims=True)
