"""A result's CSV files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bovw.data.dataset import Dataset
from bovw.data.tables import encode_csv
from bovw.experiments.reproduction import Reproduction, difference
from bovw.experiments.results import Outcome, Result
from bovw.experiments.sweeping import Sweep
from bovw.report.featured import featured, points

#: Under the 1,048,576 rows that a spreadsheet opens, and a few seconds' work.
MAX_PREDICTIONS = 500_000
_FIGURES = (
    "mean_class_accuracy", "std", "ci95", "validation_accuracy", "top1", "top5", "calibration_error",
    "n_train", "n_test", "seconds",
)  # fmt: skip


def make_sheets(result: Result) -> dict[str, bytes]:
    sheets = {"predictions.csv": _predictions(result)}
    if isinstance(result, Sweep):
        chosen = result.recommended
        sheets["sweep.csv"] = _table(
            result, [{"recommended": int(i == chosen)} for i in range(len(result.points))]
        )
    if isinstance(result, Reproduction):
        published = [
            {
                "published_low": min(row.published) / 100 if row.published else None,
                "published_high": max(row.published) / 100 if row.published else None,
                "difference": difference(row, outcome),
            }
            for row, outcome in zip(result.table.rows, result.outcomes, strict=True)
        ]
        sheets["table.csv"] = _table(result, published)
    return sheets


def predicted_points(result: Result) -> list[tuple[dict[str, Any], Outcome]]:
    """Those in predictions.csv: all, or only the featured one if all would make too many rows."""
    found = points(result)
    if sum(len(run.truth) for _, outcome in found for run in outcome.runs) <= MAX_PREDICTIONS:
        return found
    return [found[featured(result).row or 0]]


def image_name(dataset: Dataset, row: int) -> str:
    """The path inside the dataset, which says nothing of the machine that a report was made on."""
    path: Path = dataset.paths[row]
    inside = dataset.root.parts
    return "/".join(path.parts[len(inside) :]) if path.parts[: len(inside)] == inside else path.as_posix()


def _table(result: Result, extras: list[dict[str, Any]]) -> bytes:
    found = points(result)
    rows = [
        [*point.values(), *map(_rounded, [*(getattr(one, name) for name in _FIGURES), *extra.values()])]
        for (point, one), extra in zip(found, extras, strict=True)
    ]
    return encode_csv([*found[0][0], *_FIGURES, *extras[0]], rows)


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 6)


def _predictions(result: Result) -> bytes:
    found, dataset = predicted_points(result), result.record.dataset
    tested = {row for _, outcome in found for run in outcome.runs for row in run.trial.test.tolist()}
    names = {row: image_name(dataset, row) for row in tested}

    def rows() -> Iterator[list[Any]]:
        for point, outcome in found:
            for number, run in enumerate(outcome.runs, 1):
                images = [names[row] for row in run.trial.test.tolist()]
                columns = images, run.truth.tolist(), run.predicted.tolist(), run.confidence.round(6).tolist()
                for image, truth, predicted, probability in sorted(zip(*columns, strict=True)):
                    labels = outcome.classes[truth], outcome.classes[predicted]
                    yield [
                        *point.values(),
                        number,
                        run.trial.seed,
                        image,
                        *labels,
                        probability,
                        int(truth == predicted),
                    ]

    return encode_csv(
        [*found[0][0], "run", "seed", "image", "label", "predicted", "probability", "correct"], rows()
    )
