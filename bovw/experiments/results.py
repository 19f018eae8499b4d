"""What experiments return: plain objects with the figures, and their form in results.json."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import Any

import numpy as np

from bovw.classify.calibration import probabilities
from bovw.classify.validation import Validation, mean_class_accuracy
from bovw.data.dataset import Dataset
from bovw.experiments import metrics
from bovw.experiments.protocol import Protocol, Trial
from bovw.model.pipeline import Model
from bovw.model.settings import Settings

FORMAT, VERSION = "bovw-results", 1


@dataclass(frozen=True, eq=False)
class Run:
    """One split and seed: trained, then tested."""

    trial: Trial
    truth: np.ndarray  #: (test images,) class indices
    scores: np.ndarray  #: (test images, classes)
    validation: Validation
    seconds: float  #: as if it had run alone, with no cache
    leaks: int  #: test images that are identical to a training image

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.scores.argmax(axis=1)

    @cached_property
    def confidence(self) -> np.ndarray:
        temperature = self.validation.temperature
        return metrics.in_blocks(lambda block: probabilities(block, temperature).max(axis=1), self.scores)

    @cached_property
    def figures(self) -> dict[str, Any]:
        accuracy, standard_error = mean_class_accuracy(self.predicted, self.truth)
        return {
            "mean_class_accuracy": accuracy,
            "ci95": 1.96 * standard_error,
            "top1": metrics.top_k(self.scores, self.truth, 1),
            "top5": metrics.top_k(self.scores, self.truth, 5),
            "calibration_error": metrics.reliability(self.confidence, self.predicted == self.truth).error,
            "seconds": self.seconds,
        }


def _mean_over_runs(name: str, meaning: str) -> Any:
    return property(lambda self: fmean(run.figures[name] for run in self.runs), doc=meaning)


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """The runs of one choice of settings. Accuracies are fractions, and means over the runs."""

    settings: Settings
    protocol: Protocol
    classes: tuple[str, ...]
    runs: tuple[Run, ...]
    model: Model | None  #: the first run's, where it was kept

    mean_class_accuracy = _mean_over_runs("mean_class_accuracy", "The mean of the classes' recalls.")
    ci95 = _mean_over_runs("ci95", "Half of that figure's 95% interval, for one test set of this size.")
    top1 = _mean_over_runs("top1", "The share of test images that got the right label.")
    top5 = _mean_over_runs("top5", "The share whose label was among the best five.")
    calibration_error = _mean_over_runs("calibration_error", "The mean gap between confidence and accuracy.")
    seconds = _mean_over_runs("seconds", "The time of one run, alone and with no cache.")

    @property
    def std(self) -> float | None:
        """The standard deviation of mean class accuracy over the runs, if there are several."""
        return stdev(run.figures["mean_class_accuracy"] for run in self.runs) if len(self.runs) > 1 else None

    @property
    def spread(self) -> float:
        """What to put after ±: `std` over several runs, else `ci95`."""
        return self.ci95 if self.std is None else self.std

    @property
    def spread_meaning(self) -> str:
        return "95% interval" if self.std is None else f"standard deviation over {len(self.runs)} runs"

    @property
    def n_train(self) -> int:
        return len(self.runs[0].trial.train)

    @property
    def n_test(self) -> int:
        return len(self.runs[0].trial.test)

    @property
    def validation_accuracy(self) -> float | None:
        """Mean class accuracy on held-out folds of the training images."""
        known = [run.validation.accuracy for run in self.runs if run.validation.accuracy is not None]
        return fmean(known) if known else None

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts over all runs: a row for each true class, a column for each predicted one."""
        return np.sum(
            [metrics.confusion_matrix(r.predicted, r.truth, len(self.classes)) for r in self.runs], axis=0
        )

    @property
    def per_class(self) -> dict[str, dict[str, float | None]]:
        pairs = zip(self.classes, metrics.precision_and_recall(self.confusion), strict=True)
        return {name: {"precision": precision, "recall": recall} for name, (precision, recall) in pairs}

    @property
    def reliability(self) -> metrics.Reliability:
        confidence = np.concatenate([run.confidence for run in self.runs])
        return metrics.reliability(
            confidence, np.concatenate([run.predicted == run.truth for run in self.runs])
        )

    def summary(self) -> dict[str, Any]:
        names = "mean_class_accuracy std ci95 top1 top5 calibration_error validation_accuracy"
        names += " n_train n_test seconds"
        runs = [
            {
                "seed": run.trial.seed,
                **run.figures,
                "leaks": run.leaks,
                "validation": run.validation._asdict(),
            }
            for run in self.runs
        ]
        figures = {name: getattr(self, name) for name in names.split()}
        return figures | {"settings": self.settings.used(), "protocol": asdict(self.protocol), "runs": runs}


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """How an experiment was made: enough to judge it and to repeat it."""

    command: str
    arguments: dict[str, Any]  #: of the function named `command`, as JSON values
    dataset: Dataset
    source: str  #: where the data was
    fingerprint: str  #: of the images, labels and given splits
    protocol: str  #: in words
    skipped: list[str]  #: unreadable images
    notes: list[str]
    device: str
    kernel: str
    jobs: int
    cache: bool  #: whether the cache was in use
    versions: dict[str, str]
    seconds_by_stage: dict[str, float]

    def to_dict(self) -> dict[str, Any]:
        data = {"name": self.dataset.name, "source": self.source, "fingerprint": self.fingerprint}
        names = "command arguments skipped notes device kernel jobs versions seconds_by_stage"
        return {"data": data, "n_skipped": len(self.skipped)} | {
            name: getattr(self, name) for name in names.split()
        }


class Result(ABC):
    """An experiment's result. It shows as a table in a notebook."""

    record: Record

    @abstractmethod
    def figures(self) -> dict[str, Any]:
        """The part of `to_dict` that is particular to the experiment."""

    def to_dict(self) -> dict[str, Any]:
        """The content of results.json."""
        return self.figures() | self.record.to_dict() | {"format": FORMAT, "version": VERSION}

    def __repr__(self) -> str:
        from bovw.report.text import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from bovw.report.notebook import result_html

        return result_html(self)
