import shutil
from pathlib import Path

from PIL import Image

from bovw.data.audit import check


def test_each_planted_fault_is_found_and_nothing_else(put, picture):
    root = put("train/a/1.jpg", "train/a/2.jpg", "train/b/3.jpg", "test/a/4.jpg", "test/c/5.jpg")
    shutil.copy(root / "train/a/1.jpg", root / "test/a/leak.jpg")
    shutil.copy(root / "train/a/2.jpg", root / "train/b/conflict.jpg")
    picture("test/a/4.jpg", (192, 128)).save(root / "train/a/near.png")
    Image.new("L", (10, 20)).save(root / "train/b/blank.png")
    (root / "train/b/cut.jpg").write_bytes((root / "train/b/3.jpg").read_bytes()[:-300])
    (root / "train/b/phone.heic").write_bytes(b"\0\0\0\x18ftypheic")
    audit = check(root)

    def names(groups):
        return [" ".join(Path(path).stem for path in group) for group in groups]

    assert names(audit.duplicates) == ["leak 1", "2 conflict"]
    assert names(audit.leaks) == ["leak 1"]
    assert names(audit.near_duplicates) == names(audit.near_leaks) == ["4 near"]
    assert names(audit.conflicts) == ["2 conflict"]
    assert names([audit.blank]) == ["blank"]
    assert [Path(line.split(": ")[0]).name for line in audit.unreadable] == ["cut.jpg", "phone.heic"]
    assert audit.untrained_classes == ["c"]
    assert audit.classes["a"] == {"images": 5, "train": 3, "test": 2}
    assert audit.sizes["width"] == {"min": 10, "median": 96, "max": 192}


def test_a_set_with_no_readable_image_is_still_reported(put):
    root = put("a/1.jpg")
    (root / "a/1.jpg").write_bytes(b"")
    audit = check(root)
    assert (len(audit.unreadable), audit.sizes, audit.classes) == (1, {}, {"a": {"images": 1}})


def test_real_scene15_has_18_identical_pairs_11_leaks_and_one_conflict(real_data):
    root = real_data("scene15")
    audit = check(root)
    assert ([len(group) for group in audit.duplicates], len(audit.leaks)) == ([2] * 18, 11)
    pair = ["test/TallBuilding/image_0300.jpg", "train/InsideCity/image_0305.jpg"]
    assert audit.conflicts == [[str(root / name) for name in pair]]
    assert audit.unreadable == audit.blank == []
