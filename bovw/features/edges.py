"""Lazebnik's weak features: points whose gradient in a direction exceeds a threshold.

Eight directions at two scales make 16 channels, which are counted as words are and need no vocabulary. The
paper gives neither the scales nor the threshold. Ours were chosen by cross-validation on training images.
"""

import numpy as np

from bovw.features.local import Features

#: The Gaussian's σ at each scale, in pixels.
SCALES = 0.7, 2.0
#: In grey levels a σ.
THRESHOLD = 4.0
CHANNELS = 8 * len(SCALES)
#: Points are counted in squares of this side, which then stand in for descriptors.
_BLOCK = 4


def edge_points(image: np.ndarray) -> Features:
    """(squares, 16) uint8: how many pixels of each square are edge points in each channel."""
    import cv2

    rows, columns = image.shape[0] // _BLOCK, image.shape[1] // _BLOCK
    counts = np.zeros((CHANNELS, rows, columns), np.uint8)
    for scale, sigma in enumerate(SCALES if counts.size else ()):
        smooth = cv2.GaussianBlur(image.astype(np.float32), (0, 0), sigma)[
            : rows * _BLOCK, : columns * _BLOCK
        ]
        dx, dy = (
            cv2.Sobel(smooth, cv2.CV_32F, *order, ksize=1, scale=sigma / 2) for order in ((1, 0), (0, 1))
        )
        diagonal = np.float32(0.5**0.5)
        for direction, slope in enumerate((dx, (dx + dy) * diagonal, dy, (dy - dx) * diagonal)):
            for opposite, points in enumerate((slope > THRESHOLD, slope < -THRESHOLD)):
                weighted = points.view(np.uint8) * np.uint8(_BLOCK**2)  # so that a square's mean is its count
                counts[scale * 8 + opposite * 4 + direction] = cv2.resize(
                    weighted, (columns, rows), interpolation=cv2.INTER_AREA
                )
    xy = np.mgrid[:rows, :columns][::-1].reshape(2, -1).T * _BLOCK + (_BLOCK - 1) / 2
    return Features(counts.reshape(CHANNELS, -1).T, xy.astype(np.float32), (image.shape[1], image.shape[0]))
