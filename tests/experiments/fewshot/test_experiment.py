import csv
import json
import shutil

import numpy as np
import pytest

import bovw
from bovw import BovwError
from bovw.cli.main import main
from bovw.experiments.fewshot import reptile, table
from bovw.experiments.fewshot.table import Row
from bovw.model import vocabularies
from bovw.model.settings import Settings
from bovw.model.streaming import Stream

SMALL = {"preset": "baseline", "step": 4, "words": 8, "ways": 2, "episodes": 20}
FLAGS = [f"--{name}={value}" for name, value in SMALL.items()]


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    assert stop.value.code == 0
    return capsys.readouterr().out


@pytest.mark.parametrize("options", [{}, {"head": "svm", "C": 3}, {"shots": 1, "size": 32, "seed": 1}])
def test_new_classes_are_learned_from_a_few_images(gratings, options):
    result = bovw.fewshot(gratings, **SMALL, **options)
    assert result.accuracy > 0.9
    assert len(result.entry.scores[0].accuracies) == 20


@pytest.fixture(scope="module")
def meaningless(tmp_path_factory, write_gratings):
    """Images of one class, dealt into ten."""
    root = write_gratings(tmp_path_factory.mktemp("meaningless"), [0], range(200))
    for number, path in enumerate(sorted(root.glob("*/*.png"))):
        (folder := root / f"c{number % 10:02}").mkdir(exist_ok=True)
        path.rename(folder / path.name)
    return root


def test_labels_that_mean_nothing_give_chance(meaningless):
    assert bovw.fewshot(meaningless, **SMALL).accuracy == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("on", ["novel", "validation"])
def test_only_base_images_shape_the_vocabulary_and_features_are_computed_once(gratings, monkeypatch, on):
    calls = []
    for owner, name, position in (vocabularies, "learn_vocabularies", 0), (Stream, "run", 2):

        def spy(*arguments, real=getattr(owner, name), position=position):  # noqa: B008
            calls.append([picture.source.parent.name for picture in arguments[position]])
            return real(*arguments)

        monkeypatch.setattr(owner, name, spy)
    for shots in (5, 1):
        result = bovw.fewshot(gratings, **SMALL, on=on, shots=shots, base_images=70)
    learned, encoded = calls
    assert (len(learned), set(learned)) == (70, set(result.classes.base))
    assert (len(encoded), set(encoded)) == (40, set(getattr(result.classes, on)))


def test_a_run_is_repeated_from_its_results(gratings, tmp_path):
    result = bovw.fewshot(gratings, **SMALL, shots=1, head="svm", base_images=30, seed=3)
    again = bovw.repeat(bovw.write_report(result, tmp_path).parent)
    assert again.record.arguments == result.record.arguments
    np.testing.assert_array_equal(again.entry.scores[0].accuracies, result.entry.scores[0].accuracies)


def test_the_command_reports_and_its_class_file_gives_the_same_run(gratings, tmp_path, capsys):
    data = shutil.copytree(gratings, tmp_path / "<b>set")
    first = json.loads(run(capsys, "fewshot", data, *FLAGS, "--words=2", "--json", "--out", tmp_path / "out"))
    with (tmp_path / "out/episodes.csv").open() as file:
        accuracies = [float(row["accuracy"]) for row in csv.DictReader(file)]
    assert first["accuracy"] == pytest.approx(np.mean(accuracies), abs=1e-5)
    assert first["ci95"] == pytest.approx(1.96 * np.std(accuracies) / 20**0.5, abs=1e-5)
    assert "&lt;b&gt;set" in (tmp_path / "out/report.html").read_text("utf-8")

    text = run(capsys, "fewshot", data, *FLAGS, "--words=2", "--classes", tmp_path / "out/classes.csv")
    assert f"{100 * first['accuracy']:.1f}% ± {100 * first['ci95']:.1f}" in text
    assert "6 base, 2 validation and 2 novel classes, split by a file" in text
    recorded = first["arguments"] | {"preset": Settings(**first["arguments"]["preset"])}
    assert bovw.fewshot(data, **recorded, cache=False).accuracy == first["accuracy"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ways": 5}, "takes 5 novel classes, but the split has 2"),
        ({"shots": 6}, "takes 21 distinct images of each novel class, but 'c0.' has 20"),
        ({"shots": 0}, "shots must be a whole number"),
        ({"size": 0}, "size must be a whole number"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"on": "base"}, "on must be one of novel, validation"),
        ({"head": "knn"}, "head must be one of mean, svm"),
        ({"C": 1}, "mean does not read C"),
        ({"head": "svm", "classifier": "rbf"}, "svm does not read classifier"),
        ({"memory": 1}, "mean does not read memory"),
        ({"head": "svm", "C": "auto"}, "too few images to choose C"),
        ({"meta_iterations": 3}, "Name one with --reptile"),
        ({"reptile": "conv4"}, "does not read preset, step, words"),
        ({"classes": "absent.csv"}, "Cannot read"),
        ({"classes": ""}, "Cannot read"),
    ],
)
def test_bad_options_are_refused(gratings, options, message):
    with pytest.raises(BovwError, match=message):
        bovw.fewshot(gratings, **SMALL | options)


def test_without_the_deep_extra_the_error_says_how_to_install_it(gratings, monkeypatch):
    monkeypatch.setattr(reptile, "find_spec", lambda name: None)
    with pytest.raises(SystemExit, match=r'pip install "\.\[deep\]"'):
        main(["fewshot", str(gratings), "--reptile", "conv4"])


@pytest.fixture
def small_table(monkeypatch):
    monkeypatch.setattr(table, "WAYS", 2)
    monkeypatch.setattr(table, "SIZE", 24)
    for name in ("words", "fewshot"):
        monkeypatch.setitem(table.ROWS, name, Row(name, {"preset": "baseline", "words": 2}, is_slow=False))


def test_the_table_gives_every_row_the_same_episodes_and_leaves_out_slow_rows(meaningless, small_table):
    result = bovw.reproduce("fewshot", meaningless, runs=10)
    one, twin = ([score.accuracies.tolist() for score in entry.scores] for entry in result.entries.values())
    assert one == twin
    assert len(set(one[1])) > 1
    assert [row["shots"] for row in result.to_dict()["results"]] == [5, 1, 5, 1]
    assert "GenericConv not run not run 35.86% / 23.8%" in " ".join(repr(result).split())
    assert "not like-for-like" in result._repr_html_()


def test_a_slow_row_on_a_short_schedule_is_marked(gratings, small_table, capsys):
    pytest.importorskip("torch")
    options = "--runs=2", "--slow=conv4", "--meta-iterations=1", "--jobs=1"
    text = run(capsys, "reproduce", "fewshot", "--data", gratings, *options)
    assert "Conv4 (short schedule)" in text
    assert "1 meta iteration (the paper has 2,000)" in text


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("fewshot", {}, "MiniPlaces is not in"),
        ("fewshot", {"slow": "conv5"}, "slow must be one of dinov2"),
        ("fewshot", {"meta_iterations": 5}, "as in --slow conv4"),
        ("baseline", {"slow": "all"}, "for the table fewshot"),
    ],
)
def test_bad_options_of_the_table_are_refused(name, options, message):
    with pytest.raises(BovwError, match=message):
        bovw.reproduce(name, **options)
