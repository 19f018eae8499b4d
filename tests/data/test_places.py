import pytest

from bovw.data.places import read_categories, read_indoor_outdoor
from bovw.runtime.errors import BovwError


def test_classes_are_named_as_datasets_label_them(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"/a/airfield 2\r\n\r\nliving room\t1")
    assert read_categories(path) == {"a/airfield": 2, "living room": 1}
    assert read_indoor_outdoor(path) == {"a/airfield": "outdoor", "living room": "indoor"}


@pytest.mark.parametrize(
    ("text", "cause"), [("/a 1\n/b 0", "line 2.*1 for indoor"), ("/a 1\n/a 2", "twice"), ("", "empty")]
)
def test_a_wrong_file_is_refused(tmp_path, text, cause):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(BovwError, match=cause):
        read_indoor_outdoor(tmp_path / "a.txt")


def test_the_real_files_describe_the_same_365_classes(real_data):
    folder = real_data("lists") / "places365"
    indices = read_categories(folder / "categories_places365.txt")
    sides = read_indoor_outdoor(folder / "IO_places365.txt")
    assert list(indices.values()) == list(range(365))
    assert sides.keys() == indices.keys()
    assert (sides["k/kitchen"], sides["c/coast"]) == ("indoor", "outdoor")
