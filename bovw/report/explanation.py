"""An explanation as a table and as a picture."""

import os
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from bovw.model.explanation import Explanation
from bovw.report.drawing import BLUE, MUTED, ORANGE, place, render, shorten, styled
from bovw.report.text import Summary, format_summary, percent
from bovw.runtime.errors import BovwError
from bovw.runtime.files import atomic_write

_FORMS = ("png", "jpg", "jpeg", "pdf", "svg")
#: How many words are named, in favour and against.
_FOR, _AGAINST = 5, 3
_PANEL, _GAP = 2.5, 0.15


def summarise(explained: Explanation) -> Summary:
    counts, evidence = explained.histogram, explained.word_evidence
    rows = [[str(word), f"{counts[word]:,}", f"{evidence[word]:+.3f}"] for word in _deciding_words(evidence)]
    title = f"Evidence for {explained.label} (probability {percent(explained.probability)})"
    lead = [] if explained.label == explained.predicted else [f"The model predicts {explained.predicted}."]
    return Summary(title, [*lead, _equation(explained)], ["word", "descriptors", "evidence"], rows, [])


def as_text(explained: Explanation) -> str:
    return format_summary(summarise(explained))


def save(explained: Explanation, path: str | os.PathLike[str]) -> None:
    if (form := Path(path).suffix.lower()[1:]) not in _FORMS:
        raise BovwError(f"Cannot tell what to draw in {path}. End its name in .png, .jpg, .pdf or .svg.")
    with styled():
        content = render(draw(explained), form)
    with atomic_write(path) as file:
        file.write(content)


def draw(explained: Explanation) -> Figure:
    """The image, its word map and its evidence, over its histogram. Call it inside `drawing.styled()`."""
    (height, width), label = explained.pixels.shape[:2], shorten(explained.label, 22)
    titles = [
        "Image",
        *["Visual words (like words, like colours)"][: len(explained.words)],
        f"Evidence for {label}",
    ]
    tall, below = _PANEL * float(np.clip(height / width, 0.3, 1.5)), 2.15 if len(explained.words) else 0.6
    figure = Figure((len(titles) * (_PANEL + _GAP) + _GAP, below + tall + 0.7))
    across, up = figure.get_size_inches()
    verdict = (
        "" if explained.label == explained.predicted else f" (predicted: {shorten(explained.predicted, 22)})"
    )
    heading = f"{label}, {percent(explained.probability)}{verdict}"
    figure.text(_GAP / across, 1 - 0.28 / up, heading, size=11, weight="bold")
    figure.text(
        _GAP / across,
        (below - (0.24 if len(explained.words) else 0.48)) / up,
        _equation(explained),
        color=MUTED,
    )

    panels = [place(figure, _GAP + n * (_PANEL + _GAP), below, _PANEL, tall) for n in range(len(titles))]
    panels[0].imshow(explained.pixels)
    if len(explained.words):
        colours, extent = word_map(explained)
        panels[1].imshow(colours, extent=extent, interpolation="nearest")
        _draw_histogram(place(figure, 0.7, 0.45, across - 0.7 - _GAP, 1.2), explained, across)
    heat = explained.heat
    limit = np.quantile(np.abs(heat), 0.995) or 1
    panels[-1].imshow(explained.pixels.mean(axis=2), "gray", vmin=-200, vmax=280)  # pale, to let colours show
    clear = [(BLUE, 0.85), (BLUE, 0)], [(ORANGE, 0), (ORANGE, 0.85)]
    shades = LinearSegmentedColormap.from_list(
        "evidence", list(zip((0, 0.5, 0.5, 1), [*clear[0], *clear[1]], strict=True))
    )
    overlay = panels[-1].imshow(heat, shades, vmin=-limit, vmax=limit)
    for panel, title in zip(panels, titles, strict=True):
        panel.set(title=title, xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
        panel.set_axis_off()
    scale = place(figure, across - _GAP - _PANEL + 0.55, below - 0.24, _PANEL - 0.85, 0.09)
    figure.colorbar(overlay, scale, orientation="horizontal", ticks=[]).outline.set_visible(False)
    scale.text(-0.03, 0.5, "against", transform=scale.transAxes, ha="right", va="center", color=MUTED)
    scale.text(1.03, 0.5, "for", transform=scale.transAxes, va="center", color=MUTED)
    return figure


def _draw_histogram(axes: Axes, explained: Explanation, across: float) -> None:
    counts, evidence = explained.histogram, explained.word_evidence
    present = np.flatnonzero(counts)
    points = np.clip(0.75 * 72 * (across - 0.85) / len(counts), 0.5, 24)
    axes.vlines(
        present, 0, counts[present], np.where(evidence[present] > 0, ORANGE, BLUE).tolist(), linewidth=points
    )
    named: list[int] = []
    for word in _deciding_words(evidence):
        if all(abs(word - other) > len(counts) / 32 for other in named):
            axes.text(word, counts[word] + counts.max() / 30, str(word), size=7, ha="center")
            named.append(word)
    axes.set(xlim=(-0.5 - len(counts) / 100, 1.01 * len(counts) - 0.5), ylim=(0, 1.15 * counts.max()))
    axes.set(xlabel="Word (orange for, blue against; the most decisive are numbered)", ylabel="Descriptors")
    axes.locator_params(integer=True)


def _equation(explained: Explanation) -> str:
    evidence = explained.evidence.sum()
    return f"Evidence {evidence:+.3f} and bias {explained.bias:+.3f} make the score {explained.score:+.3f}."


def _deciding_words(evidence: np.ndarray) -> list[int]:
    order = np.argsort(-evidence, kind="stable").tolist()
    return [w for w in order[:_FOR] if evidence[w] > 0] + [w for w in order[-_AGAINST:] if evidence[w] < 0]


def word_map(explained: Explanation) -> tuple[np.ndarray, tuple[float, float, float, float]]:
    """The finest scale's grid of words in colour, and its edges. Colours are the words' principal axes."""
    centred = explained.centres - explained.centres.mean(axis=0)
    axes = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -3:]
    palette = 0.15 + 0.8 * (axes - axes.min(axis=0)) / np.maximum(np.ptp(axes, axis=0), 1e-9)
    finest = explained.sides == explained.sides.min()
    (xs, columns), (ys, rows) = (np.unique(one, return_inverse=True) for one in explained.xy[finest].T)
    grid = np.ones((len(ys), len(xs), 3))
    grid[rows, columns] = palette[explained.words[finest]]
    half = min([*np.diff(xs), *np.diff(ys)], default=explained.sides.min()) / 2
    return grid, (xs[0] - half, xs[-1] + half, ys[-1] + half, ys[0] - half)
