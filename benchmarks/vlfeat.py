"""VLFeat through ctypes (Debian's libvlfeat-dev): the reference in tests and the peer in benchmarks."""

import ctypes
import ctypes.util
from ctypes import POINTER, c_double, c_float, c_int, c_size_t, c_void_p
from functools import cache

import numpy as np

_FLOAT, _EUCLIDEAN, _IMPROVED, _SQUARE_ROOT, _GIVEN_START = 1, 1, 3, 2, 2


class _Filter(ctypes.Structure):
    """The head of VlDsiftFilter. Its accessors are inline, so the library does not export them."""

    _fields_ = (
        ("geometry", c_int * 13),
        ("flat_window", c_int),
        ("window_size", c_double),
        ("count", c_int),
        ("dimensions", c_int),
        ("frames", POINTER(c_double)),
        ("descriptors", POINTER(c_float)),
    )


def is_installed() -> bool:
    return ctypes.util.find_library("vl") is not None


@cache
def library() -> ctypes.CDLL:
    vl = ctypes.CDLL(ctypes.util.find_library("vl"))
    vl.vl_dsift_new_basic.restype = POINTER(_Filter)
    vl.vl_gmm_new.restype = vl.vl_kmeans_new.restype = POINTER(c_int)
    for name in ("priors", "means", "covariances"):
        getattr(vl, f"vl_gmm_get_{name}").restype = POINTER(c_float)
    return vl


def _address(array: np.ndarray) -> c_void_p:
    return np.ascontiguousarray(array, np.float32).ctypes.data_as(c_void_p)  # which keeps the array alive


def fisher(points: np.ndarray, priors: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The improved Fisher vector: signed square roots and unit length."""
    vector, (words, width) = np.empty(2 * means.size, np.float32), map(c_size_t, means.shape)
    model = _address(means), width, words, _address(variances), _address(priors)
    library().vl_fisher_encode(
        _address(vector), _FLOAT, *model, _address(points), c_size_t(len(points)), _IMPROVED
    )
    return vector


def vlad(points: np.ndarray, centres: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """VLAD with signed square roots and unit length. VLFeat leaves finding the `labels` to its caller."""
    vector, (words, width) = np.empty(centres.size, np.float32), map(c_size_t, centres.shape)
    assignments = np.zeros((len(points), len(centres)), np.float32)
    assignments[np.arange(len(points)), labels] = 1
    data = _address(points), c_size_t(len(points)), _address(assignments)
    library().vl_vlad_encode(_address(vector), _FLOAT, _address(centres), width, words, *data, _SQUARE_ROOT)
    return vector


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(n,) uint32: each point's nearest centre, by VLFeat's exact search."""
    vl, labels, (words, width) = library(), np.empty(len(points), np.uint32), map(c_size_t, centres.shape)
    kmeans = vl.vl_kmeans_new(_FLOAT, _EUCLIDEAN)
    vl.vl_kmeans_set_centers(kmeans, _address(centres), width, words)
    vl.vl_kmeans_quantize(kmeans, c_void_p(labels.ctypes.data), None, _address(points), c_size_t(len(points)))
    vl.vl_kmeans_delete(kmeans)
    return labels


def mixture(
    points: np.ndarray, start: tuple[np.ndarray, ...], iterations: int, floor: np.ndarray
) -> list[np.ndarray]:
    """EM from `start`. Both it and the result are priors, means and variances, which stay over `floor`."""
    vl, names = library(), ("priors", "means", "covariances")
    gmm = vl.vl_gmm_new(_FLOAT, c_size_t(points.shape[1]), c_size_t(len(start[0])))
    vl.vl_gmm_set_initialization(gmm, _GIVEN_START)
    vl.vl_gmm_set_max_num_iterations(gmm, c_size_t(iterations))
    vl.vl_gmm_set_covariance_lower_bounds(gmm, floor.astype(np.float64).ctypes.data_as(c_void_p))
    for name, array in zip(names, start, strict=True):
        getattr(vl, f"vl_gmm_set_{name}")(gmm, _address(array))
    vl.vl_gmm_cluster(gmm, _address(points), c_size_t(len(points)))
    fitted = [
        np.ctypeslib.as_array(getattr(vl, f"vl_gmm_get_{name}")(gmm), array.shape).copy()
        for name, array in zip(names, start, strict=True)
    ]
    vl.vl_gmm_delete(gmm)
    return fitted


class DenseSift:
    """VLFeat's fast mode for one image size. Keeping the object saves its allocations."""

    def __init__(self, shape: tuple[int, ...], step: int, bin_size: int) -> None:
        self._vl = library()
        self._filter = self._vl.vl_dsift_new_basic(shape[1], shape[0], step, bin_size)
        self._filter.contents.flat_window = 1

    def __del__(self) -> None:
        self._vl.vl_dsift_delete(self._filter)

    def floats(self, image: np.ndarray) -> np.ndarray:
        """(n, 128) float32 of unit length, valid until the next call."""
        pixels = np.ascontiguousarray(image, np.float32)
        self._vl.vl_dsift_process(self._filter, c_void_p(pixels.ctypes.data))
        return np.ctypeslib.as_array(self._filter.contents.descriptors, (self._filter.contents.count, 128))

    def bytes(self, image: np.ndarray) -> np.ndarray:
        return np.minimum(512 * self.floats(image), 255).astype(np.uint8)

    def xy(self) -> np.ndarray:
        return np.ctypeslib.as_array(self._filter.contents.frames, (self._filter.contents.count, 4))[
            :, :2
        ].copy()
