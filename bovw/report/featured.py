"""A result's outcomes, and the one that a report looks into."""

from typing import Any, NamedTuple

from bovw.experiments.reproduction import Reproduction
from bovw.experiments.results import Outcome, Result
from bovw.experiments.sweeping import Sweep
from bovw.report.text import settings_text


class Featured(NamedTuple):
    outcome: Outcome
    row: int | None  #: of the main table, where that compares outcomes
    name: str  #: such as "words 400"
    reason: str  #: such as "recommended"


def points(result: Result) -> list[tuple[dict[str, Any], Outcome]]:
    """Each outcome, with the values that tell it from the others."""
    if isinstance(result, Sweep):
        return list(zip(result.points, result.outcomes, strict=True))
    if isinstance(result, Reproduction):
        return [
            ({"method": row.label}, one) for row, one in zip(result.table.rows, result.outcomes, strict=True)
        ]
    assert isinstance(result, Outcome)
    return [({}, result)]


def featured(result: Result) -> Featured:
    """A sweep's recommended point, or else the most accurate outcome."""
    if isinstance(result, Outcome):
        return Featured(result, None, "", "")
    found = points(result)
    recommended = result.recommended if isinstance(result, Sweep) else None
    best = max(range(len(found)), key=lambda index: found[index][1].mean_class_accuracy)
    row, reason = (best, "best") if recommended is None else (recommended, "recommended")
    point, outcome = found[row]
    return Featured(outcome, row, point.get("method") or settings_text(point), reason)
