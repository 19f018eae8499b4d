import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from bovw.kernels.cpu import Cpu
from bovw.vocabulary.mixture import improve_mixture, start_mixture
from bovw.vocabulary.projection import learn_projection
from tests.pictures import clustered

RUNNING = {"device": Cpu(), "jobs": 2}


@pytest.mark.filterwarnings("ignore:Best performing initialization")
def test_em_follows_scikit_learn():
    points = clustered(4000, 6).astype(np.float32) - 110
    start = start_mixture(points, 5, seed=0, **RUNNING)
    given = {"weights_init": start.priors, "means_init": start.means, "precisions_init": 1 / start.variances}
    theirs = GaussianMixture(5, covariance_type="diag", max_iter=6, tol=0, **given).fit(points.astype(float))
    ours = improve_mixture(points, start, iterations=6, **RUNNING)
    for found, expected in zip(ours, (theirs.weights_, theirs.means_, theirs.covariances_), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3)


def test_repeated_points_cannot_collapse_a_gaussian():
    points = np.repeat(clustered(3, 4), 100, axis=0).astype(np.float32)
    mixture = improve_mixture(points, start_mixture(points, 5, seed=0, **RUNNING), iterations=5, **RUNNING)
    assert all(np.isfinite(array).all() for array in mixture)
    assert mixture.variances.min() > 0 < mixture.priors.min()


def test_the_projection_is_scikit_learns_pca():
    points = clustered(2000, 20)
    cosines = PCA(6).fit(points).components_ @ learn_projection(points, 6)["axes"]
    np.testing.assert_allclose(np.abs(cosines), np.eye(6), atol=1e-4)
