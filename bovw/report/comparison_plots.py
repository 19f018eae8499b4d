"""Plots that compare the points of a sweep or the rows of a table. Call them inside `drawing.styled()`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from bovw.experiments.reproduction import Reproduction
from bovw.experiments.results import Outcome
from bovw.experiments.sweeping import Sweep
from bovw.report import outcome_plots
from bovw.report.drawing import (
    BLUE,
    HEIGHT,
    MARKERS,
    MUTED,
    ORANGE,
    SERIES,
    WIDTH,
    canvas,
    legend_above,
    rows_canvas,
    shorten,
    text_width,
)  # fmt: skip
from bovw.report.text import settings_text

_ACCURACY, _SECONDS = "Mean class accuracy (%)", "Seconds for one run"
_MAX_ROWS = 40
_HOLLOW: dict[str, Any] = {"markerfacecolor": "white", "markeredgewidth": 0.8, "linewidth": 0.8}
_RING: dict[str, Any] = {
    "marker": "o", "markersize": 11, "markerfacecolor": "none", "color": ORANGE, "linestyle": "", "zorder": 5,
}  # fmt: skip


def sweep_accuracy(sweep: Sweep) -> Figure:
    """Lines along a numeric setting, or else a row for each point."""
    test, spread, validation = _percents(sweep.outcomes)
    chosen = sweep.recommended
    key: dict[str, Any] = {}
    if (along := _numeric_axis(sweep)) is None:
        rows, labels = _rows(sweep)
        figure, axes = rows_canvas(labels, top=0.34)
        key["Test"] = axes.errorbar(test[rows], range(len(rows)), xerr=spread[rows], fmt="o", color=BLUE)
        (held_out,) = axes.plot(validation[rows], range(len(rows)), "o", color=MUTED, zorder=3, **_HOLLOW)
        axes.set_xlabel(_ACCURACY + (f", best {len(rows)} points" if len(rows) < len(test) else ""))
        axes.margins(x=0.08)
        ring = None if chosen is None else (test[chosen], rows.index(chosen))
        columns = 3
    else:
        x, series = _series(sweep, along)
        entries = [*series, "Validation", "Recommended"]
        figure, axes, columns = _lines_canvas(x, along, _ACCURACY, entries)
        for (name, rows), colour, marker in zip(series.items(), SERIES, MARKERS, strict=False):
            axes.plot(
                x[rows], validation[rows], marker=marker, color=colour, dashes=(4, 3), alpha=0.6, **_HOLLOW
            )
            key[name] = axes.errorbar(
                x[rows], test[rows], spread[rows], color=colour, marker=marker, elinewidth=0.8, capsize=2
            )
        held_out = Line2D(
            [], [], marker="o", color=MUTED if len(series) > 1 else BLUE, dashes=(4, 3), **_HOLLOW
        )
        ring = None if chosen is None else (x[chosen], test[chosen])
    if ring is not None:
        key |= {"Validation": held_out, "Recommended": axes.plot(*ring, **_RING)[0]}
    legend_above(figure, list(key.values()), list(key), columns)
    return figure


def sweep_time(sweep: Sweep) -> Figure:
    seconds = np.array([outcome.seconds for outcome in sweep.outcomes])
    if (along := _numeric_axis(sweep)) is None:
        rows, labels = _rows(sweep)
        return outcome_plots.bars(seconds[rows].tolist(), labels, _SECONDS)
    x, series = _series(sweep, along)
    figure, axes, columns = _lines_canvas(x, along, _SECONDS, [*series, "Validation", "Recommended"])
    key = {
        name: axes.plot(x[rows], seconds[rows], color=colour, marker=marker)[0]
        for (name, rows), colour, marker in zip(series.items(), SERIES, MARKERS, strict=False)
    }
    key = key if len(key) > 1 else {}
    if (chosen := sweep.recommended) is not None:
        (key["Recommended"],) = axes.plot(x[chosen], seconds[chosen], **_RING)
    axes.set_ylim(0, 1.1 * seconds.max())
    legend_above(figure, list(key.values()), list(key), columns)
    return figure


def against_published(result: Reproduction) -> Figure:
    rows = result.table.rows
    figure, axes = rows_canvas(
        [f"{shorten(row.label, 44)}  ({n})" for n, row in enumerate(rows, 1)], top=0.34
    )
    test, spread, _ = _percents(result.outcomes)
    key: dict[str, Any] = {
        "Ours": axes.errorbar(
            test, range(len(rows)), xerr=spread, fmt="o", color=BLUE, elinewidth=0.9, zorder=3
        )
    }
    for index, row in enumerate(rows):
        if row.published:
            name = "Published range" if len(row.published) > 1 else "Published"
            (key[name],) = axes.plot(
                row.published, [index] * len(row.published), color=ORANGE, marker="|", markersize=9,
                markeredgewidth=1.6, linestyle="-" if len(row.published) > 1 else "",
            )  # fmt: skip
    axes.grid(axis="y", linestyle=":")
    axes.set_xlabel(_ACCURACY)
    legend_above(figure, list(key.values()), list(key), 3)
    return figure


def against_time(result: Reproduction) -> Figure:
    """Each row is a disc with its number, since 25 names would not fit."""
    figure, axes = canvas()
    test, spread, _ = _percents(result.outcomes)
    seconds = np.array([outcome.seconds for outcome in result.outcomes])
    axes.errorbar(seconds, test, spread, fmt="none", color=BLUE, elinewidth=0.8)
    disc = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": BLUE, "linewidth": 0.8}
    for number, point in enumerate(zip(seconds, test, strict=True), 1):
        axes.text(*point, str(number), size=7, ha="center", va="center", bbox=disc)
    axes.margins(0.08)
    if _spans_magnitudes(seconds):
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    else:
        axes.set_xlim(0, 1.1 * seconds.max())
    axes.set(xlabel=_SECONDS, ylabel=_ACCURACY)
    axes.grid()
    return figure


def _percents(outcomes: Sequence[Outcome]) -> np.ndarray:
    """Three rows: test accuracy, its spread, and validation accuracy or NaN."""
    figures = [(one.mean_class_accuracy, one.spread, one.validation_accuracy) for one in outcomes]
    return 100 * np.array(figures, float).T


def _spans_magnitudes(numbers: np.ndarray) -> bool:
    return bool(0 < 8 * numbers.min() <= numbers.max())


def _numeric_axis(sweep: Sweep) -> str | None:
    """The numeric setting with the most values, unless the other settings make too many lines."""
    distinct = {name: {point[name] for point in sweep.points} for name in sweep.points[0]}
    sizes = {
        name: len(own) for name, own in distinct.items() if {type(value) for value in own} <= {int, float}
    }
    name = max(sizes, key=sizes.__getitem__, default=None)
    return name if name and sizes[name] > 1 and len(sweep.points) <= sizes[name] * len(SERIES) else None


def _series(sweep: Sweep, along: str) -> tuple[np.ndarray, dict[str, list[int]]]:
    """Each point's x, and each line's name and points from left to right."""
    x = np.array([point[along] for point in sweep.points], float)
    series: dict[str, list[int]] = {}
    for index in np.argsort(x, kind="stable").tolist():
        others = {name: value for name, value in sweep.points[index].items() if name != along}
        series.setdefault(settings_text(others) or "Test", []).append(index)
    return x, series


def _rows(sweep: Sweep) -> tuple[list[int], list[str]]:
    """The points that get a row, in their own order, and their names. Of too many, the best validated."""
    merit = [(i == sweep.recommended, one.validation_accuracy or 0) for i, one in enumerate(sweep.outcomes)]
    rows = sorted(sorted(range(len(merit)), key=merit.__getitem__, reverse=True)[:_MAX_ROWS])
    return rows, [shorten(settings_text(sweep.points[row]), 60) for row in rows]


def _lines_canvas(x: np.ndarray, along: str, measure: str, entries: list[str]) -> tuple[Figure, Axes, int]:
    """A plot with ticks at the swept values and room above for a legend, and that legend's columns."""
    widest = text_width(entries) + 0.45
    width = max(WIDTH, widest + 0.2)
    columns = min(int(width / widest), 3)
    top = 0.16 + 0.18 * -(-len(entries) // columns)
    figure, axes = canvas(width, HEIGHT + top - 0.34, top=top)
    is_log, values = _spans_magnitudes(x), np.unique(x)
    axes.set_xscale("log" if is_log else "linear")
    places = np.log(values) if is_log else values
    ticks = [0]
    for index in range(1, len(values)):  # as many as have room
        if places[index] - places[ticks[-1]] > np.ptp(places) / 11:
            ticks.append(index)
    axes.set_xticks(values[ticks], [f"{value:,g}" for value in values[ticks]])
    axes.minorticks_off()
    axes.set(xlabel=along if along == "C" else along.replace("_", " ").capitalize(), ylabel=measure)
    axes.grid()
    return figure, axes, columns
