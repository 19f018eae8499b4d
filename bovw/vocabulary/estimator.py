"""k-means as a scikit-learn estimator."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.metrics import euclidean_distances
from sklearn.utils import check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from bovw.kernels.batch import Array
from bovw.kernels.choice import choose_device
from bovw.kernels.device import is_on_gpu, to_host
from bovw.runtime.errors import BovwError
from bovw.vocabulary.lloyd import lloyd
from bovw.vocabulary.seeding import match_centres, starting_centres

_DTYPES = (np.float64, np.float32, np.uint8)


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Lloyd's k-means on the CPU or a GPU, in exact integers for uint8 data.

    Parameters
    ----------
    n_clusters : int
    init : "random", "k-means++" or (n_clusters, d) array
        k-means++ looks at a sample of 10,000 points, or four a cluster if that is more.
    max_iter : int
    tol : float
        Stop when the centres' squared moves add up to at most this share of the mean variance.
    device : "auto", "cpu" or "cuda"
    n_jobs : int or None
        Threads; None uses every core. It never changes the result.
    random_state : int, RandomState or None

    Attributes
    ----------
    cluster_centers_ : (n_clusters, d) float array
        For uint8 data these are whole numbers, unless rounding would add over 0.2% to the inertia.
    labels_ : (n,) int32 array
    inertia_ : float
    n_iter_ : int
    history_ : list of Iteration
        Inertia, moved points, empty clusters, shift and seconds of each iteration.

    Examples
    --------
    >>> X = np.array([[0, 0], [2, 0], [200, 100], [200, 104]], np.uint8)
    >>> KMeans(2, init=X[1:3]).fit(X).cluster_centers_.tolist()
    [[1.0, 0.0], [200.0, 102.0]]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "random",
        max_iter: int = 20,
        tol: float = 0,
        device: str = "auto",
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.device = device
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of `X`, a NumPy or CuPy array of uint8 or floats."""
        check_scalar(self.n_clusters, "n_clusters", Integral, min_val=1)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        check_scalar(self.tol, "tol", Real, min_val=0)
        points = self._validated(X, reset=True)
        if len(points) < self.n_clusters:
            raise BovwError(f"n_samples={len(points)} is fewer than n_clusters={self.n_clusters}.")

        partition = choose_device(self.device).partition(points, self.n_clusters, self.n_jobs)
        centres, self.history_ = lloyd(partition, self._start(points), max_iter=self.max_iter, tol=self.tol)
        if self.history_[-1].shift:
            partition.assign_and_sum(centres)
        self.cluster_centers_ = to_host(centres).astype(np.result_type(centres.dtype, np.float32))
        self.labels_ = to_host(partition.labels)
        self.inertia_ = partition.inertia()
        self.n_iter_ = len(self.history_)
        self._n_features_out = self.n_clusters
        return self

    def predict(self, X: Any) -> np.ndarray:
        """(n,) int32: each row's nearest centre. Ties go to the lowest index."""
        return np.concatenate([to_host(labels) for _, _, labels, _ in self._search(X)])

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the sum of squared distances to the nearest centres."""
        return -float(sum(distances.sum() for *_, distances in self._search(X)))

    def transform(self, X: Any) -> np.ndarray:
        """(n, n_clusters): the distance to every centre."""
        check_is_fitted(self)
        return euclidean_distances(to_host(self._validated(X, reset=False)), self.cluster_centers_)

    def _start(self, points: Array) -> Array:
        if isinstance(self.init, str):
            rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
            return starting_centres(points, self.n_clusters, self.init, rng)
        centres = check_array(to_host(self.init), input_name="init")
        if centres.shape != (self.n_clusters, points.shape[1]):
            raise BovwError(
                f"init must have shape {(self.n_clusters, points.shape[1])}; got {centres.shape}."
            )
        return match_centres(centres, points.dtype)

    def _search(self, X: Any) -> Iterator[tuple[slice, Array, Array, Array]]:
        check_is_fitted(self)
        points = self._validated(X, reset=False)
        partition = choose_device(self.device).partition(points, len(self.cluster_centers_), self.n_jobs)
        return partition.search(match_centres(self.cluster_centers_, points.dtype))

    def _validated(self, X: Any, *, reset: bool) -> Array:
        if is_on_gpu(X) and choose_device(self.device).name == "cuda":
            # scikit-learn's own checks would copy the array to the host.
            if X.ndim != 2 or not X.size or X.dtype.kind not in "biuf":
                raise BovwError(f"X must be a 2-D array of real numbers; got {X.dtype} of shape {X.shape}.")
            X = X if X.dtype in _DTYPES else X.astype(_DTYPES[0])
            if X.dtype != np.uint8 and not np.isfinite([float(X.min()), float(X.max())]).all():
                raise BovwError("X contains NaN or infinity. Drop or fill those rows.")
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, to_host(X) if is_on_gpu(X) else X, reset=reset, dtype=_DTYPES, order="C")
