import csv
import json
import runpy
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from bovw.cli.assignment import assignment
from bovw.runtime.errors import BovwError

pytestmark = pytest.mark.usefixtures("in_process")


def run(*arguments):
    return CliRunner().invoke(assignment, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def course(copied, monkeypatch):
    """The working folder, with an assignment of two parts."""
    settings = copied / "instructor/assignment.toml"
    settings.write_text(
        settings.read_text().partition("[points]")[0] + "[points]\ntiny_images = 4\nkmeans = 6"
    )
    monkeypatch.chdir(copied)


def test_a_class_is_graded_into_a_table_with_nobody_missing(course):
    for name, source in {
        "=1+1.py": "instructor/solution.py",
        "a/deep/student.py": "instructor/solution.py",
        "a/__MACOSX/student.py": "student/student.py",
        "b/student.py": "student/student.py",
        "c/other.py": "instructor/solution.py",
        "d.zip": "student.zip",
    }.items():
        Path("class", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, Path("class", name))
    run("grade", "class")
    table = Path("grades.csv").read_text()
    rows = list(csv.DictReader(table.splitlines()))
    scores = [(row["submission"], float(row["score"]), float(row["kmeans"])) for row in rows]
    assert scores == [("'=1+1.py", 10, 6), ("a", 10, 6), ("b", 0, 0), ("c", 0, 0), ("d.zip", 0, 0)]
    assert "No student.py" in rows[3]["feedback"]
    with pytest.raises(BovwError, match=r"grades\.csv exists"):
        run("grade", "class")
    assert Path("grades.csv").read_text() == table


def test_one_submission_is_printed_as_text_or_json(course):
    assert (
        "FAIL  k-means                   0 / 6\n        kmeans is not written yet."
        in run("grade", "student").stdout
    )
    assert json.loads(run("grade", "instructor/solution.py", "--json").stdout)["score"] == 10
    assert not Path("grades.csv").exists()


def test_the_settings_file_makes_another_assignment(course):
    settings = Path("instructor/assignment.toml")
    settings.write_text(settings.read_text().replace("test_per_class = 12", "test_per_class = 2"))
    assert (
        "new"
        in run("new", "new", "--config", "instructor/assignment.toml", "--data", "instructor/data").stdout
    )
    assert (
        json.loads(run("grade", "instructor/solution.py", "--assignment", "new", "--json").stdout)["score"]
        == 10
    )


def test_check_py_fails_until_the_part_is_written(copied, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["check.py", "kmeans"])
    monkeypatch.setattr("bovw.cli.main.main", lambda arguments: assignment.main(arguments[1:]))
    for status, verdict in ((1, "FAIL"), (0, "ok")):
        with pytest.raises(SystemExit) as leaving:
            runpy.run_path(str(copied / "student/check.py"), run_name="__main__")
        assert (leaving.value.code, capsys.readouterr().out.split()[0]) == (status, verdict)
        shutil.copy(copied / "instructor/solution.py", copied / "student/student.py")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["grade", "nowhere"], "no such file"),
        (["grade", "student.zip"], "holds no Python submission"),
        (["grade", "student", "--assignment", "student/data"], "is not an assignment"),
        (["check", "svn", "--folder", "student"], "No part is named 'svn'"),
        (["export", "student"], "Give the instructor folder"),
        (["export", ".", "-o", "student.zip"], "exists"),
        (["new", "student.zip"], "not a folder"),
        (["new", "new", "--data", "scene15"], "BOVW_OFFLINE"),
    ],
)
def test_bad_input_gives_one_error(homework, monkeypatch, arguments, cause):
    monkeypatch.chdir(homework)
    with pytest.raises(BovwError, match=cause):
        run(*arguments)
    assert sorted(path.name for path in homework.iterdir()) == ["instructor", "student", "student.zip"]
