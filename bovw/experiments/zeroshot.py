"""Scoring a labelled dataset from its class names alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bovw.data.listing import some
from bovw.data.names import plain_name
from bovw.experiments.evaluation import Evaluation
from bovw.experiments.protocol import Data, Protocol, Trial
from bovw.experiments.results import Outcome, Run
from bovw.experiments.running import open_bench
from bovw.model import pipeline
from bovw.model.naming import NETWORK, TEMPLATES, model_from_names, reading_settings
from bovw.runtime.errors import BovwError


def zeroshot(
    data: Data,
    network: str = NETWORK,
    *,
    names: Mapping[str, str] | None = None,
    templates: Sequence[str] = TEMPLATES,
    revision: str | None = None,
    precision: str | None = None,
    **running: Any,
) -> Evaluation:
    """Test on a dataset's test images, or on all if it has no split, with no training.

    To label other images, use `SceneClassifier.from_names`.

    Parameters
    ----------
    data : path, known name or Dataset
    network : str
        A SigLIP or CLIP model: a Hugging Face name or a folder.
    names : mapping, optional
        Your own words for some labels. The others become plain words: `LivingRoom` is "living room".
    templates : sequence of str
        Sentences with `{}` for the name. A class is the mean of them.
    revision, precision : str, optional
        As the settings.
    **running
        `device`, `jobs`, `cache` and `skip_unreadable`.
    """
    settings = reading_settings(network, revision, precision)
    with open_bench(data, settings, **running) as bench:
        corpus, classes = bench.corpus, bench.corpus.dataset.classes
        if unknown := sorted(set(names or ()) - set(classes)):
            raise BovwError(
                f"The dataset has no class {some(unknown)}. Its classes are: {some(classes, 30)}."
            )
        words = {label: plain_name(label) for label in classes} | dict(names or {})
        model = model_from_names(settings, words, templates, bench.resources)
        test = corpus.splits[0].test if corpus.splits and len(corpus.splits[0].test) else corpus.rows
        ((scores, seconds),) = pipeline.score([model], corpus.select(test), bench.resources)
    run = Run(
        Trial(0, np.empty(0, np.intp), test),
        corpus.truth(test, classes),
        scores,
        model.validation,
        seconds,
        0,
    )
    outcome = Outcome(model.settings, Protocol(), classes, (run,), model)
    pinned = {name: getattr(model.settings, name) for name in ("revision", "precision")}
    arguments = {"network": model.settings.features, "names": words, "templates": list(templates), **pinned}
    record = bench.record("zeroshot", arguments, "zero-shot, from the class names alone", outcome.runs)
    return Evaluation(**vars(outcome), record=record)
