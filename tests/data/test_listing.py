import pytest

from bovw.data.listing import list_images
from bovw.runtime.errors import BovwError


def test_folders_are_searched_in_order_and_litter_is_ignored(put, caplog):
    litter = [".DS_Store", "x/Thumbs.db", "x/._1.jpg", "__MACOSX/x/1.jpg", ".git/1.png", "x/notes.txt"]
    root = put("x/2.JPG", "x/1.jpeg", "x/y/3.png", "0.heic", "odd.name", *litter)
    found = list_images([root / "odd.name", root / "x"])
    assert [path.name for path in found] == ["odd.name", "1.jpeg", "2.JPG", "3.png"]
    assert caplog.text == ""
    assert [path.name for path in list_images([root])] == ["0.heic", "1.jpeg", "2.JPG", "3.png"]
    assert "1 file not named as an image" in caplog.text and "odd.name" in caplog.text


def test_links_are_followed_but_not_round_a_loop_and_a_broken_one_is_listed(put):
    root = put("set/1.jpg", "elsewhere/2.jpg")
    (root / "set/link").symlink_to(root / "elsewhere")
    (root / "elsewhere/back").symlink_to(root / "set")
    (root / "set/gone.jpg").symlink_to(root / "nothing")
    assert [path.name for path in list_images([root / "set"])] == ["1.jpg", "gone.jpg", "2.jpg"]


def test_a_missing_path_and_an_empty_folder_are_errors(tmp_path):
    with pytest.raises(BovwError, match="nothing: no such file"):
        list_images([tmp_path / "nothing"])
    with pytest.raises(BovwError, match="holds no images"):
        list_images([tmp_path])
