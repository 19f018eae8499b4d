import numpy as np
import pytest
import sklearn.cluster
from sklearn.utils.estimator_checks import parametrize_with_checks

import bovw
from tests.pictures import clustered, squared_distances


@parametrize_with_checks([bovw.KMeans(3, device="cpu")])
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


def reference(points, start, iterations):
    peer = sklearn.cluster.KMeans(len(start), init=start.astype(float), n_init=1, max_iter=iterations, tol=0)
    return peer.fit(points.astype(float))


@pytest.mark.parametrize("dimensions", [2, 64, 384])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_follow_scikit_learn(dimensions, dtype):
    points = (np.random.default_rng(0).normal(size=(600, dimensions)) + 100).astype(dtype)
    ours, theirs = bovw.KMeans(7, init=points[:7], max_iter=5).fit(points), reference(points, points[:7], 5)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-4)


def test_bytes_get_whole_centres_at_almost_no_cost():
    points = clustered(4000)
    ours = bovw.KMeans(25, init=points[:25]).fit(points)
    assert (ours.cluster_centers_ % 1 == 0).all()
    assert ours.inertia_ == squared_distances(points, ours.cluster_centers_).min(axis=1).sum()
    assert ours.inertia_ == pytest.approx(reference(points, points[:25], 20).inertia_, rel=0.002)


def test_bytes_that_rounding_would_hurt_get_float_centres():
    points = (clustered(2000, 32) > 110).astype(np.uint8)
    ours = bovw.KMeans(8, init=points[:8]).fit(points)
    assert (ours.cluster_centers_ % 1).any()
    assert ours.inertia_ == pytest.approx(reference(points, points[:8], 20).inertia_, rel=0.02)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_an_empty_cluster_takes_the_worst_served_point(dtype):
    points = np.array([[0], [2], [100], [102], [250]], dtype)
    fitted = bovw.KMeans(3, init=np.array([[0], [0], [100]])).fit(points)
    assert fitted.history_[0].empty == 1
    assert sorted(fitted.cluster_centers_.ravel()) == [1, 101, 250]


def test_fewer_distinct_points_than_clusters_end_with_no_error_left():
    points = np.repeat(clustered(3), 20, axis=0)
    assert bovw.KMeans(5).fit(points).inertia_ == 0


@pytest.mark.parametrize("seed", range(5))
def test_the_inertia_never_rises(seed):
    history = bovw.KMeans(30, random_state=seed).fit(clustered(3000, seed=seed)).history_
    assert history[0].moved == 3000
    assert (np.diff([iteration.inertia for iteration in history]) <= 0).all()


def test_a_tolerance_stops_early():
    points = np.random.default_rng(0).normal(size=(3000, 4))
    assert bovw.KMeans(9, tol=0.1).fit(points).n_iter_ < bovw.KMeans(9).fit(points).n_iter_ == 20


def test_plus_plus_starts_better_than_chance_and_a_seed_fixes_it():
    points = np.repeat(clustered(40, seed=1), 50, axis=0)
    fits = [
        bovw.KMeans(40, init=init, max_iter=1).fit(points) for init in ("k-means++", "k-means++", "random")
    ]
    assert fits[0].history_[0].inertia == 0 < fits[2].history_[0].inertia
    np.testing.assert_array_equal(fits[0].cluster_centers_, fits[1].cluster_centers_)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"n_clusters": 11}, "fewer than"), ({"init": np.zeros((2, 2))}, "shape"), ({"init": "best"}, "init")],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(bovw.BovwError, match=message):
        bovw.KMeans(**options).fit(clustered(10))
