import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn import metrics

import bovw
from bovw.data.dataset import Dataset
from bovw.data.images import load
from bovw.data.synthetic import write_scenes
from bovw.experiments.results import VERSION
from tests.pictures import striped, write_classes

SMALL = {"words": 8, "cache": False}


def test_the_figures_are_scikit_learns(tmp_path):
    result = bovw.evaluate(write_scenes(tmp_path), "baseline", words=4, step=16, splits=1, train_per_class=3)
    (run,) = result.runs
    assert 0.2 < result.top1 < 0.95
    assert result.top1 == metrics.accuracy_score(run.truth, run.predicted)
    assert result.top5 == metrics.top_k_accuracy_score(run.truth, run.scores, k=5)
    assert result.mean_class_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(run.truth, run.predicted)
    )
    np.testing.assert_array_equal(result.confusion, metrics.confusion_matrix(run.truth, run.predicted))
    precision, recall, _, _ = metrics.precision_recall_fscore_support(
        run.truth, run.predicted, average=None, zero_division=0
    )
    found = [(one["precision"] or 0, one["recall"]) for one in result.per_class.values()]
    np.testing.assert_allclose(found, np.column_stack([precision, recall]))
    gaps = np.histogram(run.confidence, 10, (0, 1), weights=run.confidence - (run.predicted == run.truth))[0]
    assert result.calibration_error == pytest.approx(np.abs(gaps).sum() / len(run.truth))


def test_test_images_shape_nothing(stripes, tmp_path):
    other = shutil.copytree(stripes, tmp_path / "other")
    for number, path in enumerate(other.glob("test/*/*")):
        Image.fromarray(striped("level", number, (200, 300))).save(path)
    first, second = (bovw.evaluate(data, C="auto", tf_idf=True, **SMALL).model for data in (stripes, other))
    assert (first.area, first.validation) == (second.area, second.validation)
    for own, others in (first.vocabularies[0], second.vocabularies[0]), (first.classifier, second.classifier):
        np.testing.assert_equal(own, others)


def test_each_random_split_is_the_run_of_its_seed_alone(stripes):
    together = bovw.evaluate(stripes, splits=2, train_per_class=5, **SMALL)
    alone = bovw.evaluate(stripes, splits=1, train_per_class=5, seed=1, **SMALL)
    np.testing.assert_array_equal(together.runs[1].scores, alone.runs[0].scores)
    assert not np.array_equal(
        together.model.vocabularies[0]["centres"], alone.model.vocabularies[0]["centres"]
    )
    assert (together.n_train, together.n_test) == (15, 21)
    assert "standard deviation over 2 runs" in repr(together)


def test_the_same_images_in_every_layout_give_the_same_scores(stripes, tmp_path):
    files = [
        (path, *path.parts[-3:-1], f"{n}.png") for n, path in enumerate(sorted(stripes.glob("*/*/*"))[::-1])
    ]
    places = {
        "wrapped": lambda split, label, name: f"archive/seg_{split.upper()}/{label}/{name}",
        "inside": lambda split, label, name: f"{label}/{split}/{name}",
        "flat": lambda split, label, name: f"images/{name}",
        "indoor": lambda split, label, name: f"Images/{label}/{name}",
    }
    for layout, place in places.items():
        for path, *facts in files:
            (target := tmp_path / layout / place(*facts)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)
    with (tmp_path / "sheet.csv").open("w", encoding="utf-8-sig", newline="") as file:
        rows = [(label, f"flat\\images\\{name}", split) for _, split, label, name in files]
        csv.writer(file, delimiter=";").writerows([("Class", "File", "Split"), *rows])
    (tmp_path / "flat/categories.txt").write_text("/level 0\n/slanted 1\n/upright 2\n")
    for split, short, indoor in ("train", "train", "TrainImages"), ("test", "val", "TestImages"):
        own = [(label, name) for _, side, label, name in files if side == split]
        lines = [f"images/{name} {'lsu'.index(label[0])}\n" for label, name in own]
        (tmp_path / f"flat/{short}.txt").write_text("".join(lines))
        (tmp_path / f"indoor/{indoor}.txt").write_text("".join(f"{label}/{name}\n" for label, name in own))

    expected = bovw.evaluate(stripes, **SMALL)
    for layout in *places, "sheet.csv":
        result = bovw.evaluate(tmp_path / layout, **SMALL)
        assert result.record.fingerprint == expected.record.fingerprint, layout
        np.testing.assert_array_equal(result.runs[0].scores, expected.runs[0].scores)


def test_a_set_with_no_split_gets_one_and_is_told_so(stripes):
    assert "has no split of its own" in repr(bovw.evaluate(stripes / "train", **SMALL))


def test_a_leak_in_a_given_split_is_reported(stripes, tmp_path):
    leaky = shutil.copytree(stripes, tmp_path / "leaky")
    shutil.copy(leaky / "train/level/0.png", leaky / "test/level/copy.png")
    assert "1 test image leaked" in repr(bovw.evaluate(leaky, **SMALL))
    assert not any(run.leaks for run in bovw.evaluate(leaky, splits=6, train_per_class=6, **SMALL).runs)


def test_unreadable_images_are_all_named_before_training_or_skipped_and_counted(
    stripes, tmp_path, monkeypatch
):
    broken = shutil.copytree(stripes, tmp_path / "broken")
    (broken / "train/level/empty.jpg").touch()
    (broken / "test/level/cut.png").write_bytes((broken / "test/level/8.png").read_bytes()[:900])
    result = bovw.evaluate(broken, skip_unreadable=True, **SMALL).to_dict()
    assert (result["n_skipped"], result["n_train"], result["n_test"]) == (2, 24, 12)
    monkeypatch.delattr("bovw.model.pipeline.fit")
    with pytest.raises(bovw.BovwError, match=r"(?s)2 images of 38.*cut\.png.*empty\.jpg"):
        bovw.evaluate(broken, **SMALL)


def test_a_run_repeats_from_its_results_and_refuses_other_images(stripes, tmp_path):
    first = bovw.evaluate(stripes, splits=2, seed=5, encoder="vlad", **SMALL)
    (tmp_path / "results.json").write_text(json.dumps(first.to_dict()))
    np.testing.assert_array_equal(bovw.repeat(tmp_path).runs[1].scores, first.runs[1].scores)
    with pytest.raises(bovw.BovwError, match="not those of the recorded run"):
        bovw.repeat(tmp_path, write_classes(tmp_path / "other", seed=50))


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_stored_results_of_every_format_repeat(version):
    stored = Path(__file__).parents[1] / "stored"
    path = stored / f"results-{version}.json"
    recorded, result = json.loads(path.read_text()), bovw.repeat(path, stored / "images.csv").to_dict()
    assert recorded.keys() <= result.keys()
    assert (result["confusion"], result["data"]["fingerprint"]) == (
        recorded["confusion"],
        recorded["data"]["fingerprint"],
    )


def test_the_baseline_reaches_its_accuracy_on_15_scene(real_data):
    assert bovw.evaluate(real_data("scene15"), "baseline", seeds=3).mean_class_accuracy > 0.66


def test_the_pyramid_reaches_its_accuracy_and_a_12_megapixel_copy_keeps_its_label(real_data, tmp_path):
    result = bovw.evaluate(real_data("scene15"))
    assert result.mean_class_accuracy > 0.80
    originals = [result.record.dataset.paths[row] for row in result.runs[0].trial.test[:40]]
    for number, path in enumerate(originals):
        image = Image.fromarray(load(path))
        scale = (12e6 / (image.width * image.height)) ** 0.5
        large = image.resize([round(side * scale) for side in image.size], Image.Resampling.BICUBIC)
        large.save(tmp_path / f"{number}.jpg", quality=90)
    labels = bovw.SceneClassifier()._adopt(result.model).predict([tmp_path / f"{n}.jpg" for n in range(40)])
    assert (labels == np.array(result.classes)[result.runs[0].predicted[:40]]).mean() >= 0.9


def test_miniplaces_runs_as_it_stands(real_data):
    result = bovw.evaluate(real_data("miniplaces"), "baseline", train_per_class=15)
    assert (len(result.classes), result.n_test) == (100, 2000)
    assert result.top5 > 0.15 > result.top1 > 0.04


def test_a_class_with_no_training_image_is_named(stripes):
    given = bovw.open_dataset(stripes)
    labels = list(given.labels)
    labels[given.splits[0].test[0]] = "rare"
    with pytest.raises(bovw.BovwError, match="no training image of rare"):
        bovw.evaluate(Dataset("odd", given.root, given.paths, tuple(labels), given.splits), **SMALL)
