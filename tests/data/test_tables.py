import csv
import io
from pathlib import Path

import pytest

from bovw.data.tables import format_csv, read_text, unprotect, write_csv


def test_text_is_never_a_formula_and_numbers_stay_numbers():
    row = ["=1+1", "-x", Path("@a.jpg"), -0.5, "it's"]
    assert format_csv(["+h"], [row]) == "'+h\n'=1+1,'-x,'@a.jpg,-0.5,it's\n"


def test_any_text_reads_back_unchanged(tmp_path):
    row = ["=1+1", "'=1+1", "''-", "'plain", "\tx", "a\rb", "a\nb", 'say "a, b"', " 007 ", "厨房"]
    write_csv(tmp_path / "a.csv", row, [])
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    (cells,) = csv.reader(io.StringIO(read_text(tmp_path / "a.csv"), newline=""))
    assert [unprotect(cell) for cell in cells] == row


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_accented_text_survives_each_encoding(tmp_path, encoding):
    text = "café/1.jpg,café\r\n€5/2.jpg,€5\r\n"
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.csv") == text
