import pytest

from bovw.runtime.errors import BovwError
from bovw.teaching.key import read_key
from bovw.teaching.settings import Assignment, read_assignment


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed = ", "line 1|end of document"),
        ("sead = 1", "No setting is named 'sead'"),
        ("seed = -1", "seed must be a whole number"),
        ("vocab_size = true", "vocab_size must be a whole number"),
        ("data = 3", "data must be one line of text"),
        ("sweep_sizes = [10, 1]", "Each of sweep_sizes"),
        ("[points]", "at least one"),
        ("[points]\nsvn = 1", "No part is named 'svn'"),
        ("[points]\nsvm = nan", "svm must have over 0 points"),
    ],
)
def test_a_bad_setting_is_named_with_its_file(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(BovwError, match=f"a.toml: .*({cause})"):
        read_assignment(tmp_path / "a.toml")


def test_the_default_seed_is_not_one_that_students_can_know():
    assert Assignment().seed != Assignment().seed


def edit(folder, old, new):
    path = folder / "instructor/assignment.toml"
    path.write_text(path.read_text().replace(old, new))


def test_grading_follows_new_points_but_refuses_a_new_seed(copied):
    edit(copied, "svm = 10\naccuracy = 20", "svm = 2.5")
    points = read_key(copied).assignment.points
    assert points["svm"] == 2.5 and "accuracy" not in points
    edit(copied, "seed = 9", "seed = 1")
    with pytest.raises(BovwError, match="has changed since the assignment was made: seed"):
        read_key(copied)


@pytest.mark.parametrize("name", ["key.json", "calls.npz"])
def test_damaged_checks_give_one_error(copied, name):
    path = copied / "instructor/checks" / name
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(BovwError, match="Cannot read the checks"):
        read_key(copied)
