"""What encoders share that need only each descriptor's nearest word."""

from abc import ABC, abstractmethod

import numpy as np

from bovw.encoding.cells import Grids
from bovw.kernels.batch import Array, DescriptorBatch
from bovw.kernels.device import Device


class NearestWord(ABC):
    """The search is a step of its own, so that encoders of one vocabulary can share it."""

    def __init__(self, device: Device, centres: np.ndarray, grids: Grids, *, roots: bool) -> None:
        self.device, self.centres, self.grids, self.roots = device, device.to_device(centres), grids, roots
        self.descriptor_dimensions = centres.shape[1]
        self.quantize = device.quantizer(centres, centres.dtype)

    @property
    @abstractmethod
    def dimensions(self) -> int:
        """The length of a vector."""

    def __call__(self, batch: DescriptorBatch) -> Array:
        """(images, dimensions) float32."""
        return self.from_words(batch, self.quantize(batch.descriptors)[0])

    @abstractmethod
    def from_words(self, batch: DescriptorBatch, labels: Array) -> Array:
        """The same, from each descriptor's nearest word."""
