"""These start real processes."""

import psutil

TINY = "    rows = []\n    for path in image_paths:\n        image"
NEIGHBOUR = "    return np.array(train_labels)[_nearest"
KMEANS = "    centres = points["
SWEEP = "    accuracies = []"
PARTS = ["tiny_images", "nearest_neighbor", "kmeans", "sweep"]


def before(place, line):
    return place, f"    {line}\n{place}"


def test_a_crash_an_exit_and_a_flood_each_cost_only_their_part(graded):
    grade = graded(
        *before(TINY, "import os; os.kill(os.getpid(), 9)"),
        *before(NEIGHBOUR, "import sys; sys.exit(0)"),
        *before(KMEANS, "while True: print('x' * 1000)"),
        *before(SWEEP, "print('a little output does no harm')"),
        parts=PARTS,
    )
    crash, leaving, flood, sweep = grade.by_part().values()
    assert "it crashed" in crash.feedback
    assert "calls exit" in leaving.feedback
    assert "printing over" in flood.feedback
    assert (grade.score, sweep.score) == (10, 10)


def test_an_endless_loop_is_stopped_with_its_line_and_its_children(graded, tmp_path):
    source = (
        "import pathlib, subprocess, sys\n"
        "def kmeans(points, k):\n"
        "    child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'])\n"
        f"    pathlib.Path({str(tmp_path / 'pid')!r}).write_text(str(child.pid))\n"
        "    while True: pass\n"
    )
    grade = graded(source=source, parts=["kmeans"], seconds=1)
    assert grade.score == 0
    assert "time limit of 1 s" in grade.feedback and "line 5" in grade.feedback
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_memory_is_limited(graded):
    source = "import numpy, time\ndef kmeans(points, k):\n    held = numpy.ones(2**25)\n    time.sleep(20)"
    assert "memory limit of 150 MB" in graded(source=source, parts=["kmeans"], megabytes=150).feedback


def test_modules_beside_student_py_import_and_the_submission_stays_as_it_was(graded, tmp_path):
    (tmp_path / "mine.py").write_text("from bovw.teaching.stubs import BUILT_IN\nexec(BUILT_IN.read_text())")
    (tmp_path / "json.py").write_text("raise ImportError('hides the standard library')")
    source = "from mine import *\nopen(__file__ + '.cache', 'w').close()\nopen('vocab.npy', 'w').close()"
    assert graded(source=source, parts=["kmeans"]).score == 10
    assert sorted(path.name for path in tmp_path.iterdir()) == ["json.py", "mine.py", "student.py"]
