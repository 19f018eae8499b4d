"""Plots of one choice of settings. Call them inside `drawing.styled()`."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure

from bovw.experiments.mapping import ImageMap
from bovw.experiments.metrics import Reliability
from bovw.report.drawing import (
    BLUE,
    FAINT,
    INK,
    MUTED,
    WIDTH,
    canvas,
    place,
    rows_canvas,
    shorten,
    text_width,
)  # fmt: skip

#: The most classes for which the matrix has a number in each cell, and a name on each row.
_NUMBERED, _NAMED = 20, 70
_SHADES = LinearSegmentedColormap.from_list("shades", ["white", BLUE])


def row_shares(counts: np.ndarray) -> np.ndarray:
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def confusion(counts: np.ndarray, classes: Sequence[str]) -> Figure:
    size, percents = len(classes), 100 * row_shares(counts)
    font = 8 if size <= _NUMBERED else 6
    names = [shorten(name) for name in classes] if size <= _NAMED else []
    margin = 0.4 + (text_width(names, font) if names else 0.2)
    side = max(2, size * 0.26) if size <= _NUMBERED else max(4.2, len(names) * 0.11)
    bar = 0.1 if size <= _NUMBERED else 0.75
    figure, axes = canvas(
        margin + side + bar, margin + side + 0.1, left=margin, bottom=margin, right=bar, top=0.1
    )
    # Shading by the square root lets rare mistakes show beside the diagonal.
    shades = axes.imshow(percents, _SHADES, PowerNorm(0.5, 0, 100), interpolation="none")
    axes.spines[:].set(visible=True, color=FAINT)
    axes.set_xlabel("Predicted class")
    axes.set_ylabel("True class" + (" (% of its images)" if size <= _NUMBERED else ""))
    if names:
        # Plain text is drawn several times faster than ticks.
        axes.set(xticks=[], yticks=[])
        axes.xaxis.set_label_coords(0.5, (0.22 - margin) / side)
        axes.yaxis.set_label_coords((0.22 - margin) / side, 0.5)
        gap = 0.06 * size / side
        for index, name in enumerate(names):
            axes.text(-0.5 - gap, index, name, size=font, ha="right", va="center")
            axes.text(index, size - 0.5 + gap, name, size=font, ha="center", va="top", rotation=90)
    if size <= _NUMBERED:
        for row, column in np.argwhere(percents >= 0.5):
            value = percents[row, column]
            colour = "white" if value > 50 else INK
            axes.text(column, row, f"{value:.0f}", size=7, color=colour, ha="center", va="center_baseline")
    else:
        scale = place(figure, margin + side + 0.1, margin, 0.1, side)
        figure.colorbar(shades, scale, label="% of the true class's images").outline.set_visible(False)
    return figure


def reliability(bins: Reliability) -> Figure:
    figure, axes = canvas(height=3.9)
    confidence, accuracy = 100 * bins.confidence, 100 * bins.accuracy
    axes.plot([0, 100], [0, 100], color=MUTED, linewidth=0.8, dashes=(4, 3))
    axes.plot(confidence, accuracy, color=BLUE)
    areas = 8 + 170 * bins.images / bins.images.max()
    axes.scatter(confidence, accuracy, areas, BLUE, edgecolors="white", zorder=3, clip_on=False)
    axes.text(3, 94, f"Calibration error {bins.error:.1%}")
    axes.text(97, 4, "Too confident below the line", color=MUTED, ha="right")
    axes.set(xlim=(0, 100), ylim=(0, 100), xlabel="Confidence (%)", ylabel="Accuracy (%)")
    axes.grid()
    return figure


def image_map(points: ImageMap, classes: Sequence[str]) -> Figure:
    height = 3.9
    figure, axes = canvas(WIDTH, height, left=0, bottom=0, right=0, top=0)
    axes.set(xlim=(0, WIDTH), ylim=(0, height), xticks=[], yticks=[], frame_on=False)
    spans = np.maximum(np.ptp(points.xy, axis=0), 1e-9)
    xy = 0.15 + (points.xy - points.xy.min(axis=0)) / spans * (WIDTH - 0.3, height - 0.3)
    shown, numbers = np.unique(points.truth, return_inverse=True)
    colours = colormaps["tab20"](np.r_[0:20:2, 1:20:2])[numbers]  # the ten strong colours first
    for rows, marker, area in ((points.correct, "o", 11), (~points.correct, "X", 17)):
        axes.scatter(xy[rows, 0], xy[rows, 1], area, colours[rows], marker=marker, linewidths=0)
    taken: list[tuple[float, float, float]] = []
    for index in shown:
        name, own = shorten(classes[index], 20), xy[points.truth == index]
        # The middle of the class's main cluster, which its mean may miss.
        x, y = own[np.argmin(np.median(np.linalg.norm(own[:, None] - own, axis=2), axis=1))]
        half = text_width([name], 7.5) / 2 + 0.04
        x = np.clip(x, half, WIDTH - half)
        heights = [
            y + 0.08 * step
            for step in sorted(range(-20, 21), key=abs)
            if 0.1 < y + 0.08 * step < height - 0.1
        ]
        y = next(
            (h for h in heights if all(abs(x - u) > half + w or abs(h - v) > 0.15 for u, v, w in taken)), y
        )
        taken.append((x, y, half))
        plate = {"boxstyle": "square,pad=0.12", "color": "white", "alpha": 0.75, "linewidth": 0}
        axes.text(x, y, name, size=7.5, ha="center", va="center", bbox=plate)
    return figure


def bars(seconds: Sequence[float], labels: Sequence[str], title: str) -> Figure:
    figure, axes = rows_canvas(labels)
    axes.barh(range(len(labels)), seconds, 0.6, color=BLUE)
    for row, value in enumerate(seconds):
        axes.text(
            value + max(seconds) / 60, row, f"{value:.{1 if value >= 10 else 2}f}", va="center", color=MUTED
        )
    axes.set(xlim=(0, 1.18 * max(seconds) or 1), xlabel=title)
    return figure


def stages(seconds: Mapping[str, float]) -> Figure:
    return bars(list(seconds.values()), [shorten(name, 40) for name in seconds], "Seconds")
