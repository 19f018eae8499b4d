"""Judging centres, labels and sweeps. Where right answers differ, it is their quality that counts."""

import numpy as np
from scipy.spatial.distance import cdist

from bovw.teaching.calls import Answer, Call, Mistake
from bovw.teaching.feature_checks import check_sift_settings, numbers


def kmeans(call: Call, answer: Answer) -> None:
    points, expected = call.arguments["points"], call.facts["expected"]
    centres = numbers(answer, expected.shape)
    if "settles" not in call.facts:  # many equal points: any start may end badly, but none in NaN
        return
    nearest, inertia = cdist(points, centres).argmin(axis=1), _inertia(points, centres)
    means = np.array([points[nearest == index].mean(axis=0) for index in np.unique(nearest)])
    if _are_among(centres, points):
        raise Mistake("The centres are still at their starting points. Move each to the mean of its points.")
    if inertia > 1.5 * _inertia(points, expected):
        raise Mistake(
            "The centres fit the points badly. Start from k of the points, assign each point to its nearest "
            "centre (`argmin`), and average over the points (`axis=0`)."
        )
    if _inertia(points, means) < 0.975 * inertia:
        raise Mistake(
            "The centres have not settled: one more step still moves them. Does the loop stop early, perhaps "
            "because the old and the new centres are one array? Does it round them?"
        )


def vocabulary(call: Call, answer: Answer) -> None:
    expected, descriptors, decoys = (call.facts[name] for name in ("expected", "descriptors", "decoys"))
    words = numbers(answer, expected.shape)
    if _inertia(decoys, words) < 0.1 * _inertia(decoys, expected):
        raise Mistake(
            "There are test images in the vocabulary. Read the paths that you are given, and no others."
        )
    excess = _inertia(descriptors, words) / _inertia(descriptors, expected) - 1
    if excess <= 0.3:
        return
    if not 0.5 < np.linalg.norm(words) / np.linalg.norm(expected) < 2:
        raise Mistake(
            "The words are not on the scale of the descriptors. Do not rescale or normalise either."
        )
    if _are_among(words, descriptors):
        raise Mistake("The words are single descriptors. Cluster the descriptors, and return the centres.")
    check_sift_settings(call, answer)
    raise Mistake(
        f"The words fit the descriptors badly: their squared error is {excess:.0%} over the reference's. "
        "Does the sample come from every image, and from all over each? Is it clustered?"
    )


def nearest_neighbor(call: Call, answer: Answer) -> None:
    train, known, test = call.arguments.values()
    found, expected, distances = labels(answer, known, len(test)), call.facts["expected"], cdist(test, train)

    def distance_to(classes: np.ndarray) -> np.ndarray:
        return np.where(known == classes[:, None], distances, np.inf).min(axis=1)

    wrong = ~np.isclose(distance_to(found), distance_to(expected), rtol=1e-4)  # a tie may go either way
    if wrong.any():
        if (found == known[distances.argmax(axis=1)]).all():
            raise Mistake("These are the labels of the farthest images. Use `argmin`, not `argmax`.")
        if (found == np.sort(known)[distances.argmin(axis=1)]).all():
            raise Mistake("The training labels are out of order: sorted, they no longer match their rows.")
        _check_order(found, expected)
        raise Mistake(
            f"{wrong.sum()} of {len(test)} labels are wrong. Use one neighbour, and Euclidean distance."
        )


def svm(call: Call, answer: Answer) -> None:
    train, known, test = call.arguments.values()
    found, expected, distances = labels(answer, known, len(test)), call.facts["expected"], cdist(test, train)
    if (wrong := found != expected).mean() > 0.1:
        _check_order(found, expected)
        if (found == known[distances.argmin(axis=1)]).all():
            raise Mistake("These are a nearest neighbour's labels. Train a linear SVM.")
        raise Mistake(
            f"{wrong.sum()} of {len(test)} labels are wrong, on classes that a linear SVM parts easily. "
            "Keep each row with its label, and choose the class with the highest `decision_function`."
        )


def sweep(call: Call, answer: Answer) -> None:
    expected = call.facts["expected"]
    found = numbers(answer, expected.shape)
    if np.allclose(found, expected, atol=0.005):
        return
    if np.allclose(found, 100 * expected, atol=0.5):
        raise Mistake("These are percentages. Return shares from 0 to 1.")
    if np.allclose(np.sort(found), np.sort(expected), atol=0.005):
        raise Mistake("The accuracies are out of order. Keep the order of vocab_sizes.")
    raise Mistake(
        "The accuracies are wrong. Build a vocabulary for each size, and compare labels one by one."
    )


def labels(answer: Answer, known: np.ndarray, count: int) -> np.ndarray:
    """The answer, if it is `count` of the training labels."""
    found = answer.value
    if found.shape == (count, 1):
        found = found[:, 0]
    if found.shape != (count,):
        swapped = " That is one for each training image: are the axes swapped?" * (found.shape == known.shape)
        raise Mistake(f"It returns shape {found.shape} for {count} test images.{swapped}")
    if found.dtype.kind != "U":
        raise Mistake("It returns numbers. Return the labels themselves, not their indices.")
    if not np.isin(found, known).all():
        raise Mistake(
            "It returns labels that no training image has. Does an array of short strings cut them off?"
        )
    return found


def _check_order(found: np.ndarray, expected: np.ndarray) -> None:
    if len(set(zip(found, expected, strict=True))) == len(set(found)) == len(set(expected)):
        raise Mistake(
            "The labels are out of order: images are grouped rightly, but under each other's class names. "
            "Number the classes and name them again from one list."
        )
    if sorted(found) == sorted(expected):
        raise Mistake("The labels are out of order. Return one for each test row, in the order of the rows.")


def _inertia(points: np.ndarray, centres: np.ndarray) -> float:
    return cdist(points, centres, "sqeuclidean").min(axis=1).mean()


def _are_among(centres: np.ndarray, points: np.ndarray) -> bool:
    """Whether most centres are points themselves."""
    return bool(
        np.median(cdist(centres, points, "sqeuclidean").min(axis=1)) < 1e-6 * points.var(axis=0).sum()
    )
