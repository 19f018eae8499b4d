import numpy as np
import pytest

from bovw import BovwError
from bovw.experiments.fewshot.classes import ClassSplit, read_classes, split_classes

CLASSES = "=sum", "a/abbey", "café", "living room", "sea, rough", "test"


def test_a_hundred_classes_split_64_16_20_by_a_permutation():
    names = [f"{number:03}" for number in range(100)]
    shuffled = [names[index] for index in np.random.default_rng(3).permutation(100)]
    expected = shuffled[:64], shuffled[64:80], shuffled[80:]
    assert list(map(list, split_classes(names[::-1], 3))) == list(map(sorted, expected))


@pytest.mark.parametrize(("count", "sizes"), [(67, [43, 11, 13]), (15, [10, 2, 3]), (2, [1, 1, 0])])
def test_other_counts_split_in_proportion(count, sizes):
    names = [f"{number:03}" for number in range(count)]
    split = split_classes(names, 0)
    assert list(map(len, split)) == sizes
    assert sorted(split.base + split.validation + split.novel) == names


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('class,role\na/abbey,base\ncafé,validation\nliving room,novel\n"sea, rough",novel\n', "utf-8"),
        (
            "sep=;\r\nA/Abbey;Base;\r\nCafé;Val;\r\n;;\r\nliving room;Novel;x\r\nsea, rough;Novel;\r\n",
            "cp1252",
        ),
        ("My split\n\ntrain\ta/abbey\nval\tcafé\ntest\tliving room\ntest\tsea, rough", "utf-16"),
        ("/a/abbey   base\ncafe\u0301 val\n  living room novel \nsea, rough novel\n", "utf-8-sig"),
    ],
)
def test_a_class_file_is_read_as_people_save_it(tmp_path, caplog, text, encoding):
    (path := tmp_path / "classes.csv").write_bytes(text.encode(encoding))
    assert read_classes(path, CLASSES) == (("a/abbey",), ("café",), ("living room", "sea, rough"))
    assert "no role to 2 labels" in caplog.text


def test_a_class_may_look_like_a_formula_or_a_role(tmp_path):
    (path := tmp_path / "classes.csv").write_text("test,base\n'=sum,novel\na/abbey,unused\n")
    assert read_classes(path, CLASSES) == ClassSplit(("test",), (), ("=sum",))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "names no class"),
        (bytes(range(256)), "names no class"),
        (b"a/abbey,bsae\nliving room,novel", "line 1: write a class"),
        (b"a/abbey,base\nkitchen", "line 2: write a class"),
        (b"a/abbey,base\nkitchen,novel", "line 2: the dataset has no class 'kitchen'"),
        (b"a/abbey,base\na/abbey,novel", "line 2: 'a/abbey' has two roles"),
        (b"x" * 200_000, "Cannot read"),
    ],
    ids=range(7),
)
def test_a_bad_class_file_is_refused_by_line(tmp_path, content, message):
    (path := tmp_path / "classes.csv").write_bytes(content)
    with pytest.raises(BovwError, match=message):
        read_classes(path, CLASSES)
