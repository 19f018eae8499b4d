"""A preset as a few-shot method: its vocabulary comes from the base classes, and a head does the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bovw.classify.similarity import gram_matrix
from bovw.data.pictures import Picture, read_pictures, readable
from bovw.experiments.fewshot import heads
from bovw.experiments.fewshot.episodes import Episode
from bovw.experiments.fewshot.pools import Pool, squash
from bovw.model import values
from bovw.model.deep import pin
from bovw.model.limits import check_job
from bovw.model.parts import back_ends
from bovw.model.pipeline import embed
from bovw.model.resources import Resources
from bovw.model.settings import Settings
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import stage
from bovw.runtime.workers import parallel_map


@dataclass(frozen=True)
class FixedFeatures:
    settings: Settings
    head: str = "mean"
    size: int | None = None  #: pixels a side that images are squashed to; None keeps the preset's size rule
    base_images: int = 640  #: the most that are learned from: plenty for a vocabulary or a network's mean

    def __post_init__(self) -> None:
        kinds = {"head": values.choice("mean", "svm"), "base_images": values.whole(1, 10**9)}
        for name, kind in (kinds | ({} if self.size is None else {"size": values.whole(16, 500)})).items():
            object.__setattr__(self, name, kind.read(name, getattr(self, name)))
        if self.head == "svm" and self.settings.C == "auto":
            raise BovwError(
                "An episode has too few images to choose C. Give a number, found --on validation."
            )
        plain = {"classifier": "linear", "tf_idf": False, "ten_crop": False}
        object.__setattr__(self, "settings", pin(replace(self.settings, **plain)))  # type: ignore[arg-type]

    @property
    def is_pretrained(self) -> bool:
        return any(channel.is_network for channel in self.settings.channels())

    @property
    def caveat(self) -> str:
        """What must stand beside its figures."""
        return "pretrained on outside data" if self.is_pretrained else ""

    def __str__(self) -> str:
        head = "nearest class mean" if self.head == "mean" else f"linear SVM (C {self.settings.C:g})"
        size = f" at {self.size}×{self.size}" if self.size else ""
        features = " + ".join(channel.features for channel in self.settings.channels())
        return f"{features}{size}, fitted on up to {self.base_images:,} base images; {head}"

    def arguments(self) -> dict[str, Any]:
        """As `fewshot` takes it."""
        names = "head", "size", "base_images"
        return {"preset": self.settings.to_json()} | {name: getattr(self, name) for name in names}

    def check(self, base: Pool, ways: int) -> None:
        base.check("Learning the features", 1, 1)
        check_job(self.settings, min(len(base.pictures), self.base_images), ways)

    def learn(
        self, base: Pool, tested: Pool, ways: int, seed: int, resources: Resources
    ) -> Callable[[Sequence[Episode]], np.ndarray]:
        """Returns a function from episodes of `tested` to their accuracies."""
        settings = replace(self.settings, seed=seed)
        learning = base.pictures[: self.base_images]  # the order of content is a random one
        key = (
            "fewshot", base.digests[: self.base_images], tested.digests, self.size,
            settings.key("encoding"), back_ends(settings, resources),
        )  # fmt: skip
        if (entry := resources.cache.get(*key)) is None:
            vectors = embed(
                self._sized(tested.pictures, resources), settings, resources, self._sized(learning, resources)
            )
            # In place, since `unit_length` would copy what may be gigabytes.
            vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]
            entry = {
                "gram": gram_matrix(resources.device, "linear", vectors, resources.jobs).astype(np.float32)
            }
            resources.cache.put(entry, *key)
        gram = entry["gram"].astype(np.float64)

        def solve(episode: Episode) -> float:
            if self.head == "svm":
                return episode.accuracy(heads.linear_svm(gram, episode, float(settings.C)))
            return episode.accuracy(heads.nearest_mean(gram, episode))

        def score(episodes: Sequence[Episode]) -> np.ndarray:
            accuracies = []
            with stage("Episodes", len(episodes)) as advance:
                for accuracy in parallel_map(solve, episodes, 1):  # too small to release the GIL for long
                    accuracies.append(accuracy)
                    advance(1)
            return np.array(accuracies)

        return score

    def _sized(self, pictures: list[Picture], resources: Resources) -> list[Picture]:
        if self.size is None:
            return pictures
        squares = squash(pictures, self.size, resources.jobs)
        return list(readable(read_pictures(squares, colour=True, jobs=resources.jobs)).values())
