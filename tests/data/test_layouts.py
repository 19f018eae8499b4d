import shutil

import pytest

from bovw.data.dataset import random_split
from bovw.data.images import inspect
from bovw.data.layouts import open_dataset
from bovw.runtime.errors import BovwError


def test_the_same_images_in_every_layout_give_the_same_split(put):
    names = [f"{label}/{number}.jpg" for label in "ab" for number in range(6)]
    root = put(*(f"plain/{name}" for name in names))
    for number, name in enumerate(names):
        other = root / "wrapped/set" / {"a": "z/Z", "b": "y/Y"}[name[0]] / f"{99 - number}.jpg"
        other.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(root / "plain" / name, other)
    (root / "m.csv").write_text("label;path\n" + "".join(f"{n[0]};plain\\{n}\n" for n in names[::-1]))
    (root / "l.txt").write_text("".join(f"plain/{name} {ord(name[0])}\n" for name in names))

    trained = []
    for layout in ("plain", "wrapped", "m.csv", "l.txt"):
        dataset = open_dataset(root / layout)
        digests = [inspect(path).digest for path in dataset.paths]
        trained.append([digests[index] for index in random_split(dataset.labels, digests, seed=1).train])
    assert len(trained[0]) == 10
    assert trained[1:] == trained[:1] * 3


def test_a_known_name_is_looked_up_under_the_data_folder(put, tmp_path, monkeypatch):
    monkeypatch.setenv("BOVW_DATA", str(tmp_path / "known"))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BovwError, match="bovw data fetch scene15"):
        open_dataset("scene15")
    put("known/scene15/b/1.jpg", "known/scene15/a/1.jpg")
    dataset = open_dataset("scene15")
    assert (dataset.name, dataset.classes) == ("scene15", ("a", "b"))
    assert open_dataset(dataset) is dataset


@pytest.mark.parametrize(
    ("name", "cause"),
    [("", "no such"), ("nope", "no such"), ("a.jpg", "one image"), ("a.zip", "Unpack"), ("a.xlsx", "as CSV")],
)
def test_what_is_no_dataset_is_named(put, monkeypatch, name, cause):
    monkeypatch.chdir(put("a.jpg", "a.zip", "a.xlsx"))
    with pytest.raises(BovwError, match=cause):
        open_dataset(name)
