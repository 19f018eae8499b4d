from types import SimpleNamespace

import pytest

import bovw
from bovw.experiments.reproduction import difference
from bovw.experiments.tables import TABLES, Row
from bovw.model import presets


@pytest.mark.parametrize("table", TABLES)
def test_the_rows_of_a_table_are_valid_and_distinct(table):
    rows = TABLES[table].rows
    assert len({presets.resolve(row.preset, **row.changes) for row in rows}) == len(rows) > 1


@pytest.mark.parametrize(
    ("published", "expected"), [((60,), 0.05), ((60, 70), 0), ((70, 80), -0.05), ((), None)]
)
def test_the_difference_is_to_the_nearest_published_figure(published, expected):
    gap = difference(Row("", published, "", {}), SimpleNamespace(mean_class_accuracy=0.65))
    assert gap == pytest.approx(expected)


def test_the_default_table_beats_the_course_report(real_data):
    result = bovw.reproduce(data=real_data("scene15"), runs=1)
    rows = result.to_dict()["results"]
    assert [(row["words"], row["published"]) for row in rows[:2]] == [(100, [0.6193]), (230, [0.618])]
    assert all(0 < row["difference"] < 0.12 for row in rows)
    assert "61.93%" in repr(result)


def test_no_other_data_stands_in_for_15_scene(stripes):
    with pytest.raises(bovw.BovwError, match="data fetch scene15"):
        bovw.reproduce()
    with pytest.raises(bovw.BovwError, match="15-Scene"):
        bovw.reproduce(data=stripes)
