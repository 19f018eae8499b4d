import io
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup

from bovw.data.layouts import open_dataset
from bovw.runtime.errors import BovwError
from bovw.teaching.archives import WHEEL
from bovw.teaching.creation import create
from bovw.teaching.grading import check, grade
from bovw.teaching.key import read_key
from bovw.teaching.settings import Assignment, read_assignment
from bovw.teaching.splitting import read_side, write_split
from bovw.teaching.stubs import BUILT_IN

pytestmark = pytest.mark.usefixtures("in_process")


def contents(folder, side):
    return {path.read_bytes() for path in read_side(folder, side).paths}


def test_students_get_no_seed_solution_hidden_image_or_hidden_input(homework):
    with zipfile.ZipFile(homework / "student.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(io.BytesIO(files[f"student/{WHEEL}"])) as wheel:
        files |= {name: wheel.read(name) for name in wheel.namelist()}
    assert not [
        name for name, data in files.items() if b"987654321" in data or b"np.add.at(counts, (row" in data
    ]
    assert list(read_key(homework / "student").suites) == ["visible"]
    hidden = contents(homework / "instructor", "test")
    assert len(hidden) == 72 and not hidden & set(files.values())


def test_the_handout_gives_the_accuracy_that_the_solution_reaches(copied):
    shutil.copy(copied / "instructor/solution.py", copied / "student/student.py")
    reached = check("accuracy", folder=copied / "student").measured["accuracy"]
    page = BeautifulSoup((copied / "student/handout.html").read_text("utf-8"), "html.parser")
    assert page.find("td", string="Bags of SIFTs, linear SVM").find_next("td").text == f"{reached:.1%}"
    assert page.h1.text == 'Scenes <b>"&"</b>'
    assert len(page.select("img[src^='data:image/png']")) == 5


def test_the_seed_draws_the_split_and_copies_and_odd_names_do_no_harm(homework, tmp_path):
    dataset = open_dataset(homework / "student/data/train")
    names = dict(zip(dataset.classes, ["../up", "a/b", "A b", "=1", "ü", "."], strict=True))
    dataset = replace(dataset, paths=dataset.paths * 2, labels=tuple(map(names.get, dataset.labels)) * 2)
    drawn = []
    for run, seed in enumerate((1, 1, 2)):
        folders = tmp_path / f"student{run}", tmp_path / f"instructor{run}"
        assert write_split(dataset, Assignment(seed=seed), *folders) == (10, 5)
        drawn.append([contents(folders[0], "train"), *(contents(folder, "test") for folder in folders)])
        assert len(set.union(*drawn[-1])) == 120
        assert len(set(read_side(folders[1], "test").labels)) == 6
    assert drawn[0] == drawn[1] != drawn[2]


def test_an_instructors_own_solution_and_parts_set_the_stubs_and_the_answers(homework, tmp_path):
    source = (
        BUILT_IN.read_text().replace("STEP = 8", "STEP = 6").replace("np.sqrt(np.bincount", "(np.bincount")
    )
    (tmp_path / "mine.py").write_text(source)
    shutil.copytree(homework / "student/data/train", tmp_path / "photos")
    (tmp_path / "a.toml").write_text('data = "photos"\nsolution = "mine.py"\n[points]\nbags_of_sifts = 7')
    create(tmp_path / "new", read_assignment(tmp_path / "a.toml"))
    stubs = (tmp_path / "new/student/student.py").read_text()
    assert "STEP = 6" in stubs and stubs.count("NotImplementedError") == 1 and "def kmeans" not in stubs
    key = read_key(tmp_path / "new")
    assert (grade(tmp_path / "mine.py", key).score, grade(BUILT_IN, key).score) == (7, 0)


@pytest.mark.parametrize(
    ("settings", "edit", "cause"),
    [
        ({"train_per_class": 19}, "", "takes 21 different ones, but 'city' has 20"),
        ({"points": {"kmeans": 1}}, "ITERATIONS = 0", "The solution fails the part kmeans"),
        (
            {"points": {"kmeans": 1}},
            "kmeans = lambda points, k: points",
            r"kmeans. It returns shape \(600, 3\)",
        ),
    ],
)
def test_a_failure_leaves_nothing_behind(homework, tmp_path, settings, edit, cause):
    (tmp_path / "mine.py").write_text(BUILT_IN.read_text() + edit)
    given = Assignment(
        data=str(homework / "student/data/train"), solution=str(tmp_path / "mine.py"), **settings
    )
    with pytest.raises(BovwError, match=cause):
        create(tmp_path / "a/new", given)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]


def test_a_folder_with_files_is_refused(homework):
    with pytest.raises(BovwError, match="is not empty"):
        create(homework, Assignment(data="synthetic"))


def test_on_15_scene_the_svm_beats_tiny_images_by_far(real_data, tmp_path):
    points = {"tiny_images": 1, "nearest_neighbor": 1, "accuracy": 1}
    sizes = {"train_per_class": 10, "test_per_class": 5, "vocab_size": 50}
    found = create(tmp_path, Assignment(data=str(real_data("scene15")), seed=0, points=points, **sizes))
    tiny, _, svm = np.array([target.reference for target in found.methods.values()])
    assert svm > tiny + 0.15
