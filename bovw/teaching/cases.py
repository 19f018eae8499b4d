"""Reference inputs, made so that right answers agree and the usual mistakes show."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bovw.data import images
from bovw.model.sift import dense_sift
from bovw.teaching.calls import Call
from bovw.teaching.parts import PARTS

#: Not square, and multiples of 32, so that every way of rounding a cell's edge gives the same cells.
WIDTH, HEIGHT = 160, 128
_NAMES = ("street", "coast", "office", "forest", "kitchen")


def make_calls(paths: Sequence[Path], rng: np.random.Generator) -> dict[str, list[Call]]:
    """The calls that check each part, with pictures taken from `paths`."""
    chosen = rng.choice(len(paths), 20, replace=len(paths) < 20)
    pictures = np.array([images.resize(images.load(paths[row]), (WIDTH, HEIGHT)) for row in chosen])
    # A blank picture has one word only, so that a histogram sized by the words that occur comes out short.
    few = np.concatenate([pictures[:5], np.full_like(pictures[:1], 128)])
    vocab = _vocabulary(pictures, rng)
    cloud = rng.normal(size=(600, 3)) * (3, 2, 1) + rng.uniform(10, 20, 3)
    repeats = rng.permutation(
        np.concatenate([cloud[:60], cloud[:1].repeat(240, axis=0)])
    )  # empties a cluster
    # Stripes are like no photograph, so the words show whether pictures of them were read.
    varied = np.concatenate([pictures[:9], _stripes(-1, 6, rng), pictures[9:18]])
    decoys = _stripes(1, 12, rng)
    labels = np.resize(rng.permutation(_NAMES), 20)

    def call(part: str, facts: dict[str, object] | None = None, /, **arguments: object) -> Call:
        return Call(PARTS[part].functions[0], arguments, facts or {})

    return {
        "tiny_images": [call("tiny_images", image_paths=_smooth_pictures(rng))],
        "nearest_neighbor": [call("nearest_neighbor", **_neighbours(rng))],
        "kmeans": [call("kmeans", {"settles": True}, points=cloud, k=7), call("kmeans", points=repeats, k=8)],
        "vocabulary": [call("vocabulary", image_paths=varied, vocab_size=12, _test_paths=decoys)],
        "bags_of_sifts": [call("bags_of_sifts", image_paths=few, vocab=vocab)],
        "svm": [call("svm", **_separable(rng))],
        "spatial_pyramid": [call("spatial_pyramid", image_paths=few, vocab=vocab, levels=n) for n in (2, 1)],
        "sweep": [
            call(
                "sweep",
                train_paths=pictures[:, :48, :48],
                train_labels=labels,
                test_paths=pictures[:, -48:, -48:],
                test_labels=labels,
                vocab_sizes=np.sort(rng.choice(np.arange(3, 19), 3, replace=False))[[1, 0, 2]],
            )
        ],
    }


def _vocabulary(pictures: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """20 words of differing lengths, off the grid of bytes so that none tie. The shortest comes first."""
    descriptors = np.concatenate([dense_sift(picture, 16).descriptors for picture in pictures])
    words = rng.choice(descriptors, 20) * rng.uniform(0.6, 1, (20, 1)) + rng.random((20, 128))
    return words[np.argsort(np.linalg.norm(words, axis=1))]


def _stripes(slope: int, count: int, rng: np.random.Generator) -> np.ndarray:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    grain = rng.integers(-2, 3, (1, HEIGHT, WIDTH))
    return (128 + 100 * np.sin((x + slope * y) * np.pi / 4) + grain).astype(np.uint8).repeat(count, axis=0)


def _smooth_pictures(rng: np.random.Generator) -> np.ndarray:
    """Slow waves, on which every method of resizing agrees."""
    y, x = np.mgrid[:HEIGHT, :WIDTH] / np.array([HEIGHT, WIDTH])[:, None, None]
    phases = rng.uniform(0, 2 * np.pi, (2, 6, 1, 1))
    return (128 + 60 * np.sin(7 * x + phases[0]) + 40 * np.sin(4 * y - 2 * x + phases[1])).astype(np.uint8)


def _neighbours(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Rows of unit length with random labels, so that only the very nearest row gives the right one."""
    rows = rng.normal(size=(100, 9))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    labels = rng.permutation(np.resize(_NAMES, 60))
    return {"train_image_feats": rows[:60], "train_labels": labels, "test_image_feats": rows[60:]}


def _separable(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Classes that planes part widely, amid noise that misleads a nearest neighbour or a nearest mean."""
    classes = np.concatenate([np.arange(5), rng.permutation(np.arange(255) % 5)])  # first met out of order
    rows = np.hstack([np.eye(5)[classes] + rng.normal(0, 0.03, (260, 5)), rng.normal(0, 2, (260, 12))])
    rows = rows @ np.linalg.qr(rng.normal(size=(17, 17)))[0]
    labels = np.array(_NAMES)[classes]
    return {"train_image_feats": rows[:200], "train_labels": labels[:200], "test_image_feats": rows[200:]}
