import io
import shutil

import pytest
from PIL import Image

from bovw.data.known import fetch, open_scene15
from bovw.data.layouts import open_dataset
from bovw.data.pins import read_pins
from bovw.runtime.errors import BovwError

RENAMED = {
    "course": lambda split, label, name: f"data/{split}/{label}/{name}",
    "original": lambda split, label, name: f"MIT{label.lower()}/{name}",
    "figshare": lambda split, label, name: f"15-Scene Image Dataset/15-Scene/{len(label):02}/{name}",
    "Southampton": lambda split, label, name: (
        f"training/{label}/{name}" if split == "train" else f"testing/{len(label)}{name}"
    ),
    "underscores": lambda split, label, name: f"{split}/{label.replace('eC', 'e_C')}/{name}",
}


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


@pytest.mark.parametrize("layout", RENAMED)
def test_every_layout_gives_the_course_labels_order_and_split(small_scene15, tmp_path, layout):
    small_scene15["test/Coast/3.jpg"] = small_scene15.pop("original")
    files = {RENAMED[layout](*name.split("/")): data for name, data in small_scene15.items()}
    dataset, notes = open_scene15(write(tmp_path / "copy", files | {"Thumbs.db": b"x"}))
    assert notes == []
    assert [path.read_bytes() for path in dataset.paths] == list(small_scene15.values())
    assert dataset.labels == ("Coast", "Coast", "InsideCity", "InsideCity") * 2
    assert [side.tolist() for side in dataset.splits[0]] == [[4, 5, 6, 7], [0, 1, 2, 3]]


def test_a_copy_is_told_what_it_lacks_has_altered_and_has_besides(small_scene15, tmp_path, put, rows):
    del small_scene15["original"], small_scene15["test/Coast/4.jpg"]  # whose twin must stay in train
    copy = write(tmp_path / "copy", small_scene15)
    Image.open(io.BytesIO(small_scene15["train/Coast/2.jpg"])).resize((80, 53)).save(
        copy / "train/Coast/2.jpg"
    )
    put("copy/train/Coast/holiday.jpg")
    dataset, (lacks, altered, extra) = open_scene15(copy)
    assert rows(dataset) == sorted(f"{n} {n.split('/')[1]} {n.split('/')[0]}" for n in small_scene15)
    assert "lacks 1 of the 8 images: 0 for training and 1 for testing" in lacks
    assert "1 image re-saved" in altered and "2.jpg" in altered
    assert "holiday.jpg" in extra


def test_another_dataset_or_half_of_this_one_is_refused(small_scene15, put):
    root = put("other/a/1.jpg", "other/b/1.jpg")
    with pytest.raises(BovwError, match="not 15-Scene: 0 of its 2"):
        open_scene15(root / "other")
    with pytest.raises(BovwError, match="only the train images"):
        open_scene15(root / "pinned/train")


def test_fetch_accepts_a_whole_copy_and_leaves_an_altered_one_alone(small_scene15, tmp_path):
    with pytest.raises(BovwError, match="BOVW_OFFLINE"):
        fetch("scene15")
    folder = shutil.copytree(tmp_path / "pinned", tmp_path / "known/scene15")
    assert fetch("scene15") == folder
    (folder / "train/Coast/1.jpg").write_bytes(b"mine")
    with pytest.raises(BovwError, match=r"1 of 8 images.*train/Coast/1\.jpg.*Move"):
        fetch("scene15")
    assert (folder / "train/Coast/1.jpg").read_bytes() == b"mine"


def test_an_unknown_name_is_answered_with_the_known_ones():
    with pytest.raises(BovwError, match="scene15"):
        fetch("places")


def test_the_shipped_manifest_has_the_course_split():
    pins = read_pins("scene15")
    assert (len(pins.images), sum(image.split == "train" for image in pins.images)) == (4485, 1500)
    assert len(pins.rows) == 4485 - 18 + 3


def test_the_real_set_is_exact_and_so_are_its_colour_originals(real_data):
    plain = open_dataset(real_data("scene15"))
    dataset, notes = open_scene15(plain)
    assert (dataset.paths, dataset.labels, notes) == (plain.paths, plain.labels, [])
    assert dataset.splits[0].train.tolist() == plain.splits[0].train.tolist()
    colour = {path.name: path for path in real_data("scene15_original_differences").iterdir()}
    paths = tuple(colour.get(p.name, p) if p.parent.name == "Industrial" else p for p in plain.paths)
    dataset, notes = open_scene15(type(plain)("original", plain.root, paths, plain.labels))
    assert (dataset.paths, notes) == (paths, [])
