"""The descriptors of several images, as kernels pass them to each other."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

#: A NumPy array on the CPU, a CuPy array on a GPU.
Array: TypeAlias = Any


@dataclass(frozen=True)
class DescriptorBatch:
    """Image i owns rows `starts[i]` to `starts[i + 1]` of `descriptors` and `xy`."""

    descriptors: Array  #: (n, d), on the device
    xy: Array  #: (n, 2) float32 pixel positions, on the device
    starts: np.ndarray  #: (images + 1,) int64, on the host
    sizes: np.ndarray  #: (images, 2) float32 width and height, on the host

    def __len__(self) -> int:
        return len(self.sizes)

    def image(self, index: int) -> "DescriptorBatch":
        """A batch of that image alone."""
        start, stop = self.starts[index : index + 2].tolist()
        starts = np.array([0, stop - start], np.int64)
        return DescriptorBatch(
            self.descriptors[start:stop], self.xy[start:stop], starts, self.sizes[index, None]
        )

    def spans(self) -> list[slice]:
        """Each image's rows."""
        return [slice(start, stop) for start, stop in pairwise(self.starts.tolist())]
