import pytest

from bovw.data.layouts import open_dataset
from bovw.runtime.errors import BovwError

# Each line is a file, then the label and side that it must get. A file alone must be left out.
LAYOUTS = {
    "no split": ["a/1.jpg a -", "b/1.jpg b -"],
    "one class": ["set/a/1.jpg a -"],
    "wrappers": ["Set 1/Set/00/1.jpg 00 -", "Set 1/Set/14/1.jpg 14 -", "Set 1/preview.jpg"],
    "nested classes": ["a/abbey/1.jpg a/abbey -", "b/bar/1.jpg b/bar -", "b/bar/out/1.jpg b/bar/out -"],
    "course": [
        "data/train/a/1.jpg a train",
        "data/train/b/1.jpg b train",
        "data/test/a/1.jpg a test",
        "results/plot.png",
    ],
    "letter case": ["Training/Bar/1.jpg Bar train", "Training/c/1.jpg c train", "VAL/bar/1.jpg Bar test"],
    "three splits": ["train/a/1.jpg a train", "valid/a/1.jpg a -", "test/a/1.jpg a test"],
    "unlabelled test": ["train/a/1.jpg a train", "val/a/1.jpg a test", "test/1.jpg"],
    "placeholder class": ["train/a/1.jpg a -", "train/b/1.jpg b -", "test/unknown/1.jpg"],
    "wrapper named as a split": ["Test data/train/a/1.jpg a train", "Test data/test/a/1.jpg a test"],
    "Southampton": ["training/Coast/0.jpg Coast -", "training/store/0.jpg store -", "testing/0.jpg"],
    "Intel": [
        "seg_train/seg_train/a/1.jpg a train",
        "seg_train/seg_train/b/1.jpg b train",
        "seg_test/seg_test/b/1.jpg b test",
        "seg_pred/seg_pred/1.jpg",
    ],
    "nested in splits": ["train/a/x/1.jpg a/x train", "train/b/y/1.jpg b/y train", "test/a/x/1.jpg a/x test"],
    "splits in classes": ["a/train/1.jpg a train", "a/test/1.jpg a test", "b/train/1.jpg b train"],
    "a class of trains": ["train/1.jpg train -", "car/1.jpg car -"],
    "trains in splits": [
        "train/train/1.jpg train train",
        "train/car/1.jpg car train",
        "test/train/1.jpg train test",
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_image_gets_its_label_and_side_or_a_notice(put, rows, caplog, layout):
    lines = LAYOUTS[layout]
    loose = [line for line in lines if line.endswith((".jpg", ".png"))]
    kept = sorted(set(lines) - set(loose))
    root = put(*loose, *(line.rsplit(" ", 2)[0] for line in kept))
    assert rows(open_dataset(root)) == kept
    assert ("Left out 1 image with no class" in caplog.text) == bool(loose)
    assert ("1 val image unused" in caplog.text) == (layout == "three splits")


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["1.jpg"], "no labels"),
        (["train/1.jpg", "test/1.jpg"], "no labels"),
        (["one/train/a/1.jpg", "two/train/a/1.jpg"], "several places"),
        (["train/steam/1.jpg", "car/red/1.jpg"], "a split or a class"),
    ],
)
def test_a_layout_with_no_single_reading_is_refused(put, names, cause):
    with pytest.raises(BovwError, match=cause):
        open_dataset(put(*names))
