"""The wheel, the notebook and the autograder, run as their users run them."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

from bovw.teaching import gradescope
from bovw.teaching.archives import WHEEL
from bovw.teaching.key import read_key

# Colab's upload dialog, and the worker without its processes.
PRELUDE = """
import runpy, shutil, sys, types
from bovw.teaching import processes
processes._supervise = runpy.run_path({in_process!r})["supervise"]
upload = lambda: {{shutil.copy({archive!r}, "student (1).zip"): b""}}
sys.modules["google.colab"] = types.SimpleNamespace(files=types.SimpleNamespace(upload=upload))
"""


def test_the_wheel_is_whole_and_packs_itself_again(homework, tmp_path):
    with zipfile.ZipFile(homework / "student" / WHEEL) as wheel:
        wheel.extractall(tmp_path)
        names = wheel.namelist()
    [packed] = metadata.distributions(path=[str(tmp_path)])
    assert packed.requires == metadata.requires("bovw")
    assert sorted(map(str, packed.files)) == sorted(names)
    assert {"bovw/data_manifests/scene15.csv", "bovw/teaching/templates/setup.sh.jinja"} <= set(names)
    script = "import bovw.teaching.archives as a; print(a.__file__); open('b', 'wb').write(a.build_wheel())"
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert Path(run.stdout.strip()).is_relative_to(tmp_path)
    with zipfile.ZipFile(tmp_path / "b") as again:
        assert sorted(again.namelist()) == sorted(names)


def test_the_notebook_runs_from_an_uploaded_zip_with_the_solution_filled_in(homework, tmp_path):
    nbclient, nbformat, _ = map(pytest.importorskip, ("nbclient", "nbformat", "ipykernel"))
    notebook = nbformat.read(homework / "student/walkthrough.ipynb", 4)
    nbformat.validate(notebook)
    paths = {"in_process": Path(__file__).with_name("in_process.py"), "archive": homework / "student.zip"}
    filling_in = f"shutil.copy({str(homework / 'instructor/solution.py')!r}, 'student.py')"
    notebook.cells.insert(3, nbformat.v4.new_code_cell(filling_in))  # after the stubs have been imported
    notebook.cells.insert(
        0, nbformat.v4.new_code_cell(PRELUDE.format(**{k: str(v) for k, v in paths.items()}))
    )
    nbclient.execute(notebook, cwd=tmp_path, timeout=120)
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert outputs[-1]["text/plain"].endswith("100 / 100")
    assert sum("image/png" in output for output in outputs) == 6


@pytest.fixture
def autograder(copied, tmp_path):
    """Two parts, in a folder laid out as Gradescope's /autograder is after setup.sh."""
    settings = copied / "instructor/assignment.toml"
    settings.write_text(settings.read_text().partition("[points]")[0] + "[points]\nkmeans = 4\naccuracy = 6")
    gradescope.export(read_key(copied), tmp_path / "autograder.zip")
    root = tmp_path / "auto grader"
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        archive.extractall(root / "source")
        assert "solution.py" not in archive.namelist()
        for name in ("setup.sh", "run_autograder"):
            Path(shutil.copy(root / "source" / name, root)).chmod(archive.getinfo(name).external_attr >> 16)
    for folder in ("submission", "results", "venv/bin"):
        (root / folder).mkdir(parents=True)
    (root / "venv/bin/python").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"')
    (root / "venv/bin/python").chmod(0o755)
    return root


@pytest.mark.skipif(os.name != "posix", reason="needs bash")
def test_run_autograder_writes_gradescopes_results(autograder, homework):
    shutil.copy(homework / "instructor/solution.py", autograder / "submission/student.py")
    subprocess.run(["bash", "-n", "setup.sh"], cwd=autograder, check=True)
    subprocess.run(["./run_autograder"], cwd=autograder, check=True)
    results = json.loads((autograder / "results/results.json").read_text())
    tests = [(test["score"], test["max_score"], test["visibility"]) for test in results["tests"]]
    assert tests == [(2, 2, "visible"), (2, 2, "after_published"), (6, 6, "visible")]
    assert results["score"] == 10
    accuracy, seconds = results["leaderboard"]
    assert accuracy["value"] == pytest.approx(100 * read_key(homework).target.reference, abs=0.01)
    assert seconds["order"] == "asc"


def test_gradescope_tells_a_student_who_handed_in_the_wrong_file(autograder):
    (autograder / "submission/walkthrough.ipynb").touch()
    gradescope.run(autograder)
    results = json.loads((autograder / "results/results.json").read_text())
    assert results["score"] == 0
    assert "No student.py" in results["tests"][0]["output"]
