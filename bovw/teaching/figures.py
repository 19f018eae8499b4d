"""The handout's pictures, drawn from the students' own training images."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from bovw.data import images
from bovw.features.tiny import tiny_image
from bovw.model.sift import dense_sift
from bovw.report import drawing
from bovw.teaching.splitting import Labelled
from bovw.vocabulary.estimator import KMeans

_WIDTH, _WORDS, _STEP, _BIN = 7.5, 8, 8, 4
_COLOURS = colormaps["Dark2"](np.arange(_WORDS))
_MARK = "#ffd23f"


def draw_figures(train: Labelled) -> dict[str, str]:
    """Each picture as a data URI."""
    paths = dict(sorted(dict(zip(train.labels, train.paths, strict=True)).items())[:15])
    pictures = {label: images.load(path) for label, path in paths.items()}
    descriptors = np.concatenate([dense_sift(path, _STEP, _BIN).descriptors for path in train.paths[:40]])
    vocabulary = KMeans(_WORDS, random_state=0, device="cpu").fit(descriptors)

    def word_map(picture: np.ndarray) -> np.ndarray:
        features = dense_sift(picture, _STEP, _BIN)
        return vocabulary.predict(features.descriptors).reshape(len(np.unique(features.xy[:, 1])), -1)

    def layout(label: str) -> float:  # the example should have words that keep to their own regions
        words = word_map(pictures[label])
        return (words[1:] == words[:-1]).mean() * (1 - np.bincount(words.ravel()).max() / words.size)

    example = pictures[max(pictures, key=layout)]
    with drawing.styled():
        figures = {
            "classes": _classes(pictures),
            "tiny": _tiny(list(pictures.values())[:3]),
            "kmeans": _kmeans(),
            "words": _words(example, word_map(example)),
            "pyramid": _pyramid(example, word_map(example)),
        }
        return {
            name: drawing.data_uri(drawing.render(figure, "png"), "png") for name, figure in figures.items()
        }


def _panels(titles: Sequence[str], columns: int, shape: float = 0.8) -> tuple[Figure, list[Axes]]:
    """Titled panels, `shape` times as high as wide."""
    rows, pitch = -(-len(titles) // columns), _WIDTH / columns
    height = (pitch - 0.1) * shape
    figure, panels = Figure((_WIDTH, rows * (height + 0.3))), []
    for index, title in enumerate(titles):
        row, column = divmod(index, columns)
        axes = drawing.place(
            figure, column * pitch + 0.05, (rows - 1 - row) * (height + 0.3) + 0.04, pitch - 0.1, height
        )
        axes.set_title(title, pad=4, loc="center")
        axes.set_anchor("N")
        axes.set_axis_off()
        panels.append(axes)
    return figure, panels


def _classes(pictures: dict[str, np.ndarray]) -> Figure:
    columns = 6 if len(pictures) in (6, 11, 12) else 5
    figure, panels = _panels([drawing.shorten(label, 16) for label in pictures], columns)
    for axes, picture in zip(panels, pictures.values(), strict=True):
        axes.imshow(picture, "gray", vmin=0, vmax=255)
    return figure


def _tiny(pictures: list[np.ndarray]) -> Figure:
    figure, panels = _panels(["Image", "Tiny image"] * len(pictures), 6, 1)
    for whole, tiny, picture in zip(panels[::2], panels[1::2], pictures, strict=True):
        whole.imshow(picture, "gray", vmin=0, vmax=255)
        tiny.imshow(tiny_image(picture).descriptors.reshape(16, 16), "gray", interpolation="nearest")
    return figure


def _kmeans() -> Figure:
    points = np.random.default_rng(0).normal(0, 0.55, (240, 2)) + np.tile(
        [(0, 0), (3, 0.4), (1.4, 2.2)], (80, 1)
    )
    start = points[[0, 3, 1]]
    figure, panels = _panels(["Start", "After one iteration", "Settled"], 3, 0.65)
    for axes, steps in zip(panels, (0, 1, 20), strict=True):
        centres = (
            KMeans(3, init=start, max_iter=steps, device="cpu").fit(points).cluster_centers_
            if steps
            else start
        )
        nearest = np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)
        axes.scatter(points[:, 0], points[:, 1], s=7, c=_COLOURS[nearest], linewidths=0)
        axes.scatter(centres[:, 0], centres[:, 1], s=90, c=_COLOURS[:3], marker="X", edgecolors=drawing.INK)
    return figure


def _words(picture: np.ndarray, words: np.ndarray) -> Figure:
    figure, (grid, painted, bars) = _panels(
        ["A descriptor at every dot", "Each one's word", "The words' counts"], 3
    )
    grid.imshow(picture, "gray", vmin=0, vmax=255)
    xy = dense_sift(picture, _STEP, _BIN).xy
    grid.scatter(xy[:, 0], xy[:, 1], s=1.2, c=_MARK, linewidths=0)
    corner = xy[len(xy) // 2 + words.shape[1] // 3] - 2 * _BIN
    grid.add_patch(Rectangle(tuple(corner), 4 * _BIN, 4 * _BIN, fill=False, color="red", linewidth=1.2))
    _paint(painted, picture, words)
    bars.bar(range(_WORDS), np.bincount(words.ravel(), minlength=_WORDS), color=_COLOURS)
    return figure


def _pyramid(picture: np.ndarray, words: np.ndarray) -> Figure:
    figure, panels = _panels(["Level 0", "Level 1", "Level 2"], 3)
    height, width = picture.shape
    for axes, side in zip(panels, (1, 2, 4), strict=True):
        _paint(axes, picture, words)
        for row, column in np.ndindex(side, side):
            x, y = column * width / side, row * height / side
            axes.add_patch(Rectangle((x, y), width / side, height / side, fill=False, color="white"))
            box = {"facecolor": "white", "linewidth": 0, "pad": 1.5}
            number = str((side * side - 1) // 3 + row * side + column)
            axes.text(x + width / side / 2, y + height / side / 2, number, ha="center", va="center", bbox=box)
    return figure


def _paint(axes: Axes, picture: np.ndarray, words: np.ndarray) -> None:
    edge = 1.5 * _BIN - _STEP / 2
    extent = (edge, edge + words.shape[1] * _STEP, edge + words.shape[0] * _STEP, edge)
    axes.imshow(_COLOURS[words], extent=extent, alpha=0.7, interpolation="nearest", zorder=0.5)
    axes.imshow(picture, "gray", vmin=0, vmax=255)
