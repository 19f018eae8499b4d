"""A network that learns one task after another, each from the weights that it is given."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch

from bovw.experiments.fewshot.networks import build, standardise
from bovw.runtime.arrays import Arrays
from bovw.runtime.errors import BovwError

LEARNING_RATE, BATCH = 0.003, 25


class Learner:
    """Images are (size, size, 3) bytes, and labels run from 0."""

    def __init__(
        self, name: str, ways: int, sample: Sequence[np.ndarray], device: str, jobs: int, seed: int
    ) -> None:
        """The images of `sample` set the first weights' scale."""
        self._name, self._device, self._jobs = name, device, jobs
        with self._running(np.random.default_rng(seed)):
            self.network = build(name, ways, self._inputs(sample).cpu())
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._optimiser = torch.optim.SGD(self.network.parameters(), LEARNING_RATE)

    @property
    def weights(self) -> Arrays:
        """A copy. Batch statistics are not among them, since each task brings its own."""
        return {name: one.detach().cpu().numpy().copy() for name, one in self.network.named_parameters()}

    def adapt(
        self,
        start: Arrays,
        images: Sequence[np.ndarray],
        labels: np.ndarray,
        passes: int,
        rng: np.random.Generator,
    ) -> None:
        """Take the weights `start`, and run SGD on the cross-entropy."""
        self.network.load_state_dict(
            {name: torch.from_numpy(one) for name, one in start.items()}, strict=False
        )
        inputs, targets = self._inputs(images), torch.from_numpy(labels).to(self._device)
        self.network.train()
        with self._running(rng):
            for _ in range(passes):
                # Equal batches, since batch norm cannot take a last one of a single image.
                for rows in np.array_split(rng.permutation(len(labels)), math.ceil(len(labels) / BATCH)):
                    self._optimiser.zero_grad()
                    loss = torch.nn.functional.cross_entropy(self.network(inputs[rows]), targets[rows])
                    loss.backward()
                    self._optimiser.step()
        if not loss.isfinite():
            raise BovwError(f"Training {self._name} diverged. Try another --seed, or a smaller --size.")

    def score(self, support: Sequence[np.ndarray], queries: Sequence[np.ndarray]) -> np.ndarray:
        """(queries, ways) logits. Batch norm takes the support's statistics, so no query affects another."""
        with self._running(np.random.default_rng(0)), torch.no_grad():
            if next(self.network.buffers(), None) is not None:
                self.network.train()(self._inputs(support))
            self.network.eval()
            return torch.cat(list(map(self.network, self._inputs(queries).split(BATCH)))).cpu().numpy()

    def _inputs(self, images: Sequence[np.ndarray]) -> torch.Tensor:
        return standardise(torch.from_numpy(np.stack(images)).to(self._device))

    @contextmanager
    def _running(self, rng: np.random.Generator) -> Iterator[None]:
        """Seed PyTorch and set its threads, and afterwards leave both as the caller had them."""
        threads = torch.get_num_threads()
        with torch.random.fork_rng([] if self._device == "cpu" else [torch.cuda.current_device()]):
            torch.manual_seed(int(rng.integers(2**63)))
            torch.set_num_threads(self._jobs)
            try:
                yield
            except torch.OutOfMemoryError as error:
                raise BovwError(f"{self._name} does not fit on the GPU. Use --device cpu.") from error
            finally:
                torch.set_num_threads(threads)
