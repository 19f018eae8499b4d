import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import balanced_accuracy_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import bovw
from bovw.classify import transforms
from bovw.classify.calibration import fit_temperature
from bovw.classify.validation import assign_folds, mean_class_accuracy
from tests.pictures import squared_distances


def histograms(count, seed):
    rng, labels = np.random.default_rng(seed), np.arange(count) % 4
    shapes = np.random.default_rng(0).dirichlet(np.full(30, 4), 4)
    return np.array([rng.multinomial(40, shapes[label]) / 40 for label in labels], np.float32), labels


(TRAIN, LABELS), (TEST, TRUTH) = histograms(120, 1), histograms(200, 2)
KERNELS = {
    "linear": lambda x, y: x @ y.T,
    "intersection": lambda x, y: np.minimum(x[:, None], y).sum(axis=2),
    "chi2": lambda x, y: (2 * x[:, None] * y / (x[:, None] + y + 1e-30)).sum(axis=2),
    "rbf": lambda x, y: np.exp(-squared_distances(x, y) / squared_distances(TRAIN, TRAIN).mean()),
}


@parametrize_with_checks([bovw.VectorClassifier(device="cpu")])
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kernel", KERNELS)
def test_scores_are_those_of_scikit_learns_one_against_rest(kernel):
    ours = bovw.VectorClassifier(classifier=kernel, C=3).fit(TRAIN, LABELS)
    theirs = OneVsRestClassifier(SVC(kernel=KERNELS[kernel], C=3, tol=1e-5)).fit(TRAIN, LABELS)
    np.testing.assert_allclose(ours.decision_function(TEST), theirs.decision_function(TEST), atol=0.02)


@pytest.mark.parametrize("classes", [2, 4])
def test_many_short_vectors_go_to_liblinear_and_agree_with_libsvm(classes):
    vectors, labels = histograms(6000, 3)
    vectors, labels = np.sqrt(vectors[labels < classes]), labels[labels < classes]
    ours = bovw.VectorClassifier(C=1).fit(vectors, labels)
    theirs = OneVsRestClassifier(SVC(kernel="linear", C=1)).fit(vectors, labels)
    assert ours.validation_.solver == "liblinear"
    assert (ours.predict(np.sqrt(TEST)) == theirs.predict(np.sqrt(TEST))).mean() > 0.95


@pytest.mark.parametrize(("classes", "solver"), [(30, "libsvm"), (3, "liblinear")])
def test_many_classes_share_a_gram_matrix_even_for_short_vectors(classes, solver):
    labels = np.arange(2700) % classes
    vectors = np.eye(40)[labels] + np.random.default_rng(0).normal(0, 0.05, (2700, 40))
    ours = bovw.VectorClassifier().fit(vectors, labels)
    assert ours.validation_.solver == solver and ours.score(vectors, labels) == 1


def test_many_images_of_many_classes_are_solved_by_descent_as_well_as_exactly(monkeypatch):
    rng = np.random.default_rng(0)
    means, labels = rng.normal(size=(8, 12)), np.sort(np.arange(16_000) % 8)  # by class, as folders are
    train, test = ((means[labels] + rng.normal(size=(16_000, 12))) / 5 for _ in range(2))
    exact = bovw.VectorClassifier(C=1).fit(train, labels)
    monkeypatch.setattr("bovw.model.classifiers.MAX_LIBLINEAR_PAIRS", 100_000)
    first, second = (bovw.VectorClassifier(C=1, n_jobs=jobs).fit(train, labels) for jobs in (1, 3))
    assert (exact.validation_.solver, first.validation_.solver) == ("liblinear", "sgd")
    assert first.score(test, labels) > exact.score(test, labels) - 0.01 > 0.7
    np.testing.assert_array_equal(first.decision_function(test), second.decision_function(test))


@pytest.mark.parametrize("neighbours", [1, 5])
def test_nearest_neighbours_vote_as_scikit_learns(neighbours):
    train, test = (np.random.default_rng(n).normal(size=(n, 5)) for n in (120, 200))
    ours = bovw.VectorClassifier(classifier="nearest", neighbours=neighbours).fit(train, LABELS).predict(test)
    votes = KNeighborsClassifier(neighbours).fit(train, LABELS).predict_proba(test)
    np.testing.assert_array_equal(votes[np.arange(200), ours], votes.max(axis=1))


@pytest.mark.parametrize(("kernel", "tolerance"), [("chi2", 0.02), ("intersection", 0.16)])
def test_feature_maps_approximate_their_kernels(kernel, tolerance):
    mapped = transforms.feature_map(TRAIN, kernel)
    np.testing.assert_allclose(mapped @ mapped.T, KERNELS[kernel](TRAIN, TRAIN), atol=tolerance)


def test_tf_idf_is_scikit_learns():
    ours = transforms.reweight(TEST, transforms.inverse_frequencies([TRAIN[:50], TRAIN[50:]]), order=2)
    np.testing.assert_allclose(ours, TfidfTransformer().fit(TRAIN).transform(TEST).toarray(), atol=1e-6)


def test_auto_takes_the_c_that_validates_best():
    chosen = bovw.VectorClassifier(C="auto").fit(TRAIN, LABELS).validation_
    fixed = {
        c: bovw.VectorClassifier(C=c).fit(TRAIN, LABELS).validation_.accuracy for c in (0.1, 1000, chosen.c)
    }
    assert chosen.accuracy == fixed[chosen.c] == max(fixed.values()) > min(fixed.values())


def test_the_temperature_maximises_the_likelihood():
    rng = np.random.default_rng(0)
    scores, labels = rng.normal(size=(4000, 5)), rng.integers(5, size=4000)
    scores[np.arange(4000), labels] += 1.5
    best = minimize_scalar(
        lambda t: -log_softmax(scores / t, axis=1)[np.arange(4000), labels].sum(), (0.3, 1)
    )
    assert fit_temperature(scores, labels) == pytest.approx(best.x, rel=0.01)


def test_probabilities_are_calibrated_on_new_vectors():
    classifier = bovw.VectorClassifier(C=1000).fit(TRAIN, LABELS)  # which fits its own vectors far too well
    confidence = classifier.predict_proba(TEST).max(axis=1).mean()
    assert confidence == pytest.approx(classifier.score(TEST, TRUTH), abs=0.1)


def test_identical_images_share_a_fold_and_a_lone_one_is_never_held_out():
    folds = assign_folds(np.array([0, 0, 0, 0, 1]), np.array([7, 3, 7, 5, 1]))
    assert folds.tolist() == [2, 0, 2, 1, -1]


def test_mean_class_accuracy_is_the_balanced_accuracy():
    predicted, truth = np.random.default_rng(0).choice(3, (2, 200), p=[0.7, 0.2, 0.1])
    assert mean_class_accuracy(predicted, truth)[0] == pytest.approx(
        balanced_accuracy_score(truth, predicted)
    )
