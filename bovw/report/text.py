"""A result's headline and main table, which the terminal, the page and the notebook all show."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tabulate import tabulate

from bovw.data.listing import some
from bovw.experiments.comparison import Comparison
from bovw.experiments.evaluation import Evaluation
from bovw.experiments.reproduction import Reproduction, difference
from bovw.experiments.results import Outcome, Result
from bovw.experiments.sweeping import Sweep
from bovw.model import values
from bovw.model.pipeline import Model


class Summary(NamedTuple):
    title: str
    lead: list[str]  #: sentences before the table
    header: list[str]
    rows: list[list[str]]
    close: list[str]  #: sentences after it


def summarise(result: Result) -> Summary:
    if isinstance(result, Evaluation):
        return _evaluation(result)
    if isinstance(result, Sweep):
        return _sweep(result)
    assert isinstance(result, Reproduction)
    return _reproduction(result)


def summarise_model(model: Model) -> Summary:
    lead = [f"Classes: {some(model.classes, 30)}."]
    if model.validation.accuracy is not None:
        lead.append(f"Mean class accuracy on held-out folds: {percent(model.validation.accuracy)}.")
    rows = [[name, values.as_text(value)] for name, value in model.settings.used().items()]
    return Summary(f"Model of {len(model.classes)} classes", lead, ["setting", "value"], rows, [])


def as_text(result: Result) -> str:
    return format_summary(summarise(result), result.record.notes)


def format_summary(summary: Summary, notes: Sequence[str] = ()) -> str:
    alignment = ["left"] + ["right"] * (len(summary.header) - 1)
    table = tabulate(
        summary.rows, summary.header, colalign=alignment if summary.rows else None, disable_numparse=True
    )
    parts = [summary.title, *summary.lead], [table] if summary.rows else [], summary.close, notes
    return "\n\n".join("\n".join(part) for part in parts if part)


def comparison_text(comparison: Comparison) -> str:
    names, shared, crossed = comparison.names, comparison.shared_classes, comparison.accuracy
    lead = [f"Shared classes: {some(shared, 30) if shared else 'none, so whole sets are compared'}."]
    rows = [
        [name, f"{density:.2f}", f"{diversity:.2f}", *map(percent, crossed[index] if crossed else ())]
        for index, (name, density, diversity) in enumerate(
            zip(names, comparison.density, comparison.diversity, strict=True)
        )
    ]
    close = [
        f"Density and diversity are relative, from {comparison.n_compared:,} images of each set. Alike sets "
        f"would score {1 / len(names):.2f} and {1 - 1 / len(names):.2f}.",
        f"Percentages are mean class accuracy, trained on {comparison.n_train:,} images of the row's set."
        if crossed
        else "Accuracy across sets needs two shared classes, and test images that are not copies.",
    ]
    header = ["dataset", "density", "diversity", *(f"tested on {name}" for name in names if crossed)]
    return format_summary(Summary(f"Comparison of {len(names)} datasets", lead, header, rows, close))


def percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f}%"


def accuracy(outcome: Outcome) -> str:
    return f"{percent(outcome.mean_class_accuracy)} ± {100 * outcome.spread:.1f}"


def settings_text(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name} {values.as_text(value)}" for name, value in settings.items())


def _images(result: Result, outcome: Outcome) -> str:
    return (
        f"{outcome.n_train:,} training and {outcome.n_test:,} test images in {len(outcome.classes)} classes: "
        f"{result.record.protocol}."
    )


def _evaluation(result: Evaluation) -> Summary:
    rows = [
        [name, percent(one["precision"]), percent(one["recall"])] for name, one in result.per_class.items()
    ]
    close = [
        f"Mean class accuracy {accuracy(result)} ({result.spread_meaning})",
        f"Top-1 {percent(result.top1)}, top-5 {percent(result.top5)}, "
        f"calibration error {percent(result.calibration_error)}",
    ]
    title = f"Evaluation on {result.record.dataset.name}"
    return Summary(title, [_images(result, result)], ["class", "precision", "recall"], rows, close)


def _sweep(result: Sweep) -> Summary:
    rows = [
        [
            *map(values.as_text, point.values()),
            percent(one.validation_accuracy),
            accuracy(one),
            percent(one.top5),
            f"{one.seconds:.1f}",
        ]
        for point, one in zip(result.points, result.outcomes, strict=True)
    ]
    largest = max(result.outcomes, key=lambda outcome: outcome.n_train)
    close = [
        f"Validation and test are mean class accuracies; ± is the {largest.spread_meaning}. "
        "Seconds are for one run alone."
    ]
    if result.recommended is not None:
        rule = (
            "the smallest vocabulary within noise of the best" if "words" in result.points[0] else "the best"
        )
        close.append(
            f"Recommended: {settings_text(result.points[result.recommended])}, "
            f"{rule} on held-out folds of the training images."
        )
    title = f"Sweep of {' and '.join(result.points[0])} on {result.record.dataset.name}"
    header = [*result.points[0], "validation", "test", "top-5", "seconds"]
    return Summary(title, [_images(result, largest)], header, rows, close)


def _reproduction(result: Reproduction) -> Summary:
    rows = []
    for row, outcome in zip(result.table.rows, result.outcomes, strict=True):
        gap = difference(row, outcome)
        published = f"{' to '.join(f'{figure:g}' for figure in row.published)}%" if row.published else "–"
        verdict = (
            "–" if gap is None else "in range" if gap == 0 and len(row.published) > 1 else f"{100 * gap:+.1f}"
        )
        rows.append([row.label, published, accuracy(outcome), verdict, f"{outcome.seconds:.1f}"])
    first = result.outcomes[0]
    lead = [f"Source: {result.table.source}", result.table.protocol, _images(result, first)]
    close = [f"Ours is mean class accuracy; ± is the {first.spread_meaning}. Seconds are for one run alone."]
    return Summary(
        result.table.title, lead, ["method", "published", "ours", "difference", "seconds"], rows, close
    )
