import warnings
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from bovw.report import comparison_plots, drawing, outcome_plots


def texts(make, *arguments):
    with drawing.styled():
        svg = ElementTree.fromstring(drawing.render(make(*arguments), "svg"))
    return [element.text for element in svg.iter("{http://www.w3.org/2000/svg}text")]


def test_odd_names_stay_text_in_a_plot_and_raise_no_warning(caplog):
    names = ["$\\nope{ $", "</svg>", "=1+1", "海岸", "bad\udcff\x00"]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter(
            "ignore", DeprecationWarning
        )  # of matplotlib's own calls, which users never see
        found = texts(outcome_plots.confusion, np.eye(5, dtype=int), names)
        with drawing.styled():
            drawing.render(outcome_plots.confusion(np.eye(5, dtype=int), names), "pdf")
    assert {*names[:4], "bad\ufffd\ufffd"} <= set(found)
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_the_users_style_neither_shows_in_a_plot_nor_changes():
    def draw():
        with drawing.styled():
            return drawing.render(outcome_plots.stages({"k-means": 1.0}), "svg")

    plain = draw()
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "red", "font.size": 30}):
        before = matplotlib.rcParams.copy()
        assert draw() == plain
        assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_a_numeric_sweep_is_drawn_in_order_with_its_errors_and_the_recommended_point(swept):
    backwards = replace(swept, points=swept.points[::-1], outcomes=swept.outcomes[::-1])
    with drawing.styled():
        (axes,) = comparison_plots.sweep_accuracy(backwards).axes
    line, _, (bars,) = axes.containers[0]
    expected = np.array([[one.settings.words, 100 * one.mean_class_accuracy] for one in swept.outcomes])
    assert line.get_xydata() == pytest.approx(expected)
    assert [np.ptp(bar[:, 1]) for bar in bars.get_segments()] == pytest.approx(
        [200 * one.spread for one in swept.outcomes]
    )
    assert axes.lines[0].get_ydata() == pytest.approx(
        [100 * one.validation_accuracy for one in swept.outcomes]
    )
    assert axes.lines[-1].get_xydata()[0] == pytest.approx(expected[swept.recommended])


@pytest.mark.parametrize("plot", [comparison_plots.sweep_accuracy, comparison_plots.sweep_time])
@pytest.mark.parametrize(
    ("points", "labels"),
    [
        ([{"C": 1.0}, {"C": "auto"}], {"C 1", "C auto"}),
        ([{"roots": True}, {"roots": False}], {"roots yes", "roots no"}),
        ([{"words": 5}], {"words 5"}),
        (
            [{"cells": c, "words": w} for c in ("1x1", "2x2") for w in (5, 9)],
            {"cells 1x1", "cells 2x2", "Words"},
        ),
        ([{"words": w, "step": s} for w in range(1, 11) for s in range(1, 11)], {"words 1, step 1"}),
    ],
)
def test_text_settings_get_rows_and_grids_get_lines(swept, plot, points, labels):
    assert labels <= set(
        texts(plot, replace(swept, points=points, outcomes=swept.outcomes[:1] * len(points)))
    )


def test_published_figures_and_ranges_lie_on_their_rows(reproduction):
    with drawing.styled():
        (axes,) = comparison_plots.against_published(reproduction).axes
    published = [line.get_xydata().tolist() for line in axes.lines if line.get_color() == drawing.ORANGE]
    assert published == [[[50, 0]], [[40, 1], [90, 1]]]
