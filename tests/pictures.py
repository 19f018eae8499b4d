"""Images and descriptors for tests. All are seeded arrays, since JPEG decoders drift."""

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from bovw.features.local import Features

CLASSES = "level", "slanted", "upright"


def striped(label, seed=0, shape=(48, 60)):
    """Noisy stripes, whose direction is the class."""
    rng, (y, x) = np.random.default_rng([seed, CLASSES.index(label)]), np.mgrid[: shape[0], : shape[1]]
    along = {"level": y, "slanted": (x + y) / 1.4, "upright": x}[label]
    wave = 45 * np.sin(along * rng.uniform(0.5, 0.9) + rng.uniform(0, 6))
    return (wave + rng.normal(128, 20, shape)).clip(0, 255).astype(np.uint8)


def labelled(per_class, seed=0):
    labels = list(CLASSES) * per_class
    return [striped(label, seed + number) for number, label in enumerate(labels)], labels


def write_classes(root, seed=0):
    for split, numbers in {"train": range(8), "test": range(8, 12)}.items():
        for label in CLASSES:
            (root / split / label).mkdir(parents=True)
            for number in numbers:
                Image.fromarray(striped(label, seed + number)).save(root / split / label / f"{number}.png")
    return root


def textured(shape, seed=0):
    """Blobs with edges in every direction, and a flat corner."""
    blobs = gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    image = (128 + 60 * blobs / blobs.std()).clip(0, 255).astype(np.uint8)
    image[: shape[0] // 3, : shape[1] // 3] = 200
    return image


def clustered(count, dimensions=128, seed=0):
    """Bytes around 40 centres."""
    rng = np.random.default_rng(seed)
    centres = rng.integers(20, 200, (40, dimensions))
    return (
        (centres[rng.integers(40, size=count)] + rng.normal(0, 30, (count, dimensions)))
        .clip(0, 255)
        .astype(np.uint8)
    )


def scattered(count=300, dimensions=128, seed=0):
    """Such bytes at random places in an image of 90 × 60."""
    xy = np.random.default_rng(seed).integers((90, 60), size=(count, 2)).astype(np.float32)
    return Features(clustered(count + seed, dimensions)[seed:], xy, (90, 60))


def squared_distances(points, centres):
    """The slow, obvious way."""
    return ((points[:, None].astype(np.float64) - centres) ** 2).sum(axis=2)
