"""SIFT that does not care whether a photo has been mirrored.

A kitchen and its mirror image are both kitchens. Mirroring a patch only reorders its descriptor, so we can
turn every descriptor to face one way, with more of its gradient along one diagonal than along the other. A
pattern and its mirror image then share a word, which doubles the examples of each.
"""

from typing import Any

import numpy as np

from bovw.kernels.batch import Array
from bovw.runtime.errors import BovwError

#: Where each entry of the mirror image's descriptor comes from: columns reversed, and each angle θ as π − θ.
_MIRRORED = np.arange(128).reshape(4, 4, 8)[:, ::-1, (4 - np.arange(8)) % 8].ravel()
#: sin 2θ of each entry, which mirroring negates.
_SLANT = np.tile(np.array([0, 1, 0, -1], np.float32), 32)


def face_one_way(xp: Any, descriptors: Array, positions: Array) -> tuple[Array, Array]:
    """Descriptors and their positions, from 0 to 1, with those that slant one way mirrored.

    A descriptor is 128 entries for each colour channel, and perhaps its contrast.
    """
    channels, rest = divmod(width := descriptors.shape[1], 128)
    if rest > 1 or not channels:
        raise BovwError(f"mirror is for SIFT, not for descriptors of {width} dimensions. Turn it off.")
    order = xp.asarray(np.r_[(128 * np.arange(channels)[:, None] + _MIRRORED).ravel(), width - rest : width])
    turned = xp.flatnonzero(descriptors @ xp.asarray(np.pad(np.tile(_SLANT, channels), (0, rest))) < 0)
    descriptors, positions = descriptors.copy(), positions.copy()
    descriptors[turned] = descriptors[turned].take(order, axis=1)
    positions[turned, 0] = 1 - positions[turned, 0]
    return descriptors, positions
