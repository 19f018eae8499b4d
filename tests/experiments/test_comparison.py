import itertools
import shutil

import numpy as np
import pytest
from PIL import Image

import bovw
from bovw.experiments.comparison import density_and_diversity
from tests.pictures import squared_distances, write_classes


def test_the_scores_are_the_shares_of_all_possible_trials():
    rng = np.random.default_rng(0)
    distances = np.array([squared_distances(x, x) for x in (rng.normal(0, s, (7, 3)) for s in (1, 1.2, 1.5))])

    def shares(offers):
        return (
            np.bincount([np.argmin(trial) for trial in itertools.product(*offers)], None, 3)
            / len(offers[0]) ** 3
        )

    density, diversity = density_and_diversity(distances, rng)
    fifths = [[sorted(np.delete(row, n))[4] for n, row in enumerate(one)] for one in distances]
    np.testing.assert_allclose(density, shares(fifths), atol=0.015)
    np.testing.assert_allclose(
        diversity, 1 - shares([one[np.triu_indices(7, 1)] for one in distances]), atol=0.015
    )


def test_ties_share_the_win():
    density, diversity = density_and_diversity(np.zeros((4, 6, 6)), np.random.default_rng(0))
    assert (density.tolist(), diversity.tolist()) == ([0.25] * 4, [0.75] * 4)


def test_a_set_of_near_copies_is_dense_and_not_diverse(stripes, tmp_path):
    narrow = shutil.copytree(stripes, tmp_path / "narrow")
    for number, path in enumerate(narrow.glob("*/*/*")):
        pixels = np.array(Image.open(stripes / "train" / path.parent.name / "0.png"))
        pixels[0, number] ^= 1
        Image.fromarray(pixels).save(path)
    result = bovw.compare([stripes, narrow], words=8)
    assert result.density[1] > 0.9 < result.diversity[0]


def test_accuracy_crosses_sets_by_class_name(stripes, tmp_path):
    other = write_classes(tmp_path / "other", seed=50)
    for split in other.iterdir():  # two classes swap their names, and all are written another way
        for old, new in {"level": "Upright_", "upright": "Level_", "slanted": "Slanted_"}.items():
            (split / old).rename(split / new)
    result = bovw.compare([stripes, other], words=8)
    assert result.shared_classes == ["level", "slanted", "upright"]
    np.testing.assert_allclose(result.accuracy, [[1, 1 / 3], [1 / 3, 1]])
    assert "tested on other" in repr(result)


def test_an_enlarged_copy_of_another_sets_training_image_is_not_tested(stripes, tmp_path):
    other = write_classes(tmp_path / "other", seed=50)
    for path in (stripes / "train/level").iterdir():  # under a wrong label, so that testing them would show
        Image.open(path).resize((120, 96)).save(other / "test/upright" / f"copy-{path.name}")
    accuracy = bovw.compare([stripes, other], words=8).accuracy
    assert accuracy[0][1] == 1 > accuracy[1][1]


def test_a_blank_copy_of_a_training_image_is_not_tested_either(stripes, tmp_path):
    first, other = shutil.copytree(stripes, tmp_path / "first"), write_classes(tmp_path / "other", seed=50)
    (first / "train/level/0.png").unlink()
    for folder in first / "train/level", other / "test/upright", other / "test/slanted":
        Image.new("L", (60, 48), 128).save(folder / "blank.png")
    assert bovw.compare([first, other], words=8).accuracy[0][1] == 1


def test_sets_with_no_shared_class_are_compared_whole(stripes, tmp_path):
    for name, label in {"a": "level", "b": "upright"}.items():
        shutil.copytree(stripes / "train" / label, tmp_path / name)
    result = bovw.compare([stripes, tmp_path], words=8)
    assert (result.accuracy, result.n_compared, sum(result.density)) == (None, 16, pytest.approx(1))
    with pytest.raises(bovw.BovwError, match="two or more"):
        bovw.compare([stripes])
