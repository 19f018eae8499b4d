"""Train a model on a dataset, to keep."""

from dataclasses import replace
from typing import Any, NamedTuple

from bovw.data.layouts import open_dataset
from bovw.experiments.protocol import Data
from bovw.experiments.running import open_bench, split_options
from bovw.model import pipeline, presets
from bovw.model.pipeline import Model
from bovw.runtime.progress import log


class Training(NamedTuple):
    model: Model
    n_train: int
    skipped: list[str]


def train(data: Data, preset: str = presets.DEFAULT, *, all_images: bool = False, **options: Any) -> Training:
    """Train on the dataset's training images, or on all if it has no split or `all_images` is set.

    `options` are those of `evaluate`.
    """
    changes, running = split_options(options)
    settings, dataset = presets.resolve(preset, **changes), open_dataset(data)
    if dataset.splits and not all_images:
        rows = dataset.splits[0].train.tolist()
        log.info(
            f"Using the {len(rows):,} training images of {len(dataset.paths):,}; --all-images takes all."
        )
        paths, labels = tuple(dataset.paths[row] for row in rows), tuple(dataset.labels[row] for row in rows)
        dataset = replace(dataset, paths=paths, labels=labels, splits=())
    with open_bench(dataset, settings, [(settings, None)], **running) as bench:
        corpus = bench.corpus
        (fitted,) = pipeline.fit(
            corpus.select(corpus.rows), corpus.labels(corpus.rows), [settings], bench.resources
        )
    return Training(fitted.value, len(corpus.rows), corpus.skipped)
