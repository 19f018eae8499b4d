import re
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup
from PIL import Image

import bovw
from bovw.data.dataset import Dataset
from bovw.experiments.protocol import Trial
from bovw.report import gallery


def parse(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def test_each_class_shows_images_of_the_right_kind_with_the_other_label(report, evaluation, oddly_named):
    run, labels = evaluation.runs[0], oddly_named.labels
    said = {row: evaluation.classes[one] for row, one in zip(run.trial.test, run.predicted, strict=True)}
    seen = set()
    for name, line in zip(
        evaluation.classes, parse(report / "report.html").select(".classes tbody tr"), strict=True
    ):
        assert line.b.text == name
        for kind, cell in enumerate(line.select("td")):
            for figure in cell.select("figure"):
                row, caption = int(figure.i["class"][0][1:]), figure.text
                expected = [(name, None), (name, name), (caption, name), (name, caption)][kind]
                assert (labels[row], said.get(row)) == expected and caption != name
                seen.add(kind)
    assert seen == {0, 1, 2, 3}


def test_each_thumbnail_is_stored_once_however_often_it_shows(report):
    text = (report / "report.html").read_text(encoding="utf-8")
    stored, shown = re.findall(r"^\.t(\d+)\{", text, re.M), re.findall(r'class="t(\d+)"', text)
    assert len(stored) == len(set(stored)) and len(shown) > len(set(shown)) and set(shown) <= set(stored)


def test_a_page_of_several_runs_says_what_is_pooled(report):
    assert (
        "pool all 2. Photographs, words and the map come from the first run"
        in parse(report / "report.html").text
    )


def test_a_sweeps_page_leads_with_its_table_and_looks_into_the_recommended_point(swept, tmp_path):
    page = parse(bovw.write_report(swept, tmp_path))
    assert [section["id"] for section in page.select("section")][:3] == [
        "comparison",
        "featured",
        "confusion",
    ]
    assert page.select_one(".marked th").text == f"{swept.points[swept.recommended]['words']} recommended"
    counts = [int(cell.text) for cell in page.select(".matrix tbody td")]
    assert counts == swept.outcomes[swept.recommended].confusion.ravel().tolist()


@pytest.mark.parametrize(
    ("changes", "ranking"),
    [
        ({"words": 12}, "SVM weights most"),
        ({"words": 12, "classifier": "nearest"}, "most particular"),
        ({"features": "tiny"}, None),
    ],
)
def test_the_vocabulary_shows_where_words_have_a_meaning(oddly_named, tmp_path, changes, ranking):
    page = parse(bovw.write_report(bovw.evaluate(oddly_named, "baseline", **changes), tmp_path))
    section = page.select_one("#vocabulary")
    assert section is None if ranking is None else ranking in section.text and section.select("img")


def test_365_classes_of_noise_stay_under_10_mb_and_every_class_has_an_image(evaluation, tmp_path):
    generator, size = np.random.default_rng(0), 365
    Image.fromarray(generator.integers(0, 256, (80, 80, 3), np.uint8)).save(tmp_path / "noise.jpg")
    classes, truth = tuple(f"class {n:03}" for n in range(size)), np.tile(np.arange(size), 10)
    labels = tuple(classes[one] for one in truth) * 2
    dataset = Dataset("many", tmp_path, (tmp_path / "noise.jpg",) * len(labels), labels)
    scores = generator.normal(size=(len(truth), size)).astype(np.float32)
    scores[np.arange(len(truth)), truth] += 3
    run = replace(
        evaluation.runs[0], trial=Trial(0, *np.arange(len(labels)).reshape(2, -1)), truth=truth, scores=scores
    )
    record = replace(evaluation.record, dataset=dataset)
    path = bovw.write_report(
        replace(evaluation, classes=classes, runs=(run,), model=None, record=record), tmp_path
    )
    page = parse(path)
    assert gallery.BUDGET * 0.7 < path.stat().st_size < 10_000_000
    assert len(page.select(".matrix tbody tr")) == gallery.MAX_MATRIX
    assert [bool(line.td.i) for line in page.select(".classes tbody tr")] == [True] * size
