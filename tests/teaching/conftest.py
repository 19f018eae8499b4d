import shutil
from dataclasses import replace

import pytest

from bovw.teaching import processes
from bovw.teaching.creation import create
from bovw.teaching.grading import grade
from bovw.teaching.key import read_key
from bovw.teaching.settings import Assignment
from bovw.teaching.stubs import BUILT_IN
from tests.teaching.in_process import supervise


@pytest.fixture(scope="session")
def homework(tmp_path_factory):
    """An assignment with every part, on six classes of drawn scenes."""
    folder = tmp_path_factory.mktemp("course") / "homework"
    sizes = {"train_per_class": 20, "test_per_class": 12, "vocab_size": 30, "sweep_sizes": [4, 30]}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(processes, "_supervise", supervise)
        create(folder, Assignment(title='Scenes <b>"&"</b>', data="synthetic", seed=987654321, **sizes))
    return folder


@pytest.fixture
def copied(homework, tmp_path):
    """A copy to change."""
    return shutil.copytree(homework, tmp_path / "homework")


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr(processes, "_supervise", supervise)


@pytest.fixture
def graded(homework, tmp_path):
    """Grades the solution with each `old` text replaced by its `new` one."""

    def run(*edits, parts=(), source=None, **limits):
        source = source or BUILT_IN.read_text()
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert source.count(old) == 1, old
            source = source.replace(old, new)
        (tmp_path / "student.py").write_text(source)
        key = read_key(homework)
        key = replace(key, assignment=replace(key.assignment, **limits))
        return grade(tmp_path / "student.py", key, parts=parts)

    return run
