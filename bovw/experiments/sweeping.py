"""Accuracy and cost against one setting or a grid of them."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from bovw.experiments.protocol import Data, Protocol
from bovw.experiments.results import Outcome, Record, Result
from bovw.experiments.running import open_bench, split_options
from bovw.model import presets
from bovw.model.settings import DECLARATIONS, Settings, parse
from bovw.runtime.errors import BovwError

MAX_POINTS = 1000
_SIZE = "train_per_class"


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Result):
    """`outcomes[i]` is the result at `points[i]`, which has a value for each swept setting."""

    points: list[dict[str, Any]]
    outcomes: list[Outcome]
    record: Record

    @property
    def recommended(self) -> int | None:
        """The index of the smallest vocabulary within one standard error of the best point.

        Only held-out folds of the training images count, at the largest training set. Among equal
        vocabularies the best validated wins. None if there were too few images to hold any out.
        """
        most = max(outcome.n_train for outcome in self.outcomes)
        accuracy = {
            index: outcome.validation_accuracy
            for index, outcome in enumerate(self.outcomes)
            if outcome.n_train == most and outcome.validation_accuracy is not None
        }
        if not accuracy:
            return None
        best = max(accuracy, key=accuracy.__getitem__)
        noise = fmean(run.validation.standard_error or 0 for run in self.outcomes[best].runs)
        close = [index for index in accuracy if accuracy[index] >= accuracy[best] - noise]
        return min(
            close, key=lambda index: (self.outcomes[index].settings.used().get("words", 0), -accuracy[index])
        )

    def figures(self) -> dict[str, Any]:
        results = [
            {"words": outcome.settings.used().get("words")} | point | outcome.summary()
            for point, outcome in zip(self.points, self.outcomes, strict=True)
        ]
        recommended = None if self.recommended is None else self.points[self.recommended]
        return {"results": results, "swept": list(self.points[0]), "recommended": recommended}


def sweep(
    data: Data,
    grid: Mapping[str, Sequence[Any]],
    preset: str | Settings = presets.DEFAULT,
    *,
    splits: int | None = None,
    train_per_class: int | None = None,
    seeds: int = 1,
    **options: Any,
) -> Sweep:
    """Evaluate every combination in `grid`, such as `{"words": [50, 100], "C": [1, 10]}`.

    Any setting but the seed can be swept, and so can `train_per_class`. The other arguments are those of
    `evaluate`, and each point equals what that gives. Points share their passes over the images, and finished
    vocabularies and runs are taken from the cache.
    """
    changes, running = split_options(options)
    axes, protocol = _read_grid(grid), Protocol(splits, train_per_class, seeds)
    points = [dict(zip(axes, combination, strict=True)) for combination in itertools.product(*axes.values())]
    variants = presets.resolve_all(preset, [changes | point | {_SIZE: None} for point in points])

    outcomes: dict[int, Outcome] = {}
    protocols = [replace(protocol, train_per_class=point.get(_SIZE, train_per_class)) for point in points]
    with open_bench(data, variants[0], list(zip(variants, protocols, strict=True)), **running) as bench:
        for one in dict.fromkeys(protocols):  # a size that cannot be drawn is refused before any work
            bench.corpus.trials(one, variants[0].seed)
        for one in dict.fromkeys(protocols):
            indices = [index for index, own in enumerate(protocols) if own == one]
            outcomes.update(zip(indices, bench.run([variants[index] for index in indices], one), strict=True))
    base = variants[0] if "features" in axes else outcomes[0].settings  # a revision belongs to one network
    arguments = {"grid": axes, "preset": base.to_json(), **protocol.arguments()}
    largest = max(outcomes.values(), key=lambda outcome: outcome.n_train)
    record = bench.record("sweep", arguments, bench.corpus.describe(largest.protocol), largest.runs)
    return Sweep(points, [outcomes[index] for index in range(len(points))], record)


def _read_grid(grid: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
    """Each setting's distinct values, as JSON values."""
    if not isinstance(grid, Mapping) or not grid or "seed" in grid:
        raise BovwError("Give values to sweep, as in --words 50,100,200. To vary the seed, use --seeds.")
    axes = {}
    for name, given in grid.items():
        if isinstance(given, str) or not hasattr(given, "__len__") or not len(given):
            raise BovwError(f"Give {name} a list of values to sweep; got {given!r}.")
        if name == _SIZE:
            axes[name] = list(dict.fromkeys(Protocol(train_per_class=n).train_per_class for n in given))
        else:
            distinct = dict.fromkeys([parse(name, value) for value in given])
            axes[name] = list(map(DECLARATIONS[name].kind.to_json, distinct))
    if (size := math.prod(map(len, axes.values()))) > MAX_POINTS:
        raise BovwError(
            f"The grid has {size:,} points, over the limit of {MAX_POINTS:,}. Sweep fewer values."
        )
    return axes
