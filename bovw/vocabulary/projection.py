"""PCA for Fisher vectors. Diagonal Gaussians assume uncorrelated dimensions, and this makes them so."""

import numpy as np

from bovw.runtime.arrays import Arrays

#: Ample for the covariance of a few hundred dimensions.
_MOST_POINTS = 100_000


def learn_projection(descriptors: np.ndarray, dimensions: int) -> Arrays:
    """The `origin`, (d,), the `axes` of most variance, (d, dimensions), and the `spread` along them."""
    points = descriptors[:: len(descriptors) // _MOST_POINTS + 1].astype(np.float64)
    origin = points.mean(axis=0)
    points -= origin
    variances, axes = np.linalg.eigh(points.T @ points / len(points))
    variances, axes = variances[::-1][:dimensions], axes[:, ::-1][:, :dimensions]
    axes = axes * np.sign(
        axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])]
    )  # eigh's signs are arbitrary
    spread = np.sqrt(max(variances.sum(), 0))
    return {
        name: np.array(a, np.float32, order="C")
        for name, a in {"origin": origin, "axes": axes, "spread": spread}.items()
    }
