"""Training and testing several settings on a dataset. Every experiment goes through here."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bovw.classify.validation import Validation
from bovw.data.dataset import Dataset
from bovw.data.layouts import find_data, open_dataset
from bovw.data.listing import count
from bovw.experiments.protocol import Corpus, Data, Protocol, Trial
from bovw.experiments.results import Outcome, Record, Run
from bovw.model import pipeline
from bovw.model.deep import pin
from bovw.model.limits import check_job
from bovw.model.parts import back_ends, needs_colour
from bovw.model.pipeline import Model
from bovw.model.resources import Resources
from bovw.model.settings import Settings
from bovw.runtime.cache import versions
from bovw.runtime.progress import labelled, stopwatch

BY_DESCENT = "The job is too large for an exact SVM solver, so stochastic descent (sgd) solved it."


class Bench:
    """A dataset that has been read, and the means to train and test on it."""

    def __init__(self, data: Data, corpus: Corpus, resources: Resources, seconds: dict[str, float]) -> None:
        self.corpus, self.resources, self._seconds = corpus, resources, seconds
        self._source = str((data.root if isinstance(data, Dataset) else Path(find_data(data))).resolve())

    def run(
        self, variants: Sequence[Settings], protocol: Protocol, *, keep_models: bool = False
    ) -> list[Outcome]:
        """An outcome for each of the `variants`, which share a seed. Every run refits everything."""
        trials, variants = self.corpus.trials(protocol, variants[0].seed), [pin(one) for one in variants]
        classes = tuple(sorted(set(self.corpus.labels(trials[0].train))))
        runs: list[list[Run]] = []
        kept: dict[int, Model] = {}
        for number, trial in enumerate(trials, 1):
            with labelled(f"Run {number} of {len(trials)}: " if len(trials) > 1 else ""):
                seeded = [replace(settings, seed=trial.seed) for settings in variants]
                needs_models = keep_models and trial is trials[0]
                trial_runs, models = self._run_trial(seeded, trial, classes, needs_models)
                runs.append(trial_runs)
                kept = models if needs_models else kept
                del models
        return [
            Outcome(settings, protocol, classes, own_runs, kept.get(index))
            for index, (settings, own_runs) in enumerate(zip(variants, zip(*runs, strict=True), strict=True))
        ]

    def record(
        self,
        command: str,
        arguments: dict[str, Any],
        protocol: str,
        runs: Sequence[Run] = (),
        notes: Sequence[str] = (),
    ) -> Record:
        """`protocol` is in words. The leaks and the solver of the `runs` add to the notes."""
        corpus, resources, notes = self.corpus, self.resources, list(notes)
        device = resources.workers.agreed("their device", lambda: resources.device.name)
        kernel = (
            resources.device.kernel
            if resources.workers.is_here
            else f"Dask, {resources.workers.count} threads"
        )
        if leaks := max((run.leaks for run in runs), default=0):
            notes.append(
                f"{count(leaks, 'test image')} leaked: the same file is among the training images. "
                "`bovw data check` lists identical files."
            )
        if any(run.validation.solver == "sgd" for run in runs):
            notes.append(BY_DESCENT)
        if corpus.skipped:
            notes.append(f"Skipped {count(len(corpus.skipped), 'unreadable image')}.")
        return Record(
            command, arguments, corpus.dataset, self._source, corpus.fingerprint,
            protocol, corpus.skipped, notes,
            device, kernel, resources.jobs, resources.cache.enabled, versions(), self._seconds,
        )  # fmt: skip

    def _run_trial(
        self, variants: list[Settings], trial: Trial, classes: tuple[str, ...], needs_models: bool
    ) -> tuple[list[Run], dict[int, Model]]:
        """Each variant's run, from the cache if it is there, and the models of those that were trained."""
        corpus, resources = self.corpus, self.resources
        inputs = "run", corpus.contents(trial.train), corpus.digests(trial.test)
        keys = [(settings.key("whole"), back_ends(settings, resources)) for settings in variants]
        entries = {
            index: None if needs_models else resources.cache.get(*inputs, key)
            for index, key in enumerate(keys)
        }
        models = {}
        if missing := [index for index, entry in entries.items() if entry is None]:
            training = corpus.select(trial.train), corpus.labels(trial.train)
            fitted = pipeline.fit(*training, [variants[index] for index in missing], resources)
            scored = pipeline.score([model for model, _ in fitted], corpus.select(trial.test), resources)
            for index, (model, fitting), (scores, scoring) in zip(missing, fitted, scored, strict=True):
                facts = np.array(json.dumps([model.validation, fitting + scoring]))
                entries[index], models[index] = {"scores": scores, "facts": facts}, model
                resources.cache.put({"scores": scores, "facts": facts}, *inputs, keys[index])

        truth = corpus.truth(trial.test, classes)
        trained = set(corpus.digests(trial.train))
        leaks = sum(digest in trained for digest in corpus.digests(trial.test))
        runs = []
        for entry in filter(None, entries.values()):
            validation, seconds = json.loads(entry["facts"].item())
            runs.append(Run(trial, truth, entry["scores"], Validation(*validation), seconds, leaks))
        return runs, models


@contextmanager
def open_bench(
    data: Data,
    first: Settings,
    plan: Sequence[tuple[Settings, Protocol | None]] = (),
    *,
    device: str = "auto",
    jobs: int | None = None,
    cluster: Any = None,
    cache: bool = True,
    skip_unreadable: bool = False,
    fingerprint: str | None = None,
) -> Iterator[Bench]:
    """Read `data` for settings like `first`, and time the stages of the block.

    A run in the `plan` that cannot fit is refused before any image is read. With no protocol, all train.
    """
    dataset = open_dataset(data)
    for settings, protocol in plan:
        images = protocol.count_training(dataset) if protocol else len(dataset.paths)
        check_job(settings, images, len(dataset.classes))
    resources = Resources(device, jobs, cache, cluster)
    with stopwatch() as seconds:
        reading = {"colour": needs_colour(first), "skip_unreadable": skip_unreadable}
        corpus = Corpus(dataset, jobs=resources.workers, expected=fingerprint, **reading)
        yield Bench(data, corpus, resources, seconds)


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """An experiment's keyword arguments as changes to settings, and arguments of `open_bench`."""
    names = open_bench.__wrapped__.__kwdefaults__  # type: ignore[attr-defined]
    changes = {name: value for name, value in options.items() if name not in names}
    return changes, {name: value for name, value in options.items() if name in names}
