"""Draws the manual's pictures, from synthetic scenes and a sweep of 15-Scene: python docs/draw.py"""

import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import bovw
from bovw.data.synthetic import write_scenes
from bovw.model.explanation import Explanation
from bovw.report import drawing
from bovw.report.comparison_plots import sweep_accuracy
from bovw.report.explanation import word_map

FOLDER = Path(__file__).with_name("images")


def patch(explained: Explanation, row: int) -> np.ndarray:
    left, top = np.maximum(explained.xy[row] - 7.5, 0).astype(int)
    return np.resize(explained.pixels[top : top + 16, left : left + 16].mean(axis=2), (16, 16))


def method(shown: Explanation, others: list[Explanation]) -> Figure:
    figure = Figure((9.6, 2.7), layout="constrained")
    image, one, words, mapped = figure.subplots(1, 4)
    inner = np.flatnonzero((np.abs(shown.xy / shown.pixels.shape[1::-1] - 0.5) < 0.3).all(axis=1))
    row = max(inner, key=lambda row: patch(shown, row).std())
    image.imshow(shown.pixels)
    image.add_patch(Rectangle(shown.xy[row] - 8, 16, 16, fill=False, color=drawing.ORANGE, linewidth=1.5))

    one.imshow(patch(shown, row), "gray", extent=(0, 4, 4, 0))
    cells = bovw.dense_sift(shown.pixels).descriptors[row].reshape(4, 4, 8)
    for (y, x, direction), strength in np.ndenumerate(cells * 0.48 / cells.max()):
        tip = strength * np.exp(1j * np.pi * direction / 4)
        one.plot([x + 0.5, x + 0.5 + tip.real], [y + 0.5, y + 0.5 + tip.imag], color="#ff8c3a", linewidth=1.6)
    for line in one.axhline, one.axvline:
        for at in 1, 2, 3:
            line(at, color="white", linewidth=0.5)

    def nearest(word: int) -> list[np.ndarray]:
        found = []
        for other in others:
            rows = np.flatnonzero(
                (other.words == word)
                & (other.xy > 8).all(axis=1)
                & (other.xy < min(other.pixels.shape[:2]) - 9).all(axis=1)
            )
            offsets = bovw.dense_sift(other.pixels).descriptors[rows] - other.centres[word].astype(float)
            found += (
                [((offsets**2).sum(axis=1).min(), patch(other, rows[(offsets**2).sum(axis=1).argmin()]))]
                if len(rows)
                else []
            )
        return [pixels for _, pixels in sorted(found, key=lambda pair: pair[0])[:5]]

    sharpest = np.argsort(-shown.centres.std(axis=1))[:15:3]
    tiles = [
        [np.pad((p - p.min()) / max(np.ptp(p), 1), 1, constant_values=1) for p in nearest(word)]
        for word in sharpest
    ]
    words.imshow(np.block(tiles), "gray")
    colours, extent = word_map(shown)
    mapped.imshow(colours, extent=extent, interpolation="nearest")
    titles = "A patch", "Its descriptor: 4 × 4 × 8", "Five words, a row each", "Every patch as its word"
    for axes, title in zip(figure.axes, titles, strict=True):
        axes.set_title(title)
        axes.set_axis_off()
    return figure


def histograms(others: list[Explanation]) -> Figure:
    figure = Figure((9.6, 1.9), layout="constrained")
    for axes, label in zip(figure.subplots(1, 3, sharey=True), ("city", "coast", "forest"), strict=True):
        counts = np.mean([one.histogram for one in others if one.label == label], axis=0)
        axes.bar(range(len(counts)), np.sqrt(counts / counts.sum()), color=drawing.BLUE)
        axes.set(title=label, xlabel="Word")
    figure.axes[0].set_ylabel("√ share")
    return figure


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        result = bovw.evaluate(scenes := write_scenes(folder), words=50)
        others = [
            bovw.explain(result.model, scenes.paths[row], scenes.labels[row])
            for row in scenes.splits[0].test[::2]
        ]
    first = {one.label: one for one in reversed(others)}
    first["highway"].save(FOLDER / "explain.png")
    swept = bovw.sweep("scene15", {"words": [10, 20, 50, 100, 200, 400, 1000, 10000]})
    with drawing.styled():
        for name, figure in {
            "method": method(first["city"], others),
            "histograms": histograms(others),
            "sweep": sweep_accuracy(swept),
        }.items():
            figure.savefig(FOLDER / f"{name}.png", dpi=110)


if __name__ == "__main__":
    main()
