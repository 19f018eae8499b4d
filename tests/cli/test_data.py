import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import bovw
from bovw.cli.data import data
from bovw.runtime.errors import BovwError


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """Three images in `photos/`, of which the test image is a copy of a training image."""
    monkeypatch.chdir(tmp_path)
    for name, seed in {"train/a/1.png": 0, "train/b/2.png": 1, "test/a/3.png": 0}.items():
        (path := Path("photos", name)).parent.mkdir(parents=True)
        Image.fromarray(np.random.default_rng(seed).integers(0, 256, (20, 30), np.uint8)).save(path)


def run(*arguments):
    return CliRunner().invoke(data, arguments, catch_exceptions=False)


def test_check_prints_counts_and_findings(photos):
    result = run("check", "photos")
    assert result.exit_code == 0
    assert ["a", "2", "1", "1"] in [line.split() for line in result.stdout.splitlines()]
    assert f"train and test): 1\n  - {Path('photos/test/a/3.png')}\n" in result.stdout


def test_check_prints_one_json_document_and_fails_on_findings_if_strict(photos):
    result = run("check", "photos", "--json", "--strict")
    assert (result.exit_code, len(json.loads(result.stdout)["leaks"])) == (1, 1)
    assert run("check", "photos/train", "--strict").exit_code == 0


def test_manifest_writes_a_dataset_and_replaces_a_file_only_when_forced(photos):
    summary = json.loads(run("manifest", "photos", "--json").stdout)
    assert summary == {"path": "photos.csv", "n_images": 3, "n_classes": 2, "n_splits": 1}
    assert run("check", "photos.csv").stdout == run("check", "photos").stdout
    with pytest.raises(BovwError, match="--force"):
        run("manifest", "photos/train", "-o", "photos.csv")
    assert "2 images" in run("manifest", "photos/train", "-o", "photos.csv", "--force").stdout


def test_fetch_says_why_it_cannot_download():
    with pytest.raises(BovwError, match="BOVW_OFFLINE"):
        run("fetch", "scene15")


def test_fetch_prints_where_the_real_set_is(real_data, monkeypatch):
    monkeypatch.setenv("BOVW_DATA", str(real_data("scene15").parent))
    assert json.loads(run("fetch", "scene15", "--json").stdout)["path"] == str(real_data("scene15"))


def test_the_commands_load_without_numpy():
    script = "import sys, bovw.cli.data; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(bovw.__file__).parents[1]).returncode == 0
