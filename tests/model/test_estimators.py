import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import bovw
from bovw.model.presets import PRESETS
from tests.pictures import CLASSES, labelled, scattered, striped

(IMAGES, LABELS), (NEW, TRUTH) = labelled(6), labelled(4, seed=100)
LADDER = [
    *({"preset": name, "words": 8} for name in ("baseline", "pyramid", "lazebnik", "fisher")),
    *({"encoder": name, "words": 8} for name in ("soft", "llc")),
    {"encoder": "vlad", "words": 1},  # with a word for each class, no offset would tell them apart
    *({"classifier": name, "words": 8} for name in ("chi2", "rbf", "nearest")),
    {"classifier": "intersection", "feature_map": True, "tf_idf": True, "C": "auto", "words": 8},
    {"features": "opponent-sift", "words": 8},
    {"features": "edges"},
    {"words": 1600, "step": 2},  # sparse vectors
    {"fuse": "baseline+lazebnik"},
]


@pytest.mark.parametrize("settings", LADDER, ids=str)
def test_every_rung_learns_and_survives_its_file(settings, tmp_path):
    model = bovw.SceneClassifier(**settings).fit(IMAGES, LABELS)
    assert model.score(NEW, TRUTH) == 1
    model.save(tmp_path / "model")
    chances = bovw.load(tmp_path / "model").predict_proba(NEW)
    np.testing.assert_array_equal(chances, model.predict_proba(NEW))
    np.testing.assert_allclose(chances.sum(axis=1), 1)


def test_tiny_images_recognise_a_copy_in_other_light():
    model = bovw.SceneClassifier(features="tiny", classifier="nearest").fit(IMAGES, LABELS)
    assert model.score([image // 2 + 40 for image in IMAGES], LABELS) == 1


def test_neither_order_nor_threads_change_a_model():
    first, second = (
        bovw.SceneClassifier(words=8, n_jobs=jobs, cache=False).fit(IMAGES[::way], LABELS[::way]).model_
        for jobs, way in ((1, 1), (3, -1))
    )
    assert first.vocabularies[0]["centres"].tobytes() == second.vocabularies[0]["centres"].tobytes()
    assert first.classifier["weights"].tobytes() == second.classifier["weights"].tobytes()


def test_floats_colour_and_size_do_not_change_a_label():
    model = bovw.SceneClassifier(words=8).fit(IMAGES, LABELS)
    for change in (
        lambda x: x / 255,
        lambda x: np.dstack([x] * 3),
        lambda x: np.kron(x, np.ones((9, 9), np.uint8)),
    ):
        assert model.predict([change(image) for image in NEW]).tolist() == TRUTH


def test_blank_and_tiny_images_get_finite_probabilities():
    odd = [np.zeros((1, 1), np.uint8), np.full((50, 50), 7, np.uint8), striped("level", shape=(2, 3000))]
    model = bovw.SceneClassifier(words=8).fit(IMAGES + odd, [*LABELS, *CLASSES])
    np.testing.assert_allclose(model.predict_proba(odd).sum(axis=1), 1)


def test_two_classes_of_numbers_keep_their_type_and_scikit_learns_sign(tmp_path):
    labels = [7 if label == "level" else 3 for label in LABELS]
    bovw.SceneClassifier(words=8).fit(IMAGES, labels).save(tmp_path / "model")
    model = bovw.load(tmp_path / "model")
    assert model.predict(NEW[:2]).tolist() == [7, 3]
    assert np.sign(model.decision_function(NEW[:2])).tolist() == [1, -1]


def test_the_classifier_works_in_a_grid_search():
    search = GridSearchCV(bovw.SceneClassifier("baseline"), {"words": [1, 8]}, cv=2).fit(IMAGES, LABELS)
    assert search.best_params_ == {"words": 8}
    assert clone(search.best_estimator_).get_params()["words"] == 8


def test_the_stages_work_in_a_pipeline_and_a_grid_search():
    stages = make_pipeline(
        bovw.FeatureExtractor(step=6), bovw.BagOfWords(cells="1x1"), bovw.VectorClassifier()
    )
    search = GridSearchCV(stages, {"bagofwords__words": [1, 8]}, cv=2).fit(IMAGES, LABELS)
    assert search.best_params_ == {"bagofwords__words": 8}
    assert search.score(NEW, TRUTH) == 1


@pytest.mark.parametrize("encoder", ["histogram", "soft", "llc", "vlad", "fisher"])
def test_users_can_bring_their_own_descriptors_and_classifier(encoder):
    rng = np.random.default_rng(0)
    images, labels = [rng.normal(n % 2, 1, (50 + n, 10)) for n in range(20)], np.arange(20) % 2
    stages = make_pipeline(
        bovw.BagOfWords(words=1 if encoder == "vlad" else 9, encoder=encoder), RidgeClassifier(0.01)
    )
    assert stages.fit(images[:12], labels[:12]).score(images[12:], labels[12:]) == 1


@pytest.mark.parametrize(
    ("settings", "images", "labels", "message"),
    [
        ({"words": 5000}, IMAGES, LABELS, "5,000 words need as many descriptors"),
        ({"words": 0}, IMAGES, LABELS, "words must be a whole number from 1 to 65,536"),
        ({"preset": "best"}, IMAGES, LABELS, f"The presets are: {', '.join(PRESETS)}"),
        ({"gamma": 2}, IMAGES, LABELS, "nothing reads gamma"),
        ({"encoder": "vlad", "classifier": "chi2"}, IMAGES, LABELS, "is for histograms"),
        ({}, IMAGES, ["one"] * len(IMAGES), "at least two classes"),
        ({}, IMAGES, LABELS[:-1], "18 images but 17 labels"),
        ({}, IMAGES[0], LABELS, "list of images"),
        ({}, ["gone.jpg", *IMAGES[1:]], LABELS, "gone.jpg"),
    ],
)
def test_bad_input_names_its_cause(settings, images, labels, message):
    with pytest.raises(bovw.BovwError, match=message):
        bovw.SceneClassifier(**settings).fit(images, labels)


def test_a_bag_of_words_refuses_descriptors_that_do_not_suit_it():
    bag = bovw.BagOfWords(words=4).fit([scattered()])
    with pytest.raises(bovw.BovwError, match="64 dimensions"):
        bag.transform([scattered(dimensions=64)])
    with pytest.raises(bovw.BovwError, match="need positions"):
        bag.transform([scattered().descriptors])
