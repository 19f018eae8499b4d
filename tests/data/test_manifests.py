import unicodedata
from dataclasses import replace

import pytest

from bovw.data.dataset import Split
from bovw.data.layouts import open_dataset
from bovw.data.manifests import write_manifest
from bovw.runtime.errors import BovwError

PLAIN = "path,label,split\nim/é 1.jpg,café,train\nim/2.jpg,00,train\nim/3.jpg,café,test\n"
SAVED = {
    "plain": PLAIN.encode(),
    "Excel UTF-8": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel in Europe": PLAIN.replace(",", ";").replace("/", "\\").encode("cp1252"),
    "Excel Unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "old Mac line ends": PLAIN.replace("\n", "\r").encode(),
    "decomposed accents": unicodedata.normalize("NFD", PLAIN).encode(),
    "title and empty rows": f"My photos,,\n,,\n{PLAIN},,\n\n# the end\n".encode(),
    "typed": PLAIN.replace(",", " , ").replace("test", "Validation").replace("path", "File Name").encode(),
    "R": "\n".join(f'"";"{line}"' for line in PLAIN.replace(",", '";"').splitlines()).encode(),
    "names without their folder": PLAIN.replace("im/", "").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_manifest_reads_the_same_however_it_was_saved(put, rows, form):
    root = put("im/é 1.jpg", "im/2.jpg", "im/3.jpg")
    (root / "m.csv").write_bytes(SAVED[form])
    expected = ["im/2.jpg 00 train", "im/3.jpg café test", "im/é 1.jpg café train"]
    assert [unicodedata.normalize("NFC", row) for row in rows(open_dataset(root / "m.csv"))] == expected


def test_a_no_break_space_makes_no_second_class(put):
    root = put("1.jpg", "2.jpg", "3.jpg")
    (root / "m.csv").write_text("path,label\n1.jpg,a b\n2.jpg,a\xa0b\n3.jpg,c\n", "utf-8")
    assert open_dataset(root / "m.csv").classes == ("a b", "c")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("1.jpg,a\n", "no header"),
        ("path,label\n", "lists no images"),
        ("path,label,label\n1.jpg,a,b\n", "two columns"),
        ("path,label\n1.jpg,a\n2.jpg,\n", "line 3: the label is empty"),
        ("path,label\n1.jpg,bar, indoor\n", "line 2: 3 cells"),
        ('path,label\n1.jpg,"a\n2.jpg,b\n', "line 2: .*quotes"),
        ("path,label,split\n1.jpg,a,train\n2.jpg,a,\n", "line 3: the split is ''"),
        ("path,label,split\n1.jpg,a,0\n", "line 2: the split is '0'"),
        ("path,label\n3.jpg,a\n9.jpg,a\n", "not there"),
        ("path,label\n4.jpg,a\n", "several folders"),
    ],
)
def test_a_faulty_manifest_is_refused_with_the_line_and_cause(put, text, cause):
    root = put("1.jpg", "2.jpg", "x/3.jpg", "x/4.jpg", "y/4.jpg")
    (root / "m.csv").write_text(text)
    with pytest.raises(BovwError, match=cause):
        open_dataset(root / "m.csv")


@pytest.mark.parametrize("n_splits", [0, 1, 2])
def test_a_written_manifest_gives_the_dataset_back_after_both_have_moved(put, n_splits):
    root = put("old/=1+1/1.jpg", "old/a, b/2.jpg", "old/a, b/3.jpg")
    splits = (Split([0], [2]), Split([1, 2], [0]))[:n_splits]
    write_manifest(replace(open_dataset(root / "old"), splits=splits), root / "old/m.csv")
    assert "\n'=1+1/1.jpg,'=1+1," in (root / "old/m.csv").read_text()
    (root / "old").rename(root / "new")
    again = open_dataset(root / "new/m.csv")
    assert again.paths == open_dataset(root / "new").paths
    assert again.labels == ("=1+1", "a, b", "a, b")
    assert tuple((train.tolist(), test.tolist()) for train, test in again.splits) == splits


def test_a_changed_image_is_refused_and_a_missing_one_is_left_for_the_reader_to_name(put):
    root = put("a/1.jpg", "b/2.jpg")
    write_manifest(open_dataset(root), root / "lists/m.csv")
    (root / "b/2.jpg").unlink()
    assert len(open_dataset(root / "lists/m.csv").paths) == 2
    (root / "b/2.jpg").write_bytes((root / "a/1.jpg").read_bytes())
    with pytest.raises(BovwError, match=r"1 image changed.*2\.jpg"):
        open_dataset(root / "lists/m.csv")
