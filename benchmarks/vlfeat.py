"""VLFeat through ctypes (Debian's libvlfeat-dev): the reference in tests and the peer in benchmarks."""

import ctypes
import ctypes.util
from ctypes import POINTER, c_double, c_float, c_int, c_void_p
from functools import cache

import numpy as np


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
    return vl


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
