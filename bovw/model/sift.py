"""Dense SIFT of one image, for users."""

from collections.abc import Sequence

from bovw.data.images import ImageSource, load
from bovw.features.local import Features, from_batch
from bovw.kernels.choice import choose_device
from bovw.model.settings import parse


def dense_sift(
    image: ImageSource,
    step: int = 4,
    bin_size: int | Sequence[int] = 4,
    *,
    root: bool = False,
    device: str = "cpu",
) -> Features:
    """SIFT descriptors on a regular grid, as in VLFeat's fast mode. The image is not resized.

    Parameters
    ----------
    image : path or array
        Grey or RGB, bytes or floats. It is converted to grey bytes.
    step : int
        Pixels between descriptors.
    bin_size : int or sequence of int
        Pixels a side of each of a descriptor's 4×4 cells. With several, their descriptors follow each other.
    root : bool
        RootSIFT: the square roots of the L1-normalised descriptor.
    device : "cpu", "cuda" or "auto"
        The CPU by default, since one image is too little work to send to a GPU.

    Returns
    -------
    Features
        `.descriptors` is (n, 128) uint8 and `.xy` is (n, 2), row by row. A flat patch gives zeros, and an
        image with a side of 3·bin_size pixels or fewer gives no descriptor.

    References
    ----------
    Lowe, "Distinctive Image Features from Scale-Invariant Keypoints", IJCV 2004.

    Examples
    --------
    >>> import numpy as np
    >>> features = dense_sift(np.tri(32, 48))
    >>> features.descriptors.shape, features.xy[:2].tolist()
    ((45, 128), [[6.0, 6.0], [10.0, 6.0]])
    """
    settings = parse("step", step), parse("bin_sizes", bin_size), parse("root_sift", root)
    return from_batch(choose_device(device).dense_sift([load(image)], *settings))[0]
