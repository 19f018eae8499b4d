"""Train on some of a dataset's images and test on the others."""

from dataclasses import dataclass
from typing import Any

from bovw.experiments.protocol import Data, Protocol
from bovw.experiments.results import Outcome, Record, Result
from bovw.experiments.running import open_bench, split_options
from bovw.model import presets
from bovw.model.settings import Settings


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Outcome, Result):
    """The figures of one choice of settings, with the first run's `model`."""

    record: Record

    def figures(self) -> dict[str, Any]:
        details = {
            "classes": list(self.classes),
            "per_class": self.per_class,
            "confusion": self.confusion.tolist(),
        }
        return self.summary() | details


def evaluate(
    data: Data,
    preset: str | Settings = presets.DEFAULT,
    *,
    splits: int | None = None,
    train_per_class: int | None = None,
    seeds: int = 1,
    **options: Any,
) -> Evaluation:
    """Train and test on a dataset. Each run refits everything, the vocabulary included.

    Parameters
    ----------
    data : path, known name or Dataset
    preset : str
    splits : int, optional
        So many random splits of all the images. By default the dataset's own split, or one random split.
    train_per_class : int, optional
        Training images a class. By default all of the dataset's own split, or 80% in a random one.
    seeds : int
        Runs of each split, with consecutive seeds.
    **options
        Any setting, such as `words=200` or `seed=1`, and `device`, `jobs`, `cluster`, `cache` and
        `skip_unreadable`.
    """
    changes, running = split_options(options)
    settings, protocol = presets.resolve(preset, **changes), Protocol(splits, train_per_class, seeds)
    with open_bench(data, settings, [(settings, protocol)], **running) as bench:
        (outcome,) = bench.run([settings], protocol, keep_models=True)
    arguments = {"preset": outcome.settings.to_json(), **protocol.arguments()}
    record = bench.record("evaluate", arguments, bench.corpus.describe(protocol), outcome.runs)
    return Evaluation(**vars(outcome), record=record)
