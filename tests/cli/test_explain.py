import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import bovw
from bovw.cli.main import bovw as command
from bovw.runtime.errors import BovwError


@pytest.fixture
def explain(tmp_path, monkeypatch):
    """Runs `bovw explain` on an image of upright stripes, in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    stripes = [np.tile(np.arange(64) // width % 2, (64, 1)).astype(np.uint8) * 255 for width in (3, 4, 5, 6)]
    images, labels = stripes + [image.T for image in stripes], ["upright"] * 4 + ["$level$"] * 4
    bovw.SceneClassifier("baseline", words=4).fit(images, labels).save("model.bovw")
    Image.fromarray(stripes[1]).save("photo.png")
    return lambda *more: CliRunner().invoke(
        command, ["explain", "model.bovw", "photo.png", *more], catch_exceptions=False
    )


def test_it_prints_the_deciding_words_and_draws_a_picture(explain):
    assert explain().stdout.startswith("Evidence for upright")
    with Image.open("photo-explained.png") as picture:
        assert picture.width > 1000


def test_json_adds_up_and_writes_a_file_only_if_asked(explain):
    found = json.loads(explain("--json", "--label", "$level$").stdout)
    assert (found["label"], found["predicted"]) == ("$level$", "upright")
    assert sum(word["evidence"] for word in found["words"]) + found["bias"] == pytest.approx(
        found["score"], abs=1e-5
    )
    assert sorted(path.name for path in Path().iterdir()) == ["model.bovw", "photo.png"]
    explain("--json", "-o", "why.pdf")
    assert Path("why.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("output", "message"), [("./photo.png", "would replace"), ("why.txt", "End its name")]
)
def test_a_bad_output_is_refused(explain, output, message):
    with pytest.raises(BovwError, match=message):
        explain("-o", output)
