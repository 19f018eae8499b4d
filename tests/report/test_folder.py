import csv
import json
from dataclasses import replace

import pytest

import bovw
from bovw.data.tables import unprotect
from bovw.report import sheets
from bovw.runtime.errors import BovwError


def rows(content):
    return list(csv.DictReader(content.decode("utf-8-sig").splitlines()))


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


def test_the_folder_holds_the_page_the_figures_and_vector_plots(report, evaluation):
    files = contents(report)
    plots = {f"plots/{name}.pdf" for name in ("confusion", "reliability", "map", "stages")}
    assert files.keys() == {"report.html", "results.json", "predictions.csv", ".bovw-report.json", *plots}
    assert json.loads(files["results.json"]) == json.loads(json.dumps(evaluation.to_dict()))
    for name in plots:
        assert b"/FontFile2" in files[name] and b"/Type3" not in files[name]


def test_the_predictions_of_all_runs_give_the_confusion_matrix_back(report, evaluation, oddly_named):
    found = rows((report / "predictions.csv").read_bytes())
    labels = dict(zip((path.name for path in oddly_named.paths), oddly_named.labels, strict=True))
    counts = 0 * evaluation.confusion
    for row in found:
        label, predicted = unprotect(row["label"]), unprotect(row["predicted"])
        assert (labels[row["image"]], row["correct"]) == (label, str(int(label == predicted)))
        counts[evaluation.classes.index(label), evaluation.classes.index(predicted)] += 1
    assert counts.tolist() == evaluation.confusion.tolist()
    assert {(row["run"], row["seed"]) for row in found} == {("1", "0"), ("2", "1")}


def test_a_class_named_like_a_formula_stays_text_in_the_csv(report):
    cells = {cell for row in rows((report / "predictions.csv").read_bytes()) for cell in row.values()}
    assert "'=1+1" in cells and "=1+1" not in cells


def test_a_sweeps_sheets_say_which_point_each_row_is_from(swept):
    files = sheets.make_sheets(swept)
    table = rows(files["sweep.csv"])
    assert [row["recommended"] for row in table] == [str(int(i == swept.recommended)) for i in range(3)]
    for row, outcome in zip(table, swept.outcomes, strict=True):
        correct = [
            int(one["correct"]) for one in rows(files["predictions.csv"]) if one["words"] == row["words"]
        ]
        assert sum(correct) / len(correct) == pytest.approx(outcome.top1)
        assert float(row["mean_class_accuracy"]) == pytest.approx(outcome.mean_class_accuracy, abs=1e-6)


def test_too_many_predictions_are_cut_to_the_recommended_point(swept, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_PREDICTIONS", 50)
    found = rows(sheets.make_sheets(swept)["predictions.csv"])
    assert [row["words"] for row in found] == [str(swept.points[swept.recommended]["words"])] * 30


def test_a_reproductions_table_has_figures_ranges_and_blanks(reproduction):
    table = rows(sheets.make_sheets(reproduction)["table.csv"])
    assert [(row["method"], row["published_low"], row["published_high"]) for row in table] == [
        ("figure", "0.5", "0.5"),
        ("range", "0.4", "0.9"),
        ("unpublished", "", ""),
    ]


def test_a_new_report_removes_only_unedited_files_of_the_last_one(swept, reproduction, tmp_path):
    bovw.write_report(swept, tmp_path)
    (tmp_path / "plots/time.pdf").write_text("edited")
    (tmp_path / "plots/mine.pdf").write_text("mine")
    before = contents(tmp_path).keys()
    bovw.write_report(reproduction, tmp_path)
    after = contents(tmp_path).keys()
    assert before - after == {"sweep.csv", "plots/accuracy.pdf"}
    assert after - before == {"table.csv", "plots/published.pdf", "plots/accuracy-time.pdf"}


def test_a_report_that_cannot_be_written_leaves_the_earlier_one(evaluation, swept, tmp_path):
    bovw.write_report(evaluation, tmp_path)
    before = contents(tmp_path)
    (tmp_path / "plots/time.pdf").mkdir()
    with pytest.raises(BovwError, match=r"time\.pdf"):
        bovw.write_report(swept, tmp_path)
    (tmp_path / "plots/time.pdf").rmdir()
    assert contents(tmp_path) == before


def test_images_that_are_gone_cost_only_their_thumbnails(evaluation, tmp_path):
    dataset = evaluation.record.dataset
    moved = replace(dataset, paths=tuple(tmp_path / path.name for path in dataset.paths))
    page = bovw.write_report(replace(evaluation, record=replace(evaluation.record, dataset=moved)), tmp_path)
    text = page.read_text(encoding="utf-8")
    assert "Confusion matrix" in text and "image/jpeg" not in text


def test_something_other_than_a_result_is_refused(evaluation, tmp_path):
    with pytest.raises(BovwError, match="got a dict"):
        bovw.write_report(evaluation.to_dict(), tmp_path)
