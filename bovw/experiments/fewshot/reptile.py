"""Reptile (Nichol, Achiam and Schulman, 2018), with the schedule of the GenericConv paper.

It looks for starting weights from which a few steps of SGD learn a new task. Each meta iteration draws a task
from the base classes, trains on it, and moves the start part of the way to where training ended.

Every iteration and episode has a seed of its own, so a run that resumes ends where an unbroken one does.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from bovw.data.listing import count
from bovw.experiments.fewshot.episodes import Episode, draw_images, labels_of
from bovw.experiments.fewshot.pools import Pool, squash
from bovw.experiments.fewshot.table import META_ITERATIONS, NETWORKS, SIZE
from bovw.features.networks.network import choose_hardware
from bovw.model import values
from bovw.model.resources import Resources
from bovw.runtime.arrays import Arrays
from bovw.runtime.cache import Cache, fingerprint
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import log, stage

META_STEP, TRAINING_SHOTS, TRAINING_PASSES, TEST_PASSES = 0.25, 20, 4, 5
#: The most work that an interruption can lose, beyond the step under way.
SAVE_SECONDS = 20
#: The code between a file and the weights.
_SOURCES = (
    *(f"data/{name}.py" for name in ("decoding", "images", "pictures")),
    *(f"experiments/fewshot/{name}.py" for name in ("episodes", "learner", "networks", "pools", "reptile")),
)


@dataclass(frozen=True)
class Reptile:
    network: str
    meta_iterations: int = META_ITERATIONS
    size: int = SIZE

    is_pretrained = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "network", values.choice(*NETWORKS).read("reptile", self.network))
        for name, limits in {"meta_iterations": (0, 10**7), "size": (16, 256)}.items():
            object.__setattr__(self, name, values.whole(*limits).read(name, getattr(self, name)))
        if not all(map(find_spec, ("torch", "transformers"))):
            raise BovwError('Reptile needs the deep extra. In bovw\'s checkout, run: pip install ".[deep]"')

    @property
    def caveat(self) -> str:
        """What must stand beside its figures."""
        return "short schedule" if self.meta_iterations < META_ITERATIONS else ""

    def __str__(self) -> str:
        schedule = f"{count(self.meta_iterations, 'meta iteration')} (the paper has {META_ITERATIONS:,})"
        return f"Reptile at {self.size}×{self.size}, {schedule}"

    def arguments(self) -> dict[str, Any]:
        """As `fewshot` takes it."""
        return {"reptile": self.network, "meta_iterations": self.meta_iterations, "size": self.size}

    def check(self, base: Pool, ways: int) -> None:
        base.check(f"Reptile's {ways}-way training", ways, TRAINING_SHOTS)

    def learn(
        self, base: Pool, tested: Pool, ways: int, seed: int, resources: Resources
    ) -> Callable[[Sequence[Episode]], np.ndarray]:
        """Returns a function from episodes of `tested` to their accuracies."""
        from bovw.experiments.fewshot.learner import Learner

        hardware, jobs = choose_hardware(resources.requested_device, "float32"), resources.jobs
        sample = squash(base.pictures[:100], self.size, jobs)
        learner = Learner(self.network, ways, sample, hardware.device, jobs, seed)
        cache, members = resources.cache.depending_on(_SOURCES), [m.tolist() for m in base.members.values()]
        key = fingerprint("reptile", self.arguments(), ways, seed, hardware, base.digests, members)

        def meta_step(iteration: int, start: Arrays) -> Arrays:
            rng = np.random.default_rng([seed, 2, iteration])
            task = draw_images(base, ways, TRAINING_SHOTS, rng)
            images = squash([base.pictures[index] for index in task.ravel()], self.size, jobs)
            learner.adapt(start, images, labels_of(task), TRAINING_PASSES, rng)
            share = META_STEP * (1 - iteration / self.meta_iterations)
            return {name: start[name] + share * (end - start[name]) for name, end in learner.weights.items()}

        weights = resume("Meta-training", self.meta_iterations, meta_step, learner.weights, cache, key)
        pixels = np.array(squash(tested.pictures, self.size, jobs))

        def score(episodes: Sequence[Episode]) -> np.ndarray:
            def solve(number: int, done: Arrays) -> Arrays:
                episode, rng = episodes[number], np.random.default_rng([seed, 3, number])
                support, queries = (list(pixels[rows.ravel()]) for rows in episode)
                learner.adapt(weights, support, labels_of(episode.support), TEST_PASSES, rng)
                accuracy = episode.accuracy(learner.score(support, queries))
                return {"accuracies": np.append(done["accuracies"], accuracy)}

            drawn = fingerprint(key, tested.digests, [[rows.tolist() for rows in one] for one in episodes])
            return resume("Episodes", len(episodes), solve, {"accuracies": np.empty(0)}, cache, drawn)[
                "accuracies"
            ]

        return score


def resume(
    name: str, steps: int, step: Callable[[int, Arrays], Arrays], state: Arrays, cache: Cache, key: str
) -> Arrays:
    """Run `state = step(number, state)` so many times, going on from what the cache holds under `key`."""
    done, saved = 0, time.monotonic()
    if entry := cache.get(key):
        done, state = int(entry.pop("steps")), entry
        if done < steps:
            log.info(f"{name}: resuming after {done:,} of {steps:,}.")
    with stage(name, steps) as advance:
        advance(done)
        for number in range(done, steps):
            state = step(number, state)
            if number + 1 == steps or time.monotonic() - saved >= SAVE_SECONDS:
                cache.put(state | {"steps": np.array(number + 1)}, key)
                saved = time.monotonic()
            advance(1)
    return state
