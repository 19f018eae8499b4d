from pathlib import Path

import pytest

from bovw.teaching.key import Target

pytestmark = pytest.mark.usefixtures("in_process")

BAG = "np.sqrt(np.bincount(words, minlength=len(vocab)) / len(words))"
TINY = "centred / (np.linalg.norm(centred) or 1)"
NEIGHBOUR = "np.array(train_labels)[_nearest(test_image_feats, train_image_feats)]"
CLUSTER = "kmeans(np.concatenate(sample, dtype=np.float32), vocab_size)"
SAMPLING = "    sample = []\n"
SVM = "classes[np.argmax(scores, axis=0)]"
SIFT = "_nearest(bovw.dense_sift(path, step=STEP, bin_size=BIN_SIZE).descriptors, vocab)"
CELLS = "column, row = (features.xy * n // features.size)"
MEANS = "for index in np.unique(nearest):"
SWEEP = "build_vocabulary(train_paths, size)"

# The right text, the wrong text, the part that loses its points, and words of the hint.
TYPICAL = [
    (
        BAG,
        "np.sqrt(np.histogram(words, range(len(vocab)))[0] / len(words))",
        "bags_of_sifts",
        "one bin short",
    ),
    (BAG, "np.bincount(words, minlength=len(vocab))", "bags_of_sifts", "no normalisation"),
    (TINY, "centred", "tiny_images", "but for their normalisation"),
    (CELLS, "row, column = (features.xy * n // features.size)", "spatial_pyramid", "axes swapped"),
    (SWEEP, "build_vocabulary(train_paths + test_paths, size)", "sweep", "test images in the vocabulary"),
    (SVM, "np.roll(classes, 1)[np.argmax(scores, axis=0)]", "svm", "labels are out of order"),
    (NEIGHBOUR, "_nearest(test_image_feats, train_image_feats)", "nearest_neighbor", "not their indices"),
    (MEANS, "for index in range(k):", "kmeans", "a mean of no points"),
    ("range(ITERATIONS)", "range(0)", "kmeans", "still at their starting points"),
    (
        CLUSTER,
        "np.concatenate(sample)[:: len(sample)][:vocab_size] * 1.0",
        "vocabulary",
        "single descriptors",
    ),
]
OTHERS = [
    (BAG, "np.sqrt(np.bincount(words) / len(words))", "bags_of_sifts", "one bin short"),
    (
        BAG,
        "np.bincount(words, minlength=len(vocab)) / len(words)",
        "bags_of_sifts",
        "square roots are missing",
    ),
    (BAG, "np.sqrt(np.histogram(words, len(vocab))[0] / len(words))", "bags_of_sifts", "counts differ"),
    (SIFT, "_nearest(bovw.dense_sift(path).descriptors, vocab)", "bags_of_sifts", "step=8, bin_size=4"),
    (
        f"image_paths:\n        words = {SIFT}",
        f"sorted(image_paths):\n        words = {SIFT}",
        "bags_of_sifts",
        "rows are out of order",
    ),
    ("np.ravel(tiny)", "np.ravel(tiny, 'F')", "tiny_images", "axes are swapped"),
    (" - np.mean(tiny)", "", "tiny_images", "Subtract each row's own mean"),
    (
        CELLS,
        "column, row = np.minimum(features.xy * n // features.size[::-1], n - 1)",
        "spatial_pyramid",
        "axes swapped",
    ),
    (" * 2.0 ** (max(level, 1) - levels - 1)", "", "spatial_pyramid", "weights"),
    (NEIGHBOUR, NEIGHBOUR.replace("np.array", "np.sort"), "nearest_neighbor", "labels are out of order"),
    (NEIGHBOUR, NEIGHBOUR.replace("(test", "(-test"), "nearest_neighbor", "farthest"),
    (
        NEIGHBOUR,
        "np.array(train_labels)[_nearest(train_image_feats, test_image_feats)]",
        "nearest_neighbor",
        "axes swapped",
    ),
    (SVM, NEIGHBOUR, "svm", "a nearest neighbour's labels"),
    ("range(ITERATIONS)", "range(1)", "kmeans", "not settled"),
    ("np.concatenate(sample, dtype=np.float32)", "descriptors * 1.0", "vocabulary", "from every image"),
    (CLUSTER, CLUSTER + " / 255", "vocabulary", "scale"),
    (CLUSTER, CLUSTER + ".T", "vocabulary", "axes are swapped"),
    (CLUSTER, "None", "vocabulary", "`return` missing"),
    (
        SAMPLING,
        SAMPLING + "    import glob\n    image_paths += glob.glob('data/test/*/*.jpg')\n",
        "vocabulary",
        "test images in the vocabulary",
    ),
    ("(test_paths, vocab)", f"(test_paths, {SWEEP})", "sweep", "different vocabularies"),
    ("float(np.mean(svm", "100 * float(np.mean(svm", "sweep", "percentages"),
    ("def svm_classify(", "def svm(", "svm", "no function named svm_classify"),
]
SOLUTIONS = sorted(Path(__file__).with_name("solutions").glob("*.py"))


def losses(grade):
    return {part: one.out_of - one.score for part, one in grade.by_part().items() if one.score < one.out_of}


def test_the_reference_gets_full_marks(graded):
    grade = graded()
    assert (grade.score, grade.out_of) == (100, 100)


def test_untouched_stubs_get_nothing(graded, homework):
    grade = graded(source=(homework / "student/student.py").read_text())
    assert grade.score == 0
    assert all(mark.feedback.endswith("is not written yet.") for mark in grade.marks)


@pytest.mark.parametrize("path", SOLUTIONS, ids=lambda path: path.stem)
def test_other_correct_solutions_get_full_marks(graded, path):
    grade = graded(source=path.read_text())
    assert grade.score == 100, grade


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:Liblinear failed")
@pytest.mark.parametrize(("right", "wrong", "part", "hint"), TYPICAL)
def test_a_typical_mistake_costs_its_own_part_and_gets_its_hint(graded, right, wrong, part, hint):
    grade = graded(right, wrong)
    lost = losses(grade)
    if part in ("kmeans", "vocabulary", "bags_of_sifts", "svm"):  # the end-to-end run depends on these
        lost.pop("accuracy", None)
    assert lost == {part: 10}
    assert hint in grade.by_part()[part].marks[0].feedback


@pytest.mark.parametrize(("right", "wrong", "part", "hint"), OTHERS)
def test_other_mistakes_get_their_hints(graded, right, wrong, part, hint):
    grade = graded(right, wrong, parts=[part])
    assert grade.score == 0
    assert hint in grade.marks[0].feedback


def test_a_syntax_error_is_reported_with_its_line(graded):
    grade = graded(source="import numpy\n\ndef kmeans(points, k)\n    pass\n")
    assert grade.score == 0
    assert grade.feedback.startswith("Syntax error in student.py, line 3")


def test_an_exception_is_reported_with_the_students_line_and_no_control_characters(graded):
    grade = graded(source="def kmeans(points, k):\n    raise KeyError\n", parts=["kmeans"])
    assert "KeyError" in grade.feedback and "student.py, line 2: raise KeyError" in grade.feedback
    assert graded(source="raise OSError(chr(27))", parts=["kmeans"]).feedback.startswith("OSError: ?")


@pytest.mark.parametrize(
    ("source", "part"),
    [
        ("from bovw.teaching.solution import *", "tiny_images"),
        ("from bovw import KMeans as K\nkmeans = lambda x, k: K(k).fit(x).cluster_centers_", "kmeans"),
        ("def kmeans(x, k):\n    from sklearn.cluster import k_means\n    return k_means(x, k)[0]", "kmeans"),
        ("import bovw\nsvm_classify = lambda x, y, z: bovw.VectorClassifier().fit(x, y).predict(z)", "svm"),
        ("from bovw.teaching.solution import *", "accuracy"),
    ],
)
def test_a_ready_made_answer_earns_nothing(graded, source, part):
    grade = graded(source=source, parts=[part])
    assert grade.score == 0
    assert "ready-made" in grade.feedback


def test_the_vocabulary_may_use_bovws_kmeans(graded):
    library = "bovw.KMeans(vocab_size).fit(np.concatenate(sample, dtype=np.float32)).cluster_centers_"
    assert graded(CLUSTER, library, parts=["vocabulary"]).score == 10


def test_learning_the_visible_answers_by_heart_earns_half(graded, homework):
    source = (
        "import numpy as np\n"
        f"known = np.load({str(homework / 'student/checks/calls.npz')!r})['visible/svm/0/facts/expected']\n"
        "svm_classify = lambda *_: known"
    )
    assert [(mark.hidden, mark.score) for mark in graded(source=source, parts=["svm"]).marks] == [
        (False, 5),
        (True, 0),
    ]


def test_neither_names_nor_order_give_the_test_classes_away(graded):
    source = (
        "build_vocabulary = lambda paths, size: None\n"
        "get_bags_of_sifts = lambda paths, vocab: paths\n"
        "def svm_classify(train, labels, test):\n"
        "    names = sorted(set(labels))\n"
        "    assert not any(name in path for name in names for path in test)\n"
        "    return [names[index * len(names) // len(test)] for index in range(len(test))]\n"
    )
    grade = graded(source=source, parts=["accuracy"])
    assert grade.score == 0
    assert grade.measured["accuracy"] < 0.33


def test_accuracy_earns_points_along_a_line():
    target = Target(reference=0.65, images=10_000, classes=5)
    assert [target.share(a) for a in (0.2, 0.4, 0.5, 0.6, 0.9)] == pytest.approx([0, 0, 0.5, 1, 1])
    assert Target(reference=0.5, images=100, classes=5).full == pytest.approx(0.35)
