"""Tiny images (Torralba, Fergus and Freeman, PAMI 2008): the whole picture, shrunk, as its own descriptor."""

import numpy as np

from bovw.features.local import Features, whole_image

SIDE = 16


def tiny_image(image: np.ndarray) -> Features:
    """256 floats with a mean of 0, so that brightness does not count. The shape is not kept."""
    import cv2

    pixels = cv2.resize(image.astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA).ravel()
    centred = pixels - pixels.mean()
    return whole_image(centred * (np.ptp(pixels) > 1e-3), image.shape[::-1])  # flat stays flat, not noise
