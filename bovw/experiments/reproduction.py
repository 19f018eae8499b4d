"""A published table beside this run's figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bovw.data.known import open_scene15
from bovw.experiments.fewshot.experiment import reproduce_fewshot
from bovw.experiments.fewshot.results import FewShotTable
from bovw.experiments.protocol import Data, Protocol
from bovw.experiments.results import Outcome, Record, Result
from bovw.experiments.running import open_bench
from bovw.experiments.tables import TABLES, Row, Table
from bovw.model import presets
from bovw.runtime.errors import BovwError
from bovw.runtime.progress import log


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(Result):
    """`outcomes[i]` is our result for `table.rows[i]`."""

    table: Table
    outcomes: list[Outcome]
    record: Record

    def figures(self) -> dict[str, Any]:
        results = [
            {
                "label": row.label,
                "words": outcome.settings.used().get("words"),
                "published": [round(figure / 100, 6) for figure in row.published],
                "difference": difference(row, outcome),
            }
            | outcome.summary()
            for row, outcome in zip(self.table.rows, self.outcomes, strict=True)
        ]
        table = self.table
        return {
            "title": table.title,
            "source": table.source,
            "published_protocol": table.protocol,
            "results": results,
        }


def difference(row: Row, outcome: Outcome) -> float | None:
    """Our mean class accuracy less the published one, or less the nearest figure of a published range."""
    if not row.published:
        return None
    ours = outcome.mean_class_accuracy
    return ours - min(max(ours, row.published[0] / 100), row.published[-1] / 100)


def reproduce(
    table: str = "baseline",
    data: Data | None = None,
    *,
    runs: int | None = None,
    seed: int = 0,
    slow: str | Sequence[str] | None = None,
    meta_iterations: int | None = None,
    **running: Any,
) -> Reproduction | FewShotTable:
    """Repeat a published table on 15-Scene.

    Parameters
    ----------
    table : str
        A key of `bovw.experiments.tables.TABLES`, or "fewshot", whose `data` is MiniPlaces.
    data : path or Dataset, optional
        A copy of 15-Scene in any layout. By default the one that `bovw data fetch scene15` made.
    runs : int, optional
        Fewer or more splits, seeds or episodes than the table has.
    seed : int
        The first run's seed.
    slow, meta_iterations : optional
        For "fewshot": the slow rows to add, or "all", and a shorter schedule for their networks.
    **running
        `device`, `jobs` and `cache`.
    """
    if table == "fewshot":
        return reproduce_fewshot(
            data, runs=runs, seed=seed, slow=slow or (), meta_iterations=meta_iterations, **running
        )
    if slow or meta_iterations is not None:
        raise BovwError("slow and meta_iterations are for the table fewshot. Leave them out.")
    if table not in TABLES:
        raise BovwError(f"There is no table {table!r}. The tables are: {', '.join(TABLES)}, fewshot.")
    chosen = TABLES[table]
    if chosen.splits:
        protocol = Protocol(
            chosen.splits if runs is None else runs, 100, chosen.seeds, separate_duplicates=True
        )
    else:
        protocol = Protocol(seeds=chosen.seeds if runs is None else runs)
    variants = [presets.resolve(row.preset, **row.changes, seed=seed) for row in chosen.rows]
    dataset, notes = open_scene15(data)
    if notes:
        log.warning("This is not an exact copy of 15-Scene, so the figures may differ.")
    with open_bench(dataset, variants[0], **running) as bench:
        outcomes = bench.run(variants, protocol)
    arguments = {"table": table, "runs": protocol.splits or protocol.seeds, "seed": variants[0].seed}
    in_words = bench.corpus.describe(outcomes[0].protocol)
    return Reproduction(
        chosen, outcomes, bench.record("reproduce", arguments, in_words, outcomes[0].runs, notes)
    )
