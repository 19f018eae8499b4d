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

TABLES = {
    "baseline": Table(
        title="A course report's bag of words",
        source='aabouche, "Scene Recognition with Bag of Words", a student\'s course report.',
        protocol="1,500 training images, 500 random SIFT descriptors from each, k-means, histograms and an SVM. "
        "The report states neither its SIFT grid nor its test set. We take a descriptor every 8 pixels and "
        "test on the other 2,985 images, with plain histograms and with their square roots.",
        splits=None,
        seeds=3,
        rows=(
            Row("100 words", (61.93,), "baseline", _NATIVE | {"roots": False, "C": 1000}),
            Row("230 words", (61.80,), "baseline", _NATIVE | {"roots": False, "C": 1000, "words": 230}),
            Row("100 words, square roots", (61.93,), "baseline", _NATIVE),
            Row("230 words, square roots", (61.80,), "baseline", _NATIVE | {"words": 230}),
        ),
    ),
}
