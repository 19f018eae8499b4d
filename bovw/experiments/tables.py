"""Published results on 15-Scene, and the settings that repeat them."""

from typing import Any, NamedTuple


class Row(NamedTuple):
    label: str
    published: tuple[float, ...]  #: percent: a figure, the two ends of a range, or nothing
    preset: str
    changes: dict[str, Any]


class Table(NamedTuple):
    title: str
    source: str
    protocol: str  #: the source's, and where ours differs
    splits: int | None  #: random splits with 100 training images a class, or None for the course split
    seeds: int
    rows: tuple[Row, ...]


#: The sources described images at their own sizes.
_NATIVE = {"resize": False}

_TINY = _NATIVE | {"features": "tiny"}
_LAZEBNIK_FEATURES: dict[str, dict[str, Any]] = {
    "weak, 16 channels": {"features": "edges"},
    "200 words": {"words": 200},
    "400 words": {"words": 400},
}
#: Each row's cells, and its figures for those three kinds of feature.
_LAZEBNIK_FIGURES = {
    "level 0": ("1x1", (45.3, 72.2, 74.8)),
    "level 1, single": ("2x2", (53.6, 77.9, 78.8)),
    "level 1, pyramid": ("1x1+2x2", (56.2, 79.0, 80.1)),
    "level 2, single": ("4x4", (61.7, 79.4, 79.7)),
    "level 2, pyramid": ("1x1+2x2+4x4", (64.7, 81.1, 81.4)),
    "level 3, single": ("8x8", (63.3, 77.2, 77.2)),
    "level 3, pyramid": ("1x1+2x2+4x4+8x8", (66.8, 80.7, 81.1)),
}

TABLES = {
    "baseline": Table(
        title="A course report's bag of words",
        source='aabouche, "Scene Recognition with Bag of Words", a student\'s course report.',
        protocol="1,500 training images, 500 random SIFT descriptors from each, k-means, histograms and "
        "an SVM. The report states neither its SIFT grid nor its test set. We take a descriptor every "
        "8 pixels and test on the other 2,985 images, with plain histograms and with their square roots.",
        splits=None,
        seeds=3,
        rows=(
            Row("100 words", (61.93,), "baseline", _NATIVE | {"roots": False, "C": 300}),
            Row("230 words", (61.80,), "baseline", _NATIVE | {"roots": False, "C": 300, "words": 230}),
            Row("100 words, square roots", (61.93,), "baseline", _NATIVE),
            Row("230 words, square roots", (61.80,), "baseline", _NATIVE | {"words": 230}),
        ),
    ),
    "ladder": Table(
        title="From tiny images to Fisher vectors",
        source="The scene recognition assignment of Brown University and Georgia Tech.",
        protocol="100 training images a class. The assignment gives a range for each method, "
        "and 7% for chance. It has no figure for the last two rungs.",
        splits=None,
        seeds=1,
        rows=(
            Row("tiny images, nearest neighbour", (18, 25), "baseline", _TINY | {"classifier": "nearest"}),
            Row("words, nearest neighbour", (50, 60), "baseline", _NATIVE | {"classifier": "nearest"}),
            Row("words, linear SVM", (60, 70), "baseline", _NATIVE),
            Row("spatial pyramid", (), "pyramid", {}),
            Row("Fisher vectors", (), "fisher", {}),
        ),
    ),
    "lazebnik": Table(
        title="Spatial pyramid matching",
        source='Lazebnik, Schmid and Ponce, "Beyond Bags of Features", CVPR 2006, Table 1.',
        protocol="16-pixel patches every 8 pixels, 100 training images a class and the rest for testing, ten "
        "random splits, and the pyramid match kernel. The weak features' scales and threshold are ours.",
        splits=10,
        seeds=1,
        rows=tuple(
            Row(f"{kind}, {level}", (figures[column],), "lazebnik", _NATIVE | changes | {"cells": cells})
            for column, (kind, changes) in enumerate(_LAZEBNIK_FEATURES.items())
            for level, (cells, figures) in _LAZEBNIK_FIGURES.items()
        ),
    ),
    "deep": Table(
        title="From a bag of words to fused networks",
        source='Zhou et al., "Places: A 10 Million Image Database for Scene Recognition", PAMI 2018.',
        protocol="The published figure is for Places365-VGG features with a linear SVM, and stands beside "
        "our ImageNet ResNet-50 for scale. The networks were pretrained on outside data. "
        "Needs the deep extra.",
        splits=10,
        seeds=1,
        rows=tuple(
            Row(preset, (91.97,) if preset == "cnn" else (), preset, {})
            for preset in ("baseline", "pyramid", "fisher", "cnn", "dinov2", "siglip", "fusion")
        ),
    ),
}
