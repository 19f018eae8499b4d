import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

import bovw
from bovw.cli.main import bovw as group
from bovw.kernels.choice import cuda_problem

ROOT = Path(__file__).parents[2]
MODEL = ROOT / "tests/stored/models-1/pyramid.bovw"


@pytest.mark.parametrize("command", group.commands)
def test_every_command_has_help(bovw_command, command):
    assert f"Usage: bovw {command}" in bovw_command(command, "--help").out


def test_evaluate_prints_one_document_and_writes_what_repeat_reads(bovw_command, stripes):
    printed = bovw_command("evaluate", stripes, "--words", 8, "--json", "--out", "out").json()
    figures = [printed[name] for name in ("mean_class_accuracy", "top1", "top5", "n_train", "n_test")]
    assert figures == [1, 1, 1, 24, 12]
    assert json.loads(Path("out/results.json").read_text()) == printed
    assert {"report.html", "predictions.csv"} <= {path.name for path in Path("out").iterdir()}
    repeated = bovw_command("repeat", "out/results.json", "--json").json()
    assert repeated["calibration_error"] == printed["calibration_error"]


def test_sweep_makes_a_grid_of_the_lists(bovw_command, stripes):
    arguments = "sweep", stripes, "--words", "4,8", "--train-per-class", "3, 6", "--step", 6
    results = bovw_command(*arguments, "--json").json()["results"]
    assert [(one["words"], one["n_train"]) for one in results] == [(4, 9), (4, 18), (8, 9), (8, 18)]
    assert "Recommended: words" in bovw_command(*arguments).out


def test_a_trained_model_labels_a_folder_in_every_format(bovw_command, stripes):
    assert bovw_command("train", stripes, "-o", "m.bovw", "--words", 8, "--json").json()["n_train"] == 24
    folder = stripes / "test/upright"
    found = bovw_command("predict", "m.bovw", folder, "--json").json()
    assert [one["labels"][0] for one in found] == ["upright"] * 4
    assert all(one["probabilities"] == sorted(one["probabilities"], reverse=True) for one in found)
    rows = csv.DictReader(io.StringIO(bovw_command("predict", "m.bovw", folder, "--format", "csv").out))
    assert [(row["image"], row["label"]) for row in rows] == [(one["image"], "upright") for one in found]
    assert bovw_command("predict", "m.bovw", folder).out.count("  upright  ") == 4


def test_the_places_format_and_the_indoor_vote(bovw_command, stripes):
    Path("categories.txt").write_text("/u/upright 5\n/l/level 40\n/s/slanted 7\n")
    Path("io.txt").write_text("/u/upright 1\n/l/level 2\n/s/slanted 2\n")
    predict = "predict", MODEL, stripes / "test/upright"
    lines = bovw_command(*predict, "--format", "places", "--categories", "categories.txt").out.splitlines()
    assert [line.split()[:2] for line in lines] == [[f"{n}.png", "5"] for n in (10, 11, 8, 9)]
    votes = bovw_command(*predict, "--indoor-outdoor", "io.txt", "--json").json()
    assert {one["indoor_outdoor"] for one in votes} == {"outdoor"}


def test_doctor_names_the_device_and_cache_clears(bovw_command, stripes):
    assert bovw_command("doctor", "--json").json()["versions"]["bovw"] == bovw.__version__
    bovw_command("evaluate", stripes, "--words", 5)
    assert bovw_command("cache", "--json").json()["entries"] > 0
    assert bovw_command("cache", "--clear", "--json").json()["entries"] == 0
    bovw_command("evaluate", stripes, "--words", 5, "--no-cache")
    assert bovw_command("cache", "--json").json()["entries"] == 0


def test_run_py_alone_is_the_demo_and_says_that_its_scenes_are_synthetic(tmp_path):
    done = subprocess.run(
        [sys.executable, ROOT / "run.py"], cwd=tmp_path, capture_output=True, encoding="utf-8", check=True
    )
    for text in done.stdout, (tmp_path / "bovw-demo/report.html").read_text(encoding="utf-8"):
        assert "SYNTHETIC" in text
        assert "bovw data fetch scene15" in text


def test_the_demo_takes_15_scene_from_disk(bovw_command, real_data, monkeypatch):
    monkeypatch.setenv("BOVW_DATA", str(real_data("scene15").parent))
    result = bovw_command("demo", "--preset", "baseline", "--json").json()
    assert (result["n_train"], result["n_test"], "SYNTHETIC" in str(result)) == (1500, 2985, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate absent", "absent: no such folder"),
        ("evaluate scene15", "bovw data fetch scene15"),
        ("evaluate DATA --words 9000", "9,000 words need as many descriptors"),
        ("evaluate DATA --words many", "words must be a whole number"),
        ("evaluate DATA --out notes.txt", "not a folder"),
        ("evaluate DATA --jobs 0", "jobs must be at least 1"),
        ("train DATA -o .", "not a file"),
        ("train DATA -o notes.txt", "exists and is not a model"),
        ("predict notes.txt DATA", "damaged or is not a bovw model"),
        ("predict absent.bovw DATA", "Cannot read the model absent.bovw"),
        ("predict MODEL broken.jpg", "broken.jpg"),
        ("repeat notes.txt", "not bovw's results.json"),
        ("reproduce best", "The tables are: baseline"),
        ("data fetch scene15", "BOVW_OFFLINE"),
        ("data compare DATA", "two or more"),
        pytest.param(
            "evaluate DATA --device cuda",
            "Cannot use the device cuda",
            marks=pytest.mark.skipif(cuda_problem() is None, reason="there is a GPU"),
        ),
    ],
)
def test_bad_input_gets_one_clear_error(bovw_command, stripes, arguments, message):
    for name in "notes.txt", "broken.jpg":
        Path(name).write_text("mine")
    ended = bovw_command(*({"DATA": stripes, "MODEL": MODEL}.get(word, word) for word in arguments.split()))
    assert ended.status.startswith("Error: ")
    assert message in ended.status
    assert not ended.out
    assert Path("notes.txt").read_text() == "mine"
