import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from bovw.experiments.fewshot import heads
from bovw.experiments.fewshot.episodes import Episode

VECTORS = np.random.default_rng(0).normal(1, 1, (60, 9))


@pytest.fixture(params=[1, 5])
def episode(request):
    images = np.random.default_rng(1).permutation(60)[:48].reshape(4, 12)
    return Episode(images[:, : request.param], images[:, request.param :])


def test_nearest_mean_scores_are_squared_distances_to_the_means(episode):
    queries = VECTORS[episode.queries.ravel()]
    distances = cdist(queries, VECTORS[episode.support].mean(axis=1), "sqeuclidean")
    scores = heads.nearest_mean(VECTORS @ VECTORS.T, episode)
    np.testing.assert_allclose((queries**2).sum(axis=1, keepdims=True) - scores, distances)


def test_the_svm_on_dot_products_is_the_svm_on_vectors(episode):
    labels = np.repeat(range(4), episode.support.shape[1])
    svm = OneVsRestClassifier(SVC(kernel="linear", C=0.3)).fit(VECTORS[episode.support.ravel()], labels)
    expected = svm.decision_function(VECTORS[episode.queries.ravel()])
    np.testing.assert_allclose(heads.linear_svm(VECTORS @ VECTORS.T, episode, 0.3), expected, atol=1e-2)


def test_each_query_is_scored_by_its_own_best_class():
    episode = Episode(np.array([[0], [1]]), np.array([[2, 3], [4, 5]]))
    assert episode.accuracy(np.array([[9, 0], [0, 1], [5, 6], [-2, -1]])) == 0.75
